//! The chance that a search finds, in noise alone, a wave or a peak as strong as a fitted one.
//!
//! Plainly put: compare what the term explains with the noise at its own frequencies, and multiply
//! the chance of so much by the number of shapes that were tried. The residuals seldom settle how
//! red the noise is, so the chance is averaged over the spectra that they allow.

mod bands;
mod finding;
mod spectra;
mod trials;

use bands::{Bands, LinearFit, Share};
use finding::{Finding, Sought};
use spectra::Spectra;
use trials::Trials;

use super::fit::Estimate;
use super::linear::Linear;
use super::sample::standing_sample;
use super::warning::Warning;
use crate::evaluation::{Evaluator, Halt};
use crate::evidence::WEAK;
use crate::least_squares::Solver;
use crate::problem::{Order, Problem};

/// A finding with a greater chance than this draws a warning.
const DOUBTFUL: f64 = 0.05;
/// A chance below this is as good as none.
const CERTAIN: f64 = 1e-12;
/// One in this many doubtful findings, the weakest, is given back to the noise in each round. Two
/// that share a real peak are each needless beside the other, so they must not all go at once.
const ROUNDS: usize = 4;
/// Without so many of the slowest bands, a step is judged by about a sixth of the rows on each side.
const SLOW_BANDS: usize = 6;
/// Fewer places cannot tell red noise from a curve, and their noise is taken to be white.
const RED_FROM: usize = 20;
/// A long record is summed in blocks, of which it keeps at least this many.
const LEAST_BLOCKS: usize = 1024;
/// A block spans at most this many radians of any finding, which then loses under 1% of its squares.
const BLOCK_ANGLE: f64 = 0.3;

/// Fills in the estimates' false-alarm chances, and warns of the doubtful ones. What the budget
/// does not cover is left undone.
pub(super) fn judge(
    evaluator: &mut Evaluator,
    linear: Option<&Linear>,
    residual: &[f64],
    estimates: &mut [Estimate],
    warnings: &mut Vec<Warning>,
) {
    let values = Vec::from_iter(estimates.iter().map(|estimate| estimate.value));
    let mut faint = Vec::new();
    let found = beyond_doubt(evaluator, &values)
        .unwrap_or_else(|| chances(evaluator, linear, &values, residual).unwrap_or_default());
    for (finding, chance) in found {
        finding.sizes.iter().for_each(|&size| estimates[size].false_alarm = Some(chance));
        let name = estimates[finding.sizes[0]].name.clone();
        if chance > DOUBTFUL {
            faint.push(Warning::Faint { name, chance });
        }
    }
    warnings.splice(..0, faint);
}

/// The chances on a long series' sample, if it leaves no doubt of any shape. All rows could only make
/// them smaller.
fn beyond_doubt(evaluator: &mut Evaluator, values: &[f64]) -> Option<Vec<(Finding, f64)>> {
    let sample = standing_sample(evaluator, values)?;
    Evaluator::apart(sample, &mut evaluator.meter, |evaluator| {
        let mut left = vec![0.0; sample.rows()];
        evaluator.weighed_prediction(values, &mut left).ok()?;
        left.iter_mut().zip(sample.data().scaled()).for_each(|(own, y)| *own = y - *own);
        let found = chances(evaluator, None, values, &left).ok()?;
        found.iter().all(|(_, chance)| *chance < CERTAIN).then_some(found)
    })
}

fn chances(
    evaluator: &mut Evaluator,
    linear: Option<&Linear>,
    values: &[f64],
    residual: &[f64],
) -> Result<Vec<(Finding, f64)>, Halt> {
    let problem = evaluator.problem;
    let free = &problem.space.free;
    // A black box's derivatives are dear, and only a weak fit is worth them.
    let left = problem.backend.dot(residual, residual);
    let is_dear = problem.probed && problem.data().variation - left > WEAK * left;
    if is_dear || problem.spare_rows() == 0.0 {
        return Ok(Vec::new());
    }
    let findings = finding::all(evaluator, values)?;
    if findings.is_empty() {
        return Ok(Vec::new());
    }
    let (mut solver, hosts) = (Solver::default(), hosts(evaluator, values, &findings)?);
    let known = linear.filter(|linear| linear.free == *free);
    let (mut columns, scales) = match known.and_then(|own| Some((own.whole_columns()?, own))) {
        Some((columns, linear)) => (columns.to_vec(), &linear.scales[..]),
        None => solver.derivatives(evaluator, values, residual, free)?,
    };
    let mut scales = scales.to_vec();
    for (at, column) in &hosts {
        (columns[*at], scales[*at]) = (column, 1.0);
    }
    // A shift of level is no finding, even where the formula has no constant to take it up.
    let mut constant = vec![1.0; problem.rows()];
    problem.weigh(&mut constant);
    columns.extend([&constant[..], residual]);

    let order = reddest(problem, residual);
    let place = |index: &usize| free.binary_search(index).ok();
    let mut terms = Vec::from_iter(findings.iter().map(|finding| {
        let multiple = |size: &usize| place(size).map(|at| (at, values[*size] * scales[at]));
        let multiples = Vec::from_iter(finding.sizes.iter().filter_map(multiple));
        let mut curve = vec![0.0; problem.rows()];
        let parts = multiples.iter().map(|&(at, multiple)| (multiple, columns[at]));
        problem.backend.combine(0.0, parts, &mut curve);
        let angle = angle_per_row(&curve, order);
        let own = finding.own.iter().filter_map(place).collect();
        Term {
            multiples,
            own,
            angle,
            sought: finding.sought,
            trials: Trials::new(problem, finding, values, angle),
            chance: 1.0,
        }
    }));
    let fastest = terms.iter().map(|term| term.angle).fold(0.0, f64::max);
    let block = ((BLOCK_ANGLE / fastest) as usize).min(problem.rows() / LEAST_BLOCKS).max(1);
    let bands = Bands::new(problem.backend, &columns, order, block);
    Ok(match weigh(problem, &bands, order, &mut terms) {
        Some(()) => findings.into_iter().zip(terms.iter().map(|term| term.chance)).collect(),
        None => Vec::new(),
    })
}

