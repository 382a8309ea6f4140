//! Allows for residuals that resemble their neighbours.
//!
//! An autoregression is fitted to the residuals, with its order chosen by BIC, and gives the noise
//! covariance `Σ`. For orthonormal model columns `Q`, their coefficients have covariance `QᵀΣQ`.

use std::ops::Range;

use metrics_core::Backend;
use nalgebra::DMatrix;

use super::fit::Serial;

const MAX_ORDER: usize = 12;
/// Rounds of restoring the noise that the fit absorbed.
const CORRECTIONS: usize = 4;

/// A stationary autoregression.
struct Autoregression {
    coefficients: Vec<f64>,
    /// The variance of what earlier rows do not predict.
    innovation: f64,
    variance: f64,
}

/// If the residuals are serially correlated: their autoregression, the covariance of the
/// coefficients of the columns that `orthonormal` gives, and the noise variance.
///
/// The `segments` share one autoregression, and are independent of each other. Within one, rows
/// that are left out are closed up. Estimates over true lags would each rest on other pairs of
/// rows, and so need not be those of any process.
pub(super) fn covariance(
    backend: Backend,
    residual: &[f64],
    segments: &[Range<usize>],
    orthonormal: impl FnOnce() -> Vec<Vec<f64>>,
) -> Option<(Serial, DMatrix<f64>, f64)> {
    let rows = residual.len() as f64;
    let autocovariances = |series: &[f64], order: usize| {
        let at_lag = |lag: usize| {
            let long_enough = segments.iter().filter(|rows| rows.len() > lag);
            let pairs =
                long_enough.map(|rows| (rows.start + lag..rows.end, rows.start..rows.end - lag));
            pairs.map(|(later, earlier)| backend.dot(&series[later], &series[earlier])).sum::<f64>()
        };
        Vec::from_iter((0..=order).map(|lag| at_lag(lag) / rows))
    };
    let observed = autocovariances(residual, MAX_ORDER.min(residual.len() / 12));
    // Where a few rows hold most of the noise, they are all the evidence that there is.
    let overlap: f64 =
        residual.windows(2).map(|pair| (pair[0] * pair[1] / observed[0]).powi(2)).sum();
    let evidence = rows * (1.5 * rows / overlap).min(1.0);
    let bic = |noise: &Autoregression| {
        evidence * noise.innovation.ln() + noise.coefficients.len() as f64 * rows.ln()
    };
    let mut noise = levinson(&observed).into_iter().min_by(|a, b| bic(a).total_cmp(&bic(b)))?;
    let order = noise.coefficients.len();
    if order == 0 {
        return None;
    }

    // Residuals lack the noise along the model's columns, and so look less correlated than it is.
    let columns = orthonormal();
    let shapes = Vec::from_iter(columns.iter().map(|column| autocovariances(column, order)));
    let mut covariance = noise.covariance(&columns, segments, backend);
    for _ in 0..CORRECTIONS {
        let absorbed = covariance.diagonal().map(|variance| variance.min(rows * observed[0]));
        let restored = |lag: usize| {
            observed[lag]
                + absorbed.iter().zip(&shapes).map(|(size, shape)| size * shape[lag]).sum::<f64>()
        };
        if restored(0) < 1.02 * noise.variance {
            break;
        }
        noise = levinson(&Vec::from_iter((0..=order).map(restored))).pop()?;
        covariance = noise.covariance(&columns, segments, backend);
    }
    Some((Serial { lag_one: observed[1] / observed[0], order }, covariance, noise.variance))
}

impl Autoregression {
    /// The covariance of the columns' dot products with the noise.
    fn covariance(
        &self,
        columns: &[Vec<f64>],
        segments: &[Range<usize>],
        backend: Backend,
    ) -> DMatrix<f64> {
        let mut total = DMatrix::zeros(columns.len(), columns.len());
        let mut part = total.clone();
        for rows in segments {
            let within = Vec::from_iter(columns.iter().map(|column| &column[rows.clone()]));
            let filtered = self.filter(&within, backend);
            backend.gram(&Vec::from_iter(filtered.iter().map(Vec::as_slice)), part.as_mut_slice());
            total += &part;
        }
        total
    }

    /// For each column, the weight of each innovation in its dot product with the noise, those
    /// before the first row included.
    fn filter(&self, columns: &[&[f64]], backend: Backend) -> Vec<Vec<f64>> {
        // Columns go side by side, because each row of one must wait for the row before.
        const LANES: usize = 8;
        let (order, rows, size) = (
            self.coefficients.len(),
            columns.first().map_or(0, |column| column.len()),
            self.innovation.sqrt(),
        );
        let mut weights = vec![[0.0; LANES]; order + rows + rows.min(2000)];
        let mut filtered = Vec::new();
        for group in columns.chunks(LANES) {
            weights.fill([0.0; LANES]);
            for (lane, column) in group.iter().enumerate() {
                weights[order..]
                    .iter_mut()
                    .zip(column.iter().rev())
                    .for_each(|(weights, value)| weights[lane] = size * value);
            }
            backend.vectorize(
                #[inline(always)]
                || {
                    for row in order..weights.len() {
                        let mut sums = weights[row];
                        for (coefficient, earlier) in
                            self.coefficients.iter().rev().zip(&weights[row - order..row])
                        {
                            (0..LANES).for_each(|lane| sums[lane] += coefficient * earlier[lane]);
                        }
                        // Subnormal numbers would slow the fading tail a hundredfold.
                        weights[row] = sums.map(|sum| if sum.abs() > 1e-150 { sum } else { 0.0 });
                    }
                },
            );
            filtered.extend(
                (0..group.len())
                    .map(|lane| Vec::from_iter(weights.iter().map(|weights| weights[lane]))),
            );
        }
        filtered
    }
}

/// The autoregressions of every order that these autocovariances support, from order 0.
fn levinson(autocovariances: &[f64]) -> Vec<Autoregression> {
    let variance = autocovariances[0];
    let white = Autoregression { coefficients: Vec::new(), innovation: variance, variance };
    let next = |noise: &Autoregression| {
        let order = noise.coefficients.len();
        let explained: f64 = noise
            .coefficients
            .iter()
            .zip(autocovariances[..=order].iter().rev())
            .map(|(a, c)| a * c)
            .sum();
        let reflection = ((autocovariances.get(order + 1)? - explained) / noise.innovation)
            .clamp(-0.9995, 0.9995);
        let updated = noise
            .coefficients
            .iter()
            .zip(noise.coefficients.iter().rev())
            .map(|(a, b)| a - reflection * b);
        let innovation = noise.innovation * (1.0 - reflection * reflection);
        (innovation > 0.0).then(|| Autoregression {
            coefficients: updated.chain([reflection]).collect(),
            innovation,
            variance,
        })
    };
    std::iter::successors(Some(white), next).collect()
}
