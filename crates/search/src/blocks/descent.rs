//! Levenberg-Marquardt in every lane, on a group's own shapes with its sizes solved exactly.

use super::batch::Batch;
use super::lane::Lane;
use super::normal::Normal;
use crate::model::row_by_row;

/// The damping of a first step, which starts near a minimum.
const FIRST_DAMPING: f64 = 1e-3;
/// Steps that are damped beyond this have ceased to help.
const STALLED: f64 = 1e10;
/// A shape whose effect fades keeps this share of its damping from step to step, or it would fly off.
const KEPT_METRIC: f64 = 0.64;

/// A descent is bound for a known minimum if its next full step promises those squares to within this
/// share, from less than twice as high.
const JOINS: f64 = 5e-3;

/// How far a descent goes.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub steps: usize,
    /// It ends when a full step could gain no more than this share of the sum of squares.
    pub tolerance: f64,
}

/// A descent's state in every lane. It is kept between descents only for its memory.
#[derive(Default)]
pub(super) struct Descent {
    best: Vec<Lane>,
    normal: Normal,
    damped: Normal,
    full: Normal,
    metric: Vec<Lane>,
    added: Vec<Lane>,
    step: Vec<Lane>,
}

/// Where a descent ended.
#[derive(Clone, Copy)]
pub(super) struct Rest {
    pub squares: Lane,
    /// What a full step from there promises.
    pub promise: Lane,
}

impl Descent {
    /// Descends from the `batch`'s values, which end at the best point of each lane.
    pub fn run(&mut self, batch: &mut Batch, effort: Effort) -> Rest {
        self.run_beside(batch, effort, Lane::ZERO)
    }

    /// As [`run`](Self::run), but a lane that is bound for a minimum with `known` squares stops short, and
    /// gives those.
    pub fn run_beside(&mut self, batch: &mut Batch, effort: Effort, known: Lane) -> Rest {
        batch.blocks.backend.vectorize(
            #[inline(always)]
            || self.descend(batch, effort, known),
        )
    }

    #[inline(always)]
    fn descend(
        &mut self,
        batch: &mut Batch,
        Effort { steps, tolerance }: Effort,
        known: Lane,
    ) -> Rest {
        let roles = &batch.blocks.roles;
        let (own, sizes) = (roles.own(), roles.sizes.len());
        let mut squares = batch.evaluate();
        self.best.clone_from(&batch.values);
        self.normal.copy(&batch.normal);
        self.metric.clear();
        self.metric.resize(own.len(), Lane::ZERO);
        let (mut damping, mut growth) = (Lane::all(FIRST_DAMPING), Lane::all(3.0));
        let (mut goes_on, mut steps) = (Lane::all(f64::from(sizes < own.len())), 0..steps);
        loop {
            let Self { best, normal, damped, full, metric, added, step } = self;
            batch.pressed(best, normal, added);
            damped.copy(normal);
            damped.eliminate(0..sizes, added);
            full.copy(damped);
            full.eliminate(sizes..own.len(), added);
            let (promise, floor) = (squares - full.squares(), batch.floor);
            let above = squares - known;
            let joins = Lane::test(|lane| {
                (above[lane] > 0.0)
                    & (above[lane] < known[lane])
                    & ((above[lane] - promise[lane]).abs() < JOINS * known[lane])
            });
            goes_on = joins.choose(Lane::ZERO, goes_on)
                * Lane::test(|lane| {
                    (promise[lane] > tolerance * squares[lane] + 0.01 * floor[lane])
                        & (damping[lane] < STALLED)
                });
            if !goes_on.any() || steps.next().is_none() {
                batch.values.clone_from(best);
                return Rest { squares: joins.choose(known, squares), promise };
            }

            for at in sizes..own.len() {
                let (now, before) = (damped[(at, at)], metric[at]);
                metric[at] = Lane::of(|lane| now[lane].max(KEPT_METRIC * before[lane]));
                added[at] += damping * metric[at];
            }
            damped.eliminate(sizes..own.len(), added);
            damped.solve(own.len(), step);
            let mut expected = squares - damped.squares();
            for (at, &index) in own.iter().enumerate().skip(sizes) {
                expected += damping * metric[at] * step[at] * step[at];
                batch.confine(index, best[index] + goes_on.choose(step[at], Lane::ZERO));
            }

            let reached = batch.evaluate();
            let is_better = goes_on * Lane::test(|lane| reached[lane] < squares[lane]);
            let eased = Lane::of(|lane| {
                let excess = 2.0 * (squares[lane] - reached[lane]) / expected[lane] - 1.0;
                if excess > 0.8 { 0.1 } else { (1.0 - excess * excess * excess).max(0.3) }
            });
            damping = Lane::of(|lane| damping[lane].max(1e-14)) * is_better.choose(eased, growth);
            growth = is_better.choose(Lane::all(3.0), growth * Lane::all(2.5));
            squares = is_better.choose(reached, squares);
            let olds = [&mut *best, &mut normal.cells, &mut normal.norms];
            for (olds, news) in
                olds.into_iter().zip([&batch.values, &batch.normal.cells, &batch.normal.norms])
            {
                for (old, &new) in row_by_row(olds.iter_mut().zip(news)) {
                    *old = is_better.choose(new, *old);
                }
            }
        }
    }
}
