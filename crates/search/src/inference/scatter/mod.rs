//! What the residuals show of the noise, and the errors that follow from it.
//!
//! The fit stays as it is. For orthonormal model columns `Q` and noise of covariance `Σ`, their
//! coefficients have covariance `QᵀΣQ`. `Σ` is independent noise of one size unless the residuals
//! speak clearly against that: first the rows' sizes are found, and then what rows have in common.

mod bands;
mod kinship;
mod layout;
mod sizes;
mod spectra;
mod variances;
mod waves;

use bands::weighted_sum;
use kinship::{Finder, Kinship, is_plainly_white};
pub(super) use layout::Layout;
use nalgebra::DMatrix;
use sizes::Sizes;
use variances::HOPELESS;

use super::fit::{Serial, Uneven};
use crate::noise::Loss;
use crate::problem::Problem;

/// With this many rows for each parameter, and this many more, the residual alone shows whether
/// there is anything to find. That spares a long series the model's columns.
const LONG: (usize, usize) = (40, 400);

/// The deviations at which outliers are clipped.
const CLIPPED_AT: f64 = 3.0;

/// The median size of normal noise, in deviations.
pub(super) const NORMAL_MEDIAN: f64 = 0.6745;

/// A residual, and the columns that the errors of the fit add to it.
struct Frame {
    residual: Vec<f64>,
    design: Vec<Vec<f64>>,
}

/// The residuals of a fit, and what they are studied with.
pub(super) struct Study<'s, 'l> {
    pub problem: &'s Problem<'s>,
    pub layouts: &'l [Layout],
    pub residual: &'s [f64],
    pub predicted: &'s [f64],
    pub loss: Loss,
    /// Whether the rows can show the noise's size.
    pub may_be_uneven: bool,
    /// Whether any weights are the caller's, and not a likelihood's.
    pub has_own_weights: bool,
    /// Each parameter's row of multiples of the orthonormal columns.
    pub directions: &'s DMatrix<f64>,
}

/// Noise that is not independent and of one size.
pub(super) struct Scatter<'s> {
    /// The root `L` of `QᵀΣQ = LLᵀ`.
    pub root: DMatrix<f64>,
    /// The degrees of freedom of each parameter's error.
    pub freedom: Vec<f64>,
    /// The residuals' root mean square, which is the unit of the variances below.
    unit: f64,
    sizes: Option<Sizes>,
    kinship: Option<Kinship<'s>>,
    /// Each row's pull on the fit, over its size.
    pub pulls: Vec<f64>,
}

impl Frame {
    fn alone(residual: &[f64]) -> Self {
        Self { residual: residual.into(), design: Vec::new() }
    }

    /// The same with its outliers pulled in, if it has any. A long one goes without its design.
    fn clipped(&self, is_long: bool) -> Option<Self> {
        let deviation = robust_deviation(&self.residual);
        let largest_normal = (2.0 * (self.residual.len() as f64).ln()).sqrt().max(CLIPPED_AT) + 0.3;
        let limit = CLIPPED_AT * deviation;
        self.residual
            .iter()
            .any(|value| value.abs() > largest_normal * deviation && limit > 0.0)
            .then(|| Self {
                residual: self.residual.iter().map(|value| value.clamp(-limit, limit)).collect(),
                design: if is_long { Vec::new() } else { self.design.clone() },
            })
    }

    /// The design, and last the residual.
    fn columns(&self) -> Vec<&[f64]> {
        self.design.iter().chain([&self.residual]).map(Vec::as_slice).collect()
    }
}

