//! Fits groups that share parameters.
//!
//! Plainly put: for any shared values, each group has its own best fit. The sum of those is a function
//! of the shared values alone, and Levenberg-Marquardt descends on it.

use nalgebra::{DMatrix, DVector};

use super::apart::{Seeker, explore};
use super::batch::Batch;
use super::descent::{Descent, Effort};
use super::{Blocks, Pools};
use crate::model::LANES;
use crate::stop::Stop;

/// The steps and tolerance of a descent that ranks basins, and of one that gives the fit.
const EFFORTS: [Effort; 2] =
    [Effort { steps: 60, tolerance: 1e-7 }, Effort { steps: 300, tolerance: 1e-13 }];
/// The most steps that a group takes for each step of the shared values.
const OWN_STEPS: usize = 20;
/// The least damping, which stills what the data do not determine, and the most that can help.
const DAMPING: (f64, f64) = (1e-12, 1e10);
/// How often the groups are searched afresh, as the shared values settle.
const RENEWALS: usize = 4;
/// A group's fresh fit counts as another if it is better by this share.
const BETTER: f64 = 1e-4;

/// Values for some groups.
#[derive(Clone)]
pub(crate) struct Point {
    /// For each group, the values of all of the curve's parameters.
    pub values: Vec<Vec<f64>>,
    pub squares: f64,
    /// Why its last descent ended.
    pub stop: Stop,
    by_group: Vec<f64>,
    /// The normal equations of the shared parameters and the residual, with the groups' own solved for.
    normal: DMatrix<f64>,
    /// Squares below this are rounding error.
    floor: f64,
}

impl Point {
    /// Whether two searches ended at the same fit.
    pub fn agrees_with(&self, other: &Self) -> bool {
        (self.squares - other.squares).abs()
            <= BETTER * self.squares.min(other.squares) + self.floor
    }
}

/// A full search of one group with these values held, for what the lanes cannot find.
type Alone<'a> = &'a dyn Fn(usize, &[(usize, f64)]) -> Option<Vec<f64>>;

pub(crate) struct Joint<'a> {
    pub blocks: &'a Blocks<'a>,
    pub groups: Vec<usize>,
    pub alone: Alone<'a>,
    /// Why the work must end, if it must.
    pub halt: &'a dyn Fn() -> Option<Stop>,
    /// Evaluations of one group, as lanes count them.
    pub evaluations: u64,
}

