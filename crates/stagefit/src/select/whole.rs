//! Each formula's fit to all the rows that they share, and the tests that rest on those fits.

use std::cell::OnceCell;

use search::Metric;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::SelectTask;
use super::candidates::Candidates;
use super::report::FTest;
use crate::job::Job;

/// A formula holds another if it can follow that one's curve to within this share of the squares
/// that the curve leaves of the data.
const HOLDS: f64 = 1e-6;
/// Added parameters with a greater p-value than this are not shown to be needed.
const NEEDED: f64 = 0.05;
/// The most formulas, on each side of the choice, that are tried as its nested neighbour.
const NEIGHBOURS: usize = 3;

/// Fits each formula once, when it is first asked about.
pub struct Wholes<'w, 'a> {
    job: &'w Job<'a, SelectTask>,
    candidates: &'w Candidates<'w>,
    fits: Vec<OnceCell<Option<Whole>>>,
}

struct Whole {
    values: Vec<f64>,
    mse: f64,
    aicc: Option<f64>,
    /// Its terms whose frequency or place was searched for.
    findings: usize,
    /// Whether its residuals are not the plain noise that F assumes.
    is_noisier: bool,
}

impl<'w, 'a> Wholes<'w, 'a> {
    pub fn new(job: &'w Job<'a, SelectTask>, candidates: &'w Candidates<'w>) -> Self {
        Self { job, candidates, fits: candidates.sizes.iter().map(|_| OnceCell::new()).collect() }
    }

    pub fn aicc(&self, formula: usize) -> Option<f64> {
        self.whole(formula)?.aicc
    }

    /// Whether `fuller` only adds parameters to `simpler`, and F does not show that they are needed.
    pub fn adds_nothing(&self, simpler: usize, fuller: usize) -> bool {
        let is_noisier = || self.whole(fuller).is_some_and(|whole| whole.is_noisier);
        self.ratio(simpler, fuller).is_some_and(|(.., p_value)| p_value > NEEDED || is_noisier())
            && self.is_nested(simpler, fuller)
    }

    /// The tests of `chosen` against the nearest formulas that it holds, and the nearest that hold it.
    pub fn tests(&self, chosen: usize, text: impl Fn(usize) -> String) -> Vec<FTest> {
        let sizes = &self.candidates.sizes;
        let test = |simpler: usize, fuller: usize| {
            let (f, dof, p_value) = self.ratio(simpler, fuller)?;
            let searched = self.whole(fuller)?.findings > self.whole(simpler)?.findings;
            let plain_noise = !self.whole(fuller)?.is_noisier;
            let (simpler, fuller) =
                self.is_nested(simpler, fuller).then(|| (text(simpler), text(fuller)))?;
            Some(FTest { simpler, fuller, f, dof, p_value, searched, plain_noise })
        };
        let mut others = Vec::from_iter(0..sizes.len());
        others.sort_by_key(|&other| sizes[other].abs_diff(sizes[chosen]));
        let below = others.iter().filter(|&&other| sizes[other] < sizes[chosen]);
        let above = others.iter().filter(|&&other| sizes[other] > sizes[chosen]);
        let nearest = |tests: &mut dyn Iterator<Item = FTest>| {
            let first = tests.next();
            let added = first.as_ref().map(|own| own.dof[0]);
            Vec::from_iter(
                first.into_iter().chain(tests.take_while(|own| Some(own.dof[0]) == added)),
            )
        };
        let mut tests =
            nearest(&mut below.take(NEIGHBOURS).filter_map(|&other| test(other, chosen)));
        tests.extend(nearest(&mut above.take(NEIGHBOURS).filter_map(|&other| test(chosen, other))));
        tests
    }

    /// F, its degrees of freedom and its p-value, were the pair nested.
    fn ratio(&self, simpler: usize, fuller: usize) -> Option<(f64, [usize; 2], f64)> {
        let Candidates { sizes, rows, rounding, .. } = self.candidates;
        let dof =
            [sizes[fuller].checked_sub(sizes[simpler])?, rows.len().checked_sub(sizes[fuller])?];
        let [added, spare] = dof.map(|count| count as f64);
        let distribution = FisherSnedecor::new(added, spare).ok()?;
        let (before, after) = (self.whole(simpler)?.mse, self.whole(fuller)?.mse);
        let f = (before - after).max(0.0) / added / (after / spare);
        (after > *rounding && f.is_finite()).then(|| (f, dof, distribution.sf(f)))
    }

    /// Names say little, so this is found by fitting `fuller` to the curve of `simpler`.
    fn is_nested(&self, simpler: usize, fuller: usize) -> bool {
        self.whole(simpler).is_some_and(|whole| {
            let left = self.candidates.imitate(self.job, fuller, (simpler, &whole.values));
            left.is_ok_and(|rmse| rmse * rmse <= HOLDS * whole.mse)
        })
    }

    fn whole(&self, formula: usize) -> Option<&Whole> {
        let fit = || {
            let fit = self.candidates.fit(self.job, formula).ok()?;
            let statistics = fit.statistics.as_ref();
            Some(Whole {
                values: fit.values(),
                mse: fit.train.get(Metric::Mse).ok()?,
                aicc: statistics.and_then(|own| own.aicc),
                findings: fit.parameters.iter().filter(|own| own.false_alarm.is_some()).count(),
                is_noisier: statistics.is_some_and(|own| {
                    own.serial.is_some() || own.shared.is_some() || own.uneven.is_some()
                }),
            })
        };
        self.fits[formula].get_or_init(fit).as_ref()
    }
}
