//! CMA-ES with restarts, after Hansen's tutorial (arXiv:1604.00772), with its positive weights.
//!
//! The strategy runs in a frame in which it starts as a unit ball. For a start that refines a fit,
//! the frame follows the model's Jacobian, which spares learning the valleys from scratch.

use std::ops::ControlFlow;

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::coordinates;
use super::guess::{self, Entry};
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::Factor;
use crate::model::Scale;
use crate::problem::Stream;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cma {
    values: Vec<f64>,
    /// Turns a step in the strategy's frame into a step in the coordinates.
    frame: DMatrix<f64>,
    refining: bool,
    run: Run,
    /// The start's best cost when this run began, and how many runs in a row have not lowered it.
    incumbent: Option<f64>,
    fruitless: usize,
}

/// The strategy between two restarts.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    population: usize,
    mean: DVector<f64>,
    sigma: f64,
    covariance: DMatrix<f64>,
    /// The covariance's eigenvectors, and the roots of its eigenvalues.
    axes: DMatrix<f64>,
    lengths: DVector<f64>,
    sigma_path: DVector<f64>,
    covariance_path: DVector<f64>,
    generation: usize,
    /// The best cost so far, and its generation.
    best: Option<(f64, usize)>,
}

impl Cma {
    pub fn new(
        entry: &Entry,
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<Self, Halt> {
        let problem = evaluator.problem;
        let values = entry.point(&problem.space.free, evaluator, stream);
        let incumbent = Some(evaluator.cost(&values)?).filter(|cost| cost.is_finite());
        let mean = coordinates::encode(problem, &values);
        let spreads = DVector::from_vec(coordinates::widths(evaluator, &values, stream)) * 0.25;
        let refining = matches!(entry, Entry::From(_));
        let fitted = if refining && problem.data.is_some() {
            fitted_frame(evaluator, &values, &spreads)?
        } else {
            None
        };
        let frame = fitted.unwrap_or_else(|| {
            DMatrix::from_diagonal(&(spreads * if refining { 0.1 } else { 1.0 }))
        });
        let population = 4 + (3.0 * (mean.len().max(1) as f64).ln()) as usize;
        Ok(Self {
            values,
            frame,
            refining,
            run: Run::new(mean, population),
            incumbent,
            fruitless: 0,
        })
    }

    pub fn step(
        &mut self,
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Result<ControlFlow<()>, Halt> {
        let problem = evaluator.problem;
        let (free, run) = (&problem.space.free, &mut self.run);
        if free.is_empty() {
            return Ok(ControlFlow::Break(()));
        }
        let normals = DMatrix::from_fn(free.len(), run.population, |axis, _| {
            run.lengths[axis] * stream.sample::<f64, _>(StandardNormal)
        });
        let steps = &run.axes * normals;
        let moves = &self.frame * &steps * run.sigma;
        let spreads = moves.map(|step| step * step).column_mean();
        let (mut population, mut overshoots) = (Vec::new(), Vec::new());
        for step in moves.column_iter() {
            let mut point = &run.mean + step;
            let mut overshoot = 0.0;
            for (at, &index) in free.iter().enumerate() {
                let (lo, hi) = coordinates::walls(problem, index);
                overshoot += (point[at] - point[at].clamp(lo, hi)).powi(2)
                    / spreads[at].max(f64::MIN_POSITIVE);
                // A whole number would freeze once its spread fell below one.
                if problem.space.ranges[index].scale == Scale::Integer && stream.random_bool(0.05) {
                    point[at] += if stream.random() { 1.0 } else { -1.0 };
                }
            }
            coordinates::decode(problem, point.as_slice(), &mut self.values);
            population.push(self.values.clone());
            overshoots.push(overshoot);
        }
        let costs = evaluator.costs(&population)?;

        // Points past a bound are scored on it, and ranked lower the further past it they lay.
        let mut sorted = costs.clone();
        sorted.sort_by(f64::total_cmp);
        let spread = sorted[sorted.len() / 2] - sorted[0];
        let penalty =
            if spread.is_normal() { spread } else { 1e-12 * sorted[0].abs().clamp(1e-200, 1e200) }
                / free.len() as f64;
        let rank = |at: usize| costs[at] + penalty * overshoots[at];
        let mut order: Vec<usize> = (0..costs.len()).collect();
        order.sort_by(|&a, &b| rank(a).total_cmp(&rank(b)));
        let shift = run.adapt(&steps.select_columns(&order[..order.len() / 2]));
        run.mean += &self.frame * shift;
        if !run.has_settled(sorted[0], spread) {
            return Ok(ControlFlow::Continue(()));
        }
        Ok(self.restart(evaluator, stream))
    }

    fn restart(&mut self, evaluator: &mut Evaluator, stream: &mut Stream) -> ControlFlow<()> {
        let best = evaluator.record.best.clone();
        let cost = best.as_ref().map(|best| best.cost);
        // A refinement that hardly moved began near its optimum, and needs no second run.
        let least = if self.refining { 1e-4 } else { 1e-7 };
        let gained = cost.is_some_and(|cost| {
            self.incumbent.is_none_or(|before| before - cost > least * before.abs() + 1e-14)
        });
        (self.incumbent, self.fruitless) = (cost, if gained { 0 } else { self.fruitless + 1 });
        let values = match best {
            Some(best) if self.refining => best.values,
            _ => guess::point(evaluator, &evaluator.problem.space.free, false, stream),
        };
        self.run = Run::new(
            coordinates::encode(evaluator.problem, &values),
            (2 * self.run.population).min(4096),
        );
        if self.fruitless >= if self.refining { 1 } else { 2 } {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Run {
    fn new(mean: Vec<f64>, population: usize) -> Self {
        let n = mean.len();
        Self {
            population,
            mean: mean.into(),
            sigma: 1.0,
            covariance: DMatrix::identity(n, n),
            axes: DMatrix::identity(n, n),
            lengths: DVector::repeat(n, 1.0),
            sigma_path: DVector::zeros(n),
            covariance_path: DVector::zeros(n),
            generation: 0,
            best: None,
        }
    }

    /// Learns from the better half's steps, best first, and returns the mean's shift.
    fn adapt(&mut self, elite: &DMatrix<f64>) -> DVector<f64> {
        let n = self.mean.len() as f64;
        let weights = DVector::from_fn(elite.ncols(), |rank, _| {
            ((elite.ncols() as f64 + 0.5) / (rank + 1) as f64).ln()
        });
        let weights = &weights / weights.sum();
        let mass = weights.norm_squared().recip();
        let c_sigma = (mass + 2.0) / (n + mass + 5.0);
        let d_sigma = 1.0 + 2.0 * (((mass - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0) + c_sigma;
        let c_path = (4.0 + mass / n) / (n + 4.0 + 2.0 * mass / n);
        let c_one = 2.0 / ((n + 1.3).powi(2) + mass);
        let c_mu =
            (2.0 * (mass - 1.75 + mass.recip()) / ((n + 2.0).powi(2) + mass)).min(1.0 - c_one);
        let expected_length = n.sqrt() * (1.0 - 0.25 / n + 1.0 / (21.0 * n * n));

        self.generation += 1;
        let step = elite * &weights;
        let whitened = &self.axes * self.axes.tr_mul(&step).component_div(&self.lengths);
        self.sigma_path.axpy((c_sigma * (2.0 - c_sigma) * mass).sqrt(), &whitened, 1.0 - c_sigma);
        let length = self.sigma_path.norm() / expected_length;
        let warmed = (1.0 - (1.0 - c_sigma).powf(2.0 * self.generation as f64)).sqrt();
        let steady = if length / warmed < 1.4 + 2.0 / (n + 1.0) { 1.0 } else { 0.0 };
        self.covariance_path.axpy(
            steady * (c_path * (2.0 - c_path) * mass).sqrt(),
            &step,
            1.0 - c_path,
        );
        let kept = 1.0 - c_one - c_mu + (1.0 - steady) * c_one * c_path * (2.0 - c_path);
        let weighted = DMatrix::from_fn(elite.ncols(), elite.nrows(), |rank, axis| {
            weights[rank] * elite[(axis, rank)]
        });
        self.covariance.gemm(c_mu, elite, &weighted, kept);
        self.covariance.ger(c_one, &self.covariance_path, &self.covariance_path, 1.0);
        // The covariance changes slowly, and decomposing it costs n³.
        if self.generation.is_multiple_of(1 + (0.5 / (n * (c_one + c_mu))) as usize)
            && let Some(eigen) =
                self.covariance.clone().try_symmetric_eigen(f64::EPSILON, 100 * elite.nrows())
        {
            let floor = 1e-15 * eigen.eigenvalues.max();
            (self.axes, self.lengths) =
                (eigen.eigenvectors, eigen.eigenvalues.map(|value| value.max(floor).sqrt()));
        }
        let shift = step * self.sigma;
        self.sigma *= (c_sigma / d_sigma * (length - 1.0)).min(1.0).exp();
        shift
    }

    /// Whether the run has nothing more to find, given a generation's best cost and spread.
    fn has_settled(&mut self, cost: f64, spread: f64) -> bool {
        if cost.is_finite() && self.best.is_none_or(|(best, _)| cost < best - 1e-10 * best.abs()) {
            self.best = Some((cost, self.generation));
        }
        let idle = self.generation - self.best.map_or(0, |(_, generation)| generation);
        let patience = 10 + 30 * self.mean.len() / self.population;
        let flat = spread <= 1e-10 * cost.abs() && idle > 3;
        flat || idle > 3 * patience || !(1e-11..1e30).contains(&(self.sigma * self.lengths.max()))
    }
}

/// A frame whose unit steps change the prediction by a fraction of its misfit, in any direction,
/// and go no further than `spreads`.
fn fitted_frame(
    evaluator: &mut Evaluator,
    values: &[f64],
    spreads: &DVector<f64>,
) -> Result<Option<DMatrix<f64>>, Halt> {
    let (problem, count) = (evaluator.problem, spreads.len());
    let (rows, point) = (problem.rows(), coordinates::encode(problem, values));
    let (mut base, mut moved) = (vec![0.0; rows + count], values.to_vec());
    evaluator.weighed_prediction(values, &mut base[..rows])?;
    let squares =
        base.iter().zip(problem.data().scaled()).map(|(x, y)| (x - y).powi(2)).sum::<f64>();
    // On a long series, other goals' optima lie within a few standard errors of this point.
    let share = (5.0 / (rows as f64).sqrt()).min(0.2);
    let size = share * (squares.min(problem.backend.dot(&base, &base)) / count as f64).sqrt();
    let steps = Vec::from_iter((0..count).map(|at| {
        let wall = coordinates::walls(problem, problem.space.free[at]).1;
        if point[at] + 1e-6 * spreads[at] > wall { -1e-6 } else { 1e-6 }
    }));
    let nudged = Vec::from_iter((0..count).map(|at| {
        let mut nudged = point.clone();
        nudged[at] += steps[at] * spreads[at];
        coordinates::decode(problem, &nudged, &mut moved);
        moved.clone()
    }));
    let mut columns = vec![vec![0.0; rows + count]; count + 1];
    evaluator.predict_each(&nudged, |_, at, predicted| {
        problem.weigh(predicted);
        for ((slope, moved), base) in columns[at].iter_mut().zip(&*predicted).zip(&base) {
            *slope = (moved - base) / (steps[at] * size);
        }
        columns[at][rows + at] = 1.0;
        Ok(())
    })?;
    let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
    let inverse = Factor::of_columns(problem.backend, &columns).and_then(|factor| factor.inverse());
    Ok(inverse.map(|inverse| DMatrix::from_diagonal(spreads) * inverse))
}
