//! Searches among dozens of terms, a few neighbours at a time.
//!
//! A peak touches few other peaks. So a term is drawn alone, against what the rest leave, and settles
//! with its nearest neighbours while the rest stand still. Such a patch costs the same however many terms
//! there are. A move then ends with a descent of them all, which gives up as soon as it looks hopeless.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::draws::Redraw;
use super::{DRAWS_PER_PARAMETER, NEW_MINIMUM, Point, Task};
use crate::evaluation::Halt;
use crate::least_squares::{Change, Effort, Refit, Ties};
use crate::optimizer::guess::decades;

/// The neighbours that settle with a term. Two on each side hold nearly all that it overlaps.
const NEIGHBOURS: usize = 4;
/// While terms enter, all descend after each this many, before small errors draw terms of their own.
const BETWEEN_DESCENTS: usize = 16;
/// A term's best draws that get a descent, which costs little in a patch.
const DESCENTS: usize = 2;
/// A move takes out up to this many neighbours, which undoes a doublet fitted as a peak and a dip.
const MOST_LEAVING: usize = 3;
/// The chances that a lone term is stretched, and else that it is sent elsewhere. A stretch by these
/// decades turns a peak into a background or back, which no draw against the residuals would favour.
const STRETCHED: (f64, f64) = (0.4, 2.0);
const SENT_ELSEWHERE: f64 = 0.67;
/// A move that leaves more than this many times the best squares gets no descent of all terms.
const HOPELESS: f64 = 2.0;
/// That descent's steps. Broad terms that nearly cancel gain slowly at first.
const STEPS: usize = 25;