/// In `c*(1 - d*peak)` the column of `c` holds the peak too, and would seem to explain it. So beside
/// such findings, these are the other columns as they would be without them, each with its place.
fn hosts(
    evaluator: &mut Evaluator,
    values: &[f64],
    findings: &[Finding],
) -> Result<Vec<(usize, Vec<f64>)>, Halt> {
    let (problem, mut plain) = (evaluator.problem, values.to_vec());
    let inner =
        || findings.iter().filter(|finding| problem.space.nonlinear.contains(&finding.sizes[0]));
    if inner().next().is_none() {
        return Ok(Vec::new());
    }
    inner().for_each(|finding| plain[finding.sizes[0]] = 0.0);
    evaluator.meter.charge()?;
    let others = problem.space.free.iter().enumerate();
    let others = others.filter(|(_, index)| inner().all(|finding| !finding.own.contains(index)));
    let columns = others.filter_map(|(at, &index)| {
        let mut column = vec![0.0; problem.rows()];
        evaluator.derivative(&plain, index, &mut column);
        problem.weigh(&mut column);
        problem.backend.dot(&column, &column).is_normal().then_some((at, column))
    });
    Ok(columns.collect())
}

/// A finding, in terms of the model's columns.
struct Term {
    /// The columns that add up to its curve, each with its multiple.
    multiples: Vec<(usize, f64)>,
    /// The columns that would go if it did.
    own: Vec<usize>,
    /// About how many radians its curve turns from one row to the next.
    angle: f64,
    sought: Sought,
    trials: Trials,
    chance: f64,
}

impl Term {
    /// The ways to measure it. With its shape held, it stands out best from white noise. On a
    /// baseline that wanders, a peak or a step stands out better from its own flanks.
    fn shares(&self, fit: &LinearFit) -> Vec<Share> {
        let sizes = Vec::from_iter(self.multiples.iter().map(|&(at, _)| at));
        let from_flanks = match self.sought {
            Sought::Rate(_) => None,
            Sought::Place { .. } => fit.share(self, &sizes, 0),
            Sought::Step => fit.share(self, &self.own, SLOW_BANDS),
        };
        fit.share(self, &self.own, 0).into_iter().chain(from_flanks).collect()
    }
}

/// Sets each term's chance. Terms that fit noise leave the residuals too small, which flatters the
/// others. So doubtful ones are given back to the noise, and the rest are weighed again.
fn weigh(problem: &Problem, bands: &Bands, order: &Order, terms: &mut [Term]) -> Option<()> {
    // Repeats of one dose are one place along a spectrum.
    let (input, rows) =
        (order.input.map(|input| problem.model.inputs()[input]), &problem.data().rows);
    let is_new = |&at: &usize| {
        input.is_none_or(|own| own[rows[order.row(at)]] != own[rows[order.row(at - 1)]])
    };
    let may_be_red = (1..rows.len()).filter(is_new).nth(RED_FROM - 2).is_some();
    let (mut standing, mut fallen) = (Vec::from_iter(terms), Vec::<&Term>::new());
    while !standing.is_empty() {
        let fit = bands.without(&fallen)?;
        let spectra = Spectra::new(problem.data(), bands, &fit, may_be_red);
        for term in &mut standing {
            term.chance = spectra.false_alarm(&term.shares(&fit), &term.trials);
        }
        standing.sort_by(|a, b| a.chance.total_cmp(&b.chance));
        let doubtful = standing.iter().filter(|term| term.chance > DOUBTFUL).count();
        if doubtful == 0 {
            break;
        }
        let kept = standing.len() - doubtful.div_ceil(ROUNDS);
        fallen.extend(standing.drain(kept..).map(|term| &*term));
    }
    Some(())
}

/// The order in which the residuals are most like their neighbours.
fn reddest<'p>(problem: &'p Problem, residual: &[f64]) -> &'p Order {
    match problem.orders() {
        [only] => only,
        orders => {
            let angles = orders.iter().map(|order| (order, angle_per_row(residual, order)));
            angles.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(&orders[0], |least| least.0)
        }
    }
}

/// The size of a curve's steps over its spread: for a slow wave, its radians per row.
fn angle_per_row(curve: &[f64], order: &Order) -> f64 {
    let mean = curve.iter().sum::<f64>() / curve.len() as f64;
    let spread: f64 = curve.iter().map(|value| (value - mean).powi(2)).sum();
    let at = |place: usize| curve[order.row(place)];
    let steps: f64 = (1..curve.len()).map(|place| (at(place) - at(place - 1)).powi(2)).sum();
    (steps / spread.max(f64::MIN_POSITIVE)).sqrt()
}
