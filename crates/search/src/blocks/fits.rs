//! The fits of many groups, kept small, each of which gives a whole [`Fit`] on demand.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use metrics_core::Backend;
use rayon::prelude::*;

use super::apart::{Seeker, Settled, Standing, explore};
use super::shapes::SHAPES;
use super::symmetry;
use super::{Blocks, Ending, Pools, Report};
use crate::cancel::Cancel;
use crate::driver::Agreement;
use crate::error::Error;
use crate::evidence::PLAIN;
use crate::inference::forms::{MOST_QUANTITIES, is_trivially_like};
use crate::inference::{self, Confidence, Covariance, Fit, Loadings, Warning, alternatives};
use crate::model::Parameter;
use crate::noise::Noise;
use crate::optimizer::RIVAL;
use crate::problem::{Series, Space};
use crate::stop::Stop;

/// The groups that one thread takes at a time. There must be enough for those that need more searches
/// to fill some lanes.
const CHUNK: usize = 1024;
/// The rows at which a longer chunk ends, so that long groups still spread over the threads.
const CHUNK_ROWS: usize = 1 << 16;

/// What a [`GroupSearch`](crate::GroupSearch) made of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It has its fit, and classical errors that hold.
    Fitted,
    /// Its values are found, but its errors take a [`Search::refit`](crate::Search::refit) from them.
    Found,
    /// Its residuals or its searches leave doubt, or it has no fit yet. It needs a search of its own.
    Doubtful,
}

/// The result of a [`GroupSearch`](crate::GroupSearch).
pub struct GroupFits {
    chunks: Vec<Chunk>,
    outcomes: Vec<Outcome>,
    parameters: Vec<Parameter>,
    space: Space,
    /// The free parameters, as the roots list them.
    own: Vec<usize>,
    needed: usize,
    known_errors: bool,
    confidence: Confidence,
    backend: Backend,
}

/// Some neighbouring groups, with their data.
struct Chunk {
    groups: Range<usize>,
    rows: Vec<Range<usize>>,
    settled: Settled,
    observed: Vec<f64>,
    weights: Option<Vec<f64>>,
    inputs: Vec<Vec<f64>>,
}

impl GroupFits {
    /// `None` if draws and descents do not suit the curve. `report` is told how many groups are done.
    pub(crate) fn new(
        blocks: &Blocks,
        seed: u64,
        confidence: Confidence,
        cancel: Option<&Cancel>,
        report: &(dyn Fn(usize) + Sync),
    ) -> Option<Self> {
        let is_simple = symmetry::parts(blocks).iter().all(|part| part.len() <= MOST_QUANTITIES);
        (is_simple
            && blocks.has_smooth_shapes()
            && blocks.groups.structure().inner_sinusoids.is_empty())
        .then_some(())?;
        let (mut pools, values) = (Pools::draw(blocks, seed), blocks.any_values());
        let symmetries = explore(blocks, &blocks.sample(SHAPES), &mut pools, &values);
        let (seeker, done) =
            (Seeker::new(blocks, &pools, &symmetries, &values), AtomicUsize::new(0));
        let chunks = cut(blocks).into_par_iter().with_max_len(1).filter_map(|groups| {
            cancel.is_none_or(|cancel| !cancel.is_cancelled()).then(|| {
                let chunk = Chunk::new(blocks, &seeker, groups);
                report(done.fetch_add(chunk.groups.len(), Relaxed) + chunk.groups.len());
                chunk
            })
        });
        let mut fits = Self {
            chunks: chunks.collect(),
            outcomes: Vec::new(),
            parameters: blocks.groups.parameters().into(),
            space: blocks.space.clone(),
            own: blocks.roles.own().into(),
            needed: seeker.needed,
            known_errors: blocks.known_errors,
            confidence,
            backend: blocks.backend,
        };
        let judge =
            |group| match fits.find(group).filter(|_| blocks.rows(group).len() <= blocks.most_rows)
            {
                Some((chunk, at)) => fits.judge(&chunk.settled.standings[at]),
                None => Outcome::Doubtful,
            };
        fits.outcomes =
            (0..blocks.count()).into_par_iter().with_min_len(CHUNK).map(judge).collect();
        Some(fits)
    }

