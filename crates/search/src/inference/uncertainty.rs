//! Standard errors, from the linearized model and what the residuals show of the noise.

use std::borrow::Cow;

use super::case::Case;
use super::covariance::{Covariance, KNOWN};
use super::dispersion::{are_counts, can_show, dispersion};
use super::fit::{Along, Uneven};
use super::linear::Linear;
use super::scatter::{Layout, Scatter, Study};
use super::spread::Spread;
use crate::noise::{Likelihood, Loss, bisquare_pulls};

/// Steps in which a robust fit's growing noise is tabled. They crowd towards zero, where it bends.
const KNOTS: u32 = 16;

/// A fit's residuals, scaled as least squares scales them, and its predictions on the same rows.
pub(super) struct Residuals<'r> {
    pub values: Vec<f64>,
    pub predicted: Cow<'r, [f64]>,
    pub loss: Loss,
}

pub(super) struct Uncertainty<'s> {
    pub covariance: Covariance,
    /// That of independent noise, just as the likelihood says.
    pub classical: Covariance,
    pub scatter: Option<Scatter<'s>>,
    /// How many times their stated variance counts show, if the errors allow for that.
    pub dispersion: Option<f64>,
    /// Each row's pull on the fit.
    pub pulls: Cow<'s, [f64]>,
    /// The variance of a pull, as the residuals show it and as the classical errors take it.
    pub shown: f64,
    pub variance: f64,
    /// The degrees of freedom of that last.
    pub freedom: f64,
    /// The rise in what the fit minimizes for one unit of classical χ².
    pub chi_square_unit: f64,
    /// Whether the residuals are rounding error, or have no freedom.
    pub is_exact: bool,
}

impl<'s> Uncertainty<'s> {
    /// With no `layouts`, the noise is taken to be just as the likelihood says.
    pub fn new(
        case: &'s Case,
        linear: &'s Linear,
        residuals: &'s Residuals,
        layouts: &'s [Layout],
    ) -> Self {
        let (problem, Residuals { values: residual, predicted, loss }) = (case.working, residuals);
        let (data, backend, directions) = (problem.data(), problem.backend, &linear.directions);
        let spare = data.len().saturating_sub(linear.rank()) as f64;
        let (pulls, curvature) = match case.loss {
            Some(own) if own.likelihood == Likelihood::Robust => {
                let (pulls, curvature) = bisquare_pulls(residual, own.scale * data.unit);
                (pulls.into(), curvature / (own.scale * data.unit).powi(2))
            }
            Some(_) => (residual.into(), data.unit.powi(-2)),
            None => (loss.influence(residual, linear.rank()), 1.0),
        };
        let shown = backend.dot(&pulls, &pulls) / spare;
        let (variance, freedom) = match data.known_errors {
            true => (data.unit.powi(2) * loss.normal_variance(), KNOWN),
            false => (shown, spare),
        };
        let is_exact = backend.dot(residual, residual) <= data.noise_floor() || spare == 0.0;
        let classical = linear.covariance(directions, variance.sqrt(), |_| freedom);

        let is_open = !layouts.is_empty() && !is_exact;
        let residual = if *loss == Loss::Squared { &pulls[..] } else { residual };
        let (may_be_uneven, may_be_akin) = can_show(case, residuals);
        let has_own_weights = matches!(case.likelihood(), Likelihood::Normal | Likelihood::Robust)
            && case.growth.is_none();
        let study = Study {
            problem,
            layouts,
            residual,
            predicted,
            loss: *loss,
            may_be_uneven,
            has_own_weights,
            directions,
        };
        let scatter =
            (is_open && may_be_akin).then(|| study.run(|| linear.orthonormal())).flatten();
        let dispersion =
            (is_open && scatter.is_none()).then(|| dispersion(case, residuals, spare)).flatten();
        let covariance = match (&scatter, dispersion) {
            (Some(scatter), _) => {
                // Errors that the caller states are never made smaller.
                let is_stated = data.known_errors && case.loss.is_none();
                let size =
                    if is_stated { (variance / scatter.variance()).max(1.0).sqrt() } else { 1.0 };
                linear.covariance(&(directions * &scatter.root), size, |at| scatter.freedom[at])
            }
            (None, Some((ratio, freedom))) => {
                linear.covariance(directions, (ratio * variance).sqrt(), |_| freedom)
            }
            (None, None) => classical.clone(),
        };
        Self {
            covariance,
            classical,
            scatter,
            dispersion: dispersion.map(|(ratio, _)| ratio),
            pulls,
            shown,
            variance,
            freedom,
            chi_square_unit: variance * curvature,
            is_exact: is_exact && !data.known_errors,
        }
    }

    /// Values of about one size, from which fresh noise is drawn.
    pub fn draws(&self) -> &[f64] {
        self.scatter.as_ref().map_or(&self.pulls, |scatter| &scatter.pulls)
    }

    /// Turns `white` noise of unit variance into scaled residuals like the fit's.
    pub fn colour(&self, mut white: Vec<f64>) -> Vec<f64> {
        if let Some(scatter) = &self.scatter {
            return scatter.colour(white);
        }
        let size = (self.variance * self.dispersion.unwrap_or(1.0)).sqrt();
        white.iter_mut().for_each(|value| *value *= size);
        white
    }

    /// How the noise's size varies, if it does.
    pub fn uneven(&self, case: &Case, residuals: &Residuals) -> Option<Uneven> {
        let grown = case.growth.map(|growth| {
            let least =
                residuals.predicted.iter().fold(growth.top, |least, own| least.min(own.abs()));
            let ratio = growth.at(growth.top) / growth.at(least);
            Uneven { ratio, along: Along::Prediction, power: 2.0 * growth.power }
        });
        grown.or(self.scatter.as_ref().and_then(Scatter::uneven))
    }

    /// The noise on a new row, unless the residuals have no freedom to show it.
    pub fn spread(&self, case: &Case, residuals: &Residuals, spare: f64) -> Option<Spread> {
        let (data, residual) = (case.working.data(), &residuals.values);
        let variance = match data.known_errors {
            true => data.unit.powi(2) * self.dispersion.unwrap_or(1.0),
            false => case.working.backend.dot(residual, residual) / spare,
        };
        let (mut knots, freedom) = match &self.scatter {
            Some(scatter) => scatter.knots(residuals.loss),
            None => (vec![(0.0, variance.sqrt())], self.freedom),
        };
        let mut along = self.scatter.as_ref().and_then(Scatter::uneven).map(|own| own.along);
        if let Some(growth) = case.growth {
            if along != Some(Along::Prediction) {
                let size = knots.iter().map(|knot| knot.1).sum::<f64>() / knots.len() as f64;
                knots = (0..=KNOTS)
                    .map(|at| (growth.top * (f64::from(at) / f64::from(KNOTS)).powi(3), size))
                    .collect();
            }
            knots.iter_mut().for_each(|knot| knot.1 *= growth.at(knot.0));
            along = Some(Along::Prediction);
        }
        for (place, size) in &mut knots {
            *place /= if along == Some(Along::Weight) { case.weight_unit } else { 1.0 };
            *size /= data.unit * case.weight_unit.sqrt();
        }
        knots.iter().all(|knot| knot.1.is_finite()).then(|| Spread {
            likelihood: case.likelihood(),
            is_whole: case.likelihood().is_of_counts() && are_counts(case),
            along: along.unwrap_or_default(),
            knots,
            freedom: freedom.min(self.freedom),
        })
    }
}