impl<'l> Study<'_, 'l> {
    /// `None` if the noise could well be independent and of one size.
    pub fn run(&self, orthonormal: impl FnOnce() -> Vec<Vec<f64>>) -> Option<Scatter<'l>> {
        let Self { problem, layouts, loss, directions, .. } = *self;
        let (backend, rows, rank) = (problem.backend, self.residual.len(), directions.ncols());
        let unit = (backend.dot(self.residual, self.residual) / rows as f64).sqrt();
        let is_long = rows > LONG.0 * rank + LONG.1;
        let alone = [self.residual];
        let may_be_uneven = !is_long || Sizes::find(self, &alone, unit, HOPELESS).is_some();
        if !may_be_uneven && layouts.iter().all(|own| is_plainly_white(backend, own, self.residual))
        {
            return None;
        }
        let residual = self.residual.iter().map(|value| value / unit).collect();
        let mut frame = Frame { residual, design: Vec::new() };
        let mut finder = Finder::new(backend, layouts);
        if !may_be_uneven {
            finder.find(&frame, HOPELESS)?;
        }
        frame.design = orthonormal();

        let sizes = may_be_uneven.then(|| Sizes::find(self, &frame.columns(), 1.0, 0.0)).flatten();
        let sizes = sizes.filter(|sizes| sizes.is_borne_out(&frame.residual)).and_then(|sizes| {
            let even = sizes.standardize(backend, &frame);
            // Each kind of noise can pass for the other, so sizes must add to what kinship explains.
            let mut explained = |residual: &[f64]| {
                finder.find(&Frame::alone(residual), 0.0).map_or(0.0, |own| own.margin)
            };
            (sizes.margin + explained(&even) > explained(&frame.residual))
                .then(|| frame.residual = even)?;
            Some(sizes)
        });
        let mut influence = None;
        if let Some(sizes) = &sizes {
            let deviations = sizes.deviations();
            let scaled = |power: i32| {
                let factors = Vec::from_iter(deviations.iter().map(|size| size.powi(power)));
                let scale = |column: &Vec<f64>| {
                    column.iter().zip(sizes.bands.spread(&factors)).map(|(a, b)| a * b).collect()
                };
                Vec::from_iter(frame.design.iter().map(scale))
            };
            // A sign pulls equally hard on a noisy row and on a quiet one.
            influence = Some(scaled(i32::from(loss == Loss::Squared)));
            frame.design = scaled(-1);
        }
        frame.residual = loss.influence(&frame.residual, rank).into_owned();
        let kinship = finder.find(&frame, 0.0).filter(|_| {
            // An outlier near an end has the spectrum of wandering noise.
            frame.clipped(is_long).is_none_or(|clipped| finder.find(&clipped, 0.0).is_some())
        });

        let block = |matrix: DMatrix<f64>| matrix.view((0, 0), (rank, rank)).into_owned();
        let by_size = |power: f64| {
            let sizes = sizes.as_ref()?;
            let weights = sizes.variances.of_band.iter().map(|variance| variance.powf(power));
            Some(block(weighted_sum(&sizes.grams, weights)))
        };
        let spare = (rows - rank) as f64;
        let mut freedom = (sizes.as_ref()).map_or(vec![spare; directions.nrows()], |own| {
            own.variances.freedoms(&own.grams, directions)
        });
        let mut covariance = match (&kinship, loss) {
            (Some(kinship), _) => {
                let loads = kinship.loads(backend, influence.as_deref(), &frame.design);
                let more = kinship.variances.freedoms(&loads, directions);
                // Both count the doubt about the common scale.
                freedom.iter_mut().zip(more).for_each(|(own, more)| {
                    *own = ((own.recip() - spare.recip()).max(0.0) + more.recip()).recip().max(1.0)
                });
                block(weighted_sum(&loads, kinship.variances.of_band.iter().copied()))
            }
            (None, Loss::Squared) => by_size(1.0)?,
            (None, Loss::Absolute) => {
                by_size(0.0)? * backend.dot(&frame.residual, &frame.residual) / spare
            }
        };
        if let Some(density) = by_size(-0.5).filter(|_| loss == Loss::Absolute) {
            let inverse = density.try_inverse()?;
            covariance = &inverse * covariance * &inverse;
        }
        // Rounding may leave a direction that has next to no noise with less than none.
        let ridge = DMatrix::from_diagonal_element(rank, rank, 1e-14 * covariance.trace());
        let root = (covariance + ridge).cholesky()?.unpack() * unit;
        Some(Scatter { root, freedom, unit, sizes, kinship, pulls: frame.residual })
    }
}

impl Scatter<'_> {
    /// The mean variance of a row's pull.
    pub fn variance(&self) -> f64 {
        let sizes = self.sizes.as_ref().map_or(1.0, |own| own.variances.mean(&own.bands, |v| v));
        self.unit.powi(2) * sizes * self.kinship.as_ref().map_or(1.0, Kinship::variance)
    }

    pub fn uneven(&self) -> Option<Uneven> {
        let sizes = self.sizes.as_ref()?;
        let deviations = sizes.deviations();
        let least = deviations.iter().copied().fold(f64::MAX, f64::min);
        let most = deviations.iter().copied().fold(0.0, f64::max);
        Some(Uneven { ratio: most / least, along: sizes.along, power: sizes.variances.mark() })
    }

    pub fn serial(&self) -> Option<Serial> {
        let kinship = self.kinship.as_ref()?;
        Some(Serial { lag_one: kinship.lag_one?, wanders: kinship.variances.mark() > 0.5 })
    }

    /// The share of a row's variance that its repeats have in common, if that is all they have.
    pub fn shared(&self) -> Option<f64> {
        self.kinship.as_ref().filter(|kinship| kinship.lag_one.is_none())?.shared()
    }

    /// The size of a row's noise at some places, and the least degrees of freedom of any. With
    /// one size there is one place.
    pub fn knots(&self, loss: Loss) -> (Vec<(f64, f64)>, f64) {
        // The kinship of signs says nothing of the noise's size.
        let kinship = self.kinship.as_ref().filter(|_| loss == Loss::Squared);
        let size = self.unit * kinship.map_or(1.0, Kinship::variance).sqrt();
        let freedom = kinship.map_or(f64::INFINITY, Kinship::freedom);
        let Some(sizes) = &self.sizes else { return (vec![(0.0, size)], freedom) };
        let places = sizes.bands.places.iter().copied();
        let knots = places.zip(sizes.deviations()).map(|(place, own)| (place, size * own));
        let loads =
            sizes.bands.counts.iter().zip(&sizes.variances.of_band).map(|(count, own)| count / own);
        (knots.collect(), freedom.min(sizes.variances.freedom(loads)))
    }

    /// Turns `white` noise of unit variance into noise of this kind.
    pub fn colour(&self, white: Vec<f64>) -> Vec<f64> {
        let mut noise = self.kinship.as_ref().map(|own| own.colour(&white)).unwrap_or(white);
        noise.iter_mut().for_each(|value| *value *= self.unit);
        if let Some(sizes) = &self.sizes {
            let deviations = sizes.deviations();
            noise.iter_mut().zip(sizes.bands.spread(&deviations)).for_each(|(v, size)| *v *= size);
        }
        noise
    }
}

/// The deviation of normal noise that has the residuals' median size.
pub(super) fn robust_deviation(residual: &[f64]) -> f64 {
    let mut sizes = Vec::from_iter(residual.iter().map(|value| value.abs()));
    *sizes.select_nth_unstable_by(residual.len() / 2, f64::total_cmp).1 / NORMAL_MEDIAN
}
