//! One global least-squares search.
//!
//! Plainly put: draw values for the nonlinear parameters, solve the linear ones, descend, and keep
//! the best of many tries. The chance that all terms are drawn well at once shrinks with each term,
//! so the search works on one term at a time:
//!
//! 1. `build` adds the terms in turn, each with the best of its `draws`. A frequency is found by a
//!    `scan`, since its basin is too narrow for draws.
//! 2. Moves then redraw one term or one parameter, or `kick` a term that has many parameters, until
//!    a whole cycle of moves finds nothing better.
//! 3. `follow` then tests the residuals, and searches where they point: it can `aim` a term at a
//!    lead, `retune` a frequency, `demodulate` a wave, `unwrap` an angle or `relax` the model. Any
//!    gain starts the moves again.
//!
//! A `crowd` of dozens of terms has its own, cheaper way to take the first two steps.

mod aim;
mod build;
mod crowd;
mod demodulate;
mod draws;
mod follow;
mod kick;
mod relax;
mod retune;
mod steps;
mod unwrap;

use std::ops::ControlFlow;

use draws::Redraw;

pub(crate) use follow::{Findings, Precedent, RIVAL};
use follow::{Pass, charge};
use serde::{Deserialize, Serialize};

use super::guess::Entry;
use crate::evaluation::{Candidate, Evaluator, Halt};
use crate::evidence::{Scanner, Verdict};
use crate::least_squares::{Effort, Solver};
use crate::model::Scale;
use crate::problem::{Problem, Stray, Stream};

/// Tries at finding any point with a finite cost.
const ATTEMPTS: usize = 4;
/// A term with more parameters than this is kicked instead of having each one redrawn.
const FEW: usize = 4;
/// Kicks in a row that basin hopping may waste: a base, and more for each nonlinear parameter.
const HOPS: (usize, usize) = (30, 10);
/// Moves in a row that a crowd of terms may waste: for each term, and in all once the residuals are noise.
const REARRANGEMENTS: (usize, usize) = (3, 30);
/// Persistence grows by one with each this many searches, up to the most. By then plain restarts
/// have failed to agree, and longer searches pay better than more of them.
const SEARCHES_PER_PERSISTENCE: usize = 8;
const MOST_PERSISTENCE: usize = 4;
/// Later searches shake a scan's peaks by up to this share, so as not to repeat the first one's path.
const DARING: f64 = 0.25;
/// A move that gains less than this share of the sum of squares has found the same minimum again.
const NEW_MINIMUM: f64 = 1e-4;
/// Draws for each parameter of a term, up to [`FEW`]. They cost less than one descent.
const DRAWS_PER_PARAMETER: usize = 24;
/// Searches whose costs differ by less than this share have found the same fit.
pub(crate) const AGREEMENT: f64 = 1e-5;

/// A move descends from one of each this many draws, and from two at most.
const DRAWS_PER_DESCENT: usize = 8;
/// A sweep's draws for each change of its term by the term's own size, which about meets each basin.
const DRAWS_PER_SHAPE: f64 = 0.8;
/// Keeps one sweep to a fraction of a second.
const LONGEST_SWEEP: f64 = 4000.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Explore {
    entry: Entry,
    best: Option<Point>,
    /// How far each parameter moved the prediction at the best point.
    sensitivities: Vec<f64>,
    moves: Vec<Move>,
    next: usize,
    failures: usize,
    /// Grows with the search's index: a later search runs only if the earlier ones disagreed.
    persistence: usize,
    /// Whether the search ends by examining its residuals.
    examines: bool,
    precedent: Option<Precedent>,
    followed: bool,
    /// Set at the end, unless an earlier search has examined as good a fit.
    pub findings: Option<Findings>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Point {
    values: Vec<f64>,
    squares: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Move {
    Redraw(Vec<usize>),
    Kick,
    Rearrange,
}

/// What every move works with.
struct Task<'t, 'e, 'a> {
    evaluator: &'t mut Evaluator<'e, 'a>,
    solver: &'t mut Solver,
    scanner: &'t mut Scanner,
    stream: &'t mut Stream,
    /// The share by which the heights of a scan's peaks are shaken.
    daring: f64,
}

impl Task<'_, '_, '_> {
    /// Every term, enabled.
    fn all(&self) -> Vec<bool> {
        self.evaluator.problem.all_terms()
    }
}

