//! The textbook formulas in arithmetic so wide that nothing cancels, overflows or underflows.

use std::ops::{Add, Div, Mul, Sub};

use metrics_core::Metric;
use num_bigint::BigInt;
use num_traits::{Float, Signed, ToPrimitive, Zero};

/// `mantissa * 2^exponent`. Sums and products are exact; quotients and roots keep 256 bits.
#[derive(Clone)]
struct Big(BigInt, i64);

const GUARD: i64 = 256;

fn big(value: f64) -> Big {
    let (mantissa, exponent, sign) = value.integer_decode();
    Big(BigInt::from(mantissa) * sign, if value == 0.0 { 0 } else { exponent.into() })
}

impl Big {
    fn abs(&self) -> Self {
        Self(self.0.abs(), self.1)
    }

    fn squared(&self) -> Self {
        self * self
    }

    fn sqrt(&self) -> Self {
        let shift = 2 * GUARD + self.1.rem_euclid(2);
        Self((&self.0 << shift).sqrt(), (self.1 - shift) / 2)
    }

    fn over(&self, divisor: &Self) -> Option<Self> {
        (!divisor.0.is_zero()).then(|| self / divisor)
    }

    fn to_f64(&self) -> f64 {
        if self.0.is_zero() {
            return 0.0;
        }
        let shift = (self.0.bits() as i64 - 100).max(0);
        let half = |exponent: i64| 2f64.powi(exponent as i32);
        let exponent = self.1 + shift;
        (&self.0 >> shift).to_f64().unwrap() * half(exponent / 2) * half(exponent - exponent / 2)
    }
}

impl Add for &Big {
    type Output = Big;
    fn add(self, other: Self) -> Big {
        let exponent = self.1.min(other.1);
        Big((&self.0 << (self.1 - exponent)) + (&other.0 << (other.1 - exponent)), exponent)
    }
}

impl Sub for &Big {
    type Output = Big;
    fn sub(self, other: Self) -> Big {
        self.add(&Big(-&other.0, other.1))
    }
}

impl Mul for &Big {
    type Output = Big;
    fn mul(self, other: Self) -> Big {
        Big(&self.0 * &other.0, self.1 + other.1)
    }
}

impl Div for &Big {
    type Output = Big;
    fn div(self, other: Self) -> Big {
        let shift = GUARD + other.0.bits() as i64;
        Big((&self.0 << shift) / &other.0, self.1 - other.1 - shift)
    }
}

/// A metric's true value, and the size that its error is measured against.
#[derive(Clone, Copy, Debug)]
pub struct Truth {
    pub value: f64,
    pub scale: f64,
}

