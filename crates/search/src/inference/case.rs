//! What is to be assessed, and how.

use std::fmt;
use std::str::FromStr;
use std::time::Instant;

use serde::Serialize;

use super::covariance::Confidence;
use crate::error::Error;
use crate::names::by_name;
use crate::noise::{Growth, Likelihood, RowLoss};
use crate::problem::{Data, Problem};

/// What standard errors take the noise to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Errors {
    /// What the residuals show: it may be uneven, shared among repeats, correlated or wandering.
    #[default]
    Auto,
    /// Independent, and just as the likelihood says. These are the textbook figures.
    Independent,
}

/// How intervals are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Intervals {
    /// Each parameter is moved, with the others refitted, until the fit is clearly worse.
    Profile,
    /// The standard error times Student's t.
    Linear,
    /// The fit is repeated on 1,000 series with fresh noise of the kind found.
    Bootstrap,
}

impl Errors {
    /// Both kinds.
    pub const ALL: [Self; 2] = [Self::Auto, Self::Independent];
}

impl Intervals {
    /// Every way.
    pub const ALL: [Self; 3] = [Self::Profile, Self::Linear, Self::Bootstrap];
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Intervals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Errors {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name("kind of errors", &Self::ALL, text)
    }
}

impl FromStr for Intervals {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name("kind of interval", &Self::ALL, text)
    }
}

/// The problem that a fit is of.
pub(crate) struct Case<'c> {
    /// With the weights that the `loss` takes: the caller's own, and those of any `growth`.
    pub plain: &'c Problem<'c>,
    /// With the weights under which least squares stands for the likelihood near the fit.
    pub working: &'c Problem<'c>,
    /// The fitted and held-out rows with the caller's own weights, by which the fit is scored.
    pub scored: &'c Data,
    pub holdout: Option<&'c Data>,
    /// The likelihood, unless it is the normal one.
    pub loss: Option<RowLoss>,
    /// How the noise under a robust fit grows, if it does.
    pub growth: Option<Growth>,
    /// The fitted rows' weights over those that the caller gave.
    pub weight_unit: f64,
    pub errors: Errors,
    /// `None` for profiles where they are cheap.
    pub intervals: Option<Intervals>,
    /// Whether a profile may still replace the fit. If not, there are no profiles.
    pub may_replace: bool,
    /// When refits must end.
    pub deadline: Option<Instant>,
    pub confidence: Confidence,
    pub seed: u64,
}

impl Case<'_> {
    pub fn likelihood(&self) -> Likelihood {
        self.loss.map_or(Likelihood::Normal, |loss| loss.likelihood)
    }
}
