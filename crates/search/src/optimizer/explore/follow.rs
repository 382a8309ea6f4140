//! Examines the residuals of a settled fit, and searches where they point.
//!
//! Draws and kicks find what the formula's guesses can reach. This finds what the rows show: each
//! term, from the weakest up, is aimed at the residuals' leads and tried at its rate's aliases.

use serde::{Deserialize, Serialize};

use super::{NEW_MINIMUM, Point, Task};
use crate::evaluation::Halt;
use crate::evidence::{Verdict, WEAK};
use crate::least_squares::Effort;
use crate::problem::Problem;

/// A rival is worse than the fit by less than this χ², so it is at least a hundredth as likely.
pub(crate) const RIVAL: f64 = 9.2;
/// A move that gains less χ² than this has found nothing new, however long the series is.
const LEAST_GAIN: f64 = 2.0;
/// Beyond the χ² that its wider search would gain by chance, a wave faster than the rows' own pace
/// must gain this much. Near-ties between aliases then go to the slowest.
const PAST_NYQUIST: f64 = 4.0;
/// With more parameters than this, no draw at a lead comes near a better shape.
const MOST_AIMED: usize = 8;

/// What examining a search's last fit found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub verdict: Verdict,
    /// Whether following the residuals ever led to a better fit.
    pub followed: bool,
    /// The highest rate that each frequency was scanned to, unless it is bounded.
    pub reach: Vec<f64>,
    /// Fits at other rates, which the data cannot reject.
    pub rivals: Vec<Vec<f64>>,
}

/// The best fit that an earlier search has examined, which need not be examined again.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Precedent {
    pub cost: f64,
    pub is_clear: bool,
    pub followed: bool,
}

/// One pass over the terms.
pub(super) struct Pass {
    pub best: Point,
    /// Whether there is a pattern or a faint term, and so leads to follow.
    pub leads: bool,
    /// Whether to take the costly steps too, which give the same answer each time.
    pub thorough: bool,
    /// Whether this is one of the first searches, which take the costly steps that rest on luck.
    pub is_early: bool,
    pub gained: bool,
    pub reach: Vec<f64>,
    pub rivals: Vec<(f64, Point)>,
}

impl Point {
    /// The χ² by which fits are compared, less a constant. Among very many fast rates one will fit a
    /// little better by chance, so a rate beyond the usual scan is charged for them.
    pub(super) fn score(&self, problem: &Problem) -> f64 {
        let squares = self.squares.max(problem.data().noise_floor());
        problem.spare_rows().max(1.0) * squares.ln() + charge(problem, &self.values)
    }

    /// Whether this is a new minimum, and not the other one again.
    pub(super) fn improves_on(&self, other: &Self, problem: &Problem) -> bool {
        let least = LEAST_GAIN.min(NEW_MINIMUM * problem.spare_rows().max(1.0));
        self.score(problem) < other.score(problem) - least
    }
}

pub(super) fn charge(problem: &Problem, values: &[f64]) -> f64 {
    let frequencies = problem.structure.frequencies.iter().zip(&problem.samplings).enumerate();
    let uneven = frequencies.filter(|(_, (_, sampling))| sampling.step().is_none());
    let charges = uneven.map(|(at, (frequency, sampling))| {
        let (rate, usual) = (frequency.rate(values).abs(), problem.band(at, values).1);
        let past = if rate * sampling.gap > 0.5 { PAST_NYQUIST } else { 0.0 };
        if rate > usual { 2.0 * (rate / usual).min(1e9).ln() + past } else { 0.0 }
    });
    charges.sum()
}

