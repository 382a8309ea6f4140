//! One global least-squares search: build the model up a term at a time, then redraw terms and
//! kick parameters until a whole cycle of such moves finds nothing better.

mod build;
mod draws;
mod kick;
mod scan;

use std::collections::BTreeMap;

use draws::Redraw;

pub(crate) use scan::Scanner;
use serde::{Deserialize, Serialize};

use super::{Effort, Entry, Flow, Solver};
use crate::Scale;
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
        Self::new(entry, vec![Move::Kick; 30 + 10 * problem.space.nonlinear.len()])
    }

    /// A search that ends with its first fit.
    pub fn once(index: usize) -> Self {
        Self::new(&Entry::Fresh(index), Vec::new())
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
        let persistence = if let Entry::Fresh(index) = entry { (1 + index / 8).min(4) } else { 1 };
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
                let (draws, swept) = self.draws(problem, which);
                task.improve(
                    &best.values,
                    &Redraw {
                        which,
                        enabled: &all,
                        draws,
                        swept,
                        keep: (draws / 8).clamp(1, 2),
                        rival: best.squares,
                    },
                )?
            }
            (Some(best), _) => task.kick(best, &self.sensitivities, &all)?,
            (None, _) => {
                task.build(&self.entry, self.failures, |which| self.draws(problem, which).0)?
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
            if point.squares > problem.data().noise_floor() {
                point.squares = task
                    .solver
                    .descend(task.evaluator, &mut point.values, &all, Effort::SEARCH)?
                    .min(f64::MAX);
            }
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

    /// How many draws a redraw of `which` gets, and the parameter to sweep evenly with them, if any.
    ///
    /// A bounded parameter that takes its term through many unrelated shapes, as a hidden frequency
    /// does, needs a draw or two for each.
    fn draws(&self, problem: &Problem, which: &[usize]) -> (usize, Option<usize>) {
        let Problem { structure, space, .. } = problem;
        let basic = if problem.sample.is_some() && matches!(self.entry, Entry::From(_)) {
            // The sample has had the full number, and each draw now costs a pass over every row.
            6
        } else if problem.model.has_derivatives() {
            24 * which.len().min(4)
        } else {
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
            let shapes = 0.8 * effect(index) * space.ranges[index].width() / size;
            (shapes.is_finite() && !scanned && space.ranges[index].scale == Scale::Linear)
                .then(|| (shapes.min(4000.0) as usize, Some(index)))
        };
        let roughest = which.iter().filter_map(|&index| shapes(index)).max();
        roughest
            .filter(|&(shapes, _)| shapes > basic)
            .unwrap_or((basic * self.persistence.min(3), None))
    }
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