impl Joint<'_> {
    /// The best fit that a descent reaches from the shared values among `values`.
    pub fn search(&mut self, values: &[f64], pools: &Pools) -> Point {
        let mut point = self.renew(values, pools);
        for _ in 0..RENEWALS {
            point = self.descend(point, false);
            if (self.halt)().is_some()
                || self.blocks.roles.shapes.is_empty()
                || self.blocks.roles.shared.is_empty()
            {
                break;
            }
            let (fresh, mut values) = (self.renew(&point.values[0], pools), point.values.clone());
            for (at, own) in fresh.values.into_iter().enumerate() {
                if fresh.by_group[at] < (1.0 - BETTER) * point.by_group[at] - point.floor {
                    values[at] = own;
                }
            }
            if values == point.values {
                break;
            }
            point = self.at(values, false);
        }
        point
    }

    /// Searches every group afresh, with the shared values among `values` held.
    fn renew(&mut self, values: &[f64], pools: &Pools) -> Point {
        let (blocks, mut pools) = (self.blocks, pools.clone());
        let sample =
            Vec::from_iter(self.groups.iter().copied().step_by(self.groups.len().div_ceil(LANES)));
        let symmetries = explore(blocks, &sample, &mut pools, values);
        let seeker = Seeker::new(blocks, &pools, &symmetries, values);
        let settled = seeker.settle(&self.groups, false);
        let held = Vec::from_iter(blocks.roles.shared.iter().map(|&index| (index, values[index])));
        let (is_smooth, mut all) = (blocks.has_smooth_shapes(), Vec::new());
        for (at, (&group, standing)) in self.groups.iter().zip(&settled.standings).enumerate() {
            self.evaluations += standing.evaluations;
            let is_found = is_smooth
                && (standing.agreed >= seeker.needed.min(2) || standing.verdict.is_loose());
            let alone = (!is_found && (self.halt)().is_none()).then(|| (self.alone)(group, &held));
            all.push(
                alone.flatten().unwrap_or_else(|| settled.values_of(at)[..values.len()].into()),
            );
        }
        self.at(all, false)
    }

    /// The point that each group descends to from these `values`, with the shared ones held.
    pub fn at(&mut self, mut values: Vec<Vec<f64>>, is_precise: bool) -> Point {
        let (blocks, roles) = (self.blocks, &self.blocks.roles);
        let effort = Effort { steps: OWN_STEPS, ..EFFORTS[usize::from(is_precise)] };
        let (own, size) = (roles.own().len(), roles.shared.len() + 1);
        let (mut normal, mut by_group, mut floor) = (DMatrix::zeros(size, size), Vec::new(), 0.0);
        let (mut batch, mut descent, mut held) =
            (Batch::new(blocks, &values[0]), Descent::default(), Vec::new());
        for (groups, values) in self.groups.chunks(LANES).zip(values.chunks_mut(LANES)) {
            batch.load(groups.iter().copied());
            (0..LANES).for_each(|lane| batch.write(lane, &values[lane.min(values.len() - 1)]));
            roles.shapes.iter().for_each(|&index| batch.confine(index, batch.values[index]));
            let began = batch.evaluations;
            descent.run(&mut batch, effort);
            let squares = batch.linearize(&roles.order);
            batch.pressed(&batch.values, &batch.normal, &mut held);
            batch.normal.eliminate(0..own, &held);
            for (lane, values) in values.iter_mut().enumerate() {
                batch.read(lane, values);
                by_group.push(squares[lane]);
                floor += batch.floor[lane];
                for (row, column) in
                    (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)))
                {
                    normal[(row, column)] += batch.normal[(own + row, own + column)][lane];
                }
            }
            self.evaluations += (batch.evaluations - began) * groups.len() as u64;
        }
        normal.fill_upper_triangle_with_lower_triangle();
        Point {
            values,
            squares: by_group.iter().sum(),
            stop: Stop::Converged,
            by_group,
            normal,
            floor,
        }
    }

    /// Descends in all parameters.
    pub fn descend(&mut self, mut point: Point, is_precise: bool) -> Point {
        let Effort { steps, tolerance } = EFFORTS[usize::from(is_precise)];
        let (blocks, shared) = (self.blocks, &self.blocks.roles.shared);
        let (mut damping, mut metric) = (1e-3, DVector::zeros(shared.len()));
        for _ in 0..steps {
            let diagonal = point.normal.diagonal().rows(0, shared.len()).into_owned();
            metric = diagonal.sup(&(metric * 0.64));
            let Some((_, promise)) = self.step(&point, &diagonal, DAMPING.0) else {
                return Point { stop: Stop::NotFinite, ..point };
            };
            let is_within = |share: f64| promise <= share * point.squares + point.floor;
            if let Some(stop) = is_within(tolerance).then_some(Stop::Converged).or_else(self.halt) {
                return Point { stop, ..point };
            }
            point = loop {
                let Some((step, _)) =
                    self.step(&point, &metric, damping).filter(|_| damping < DAMPING.1)
                else {
                    return Point {
                        stop: if is_within(EFFORTS[0].tolerance) {
                            Stop::Converged
                        } else {
                            Stop::Stalled
                        },
                        ..point
                    };
                };
                let mut values = point.values.clone();
                for (&index, change) in shared.iter().zip(&step) {
                    let (least, most) = blocks.walls(index, 0);
                    values
                        .iter_mut()
                        .for_each(|own| own[index] = (own[index] + change).clamp(least, most));
                }
                let trial = self.at(values, is_precise);
                if trial.squares < point.squares {
                    damping = (0.1 * damping).max(DAMPING.0);
                    break trial;
                }
                damping = (10.0 * damping).max(1e-4);
            };
        }
        Point { stop: Stop::StepLimit, ..point }
    }

    /// A damped step of the shared values, and what it and the groups' own steps promise.
    fn step(
        &self,
        point: &Point,
        metric: &DVector<f64>,
        damping: f64,
    ) -> Option<(DVector<f64>, f64)> {
        let (shared, count) = (&self.blocks.roles.shared, metric.len());
        // A parameter that is pressed against a bound, or has no effect, is scaled out.
        let scales = DVector::from_fn(count, |at, _| {
            let ((least, most), value, pull) = (
                self.blocks.walls(shared[at], 0),
                point.values[0][shared[at]],
                point.normal[(count, at)],
            );
            let is_pressed = value <= least && pull <= 0.0 || value >= most && pull >= 0.0;
            if is_pressed || metric[at] <= 0.0 { 0.0 } else { metric[at].sqrt().recip() }
        });
        let pulls = DVector::from_fn(count, |at, _| point.normal[(count, at)] * scales[at]);
        let scaled =
            DMatrix::from_fn(count, count, |a, b| point.normal[(a, b)] * scales[a] * scales[b]);
        // Rounding can leave the sum over the groups short of definite.
        let mut dampings = std::iter::successors(Some(damping), |own| Some(1e3 * own)).take(5);
        let factor = dampings.find_map(|own| {
            (&scaled + DMatrix::from_diagonal_element(count, count, own)).cholesky()
        })?;
        let step = factor.solve(&pulls);
        let promise = step.dot(&pulls) + point.squares - point.normal[(count, count)];
        promise.is_finite().then(|| (step.component_mul(&scales), promise))
    }
}
