//! One global least-squares search: build the model up a term at a time, then redraw terms and
//! kick parameters until a whole cycle of such moves finds nothing better.

mod draws;
mod kick;
mod scan;

use std::collections::BTreeMap;

use draws::Redraw;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::{Effort, Entry, Flow, Solver};
use crate::engine::{Evaluator, Halt, Problem, Stream};

/// Tries at finding any point with a finite cost.
const ATTEMPTS: usize = 4;
/// A term with more parameters than this is kicked instead of having each one redrawn.
const FEW: usize = 4;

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
}

/// What every move works with.
struct Task<'t, 'e, 'a> {
    evaluator: &'t mut Evaluator<'e, 'a>,
    solver: &'t mut Solver,
    stream: &'t mut Stream,
    /// The share by which the heights of a scan's peaks are shaken.
    daring: f64,
}

impl Explore {
    pub fn hopping(entry: &Entry, problem: &Problem) -> Self {
        Self::new(entry, vec![Move::Kick; 10 * problem.space.nonlinear.len()])
    }

    pub fn redrawing(entry: &Entry, problem: &Problem) -> Self {
        let mut search = Self::new(entry, Vec::new());
        let groups = groups(problem);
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
            let singles = groups.iter().filter(|group| (2..=FEW).contains(&group.len())).flatten();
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
        let persistence = if let Entry::Fresh(index) = entry { (1 + index / 8).min(8) } else { 1 };
        Self {
            entry: entry.clone(),
            best: None,
            sensitivities: Vec::new(),
            moves,
            next: 0,
            failures: 0,
            persistence,
        }
    }

    pub fn step(
        &mut self,
        evaluator: &mut Evaluator,
        solver: &mut Solver,
        stream: &mut Stream,
    ) -> Result<Flow, Halt> {
        let problem = evaluator.problem;
        let daring = if matches!(self.entry, Entry::Fresh(1..)) { 0.25 } else { 0.0 };
        let mut task = Task { evaluator, solver, stream, daring };
        let all = vec![true; problem.structure.terms.len()];
        let found = match (&self.best, self.moves.get(self.next)) {
            (Some(best), Some(Move::Redraw(which))) => {
                let draws = self.draws(problem, which);
                task.improve(
                    &best.values,
                    &Redraw { which, enabled: &all, draws, keep: 2, replacing: true },
                    best.squares,
                )?
            }
            (Some(best), _) => task.kick(best, &self.sensitivities, &all)?,
            (None, _) => {
                task.build(&self.entry, self.failures, |which| self.draws(problem, which))?
            }
        };
        let before = self.best.as_ref().map(|best| best.squares);
        if before.is_some() {
            self.next = (self.next + 1) % self.moves.len();
        }
        self.failures += 1;
        if let Some(mut point) =
            found.filter(|point| before.is_none_or(|before| point.squares < before))
        {
            point.squares = task
                .solver
                .descend(task.evaluator, &mut point.values, &all, Effort::SEARCH)?
                .min(f64::MAX);
            if before.is_none_or(|before| point.squares < before * (1.0 - 1e-4)) {
                self.failures = 0;
            }
            (self.best, self.sensitivities) = (Some(point), task.solver.sensitivities().to_vec());
        }
        let done = match &self.best {
            Some(best) => {
                self.failures >= self.moves.len() || best.squares <= problem.data().noise_floor()
            }
            None => self.failures >= ATTEMPTS,
        };
        Ok(if done { Flow::Converged } else { Flow::Continue })
    }

    /// How many draws a redraw of `which` gets. A bounded parameter that sweeps the prediction
    /// through many unrelated shapes, as a hidden frequency does, needs a few for each shape.
    fn draws(&self, problem: &Problem, which: &[usize]) -> usize {
        let basic = if problem.model.has_derivatives() { 24 * which.len().min(4) } else { 4 };
        let scanned = |index: &&usize| {
            problem.structure.frequencies.iter().any(|frequency| frequency.parameter == **index)
        };
        let sweep = |&index: &usize| {
            Some(self.sensitivities.get(index)? * problem.space.ranges[index].width())
                .filter(|sweep| sweep.is_finite())
        };
        let widest =
            which.iter().filter(|index| !scanned(index)).filter_map(sweep).fold(0.0, f64::max);
        let explained =
            self.best.as_ref().map_or(0.0, |best| problem.data().variation - best.squares);
        let term_size = (explained.max(0.01 * problem.data().variation)
            / problem.structure.terms.len().max(1) as f64)
            .sqrt();
        basic * self.persistence.min(3) + (widest / term_size).min(2000.0) as usize
    }
}

