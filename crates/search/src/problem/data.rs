//! The rows that a fit may see.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use metrics_core::{AlignedVec, Backend, MetricSet, Pairs, Scores, Target};

use super::segments::Segments;
use crate::error::Error;
use crate::model::RowList;
use crate::noise::{Noise, RowLoss};

/// The observations that a [`Search`](crate::Search) fits a model to.
#[derive(Clone, Debug)]
pub struct Series<'a> {
    pub(crate) observed: &'a [f64],
    pub(crate) noise: Noise<'a>,
    pub(crate) segments: Segments,
    pub(crate) times: Option<&'a [f64]>,
    pub(crate) held_out: Option<Vec<usize>>,
}

/// A subset of the rows, packed together with its observations and weights.
pub(crate) struct Data {
    /// The model's row for each packed row, ascending.
    pub rows: RowList,
    /// The same rows as ranges, which are quicker to copy.
    pub(super) runs: Vec<Range<usize>>,
    /// The packed rows of each separate record.
    pub segments: Vec<Range<usize>>,
    /// When each row was observed, if that is known.
    pub times: Option<Vec<f64>>,
    pub observed: AlignedVec,
    pub weights: Option<Vec<f64>>,
    /// Whether the weights are the inverse variances themselves.
    pub known_errors: bool,
    /// The most by which the weights can overstate a pattern. It is 1 unless they are a sample's.
    pub inflation: f64,
    /// What multiplies each residual in least squares: the root of its weight, times `unit`.
    pub factors: Option<AlignedVec>,
    /// A common factor that keeps squares of very large or small data within range.
    pub unit: f64,
    /// The observations times `factors`, once they are asked for.
    pub(super) scaled: OnceLock<AlignedVec>,
    pub total_weight: f64,
    /// The sum of squares of the scaled observations.
    pub squares: f64,
    /// The same, about the weighted mean.
    pub variation: f64,
    pub mean: f64,
}

impl<'a> Series<'a> {
    pub(crate) fn new(observed: &'a [f64]) -> Self {
        Self {
            observed,
            noise: Noise::default(),
            segments: Segments::default(),
            times: None,
            held_out: None,
        }
    }

    /// Some of the rows, as one record with none held out.
    pub(crate) fn part(&self, rows: Range<usize>) -> Self {
        let cut = |series: Option<&'a [f64]>| series.map(|own| &own[rows.clone()]);
        let noise =
            Noise { weights: cut(self.noise.weights), sigma: cut(self.noise.sigma), ..self.noise };
        Self { noise, times: cut(self.times), ..Self::new(&self.observed[rows.clone()]) }
    }

    /// The rows to fit and the rows held out. A missing value or a weight of zero drops a row.
    pub(crate) fn split(&self, segments: &Segments) -> Result<(Data, Option<Data>), Error> {
        let len = self.observed.len();
        self.noise.check(self.observed)?;
        if let Some(times) = self.times.filter(|times| times.len() != len) {
            return Err(Error::Length { what: "times", found: times.len(), expected: len });
        }
        let mut held = vec![false; if self.held_out.is_some() { len } else { 0 }];
        for &row in self.held_out.iter().flatten() {
            let past_end =
                || Error::Plan(format!("row {row} is held out, but there are only {len} rows"));
            *held.get_mut(row).ok_or_else(past_end)? = true;
        }
        let part = |held_out: bool| {
            let usable =
                |&row: &usize| !self.observed[row].is_nan() && self.noise.weight(row) > 0.0;
            let is_in_part = |&row: &usize| held.get(row).is_some_and(|&h| h) == held_out;
            let rows = RowList::from_iter((0..len).filter(is_in_part).filter(usable));
            let observed = match rows.len() == len {
                true => self.observed.into(),
                false => (0..rows.len()).map(|at| self.observed[rows.at(at)]).collect(),
            };
            let (weights, segments) = (self.noise.weights_of(&rows), segments.among(&rows));
            let known_errors = self.noise.sigma.is_some();
            (!rows.is_empty()).then(|| Data {
                segments,
                times: self
                    .times
                    .map(|times| (0..rows.len()).map(|at| times[rows.at(at)]).collect()),
                known_errors,
                ..Data::new(rows, observed, weights)
            })
        };
        let train = part(false).ok_or(Error::NoRows)?;
        let holdout =
            self.held_out.as_ref().map(|_| part(true).ok_or(Error::EmptyHoldout)).transpose()?;
        Ok((train, holdout))
    }
}