    fn judge(&self, standing: &Standing) -> Outcome {
        let Standing { squares, rival, agreed, is_at_rest, verdict, .. } = *standing;
        let spare = verdict.rows.saturating_sub(self.own.len()) as f64;
        let is_searched = match (verdict.faint, verdict.undetermined) {
            // Searches of noise seldom agree, and it matters little which of them wins.
            (Some(_), _) => true,
            (None, 0) => {
                agreed >= self.needed && is_at_rest && spare * (rival / squares).ln() > RIVAL
            }
            (None, _) => agreed > 1,
        };
        let has_pattern = verdict.pattern > PLAIN;
        if !squares.is_finite() || spare == 0.0 || self.needed > 0 && (has_pattern || !is_searched)
        {
            Outcome::Doubtful
        } else if has_pattern
            || verdict.is_ill
            || self.known_errors && inference::is_overdispersed(squares / spare, spare)
        {
            Outcome::Found
        } else {
            Outcome::Fitted
        }
    }

    /// Says that classical errors hold for no group.
    pub(crate) fn doubt_errors(&mut self) {
        let fitted = self.outcomes.iter_mut().filter(|own| **own == Outcome::Fitted);
        fitted.for_each(|own| *own = Outcome::Found);
    }

    fn find(&self, group: usize) -> Option<(&Chunk, usize)> {
        let chunk = self.chunks.get(self.chunks.partition_point(|own| own.groups.end <= group))?;
        Some((chunk, group.checked_sub(chunk.groups.start)?))
    }

    /// What was made of each group. One that a cancellation left out is doubtful.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// A group's best values so far, in the curve's order, and how many searches agreed on them.
    pub fn values(&self, group: usize) -> Option<(&[f64], Option<Agreement>)> {
        let (chunk, at) = self.find(group)?;
        let values = &chunk.settled.values_of(at)[..self.parameters.len()];
        Some((values, self.ending(&chunk.settled.standings[at]).agreement))
    }

    /// The standard error of one parameter of a group that is [`Outcome::Fitted`], if it has one.
    pub fn stderr(&self, group: usize, parameter: usize) -> Option<f64> {
        let (chunk, place) =
            self.find(group).filter(|_| self.outcomes[group] == Outcome::Fitted)?;
        let (parts, _) = self.parts(&chunk.settled, place, parameter)?;
        Some(inference::length(parts)).filter(|size| size.is_finite())
    }

    /// A group's observations, and each of its inputs.
    pub fn data(&self, group: usize) -> Option<(&[f64], Vec<&[f64]>)> {
        let (chunk, at) = self.find(group)?;
        let inputs = chunk.inputs.iter().map(|input| &input[chunk.rows[at].clone()]);
        Some((&chunk.observed[chunk.rows[at].clone()], inputs.collect()))
    }

    /// The fit of a group that is [`Outcome::Fitted`]. Its times are NaN, as no group is timed alone.
    pub fn fit(&self, group: usize) -> Result<Fit, Error> {
        let found = self.find(group).filter(|_| self.outcomes[group] == Outcome::Fitted);
        let (chunk, at) =
            found.ok_or_else(|| Error::Plan(format!("group {group} has no fit yet")))?;
        let (standing, rows) = (&chunk.settled.standings[at], chunk.rows[at].clone());
        let mut forms = chunk.settled.values_of(at).chunks(self.parameters.len().max(1));
        let values = forms.next().unwrap_or_default();
        let weights = chunk.weights.as_ref().map(|weights| &weights[rows.clone()]);
        let sigma = weights
            .filter(|_| self.known_errors)
            .map(|own| Vec::from_iter(own.iter().map(|weight| weight.sqrt().recip())));
        let noise = Noise::new(weights.filter(|_| sigma.is_none()), sigma.as_deref());
        let spare = standing.verdict.rows - self.own.len();
        let loadings = |parameter: usize| {
            let (parts, freedom) = self.parts(&chunk.settled, at, parameter)?;
            Loadings::new(parts.collect(), None, freedom)
        };
        let report = Report {
            parameters: &self.parameters,
            values,
            series: &Series { noise, ..Series::new(&chunk.observed[rows.clone()]) },
            predicted: chunk.settled.predicted[rows].into(),
            ending: self.ending(standing),
            warnings: self.warnings(standing),
            covariance: Covariance { parameters: (0..values.len()).map(loadings).collect() },
            squares: standing.squares,
            spare,
            confidence: self.confidence.clone(),
            backend: self.backend,
        };
        let fit = report.fit()?;
        let is_listed =
            |form: &&[f64]| !form[0].is_nan() && !is_trivially_like(&self.space, form, values);
        let others = forms.filter(is_listed).map(|form| (form.into(), None)).collect();
        Ok(Fit { alternatives: alternatives::list(&self.space, &fit.parameters, others), ..fit })
    }