impl Task<'_, '_, '_> {
    /// A first fit, in which the terms with `open` parameters enter one by one.
    pub(super) fn gather(
        &mut self,
        values: Vec<f64>,
        open: &[usize],
    ) -> Result<Option<Point>, Halt> {
        let terms = &self.evaluator.problem.structure.terms;
        let is_known = |shape: &[usize]| !shape.iter().any(|index| open.contains(index));
        let mut enabled = Vec::from_iter(terms.iter().map(|term| is_known(&term.shape)));
        let mut waiting = Vec::from_iter((0..terms.len()).filter(|&term| !enabled[term]));
        waiting.shuffle(self.stream);
        let mut point = Point { values, squares: f64::INFINITY };
        self.solve(&mut point, &enabled)?;
        for (count, term) in waiting.into_iter().enumerate() {
            let which =
                Vec::from_iter(terms[term].shape.iter().copied().filter(|at| open.contains(at)));
            self.draw_alone(&mut point, term, &which, &[])?;
            enabled[term] = true;
            self.settle_near(&mut point, term, &enabled)?;
            if (count + 1) % BETWEEN_DESCENTS == 0 {
                point.squares = self
                    .solver
                    .descend(self.evaluator, &mut point.values, &enabled, Effort::ROUGH)?
                    .squares;
            }
        }
        Ok(point.squares.is_finite().then_some(point))
    }

    /// Takes a few terms out of the `best` fit, and puts them back wherever they help most.
    pub(super) fn rearrange(&mut self, best: &Point) -> Result<Option<Point>, Halt> {
        let (problem, mut point, mut enabled) = (self.evaluator.problem, best.clone(), self.all());
        let Some(ties) = self.ties(&mut point, &enabled)? else { return Ok(None) };
        let mut shaped = self.shaped(&enabled);
        shaped.sort_by(|&a, &b| ties.need(a).total_cmp(&ties.need(b)));
        // Half of the moves lean towards the terms that are needed least.
        let (count, share) = (shaped.len() as f64, self.stream.random::<f64>());
        let rank = if self.stream.random() { count.powf(share) - 1.0 } else { count * share };
        let (centre, count) = (shaped[rank as usize], self.stream.random_range(1..=MOST_LEAVING));
        let mut leaving = self.nearest(&ties, centre, &enabled, count + NEIGHBOURS);
        let staying = leaving.split_off(count);
        leaving.shuffle(self.stream);

        if count == 1 && self.stream.random_bool(STRETCHED.0) {
            let index = self.shape_of(centre).choose(self.stream).copied().unwrap_or(0);
            let stretched = point.values[index] * decades(self.stream, -STRETCHED.1, STRETCHED.1);
            point.values[index] = problem.space.ranges[index].confine(stretched);
            self.solve(&mut point, &enabled)?;
        } else if count == 1 && self.stream.random_bool(SENT_ELSEWHERE) {
            // Drawn against a fit that still holds the term, it cannot come back to its old place.
            self.draw_alone(&mut point, centre, &self.shape_of(centre), &[])?;
            self.solve(&mut point, &enabled)?;
            self.settle(&mut point, &staying)?;
            self.settle_near(&mut point, centre, &enabled)?;
        } else {
            for &term in &leaving {
                (enabled[term], point.values[problem.structure.terms[term].size()]) = (false, 0.0);
            }
            // Neighbours that close the gap free a term for another place, but may also hide a true one.
            if self.stream.random() {
                self.settle(&mut point, &staying)?;
            }
            for &term in &leaving {
                let beside = if self.stream.random() { &staying[..] } else { &[] };
                self.draw_alone(&mut point, term, &self.shape_of(term), beside)?;
                enabled[term] = true;
                self.settle_near(&mut point, term, &enabled)?;
            }
        }
        let ratio = point.squares / best.squares;
        if (ratio - 1.0).abs() < NEW_MINIMUM || ratio >= HOPELESS {
            return Ok(None);
        }
        let effort = Effort { rival: best.squares, steps: STEPS, ..Effort::ROUGH };
        let descended = self.solver.descend(self.evaluator, &mut point.values, &enabled, effort)?;
        Ok(Some(Point { squares: descended.squares, ..point }))
    }

    /// Gives a term the best of its draws of `which`. The terms `beside` it move too.
    fn draw_alone(
        &mut self,
        point: &mut Point,
        term: usize,
        which: &[usize],
        beside: &[usize],
    ) -> Result<(), Halt> {
        let found = self.in_patch(&point.values, beside, Some(term), |task, enabled| {
            let draws = DRAWS_PER_PARAMETER * which.len();
            task.improve(&point.values, &Redraw::new(which, enabled, draws, DESCENTS))
        })?;
        found.into_iter().for_each(|found| point.values = found);
        Ok(())
    }

    /// Lets a term and its neighbours descend, and solves for all the coefficients.
    fn settle_near(
        &mut self,
        point: &mut Point,
        term: usize,
        enabled: &[bool],
    ) -> Result<(), Halt> {
        let Some(ties) = self.ties(point, enabled)? else { return Ok(()) };
        self.settle(point, &self.nearest(&ties, term, enabled, 1 + NEIGHBOURS))?;
        self.solve(point, enabled)
    }

    /// Lets only these `terms` descend.
    fn settle(&mut self, point: &mut Point, terms: &[usize]) -> Result<(), Halt> {
        let found = self.in_patch(&point.values, terms, None, |task, enabled| {
            let mut values = point.values.clone();
            let squares =
                task.solver.descend(task.evaluator, &mut values, enabled, Effort::ROUGH)?.squares;
            Ok(squares.is_finite().then_some(Point { values, squares }))
        })?;
        found.into_iter().for_each(|found| point.values = found);
        Ok(())
    }

    /// The values after `work` has fitted some `terms`, any `extra` one and those with no shape, to what
    /// the others leave. The extra one counts among the others too.
    fn in_patch(
        &mut self,
        values: &[f64],
        terms: &[usize],
        extra: Option<usize>,
        work: impl FnOnce(&mut Task, &[bool]) -> Result<Option<Point>, Halt>,
    ) -> Result<Option<Vec<f64>>, Halt> {
        let (problem, mut others) = (self.evaluator.problem, values.to_vec());
        let all = &problem.structure.terms;
        let mut enabled = Vec::from_iter(
            (0..all.len()).map(|at| all[at].shape.is_empty() || terms.contains(&at)),
        );
        all.iter()
            .zip(&enabled)
            .filter(|(_, on)| **on)
            .for_each(|(term, _)| others[term.size()] = 0.0);
        extra.inspect(|&term| enabled[term] = true);
        let mut curve = self.evaluator.prediction(&others)?;
        curve.iter_mut().zip(problem.data().observed.iter()).for_each(|(own, y)| *own = y - *own);
        if problem.structure.remainder.is_some() {
            // The patch's own fit takes the remainder off again.
            all.iter().for_each(|term| others[term.size()] = 0.0);
            let remainder = self.evaluator.prediction(&others)?;
            curve.iter_mut().zip(remainder).for_each(|(own, part)| *own += part);
        }
        let Self { evaluator, scanner, stream, daring, .. } = self;
        let found =
            Refit::run(evaluator, Change::Curve(&curve), |Refit { evaluator, solver, .. }| {
                solver.is_rough = true;
                work(&mut Task { evaluator, solver, scanner, stream, daring: *daring }, &enabled)
            })?;
        Ok(found.map(|Point { values: mut found, .. }| {
            let still = all.iter().zip(&enabled).filter(|(_, on)| !**on);
            still.for_each(|(term, _)| found[term.size()] = values[term.size()]);
            found
        }))
    }

    fn solve(&mut self, point: &mut Point, enabled: &[bool]) -> Result<(), Halt> {
        point.squares = self.solver.project(self.evaluator, &mut point.values, enabled, false)?;
        Ok(())
    }

    fn ties(&mut self, point: &mut Point, enabled: &[bool]) -> Result<Option<Ties>, Halt> {
        self.solve(point, enabled)?;
        let ties = || self.solver.ties(self.evaluator.problem, &point.values, enabled);
        Ok(point.squares.is_finite().then(ties).flatten())
    }

    /// A term and its nearest neighbours, `count` in all.
    fn nearest(&self, ties: &Ties, term: usize, enabled: &[bool], count: usize) -> Vec<usize> {
        let mut terms = self.shaped(enabled);
        terms.sort_by(|&a, &b| ties.between(term, b).total_cmp(&ties.between(term, a)));
        terms.truncate(count);
        terms
    }

    /// The enabled terms whose shapes may move.
    fn shaped(&self, enabled: &[bool]) -> Vec<usize> {
        (0..enabled.len())
            .filter(|&term| enabled[term] && !self.shape_of(term).is_empty())
            .collect()
    }

    fn shape_of(&self, term: usize) -> Vec<usize> {
        let problem = self.evaluator.problem;
        let shape = problem.structure.terms[term].shape.iter().copied();
        shape.filter(|index| problem.space.nonlinear.binary_search(index).is_ok()).collect()
    }
}
