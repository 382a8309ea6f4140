//! Tests a fit against series that share the data's spectrum and values, and nothing else.

mod cycles;
mod series;

use std::fmt;

use metrics_core::Metric;
use rand::SeedableRng;
use series::{Generator, NEIGHBOURS};

use crate::error::Error;
use crate::inference::{Errors, Fit, Intervals};
use crate::problem::Stream;
use crate::search::Search;
use crate::stop::Stop;

const LEAST_ROWS: usize = 32;

/// How a fit's in-sample correlation ranks among fits to reordered copies of the data.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Surrogates {
    /// The CC of the fit to the real data.
    pub real: f64,
    /// The CC of the fit to each surrogate. A cancelled test has fewer than were asked for.
    pub scores: Vec<f64>,
}

impl Surrogates {
    /// The real fit's place, where 1 is above every surrogate.
    pub fn rank(&self) -> usize {
        1 + self.scores.iter().filter(|&&score| score >= self.real).count()
    }

    /// The chance of so high a rank if the model captures nothing but the spectrum and the values.
    pub fn p_value(&self) -> f64 {
        self.rank() as f64 / (self.scores.len() + 1) as f64
    }
}

impl fmt::Display for Surrogates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}, p = {:.3}", self.rank(), self.scores.len() + 1, self.p_value())
    }
}

impl Search<'_> {
    /// Repeats the search that gave `fit` on `count` surrogates: the series' values in another
    /// order, with nearly its Fourier amplitudes and random phases. The rows must be evenly spaced
    /// in time, and the model must not read the observations.
    ///
    /// A model made of waves of known period would fit those as well as the data. Its surrogates
    /// have the smoothed spectrum of its residuals, so the test asks whether the cycles are there.
    ///
    /// A series that is short, has gaps or is ruled by a trend is refused, and so is a model made
    /// of free sinusoids, which fits any surrogate as well as it fits the data.
    pub fn surrogates(&self, fit: &Fit, count: usize) -> Result<Surrogates, Error> {
        let mut observed = self.data.observed.to_vec();
        let first = observed.iter().position(|y| !y.is_nan()).unwrap_or(0);
        let rows = first..observed.iter().rposition(|y| !y.is_nan()).map_or(0, |last| last + 1);
        if let Some(reason) = self.unsuitable(&observed[rows.clone()]) {
            return Err(Error::Surrogates(reason));
        }
        let real =
            fit.train.get(Metric::Cc).map_err(|reason| Error::Surrogates(reason.to_string()))?;
        let cycles = cycles::known(self.model(), &fit.values(), &fit.predicted, rows.clone());
        if cycles.is_some_and(|cycles| cycles.round() <= NEIGHBOURS.0 as f64) {
            let reason = "the series holds too few cycles to tell them from slow noise";
            return Err(Error::Surrogates(reason.into()));
        }
        let residuals = cycles
            .map(|_| Vec::from_iter(rows.clone().map(|row| observed[row] - fit.predicted[row])));
        let generator = Generator::new(&observed[rows.clone()], residuals.as_deref());
        let mut stream = Stream::seed_from_u64(!self.seed);
        let mut scores = Vec::new();
        for _ in 0..count {
            generator.draw(&mut stream, &mut observed[rows.clone()]);
            // Only the score is wanted.
            let search = self.with_observed(&observed).errors(Errors::Independent);
            let fit = search.intervals(Intervals::Linear).run()?;
            if fit.account.interruption() == Some(Stop::Cancelled) {
                break;
            }
            scores.push(fit.train.get(Metric::Cc).unwrap_or(0.0));
        }
        Ok(Surrogates { real, scores })
    }

    fn unsuitable(&self, series: &[f64]) -> Option<String> {
        let gaps = series.iter().filter(|y| y.is_nan()).count();
        let times = Vec::from_iter((0..series.len()).map(|row| row as f64));
        let trend = metrics_core::r_squared(&times, series).unwrap_or(0.0);
        let only_sinusoids = self.model().structure().is_some_and(|structure| {
            let scanned = |&index: &usize| {
                structure.frequencies.iter().any(|f| f.parameter == index)
                    && structure.is_plain(index)
            };
            let shapes = structure
                .terms
                .iter()
                .flat_map(|term| &term.shape)
                .chain(structure.remainder.iter().flatten());
            !structure.frequencies.is_empty() && shapes.into_iter().all(scanned)
        });
        if series.len() < LEAST_ROWS {
            Some(format!("the series has fewer than {LEAST_ROWS} rows"))
        } else if gaps > 0 {
            Some(format!("the series has {gaps} missing values, and its spectrum needs every row"))
        } else if trend > 0.25 {
            Some(format!(
                "a trend makes up {:.0}% of the variance, and random phases would turn it into waves",
                100.0 * trend
            ))
        } else if only_sinusoids {
            Some("free sinusoids fit the spectrum, which every surrogate shares; hold rows out instead".into())
        } else {
            None
        }
    }
}