impl Explore {
    pub fn hopping(entry: &Entry, problem: &Problem) -> Self {
        Self::new(entry, vec![Move::Kick; HOPS.0 + HOPS.1 * problem.space.nonlinear.len()])
    }

    /// A search that ends with its first fit.
    pub fn once(index: usize) -> Self {
        Self::once_from(&Entry::Fresh(index))
    }

    pub fn once_from(entry: &Entry) -> Self {
        Self::new(entry, Vec::new())
    }

    /// A search that builds a fresh fit, or redraws the terms of one that is handed to it.
    pub fn scanning(entry: &Entry, problem: &Problem) -> Self {
        let groups = if matches!(entry, Entry::From(_)) { problem.groups() } else { Vec::new() };
        Self::new(entry, groups.into_iter().map(Move::Redraw).collect())
    }

    /// Runs to the end without touching the start's record, and returns the best values.
    pub fn finish_apart(
        self,
        outer: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<Option<Vec<f64>>, Halt> {
        Evaluator::apart(outer.problem.shortest(), &mut outer.meter, |evaluator| {
            Ok(self.finish(evaluator, &mut Solver::default(), stream)?.map(|best| best.values))
        })
    }

    /// Runs to the end, and takes the best point from the record.
    pub fn finish(
        mut self,
        evaluator: &mut Evaluator,
        solver: &mut Solver,
        stream: &mut Stream,
    ) -> Result<Option<Candidate>, Halt> {
        let scanner = &mut Scanner::default();
        while self.step(evaluator, solver, scanner, stream)?.is_continue() {}
        Ok(evaluator.record.best.take())
    }

    pub fn redrawing(entry: &Entry, problem: &Problem, precedent: Option<Precedent>) -> Self {
        let mut search = Self { examines: true, precedent, ..Self::new(entry, Vec::new()) };
        // The moves have been made on a sample of a long series.
        if problem.sample.is_some() && matches!(entry, Entry::From(_)) {
            return search;
        }
        let groups = problem.groups();
        if problem.is_crowded() {
            search.moves = vec![Move::Rearrange; REARRANGEMENTS.0 * groups.len()];
            return search;
        }
        let largest = groups.iter().map(Vec::len).max().unwrap_or(0);
        // Each run of a black box counts, and a plain restart is the cheapest way to a second opinion.
        if groups.len() == 1 && !problem.model.has_derivatives() && search.persistence == 1 {
            return search;
        }
        search.moves.extend(
            groups
                .iter()
                .filter(|group| groups.len() > 1 || group.len() <= FEW)
                .cloned()
                .map(Move::Redraw),
        );
        if matches!(entry, Entry::Fresh(_)) {
            let singles = groups
                .iter()
                .filter(|group| {
                    (2..=FEW).contains(&group.len()) && groups.len() <= FEW * search.persistence
                })
                .flatten();
            search.moves.extend(singles.map(|&index| Move::Redraw(vec![index])));
            let kicks = if largest > FEW {
                largest * search.persistence
            } else {
                2 * (search.persistence - 1)
            };
            search.moves.extend(vec![Move::Kick; kicks]);
        }
        search
    }

    fn new(entry: &Entry, moves: Vec<Move>) -> Self {
        let persistence = if let Entry::Fresh(index) = entry {
            (1 + index / SEARCHES_PER_PERSISTENCE).min(MOST_PERSISTENCE)
        } else {
            1
        };
        Self {
            entry: entry.clone(),
            best: None,
            sensitivities: Vec::new(),
            moves,
            next: 0,
            failures: 0,
            persistence,
            examines: false,
            precedent: None,
            followed: false,
            findings: None,
        }
    }

    pub fn step(
        &mut self,
        evaluator: &mut Evaluator,
        solver: &mut Solver,
        scanner: &mut Scanner,
        stream: &mut Stream,
    ) -> Result<ControlFlow<()>, Halt> {
        let problem = evaluator.problem;
        let daring = if matches!(self.entry, Entry::Fresh(1..)) { DARING } else { 0.0 };
        solver.is_rough = problem.is_crowded();
        let mut task = Task { evaluator, solver, scanner, stream, daring };
        if let Some(best) = self.best.clone().filter(|_| self.is_settled(problem)) {
            return self.conclude(&mut task, best);
        }
        let all = task.all();
        task.solver.ceilings = self.ceilings(problem, false);
        let mut found = match (&self.best, self.moves.get(self.next)) {
            (Some(best), Some(Move::Redraw(which))) => {
                let (draws, swept) = self.draws(problem, which);
                let keep = (draws / DRAWS_PER_DESCENT).clamp(1, 2);
                let redraw = Redraw::new(which, &all, draws, keep);
                task.improve(&best.values, &Redraw { swept, rival: best.squares, ..redraw })?
            }
            (Some(best), Some(Move::Rearrange)) => task.rearrange(best)?,
            (Some(best), _) => task.kick(best, &self.sensitivities, &all)?,
            (None, _) => {
                task.build(&self.entry, self.failures, |which| self.draws(problem, which).0)?
            }
        };
        if self.best.is_some() {
            self.next = (self.next + 1) % self.moves.len();
        }
        self.failures += 1;
        found.iter_mut().try_for_each(|point| task.place_steps(point))?;
        let is_better = |point: &Point| {
            self.best.as_ref().is_none_or(|best| point.score(problem) < best.score(problem))
        };
        if let Some(mut point) = found.filter(is_better) {
            if point.squares > problem.data().noise_floor() {
                point.squares = task
                    .solver
                    .descend(task.evaluator, &mut point.values, &all, Effort::SEARCH)?
                    .squares
                    .min(f64::MAX);
            }
            if self
                .best
                .as_ref()
                .is_none_or(|best| point.squares < best.squares * (1.0 - NEW_MINIMUM))
            {
                self.failures = 0;
            }
            self.sensitivities = task.solver.sensitivities().to_vec();
            // Moves among dozens of terms take long to run dry, and residuals that are noise call for few.
            if matches!(self.moves.first(), Some(Move::Rearrange))
                && Verdict::at(&point.values, task.evaluator, task.solver, task.scanner)?.is_clear()
            {
                self.failures =
                    self.failures.max(self.moves.len().saturating_sub(REARRANGEMENTS.1));
            }
            self.best = Some(point);
        }
        let done = match self.best {
            Some(_) => self.is_settled(problem) && !self.examines,
            None => self.failures >= ATTEMPTS,
        };
        Ok(if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn is_settled(&self, problem: &Problem) -> bool {
        let is_exact = |best: &Point| best.squares <= problem.data().noise_floor();
        self.failures >= self.moves.len() || self.best.as_ref().is_some_and(is_exact)
    }

    /// Follows the residuals of a settled fit, and ends the search if they lead nowhere.
    fn conclude(&mut self, task: &mut Task, best: Point) -> Result<ControlFlow<()>, Halt> {
        let problem = task.evaluator.problem;
        task.solver.ceilings = self.ceilings(problem, true);
        let cost = problem.data().rmse(best.squares);
        let precedent = self.precedent.filter(|known| cost >= known.cost * (1.0 - AGREEMENT));
        let verdict = precedent
            .is_none()
            .then(|| Verdict::at(&best.values, task.evaluator, task.solver, task.scanner))
            .transpose()?;
        let (leads, thorough) = match (precedent, &verdict) {
            (Some(known), _) if cost <= known.cost * (1.0 + AGREEMENT) => (!known.is_clear, false),
            (Some(known), _) => (true, known.followed),
            (None, verdict) => {
                verdict.as_ref().map_or((true, true), |v| (!v.is_clear(), !v.is_exact))
            }
        };
        let reach = problem.samplings.iter().map(|sampling| sampling.top).collect();
        let mut pass = Pass {
            best,
            leads,
            thorough,
            is_early: self.persistence == 1,
            gained: false,
            reach,
            rivals: Vec::new(),
        };
        if leads || thorough {
            task.follow(&mut pass)?;
        }
        let Pass { mut best, gained, reach, rivals, .. } = pass;
        // The record keeps the least squares, and knows nothing of the charge for a fast rate.
        let record = task.evaluator.record.best.as_ref();
        if record.is_some_and(|kept| charge(problem, &kept.values) > charge(problem, &best.values))
        {
            let squares =
                task.solver.project(task.evaluator, &mut best.values, &task.all(), true)?;
            task.solver.settle(task.evaluator, &best.values, squares)?;
        }
        self.best = Some(best);
        if gained {
            (self.followed, self.failures) = (true, 0);
            return Ok(ControlFlow::Continue(()));
        }
        let rivals = rivals.into_iter().map(|(_, rival)| rival.values).collect();
        self.findings =
            verdict.map(|verdict| Findings { verdict, followed: self.followed, reach, rivals });
        Ok(ControlFlow::Break(()))
    }

    /// The rate that each frequency may not pass. On rows that stray from a lattice, an alias can gain
    /// a little by fitting the strays. That is never real if they are rounding, and if they are jitter
    /// it is for a `deep` scan to judge.
    fn ceilings(&self, problem: &Problem, deep: bool) -> Vec<f64> {
        let strays = |at: usize| problem.samplings[at].lattice.map_or(Stray::None, |l| l.stray);
        let count = problem.samplings.len();
        // Beside a frequency on another axis, as in a chirp, a rate need not be one that the rows see.
        if (0..count).any(|at| strays(at) == Stray::None) {
            return Vec::new();
        }
        let starts = Vec::from_iter(
            problem.model.parameters().iter().map(|parameter| parameter.start.unwrap_or(f64::NAN)),
        );
        let entry = if let Entry::From(values) = &self.entry { values } else { &starts };
        let here = self.best.as_ref().map_or(entry, |best| &best.values);
        let ceiling = |(at, frequency): (usize, &crate::model::Frequency)| {
            let top = problem.samplings[at].top * (1.0 + AGREEMENT);
            let asked = [problem.band(at, here).1, frequency.rate(here), frequency.rate(&starts)];
            let is_lifted = deep && strays(at) == Stray::Jitter;
            if is_lifted || asked.iter().any(|rate| rate.abs() > top) { f64::INFINITY } else { top }
        };
        problem.structure.frequencies.iter().enumerate().map(ceiling).collect()
    }

    /// How many draws a redraw of `which` gets, and the parameter to sweep evenly with them, if any.
    ///
    /// A bounded parameter that takes its term through many unrelated shapes, as a hidden frequency
    /// does, needs a draw or two for each.
    fn draws(&self, problem: &Problem, which: &[usize]) -> (usize, Option<usize>) {
        let Problem { structure, space, .. } = problem;
        let basic = if problem.model.has_derivatives() {
            DRAWS_PER_PARAMETER * which.len().min(FEW)
        } else {
            // Each run of a black box counts, so it gets about one draw for each parameter.
            2 + which.len() * (which.len() / 5).clamp(1, 3)
        };
        let shapes = |index: usize| {
            let best = self.best.as_ref()?;
            let effect = |index: usize| self.sensitivities.get(index).copied().unwrap_or(0.0);
            let term = structure.terms.iter().find(|term| term.shape.contains(&index));
            let size = term.map_or(problem.data().variation.sqrt(), |term| {
                (best.values[term.size()] * effect(term.size())).abs()
            });
            let scanned =
                structure.frequencies.iter().any(|frequency| frequency.parameter == index);
            let shapes = DRAWS_PER_SHAPE * effect(index) * space.ranges[index].width() / size;
            (shapes.is_finite() && !scanned && space.ranges[index].scale == Scale::Linear)
                .then(|| (shapes.min(LONGEST_SWEEP) as usize, Some(index)))
        };
        let roughest = which.iter().filter_map(|&index| shapes(index)).max();
        roughest
            .filter(|&(shapes, _)| shapes > basic)
            .unwrap_or((basic * self.persistence.min(MOST_PERSISTENCE - 1), None))
    }
}