/// Each metric's truth, or `None` where it divides by zero or exceeds the range of `f64`.
pub fn truths(x: &[f64], y: &[f64], weights: Option<&[f64]>) -> [(Metric, Option<Truth>); 19] {
    let rows: Vec<[Big; 3]> = (0..x.len())
        .map(|row| [x[row], y[row], weights.map_or(1.0, |weights| weights[row])])
        .filter(|[_, _, weight]| *weight > 0.0)
        .map(|row| row.map(big))
        .collect();
    let sum = |term: &dyn Fn(&Big, &Big) -> Big| {
        rows.iter().fold(big(0.0), |sum, [x, y, weight]| &sum + &(weight * &term(x, y)))
    };
    let one = big(1.0);
    let (weight, sum_x, sum_y) =
        (sum(&|_, _| big(1.0)), sum(&|x, _| x.clone()), sum(&|_, y| y.clone()));
    // Deviations are kept multiplied by the total weight, so that they stay exact.
    let (dx, dy) = (|x: &Big| &(x * &weight) - &sum_x, |y: &Big| &(y * &weight) - &sum_y);
    let centred = |term: &dyn Fn(&Big, &Big) -> Big| &sum(term) / &weight.squared();
    let (xx, yy) = (centred(&|x, _| dx(x).squared()), centred(&|_, y| dy(y).squared()));
    let xy = centred(&|x, y| &dx(x) * &dy(y));
    let (squared, absolute) = (sum(&|x, y| (x - y).squared()), sum(&|x, y| (x - y).abs()));
    let (mean_x, mean_y) = (&sum_x / &weight, &sum_y / &weight);

    let cc = xy.over(&(&xx * &yy).sqrt());
    let slope = xy.over(&xx);
    let slope_scale = yy.over(&xx).map(|ratio| ratio.sqrt());
    let (rmse, nmse) = ((&squared / &weight).sqrt(), squared.over(&yy));
    let relative =
        (rows.iter().all(|[_, y, _]| !y.0.is_zero())).then(|| sum(&|x, y| (&(x - y) / y).abs()));
    let gap = |value: &Big| (value - &one).squared();
    let positive = |value: Big| (value.clone(), value);
    let unit = |value: Big| (value.clone(), &one + &value.abs());
    let composite = |error: &Big| {
        let value = &(error + &gap(slope.as_ref()?)) + &gap(&cc.as_ref()?.squared());
        Some((value.clone(), &(&one + &value) + &slope_scale.as_ref()?.squared()))
    };

    let truth = |metric: Metric| -> Option<(Big, Big)> {
        Some(match metric {
            Metric::Emc => (sum(&|x, y| x * y).over(&sum(&|x, y| (x * y).abs()))?, big(1.0)),
            Metric::EmcCentred => {
                let shared = centred(&|x, y| (&dx(x) * &dy(y)).abs());
                // Excursions no larger than the rounding of the means determine no digit.
                let lost = shared.over(&(&xx * &yy).sqrt())?.to_f64() < 1e-14;
                (xy.over(&shared)?, big(if lost { f64::MAX } else { 1.0 }))
            }
            Metric::Cc => (cc.clone()?, big(1.0)),
            Metric::Cosine => {
                let norms = &sum(&|x, _| x.squared()) * &sum(&|_, y| y.squared());
                (sum(&|x, y| x * y).over(&norms.sqrt())?, big(1.0))
            }
            Metric::Mse => positive(&squared / &weight),
            Metric::Rmse => positive(rmse.clone()),
            Metric::Mae => positive(&absolute / &weight),
            Metric::Bias => (&sum(&|x, y| x - y) / &weight, &absolute / &weight),
            Metric::Nrmse => positive(nmse.as_ref()?.sqrt()),
            Metric::Slope => (slope.clone()?, slope_scale.clone()?),
            Metric::Intercept => (
                &mean_y - &(slope.as_ref()? * &mean_x),
                &(&mean_y.abs() + &(&yy / &weight).sqrt())
                    + &(slope_scale.as_ref()? * &mean_x.abs()),
            ),
            Metric::RSquared => (cc.as_ref()?.squared(), big(1.0)),
            Metric::Nse => unit(&one - nmse.as_ref()?),
            Metric::Kge => {
                let (spread, level) = (xx.over(&yy)?.sqrt(), sum_x.over(&sum_y)?);
                let distance = (&(&gap(cc.as_ref()?) + &gap(&spread)) + &gap(&level)).sqrt();
                // A mean is known to a share of the spread, so a small one is known less well.
                let variation = &(&yy / &weight).sqrt() / &mean_y.abs();
                (&one - &distance, &(&one + &distance) * &(&one + &variation))
            }
            Metric::RelativeError => positive(relative.clone()?),
            Metric::Mape => positive(relative.as_ref()? / &weight),
            Metric::Composite => composite(&rmse)?,
            Metric::Ncomposite => composite(&nmse.as_ref()?.sqrt())?,
            Metric::Hybrid => {
                let deviation = &sum(&|_, y| dy(y).abs()) / &weight;
                unit(&(&one - cc.as_ref()?) + &absolute.over(&deviation)?)
            }
        })
    };
    Metric::ALL.map(|metric| {
        let truth = truth(metric).map(|(v, s)| Truth { value: v.to_f64(), scale: s.to_f64() });
        (metric, truth.filter(|truth| truth.value.is_finite()))
    })
}
