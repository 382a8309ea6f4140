//! Fits terms by drawing their shapes and descending from the best draws.

use rand::seq::SliceRandom;

use super::draws::Redraw;
use super::{FEW, Point, Task};
use crate::evaluation::Halt;
use crate::least_squares::Effort;
use crate::optimizer::guess::Entry;

/// Greed can mislead where terms overlap, so one search in this many draws all of them at once.
const AT_ONCE_EVERY: usize = 3;
/// With more parameters than this, no draw of them all comes near a good fit.
const MOST_AT_ONCE: usize = 12;
/// A term's best draws that get a descent. The very best often lies in a shallow basin.
const DESCENTS: usize = 3;

impl Task<'_, '_, '_> {
    /// A first fit. Terms enter in a random order, each with the best of its draws.
    pub fn build(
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
                // A descent follows, and on a long series this pass then serves its first step.
                problem.has_windows() && matches!(entry, Entry::From(_)),
            )?;
            return Ok(point.squares.is_finite().then_some(point));
        }
        if attempt == 0 && problem.is_crowded() {
            return self.gather(point.values, &open);
        }
        let mut shapes = Vec::from_iter(structure.terms.iter().map(|term| &term.shape[..]));
        shapes.shuffle(self.stream);

        let at_once = structure.frequencies.is_empty()
            && matches!(entry, Entry::Fresh(index) if index % AT_ONCE_EVERY == AT_ONCE_EVERY - 1)
            && open.len() <= MOST_AT_ONCE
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
            let redraw = Redraw::new(&which, &enabled, draws(&which) << attempt, DESCENTS);
            let Some(found) = self.improve(&point.values, &redraw)? else {
                return Ok(None);
            };
            point = found;
            if point.squares <= problem.data().noise_floor()
                && structure.terms.iter().all(|term| space.ranges[term.size()].contains(0.0))
            {
                break;
            }
        }
        Ok(Some(point))
    }

    /// The best of a few short descents from the best draws.
    pub fn improve(&mut self, values: &[f64], redraw: &Redraw) -> Result<Option<Point>, Halt> {
        let descents =
            if self.evaluator.problem.model.has_derivatives() && redraw.which.len() <= FEW {
                redraw.keep
            } else {
                1
            };
        let mut best: Option<Point> = None;
        for mut point in self.draws(values, redraw)?.into_iter().take(descents) {
            let leader = best.as_ref().map_or(f64::INFINITY, |best| best.squares);
            let effort = Effort { rival: leader.min(redraw.rival), ..Effort::ROUGH };
            point.squares = self
                .solver
                .descend(self.evaluator, &mut point.values, redraw.enabled, effort)?
                .squares;
            if point.squares < leader {
                best = Some(point);
            }
        }
        Ok(best)
    }
}