    fn ending(
        &self,
        &Standing { agreed, searches, evaluations, is_at_rest, .. }: &Standing,
    ) -> Ending {
        let agreement =
            (self.needed > 0).then_some(Agreement { agreed, searches, needed: self.needed });
        let stop = match agreement {
            None => Stop::Converged,
            Some(agreement) if !agreement.is_enough() => Stop::Disagreed,
            Some(_) => {
                if is_at_rest {
                    Stop::Agreed
                } else {
                    Stop::StepLimit
                }
            }
        };
        Ending { agreement, stop, evaluations, seconds: f64::NAN }
    }

    fn warnings(&self, Standing { verdict, .. }: &Standing) -> Vec<Warning> {
        let name = |index: usize| self.parameters[index].name.clone();
        let names = |set: u64| {
            let mut members = Vec::from_iter(
                (0..self.own.len()).filter(|at| set >> at & 1 == 1).map(|at| self.own[at]),
            );
            members.sort_unstable();
            (set != 0).then(|| members.into_iter().map(name).collect())
        };
        let faint =
            verdict.faint.map(|(index, chance)| Warning::Faint { name: name(index), chance });
        let undetermined = names(verdict.undetermined).map(Warning::Undetermined);
        faint
            .into_iter()
            .chain(undetermined)
            .chain(names(verdict.cancelling).map(Warning::Cancelling))
            .collect()
    }

    /// The parts of a parameter's error, and their degrees of freedom.
    fn parts(
        &self,
        settled: &Settled,
        place: usize,
        parameter: usize,
    ) -> Option<(impl Iterator<Item = f64> + Clone, f64)> {
        let (Standing { squares, verdict, .. }, count) =
            (&settled.standings[place], self.own.len());
        let at = self
            .own
            .iter()
            .position(|&own| own == parameter)
            .filter(|at| verdict.errorless >> at & 1 == 0)?;
        let spare = (verdict.rows - count) as f64;
        let (size, freedom) = if self.known_errors {
            (1.0, inference::KNOWN)
        } else {
            ((squares / spare).sqrt(), spare)
        };
        let row = &settled.roots[(place * count + at) * count..][..count];
        Some((row.iter().map(move |part| size * part), freedom))
    }
}

impl std::fmt::Debug for GroupFits {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GroupFits").field("groups", &self.outcomes.len()).finish_non_exhaustive()
    }
}

/// Chunks of the groups, which owe nothing to the number of threads.
fn cut(blocks: &Blocks) -> Vec<Range<usize>> {
    let (rows, mut chunks, mut first) = (blocks.groups.rows(), Vec::new(), 0);
    while first < rows.len() {
        let most = &rows[first..rows.len().min(first + CHUNK)];
        let count = most.partition_point(|own| own.start < rows[first].start + CHUNK_ROWS);
        chunks.push(first..first + count);
        first += count;
    }
    chunks
}

impl Chunk {
    fn new(blocks: &Blocks, seeker: &Seeker, groups: Range<usize>) -> Self {
        let all = blocks.rows(groups.start).start..blocks.rows(groups.end - 1).end;
        let rows = blocks.groups.rows()[groups.clone()].iter();
        Self {
            settled: seeker.settle(&Vec::from_iter(groups.clone()), true),
            groups,
            rows: rows.map(|own| own.start - all.start..own.end - all.start).collect(),
            observed: blocks.observed[all.clone()].into(),
            weights: blocks.weights.map(|weights| weights[all.clone()].into()),
            inputs: blocks.groups.inputs().iter().map(|input| input[all.clone()].into()).collect(),
        }
    }
}
