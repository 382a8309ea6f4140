//! Noise that grows with the prediction, found among outliers.
//!
//! A robust fit of one size would take the noisiest rows for outliers. Their noise shows in the
//! differences between neighbours, where a run of outliers does not, and a Cauchy likelihood of those
//! pays little heed to scattered ones.

use super::BISQUARE;

/// Outliers are on one side if those there that are so many deviations off number this many times one
/// more than all on the other. Nearer rows may lie to one side because the fit follows a few of them.
const GROSS: f64 = 12.0;
const ONE_SIDED: usize = 4;
/// The shapes that are tried, as `floor + (|prediction|/top)^power`.
const FLOORS: [f64; 4] = [0.002, 0.02, 0.1, 0.3];
const POWERS: [f64; 2] = [0.5, 1.0];
/// The deviance to gain. Neighbouring differences share a row, so even noise gains more than χ² would.
const NEEDED: f64 = 6.5;

/// The size of the noise, up to a factor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Growth {
    floor: f64,
    pub power: f64,
    /// The largest size of a prediction.
    pub top: f64,
}

impl Growth {
    /// From each row's prediction and weighted residual, with neighbours together. A fit of one size has
    /// found that `scale`.
    pub fn find(mut rows: Vec<(f64, f64)>, scale: f64) -> Option<Self> {
        // Noise falls on both sides of the curve, so what lies far off on one side alone is no evidence.
        let beyond = |limit: f64| rows.iter().filter(|row| row.1 / limit > 1.0).count();
        let is_lopsided = |side: f64| {
            beyond(side * GROSS * scale) >= ONE_SIDED * (1 + beyond(-side * BISQUARE * scale))
        };
        if is_lopsided(1.0) || is_lopsided(-1.0) {
            rows.retain(|row| row.1.abs() <= BISQUARE * scale);
        }
        let top =
            rows.iter().map(|row| row.0.abs()).reduce(f64::max).filter(|top| top.is_normal())?;
        let deviance = |growth: &Self| {
            let size = |pair: &[(f64, f64)]| growth.at(pair[0].0).hypot(growth.at(pair[1].0));
            let mut steps = Vec::from_iter(
                rows.windows(2).map(|pair| (pair[1].1 - pair[0].1).abs() / size(pair)),
            );
            let middle = steps.len() / 2;
            let scale = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;
            let misses: f64 = steps.iter().map(|step| (step / scale).powi(2).ln_1p()).sum();
            2.0 * (misses + rows.windows(2).map(|pair| (scale * size(pair)).ln()).sum::<f64>())
        };
        let even = (rows.len() > 2).then(|| deviance(&Self { floor: 0.0, power: 0.0, top }))?;
        let shapes =
            POWERS.iter().flat_map(|&power| FLOORS.map(|floor| Self { floor, power, top }));
        let gains =
            shapes.map(|shape| (even - deviance(&shape), shape)).filter(|own| own.0 > NEEDED);
        gains.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, shape)| shape)
    }

    pub fn at(self, predicted: f64) -> f64 {
        self.floor + (predicted.abs() / self.top).powf(self.power)
    }
}