impl Task<'_, '_, '_> {
    pub(super) fn follow(&mut self, pass: &mut Pass) -> Result<(), Halt> {
        let problem = self.evaluator.problem;
        if !pass.leads && problem.samplings.iter().all(|sampling| sampling.is_full()) {
            return Ok(());
        }
        if pass.leads {
            for start in self.relaxed_starts(&pass.best)? {
                self.attempt(start, pass)?;
            }
        }
        // With no aliases, a wave that the weakest term could not find is there for no other.
        let mut is_barren = false;
        // Among dozens of terms, a lead that the weakest cannot take is for no other.
        let most = if problem.is_crowded() { 1 } else { usize::MAX };
        for (size, group) in self.weakest_first(&pass.best)?.into_iter().take(most) {
            let frequency = problem.leading_frequency(&group);
            let is_weak = !is_barren && size < WEAK * pass.best.squares;
            let deep = frequency.filter(|&at| {
                let sampling = &problem.samplings[at];
                pass.thorough
                    && sampling.deepest() > sampling.top
                    && (is_weak || sampling.may_alias())
            });
            let is_plain = problem.structure.is_plain_group(&group);
            let before = pass.best.squares;
            if !is_plain && group.len() <= MOST_AIMED && (pass.leads || deep.is_some()) {
                for start in self.aim(&pass.best, &group, frequency, deep.is_some())? {
                    self.attempt(start, pass)?;
                }
            }
            if pass.leads
                && (pass.thorough || pass.is_early)
                && let Some(start) = self.unwrap(&pass.best, &group)?
            {
                self.attempt(start, pass)?;
            }
            // With no aliases, a strong wave that leaves no pattern has no rival on so many rows.
            let may_have_rival = |&at: &usize| {
                !problem.has_windows() || pass.leads || is_weak || problem.samplings[at].may_alias()
            };
            if let Some(at) = frequency.filter(|_| pass.thorough).filter(may_have_rival) {
                self.retune(at, deep.is_some(), pass)?;
            }
            is_barren |= deep.is_some() && pass.best.squares == before;
        }
        Ok(())
    }

    /// Descends from `values`, and takes the fit there if it is better. Returns it if it is not.
    pub(super) fn attempt(
        &mut self,
        mut values: Vec<f64>,
        pass: &mut Pass,
    ) -> Result<Option<Point>, Halt> {
        let (problem, all) = (self.evaluator.problem, self.all());
        // On a long series, a gain that matters is a tiny share of the squares.
        let unit = problem.spare_rows().max(1.0).recip();
        let effort = Effort {
            steps: 3 * Effort::ROUGH.steps,
            tolerance: Effort::ROUGH.tolerance.min(0.1 * unit),
            rival: pass.best.squares
                * (NEW_MINIMUM + (RIVAL + charge(problem, &pass.best.values)) * unit).exp(),
            ..Effort::ROUGH
        };
        let squares = self.solver.descend(self.evaluator, &mut values, &all, effort)?.squares;
        let mut found = Point { values, squares };
        if !found.improves_on(&pass.best, problem) {
            return Ok(Some(found));
        }
        found.squares =
            self.solver.descend(self.evaluator, &mut found.values, &all, Effort::SEARCH)?.squares;
        (pass.best, pass.gained) = (found, true);
        pass.rivals.clear();
        Ok(None)
    }

    /// Each group of parameters, with what the least of its terms explains.
    fn weakest_first(&mut self, best: &Point) -> Result<Vec<(f64, Vec<usize>)>, Halt> {
        let (problem, mut values) = (self.evaluator.problem, best.values.clone());
        self.solver.project(self.evaluator, &mut values, &self.all(), true)?;
        let sizes = self.solver.term_sizes(problem, &values);
        let explained = problem.data().variation - best.squares;
        let sized = |group: Vec<usize>| {
            let terms = problem.structure.terms.iter().zip(&sizes);
            let own = terms.filter(|(term, _)| term.shape.contains(&group[0]));
            (own.map(|(_, size)| size.squares).fold(explained, f64::min), group)
        };
        let mut groups = Vec::from_iter(problem.groups().into_iter().map(sized));
        groups.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(groups)
    }
}