impl Task<'_, '_, '_> {
    /// A first fit. Terms enter in a random order, each with the best of its draws.
    fn build(
        &mut self,
        entry: &Entry,
        attempt: usize,
        draws: impl Fn(&[usize]) -> usize,
    ) -> Result<Option<Point>, Halt> {
        let problem = self.evaluator.problem;
        let (space, structure) = (&problem.space, &problem.structure);
        let entry = if attempt == 0 { entry } else { &Entry::Fresh(usize::MAX) };
        let mut point = Point {
            values: entry.point(&space.nonlinear, self.evaluator, self.stream),
            squares: f64::INFINITY,
        };
        let mut open = match entry {
            Entry::Fresh(0) => space
                .nonlinear
                .iter()
                .copied()
                .filter(|&index| problem.model.parameters()[index].start.is_none())
                .collect(),
            Entry::Fresh(_) => space.nonlinear.clone(),
            Entry::From(_) => Vec::new(),
        };
        if open.is_empty() {
            point.squares = self.solver.project(
                self.evaluator,
                &mut point.values,
                &vec![true; structure.terms.len()],
                false,
            )?;
            return Ok(point.squares.is_finite().then_some(point));
        }
        let mut shapes = Vec::from_iter(structure.terms.iter().map(|term| &term.shape[..]));
        shapes.shuffle(self.stream);
        // Greed can mislead where terms overlap, so some searches draw all of them at once.
        let at_once = structure.frequencies.is_empty()
            && matches!(entry, Entry::Fresh(index) if index % 3 == 2)
            && open.len() <= 12
            && !problem.probed;
        if at_once {
            shapes.insert(0, &space.nonlinear);
        }
        for shape in structure.remainder.as_deref().filter(|_| !at_once).into_iter().chain(shapes) {
            let which: Vec<usize> = open.extract_if(.., |index| shape.contains(index)).collect();
            if which.is_empty() {
                continue;
            }
            let enabled = Vec::from_iter(
                structure
                    .terms
                    .iter()
                    .map(|term| !term.shape.iter().any(|index| open.contains(index))),
            );
            let redraw = Redraw {
                which: &which,
                enabled: &enabled,
                draws: draws(&which) << attempt,
                keep: 3,
                replacing: false,
            };
            let Some(found) = self.improve(&point.values, &redraw, f64::INFINITY)? else {
                return Ok(None);
            };
            point = found;
        }
        Ok(Some(point))
    }

    /// The best of a few short descents from the best draws.
    fn improve(
        &mut self,
        values: &[f64],
        redraw: &Redraw,
        rival: f64,
    ) -> Result<Option<Point>, Halt> {
        let descents =
            if self.evaluator.problem.model.has_derivatives() && redraw.which.len() <= FEW {
                redraw.keep
            } else {
                1
            };
        let mut best: Option<Point> = None;
        for mut point in self.draws(values, redraw)?.into_iter().take(descents) {
            let rival = best.as_ref().map_or(rival, |best| best.squares.min(rival));
            let effort = Effort { steps: 10, tolerance: 1e-3, rival, precise: false };
            point.squares =
                self.solver.descend(self.evaluator, &mut point.values, redraw.enabled, effort)?;
            if point.squares < best.as_ref().map_or(f64::INFINITY, |best| best.squares) {
                best = Some(point);
            }
        }
        Ok(best)
    }
}

/// Descends from an entry to the nearest minimum, to the last digit.
pub(super) fn polish(
    entry: &Entry,
    evaluator: &mut Evaluator,
    solver: &mut Solver,
    stream: &mut Stream,
) -> Result<(), Halt> {
    let problem = evaluator.problem;
    let all = vec![true; problem.structure.terms.len()];
    // A descent that a budget interrupted goes on from where it had got to.
    let mut values = evaluator
        .record
        .best
        .as_ref()
        .map_or_else(|| None, |best| Some(best.values.clone()))
        .unwrap_or_else(|| entry.point(&problem.space.nonlinear, evaluator, stream));
    for _ in 0..64 {
        if solver
            .project(evaluator, &mut values, &all, matches!(entry, Entry::From(_)))?
            .is_finite()
        {
            return solver.descend(evaluator, &mut values, &all, Effort::POLISH).map(drop);
        }
        if problem.space.nonlinear.is_empty() {
            break;
        }
        values = evaluator.first_guess(&problem.space.nonlinear, false, stream);
    }
    Ok(())
}

/// The nonlinear parameters, grouped by the terms that they belong to.
pub(crate) fn groups(problem: &Problem) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    let terms = &problem.structure.terms;
    for &index in &problem.space.nonlinear {
        groups
            .entry((0..terms.len()).filter(|&at| terms[at].shape.contains(&index)).collect())
            .or_default()
            .push(index);
    }
    groups.into_values().collect()
}
