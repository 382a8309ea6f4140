//! Random guesses.
//!
//! Plainly put: draw each parameter evenly from its bounds. That wastes most draws when the bounds
//! are loose or absent, so each parameter takes the best source that it has. A frequency comes from
//! the band that the sampling resolves. Any other parameter takes the model's own suggestion, or
//! else a draw that also tries small sizes and ratios.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::evaluation::Evaluator;
use crate::model::Scale;
use crate::problem::{Problem, Range, Stream};

/// The chance that bounded parameters take the model's suggestion. The other draws cover the bounds,
/// in case the suggestions have a blind spot.
const SUGGESTED: f64 = 0.6;
/// The chance that a rate is drawn by ratios, which favours the slow waves that most data have.
const RATE_BY_RATIOS: f64 = 0.7;
/// The slowest rate drawn, in cycles over the record. A slower wave is only a trend.
const FEWEST_CYCLES: f64 = 0.2;
/// However narrow the band, draws by ratios reach down to this share of its top.
const LEAST_BAND: f64 = 0.1;
/// Loose bounds about zero are shrunk by up to this many decades in half of the draws.
const SHRINKING: f64 = 4.5;
/// Positive bounds in a greater ratio than this were probably meant by ratios.
const WIDE_RATIO: f64 = 1e3;
/// The chance that an unbounded parameter is drawn far from 1, and by how many decades at most.
/// Physical constants lie out there, but most parameters do not.
const FAR: (f64, f64) = (0.1, 8.0);

/// Where a start begins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// From random guesses, as the start of this index. Start 0 takes the parameters' own starts.
    Fresh(usize),
    /// From the point that an earlier stage handed over.
    From(Vec<f64>),
}

impl Entry {
    /// The point to begin at. A fresh one has guesses for `which`.
    pub(super) fn point(
        &self,
        which: &[usize],
        evaluator: &mut Evaluator,
        stream: &mut Stream,
    ) -> Vec<f64> {
        match self {
            Self::Fresh(index) => point(evaluator, which, *index == 0, stream),
            Self::From(values) => values.clone(),
        }
    }
}

/// A guess for each of `which`, except that those with a start take it if `use_starts`.
pub(super) fn point(
    evaluator: &mut Evaluator,
    which: &[usize],
    use_starts: bool,
    stream: &mut Stream,
) -> Vec<f64> {
    let problem = evaluator.problem;
    let parameters = problem.model.parameters();
    let start = |index: usize| parameters[index].start.filter(|_| use_starts);
    let mut values = Vec::from_iter((0..parameters.len()).map(|index| start(index).unwrap_or(1.0)));
    problem.space.confine(&mut values);
    let open = Vec::from_iter(which.iter().copied().filter(|&index| start(index).is_none()));
    if !open.is_empty() {
        let row = stream.random_range(0..problem.rows());
        redraw(evaluator, &mut values, &open, row, stream);
    }
    values
}

/// Redraws `which` in `values`. `row` is a packed row that deserves attention.
pub(crate) fn redraw(
    evaluator: &mut Evaluator,
    values: &mut [f64],
    which: &[usize],
    row: usize,
    stream: &mut Stream,
) {
    let problem = evaluator.problem;
    let (ranges, parameters) = (&problem.space.ranges, problem.model.parameters());
    let is_open = |index: usize| parameters[index].likely.is_none();
    from_bounds(problem, values, which, stream);
    let bounded = which.iter().all(|&index| ranges[index].width().is_finite());
    if !bounded || stream.random_bool(SUGGESTED) {
        let mut suggested = values.to_vec();
        let row = problem.data.as_ref().map_or(0, |data| data.rows.at(row));
        if evaluator.runner.instance.suggest(&mut suggested, which, row, stream) {
            for &index in which.iter().filter(|&&index| is_open(index)) {
                let (range, signs) = (&ranges[index], [suggested[index], -suggested[index]]);
                let allowed = signs.into_iter().find(|&value| range.contains(value));
                values[index] = allowed.map_or(values[index], |value| range.confine(value));
            }
        }
    }
    for (at, frequency) in problem.structure.frequencies.iter().enumerate() {
        if which.contains(&frequency.parameter) && is_open(frequency.parameter) {
            let (lo, hi) = problem.band(at, values);
            let slowest = lo.max((FEWEST_CYCLES / problem.samplings[at].span).min(LEAST_BAND * hi));
            let by_ratios = decades(stream, slowest.log10(), hi.log10());
            let rate = if stream.random_bool(RATE_BY_RATIOS) {
                by_ratios
            } else {
                lo + (hi - lo) * stream.random::<f64>()
            };
            let reversed =
                stream.random_bool(0.5) && !problem.structure.is_plain(frequency.parameter);
            problem.tune(at, if reversed { -rate } else { rate }, values);
        }
    }
}

/// Draws `which` from their bounds alone. Bounds are often far wider than need be, so some draws
/// shrink every range that holds zero to one random size.
fn from_bounds(problem: &Problem, values: &mut [f64], which: &[usize], stream: &mut Stream) {
    let ranges = &problem.space.ranges;
    let shrinks = |range: &Range| {
        range.scale == Scale::Linear && range.contains(0.0) && range.width().is_finite()
    };
    let shrinking = which.iter().map(|&index| &ranges[index]).filter(|range| shrinks(range));
    let widest = shrinking.map(Range::width).fold(0.0, f64::max);
    let cap =
        if stream.random_bool(0.5) { widest } else { widest * decades(stream, -SHRINKING, 0.0) };
    let size = 10f64.powf(stream.sample(StandardNormal));
    for &index in which {
        let (range, parameter) = (&ranges[index], &problem.model.parameters()[index]);
        let (lo, hi) = match parameter.likely {
            Some((lo, hi)) => (lo.clamp(range.lo, range.hi), hi.clamp(range.lo, range.hi)),
            None if shrinks(range) => (range.lo.max(-cap), range.hi.min(cap)),
            None => (range.lo, range.hi),
        };
        let by_ratios = range.scale == Scale::Log
            || (lo > 0.0 && hi > WIDE_RATIO * lo && stream.random_bool(0.5));
        let value = if !(hi - lo).is_finite() {
            let spread =
                if stream.random_bool(FAR.0) { decades(stream, -FAR.1, FAR.1) } else { size };
            let step = spread * stream.sample::<f64, _>(StandardNormal);
            let guess = parameter
                .start
                .filter(|&start| start != 0.0)
                .map_or(step, |start| start * (1.0 + step));
            let inward = if lo.is_finite() { lo + step.abs() } else { hi - step.abs() };
            if range.contains(guess) { guess } else { inward }
        } else if by_ratios {
            decades(stream, lo.log10(), hi.log10())
        } else {
            let margin = if range.scale == Scale::Integer { 0.5 } else { 0.0 };
            lo - margin + (hi - lo + 2.0 * margin) * stream.random::<f64>()
        };
        values[index] = range.confine(value);
    }
}

/// A number whose logarithm is uniform between the powers of ten `from` and `to`.
pub(super) fn decades(stream: &mut Stream, from: f64, to: f64) -> f64 {
    10f64.powf(from + (to - from) * stream.random::<f64>())
}