impl Data {
    pub fn new(rows: RowList, observed: AlignedVec, weights: Option<Vec<f64>>) -> Self {
        let runs = match rows.len() {
            len if rows.before(len) == len => Vec::from_iter(std::iter::once(0..len)),
            _ => rows.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect(),
        };
        let weight = |row: usize| weights.as_ref().map_or(1.0, |weights| weights[row]);
        let (mut largest, mut total_weight, mut sum) = (0.0, 0.0, 0.0);
        for (row, y) in observed.iter().enumerate() {
            largest = if y.abs() > largest { y.abs() } else { largest };
            (total_weight, sum) = (total_weight + weight(row), sum + weight(row) * y);
        }
        let size = largest
            * weights.as_ref().map_or(1.0, |w| w.iter().copied().fold(0.0, f64::max).sqrt());
        let unit = if size.is_normal() && !(1e-50..1e50).contains(&size) {
            (-size.log2().round()).exp2()
        } else {
            1.0
        };
        let factors: Option<AlignedVec> = (weights.is_some() || unit != 1.0)
            .then(|| (0..observed.len()).map(|row| weight(row).sqrt() * unit).collect());
        let mean = sum / total_weight;
        let (squares, variation) =
            (0..observed.len()).fold((0.0, 0.0), |(squares, variation), row| {
                let factor = factors.as_ref().map_or(1.0, |factors| factors[row]);
                (
                    squares + (observed[row] * factor).powi(2),
                    variation + (factor * (observed[row] - mean)).powi(2),
                )
            });
        Self {
            segments: Segments::default().among(&rows),
            times: None,
            known_errors: false,
            inflation: 1.0,
            rows,
            runs,
            observed,
            weights,
            factors,
            unit,
            scaled: OnceLock::new(),
            total_weight,
            squares,
            variation,
            mean,
        }
    }

    /// The same rows under other `weights`, without those whose weight is zero.
    pub fn reweighed(&self, weights: Vec<f64>, known_errors: bool) -> Self {
        if weights.iter().all(|&weight| weight > 0.0) {
            let all = Self::new(self.rows.clone(), self.observed.clone(), Some(weights));
            let (segments, times) = (self.segments.clone(), self.times.clone());
            return Self { segments, times, known_errors, ..all };
        }
        let kept = RowList::from_iter((0..self.len()).filter(|&at| weights[at] > 0.0));
        let pick = |values: &[f64]| Vec::from_iter(kept.iter().map(|&at| values[at]));
        let rows = kept.iter().map(|&at| self.rows.at(at)).collect();
        Self {
            segments: Segments::starting_at(self.segments.iter().map(|own| own.start)).among(&kept),
            times: self.times.as_deref().map(pick),
            known_errors,
            ..Self::new(
                rows,
                kept.iter().map(|&at| self.observed[at]).collect(),
                Some(pick(&weights)),
            )
        }
    }

    pub fn len(&self) -> usize {
        self.observed.len()
    }

    /// The observations, scaled as the residuals are.
    pub fn scaled(&self) -> &[f64] {
        let Some(factors) = &self.factors else { return &self.observed };
        let scale = || self.observed.iter().zip(factors.iter()).map(|(y, by)| y * by).collect();
        self.scaled.get_or_init(scale)
    }

