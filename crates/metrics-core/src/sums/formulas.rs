//! Each metric as a function of the sums.

use super::{Spread, Sums, Zeros};
use crate::number::Real;
use crate::{Metric, Undefined};

/// A divisor within this many rounding errors of zero is taken to be zero.
const ROUNDINGS: f64 = 16.0;

impl<R: Real> Sums<R> {
    /// The value of a metric whose sums are present. `epsilon` is the precision they were added in.
    #[inline(always)]
    pub fn value(&self, metric: Metric, zeros: &Zeros, epsilon: f64) -> Result<f64, Undefined> {
        let one = R::from(1.0);
        let (x, y) = (self.moments.x, self.moments.y);
        let value = match metric {
            Metric::Emc => match self.excursions {
                [signed, absolute] if absolute > R::ZERO => signed / absolute,
                _ if zeros.whole_model => return Err(Undefined::ZeroModel),
                _ if zeros.whole_data => return Err(Undefined::ZeroData),
                _ => return Err(Undefined::NoSharedExcursion),
            },
            Metric::EmcCentred => self.emc_centred()?,
            Metric::Cc => self.cc()?,
            Metric::Cosine => self.cosine()?,
            Metric::Mse => self.squared / self.weight,
            Metric::Rmse => self.rmse(),
            Metric::Mae => self.absolute / self.weight,
            Metric::Bias => self.signed / self.weight,
            Metric::Nrmse => self.unexplained()?.sqrt(),
            Metric::Slope => self.slope()?,
            Metric::Intercept => y.mean() - self.slope()? * x.mean(),
            Metric::RSquared => square(self.cc()?),
            Metric::Nse => one - self.unexplained()?,
            Metric::Kge => self.kge(epsilon)?,
            Metric::RelativeError => self.relative_error(zeros)?,
            Metric::Mape => self.relative_error(zeros)? / self.weight,
            Metric::Composite => self.shape_penalty()? + self.rmse(),
            Metric::Ncomposite => self.shape_penalty()? + self.unexplained()?.sqrt(),
            Metric::Hybrid => (one - self.cc()?) + self.absolute / self.deviation,
        };
        let value = value.to_f64();
        if value.is_finite() { Ok(value) } else { Err(Undefined::Overflow) }
    }

    #[inline(always)]
    fn both_vary(&self) -> Result<(), Undefined> {
        match (self.moments.x.squares > R::ZERO, self.moments.y.squares > R::ZERO) {
            (true, true) => Ok(()),
            (false, true) => Err(Undefined::ConstantModel),
            (true, false) => Err(Undefined::ConstantData),
            (false, false) => Err(Undefined::BothConstant),
        }
    }

    #[inline(always)]
    fn emc_centred(&self) -> Result<R, Undefined> {
        self.both_vary()?;
        let [signed, absolute] = self.centred;
        // The rounding of the means leaves tiny excursions on rows that have none.
        let spreads = self.moments.x.squares * self.moments.y.squares;
        if square(absolute) <= spreads * R::from(square(ROUNDINGS * f64::EPSILON)) {
            return Err(Undefined::NoSharedExcursion);
        }
        Ok(signed / absolute)
    }

    #[inline(always)]
    fn cc(&self) -> Result<R, Undefined> {
        self.both_vary()?;
        Ok(correlation(self.moments.products, self.moments.x.squares, self.moments.y.squares))
    }

    #[inline(always)]
    fn cosine(&self) -> Result<R, Undefined> {
        let (x, y) = (self.moments.x, self.moments.y);
        let about_zero =
            |centred: R, a: Spread<R>, b: Spread<R>| centred + self.weight * a.mean() * b.mean();
        let xx = positive(about_zero(x.squares, x, x), Undefined::ZeroModel)?;
        let yy = positive(about_zero(y.squares, y, y), Undefined::ZeroData)?;
        Ok(correlation(about_zero(self.moments.products, x, y), xx, yy))
    }

    #[inline(always)]
    fn rmse(&self) -> R {
        (self.squared / self.weight).sqrt()
    }

    /// SSE / SST.
    #[inline(always)]
    fn unexplained(&self) -> Result<R, Undefined> {
        Ok(self.squared / positive(self.moments.y.squares, Undefined::ConstantData)?)
    }

    #[inline(always)]
    fn slope(&self) -> Result<R, Undefined> {
        Ok(self.moments.products / positive(self.moments.x.squares, Undefined::ConstantModel)?)
    }

    #[inline(always)]
    fn shape_penalty(&self) -> Result<R, Undefined> {
        let r_squared = square(self.cc()?);
        Ok(squared_gap(self.slope()?) + squared_gap(r_squared))
    }

    #[inline(always)]
    fn kge(&self, epsilon: f64) -> Result<R, Undefined> {
        let (cc, x, y) = (self.cc()?, self.moments.x, self.moments.y);
        // A mean that is lost in the rounding of the spread would give a huge, arbitrary ratio.
        if self.weight * square(y.mean()) <= y.squares * R::from(square(ROUNDINGS * epsilon)) {
            return Err(Undefined::ZeroMean);
        }
        let (spread, level) = ((x.squares / y.squares).sqrt(), x.mean() / y.mean());
        Ok(R::from(1.0) - (squared_gap(cc) + squared_gap(spread) + squared_gap(level)).sqrt())
    }

    #[inline(always)]
    fn relative_error(&self, zeros: &Zeros) -> Result<R, Undefined> {
        match zeros.first_observation {
            Some(row) => Err(Undefined::ZeroObservation { row }),
            None => Ok(self.relative),
        }
    }
}

#[inline(always)]
fn positive<R: Real>(divisor: R, otherwise: Undefined) -> Result<R, Undefined> {
    if divisor > R::ZERO { Ok(divisor) } else { Err(otherwise) }
}

/// `xy / √(xx·yy)`, kept from rounding past ±1.
#[inline(always)]
fn correlation<R: Real>(xy: R, xx: R, yy: R) -> R {
    R::from((xy / (xx * yy).sqrt()).to_f64().clamp(-1.0, 1.0))
}

#[inline(always)]
fn square<R: Real>(value: R) -> R {
    value * value
}

/// The squared distance from 1.
#[inline(always)]
fn squared_gap<R: Real>(value: R) -> R {
    square(value - R::from(1.0))
}