    /// This subset's rows of a series over all of the model's rows.
    pub fn among<'s>(&self, series: &'s [f64]) -> Cow<'s, [f64]> {
        match &self.runs[..] {
            [run] => series[run.clone()].into(),
            _ => self.rows.iter().map(|&row| series[row]).collect(),
        }
    }

    /// A packed row's weight, which is 1 if there are none.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The packed rows that come from the model's `rows`.
    pub fn packed(&self, rows: &Range<usize>) -> Range<usize> {
        self.rows.before(rows.start)..self.rows.before(rows.end)
    }

    /// Copies this subset's rows out of a series over all of the model's rows.
    pub fn pack(&self, series: &[f64], out: &mut [f64]) {
        let mut next = 0;
        for run in &self.runs {
            out[next..next + run.len()].copy_from_slice(&series[run.clone()]);
            next += run.len();
        }
    }

    /// The scores of a prediction of the packed rows. For many predictions, make a target.
    pub fn scores(
        &self,
        predicted: &[f64],
        metrics: MetricSet,
        backend: Backend,
    ) -> Result<Scores, metrics_core::Error> {
        let pairs = Pairs::new(predicted, &self.observed).backend(backend);
        self.weights.as_ref().map_or(pairs, |weights| pairs.weights(weights)).scores(metrics)
    }

    /// Every metric, for what is `predicted` on all of the model's rows.
    pub fn all_scores(
        &self,
        predicted: &[f64],
        backend: Backend,
    ) -> Result<Scores, metrics_core::Error> {
        self.scores(&self.among(predicted), MetricSet::ALL, backend)
    }

    /// The deviance under a `loss`, of a prediction of the packed rows.
    pub fn deviance_under(&self, loss: RowLoss, predicted: &[f64]) -> f64 {
        let root =
            |(row, &own): (usize, &f64)| loss.root(self.observed[row], own, self.weight(row)).0;
        predicted.iter().enumerate().map(|row| root(row).powi(2)).sum()
    }

    pub fn target(&self, packed: Range<usize>, backend: Backend) -> Result<Target, Error> {
        let observed = &self.observed[packed.clone()];
        let target = match &self.weights {
            Some(weights) => Target::weighted(observed, &weights[packed]),
            None => Target::new(observed),
        };
        Ok(target?.backend(backend))
    }

    /// The prediction that leaves these scaled residuals.
    pub fn prediction(&self, residual: &[f64], out: &mut [f64]) {
        for (row, (out, residual)) in out.iter_mut().zip(residual).enumerate() {
            *out = self.observed[row]
                - self.factors.as_ref().map_or(*residual, |factors| residual / factors[row]);
        }
    }

    /// The step that the observations were rounded to, if that makes many of them equal.
    pub fn resolution(&self) -> Option<f64> {
        let sorted = |stride: usize| {
            let mut sorted = Vec::from_iter(self.observed.iter().copied().step_by(stride));
            sorted.sort_unstable_by(f64::total_cmp);
            sorted.windows(2).any(|pair| pair[0] == pair[1]).then_some(sorted)
        };
        // If half of all rows repeat another, so do some of these, which spares most long series the sort.
        let stride = self.len().isqrt() / 8;
        if stride > 1 {
            sorted(stride)?;
        }
        let sorted = sorted(1)?;
        let runs = Vec::from_iter(sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())));
        let step = runs.windows(2).map(|pair| pair[1].0 - pair[0].0).reduce(f64::min)?;
        let is_on_grid = |&(value, _): &(f64, usize)| {
            let steps = (value - sorted[0]) / step;
            (steps - steps.round()).abs() < 1e-6
        };
        // Two values, of which one is rare, are an exact fit and its outliers.
        let is_spread = runs.len() > 2 || runs.iter().all(|run| 5 * run.1 > self.len());
        (2 * runs.len() <= self.len() && is_spread && runs.iter().all(is_on_grid)).then_some(step)
    }

    /// The root mean square error, in the data's units, for a sum of squares of scaled residuals.
    pub fn rmse(&self, squares: f64) -> f64 {
        (squares / self.total_weight).sqrt() / self.unit
    }

    /// Minus twice the log-likelihood of normal noise whose size is fitted too, less a constant.
    pub fn deviance(&self, squares: f64) -> f64 {
        let rows = self.len() as f64;
        let weights: f64 = self.weights.iter().flatten().map(|weight| weight.ln()).sum();
        rows * ((squares / rows).ln() - 2.0 * self.unit.ln()) - weights
    }

    /// A sum of squared residuals below this is rounding error, so the fit is exact.
    pub fn noise_floor(&self) -> f64 {
        noise_floor(self.squares, self.variation)
    }
}

/// The same, for data with these sums of `squares` about zero and of `variation` about their mean.
#[inline(always)]
pub(crate) fn noise_floor(squares: f64, variation: f64) -> f64 {
    1e-28 * squares + 1e-18 * variation
}
