//! A [`Fit`] of what the block solver found.

use metrics_core::{Backend, Metric};

use crate::driver::{Account, Agreement, StageSummary};
use crate::error::Error;
use crate::inference::{
    self, Along, Confidence, Covariance, Estimate, Fit, Holdout, Intervals, Spread, Statistics,
    Warning,
};
use crate::method::Optimizer;
use crate::model::{Parameter, Scale};
use crate::noise::{Likelihood, RowLoss};
use crate::problem::{Goal, Series};
use crate::stop::Stop;

/// With more parameters than this, their correlations are too many to list.
const MOST_CORRELATED: usize = 256;

/// How the block solver's searches ended.
#[derive(Clone, Copy)]
pub(crate) struct Ending {
    /// `None` if there was nothing to search for.
    pub agreement: Option<Agreement>,
    pub stop: Stop,
    pub evaluations: u64,
    pub seconds: f64,
}

impl Ending {
    /// The account of one stage, which reached this `rmse`.
    pub fn account(self, rmse: Option<f64>, backend: Backend) -> Account {
        let (Self { agreement, stop, evaluations, seconds }, goal) =
            (self, Goal::from(Metric::Rmse));
        let stage = StageSummary {
            objective: goal.to_string(),
            goal,
            optimizer: if agreement.is_some() {
                Optimizer::Redraw
            } else {
                Optimizer::LeastSquares
            },
            starts: agreement.map_or(1, |own| own.searches),
            evaluations,
            seconds,
            best: rmse,
            stop,
            history: Vec::from_iter(rmse.map(|rmse| (evaluations, rmse))),
        };
        Account {
            stages: vec![stage],
            evaluations,
            seconds,
            backend,
            agreement,
            reached_target: false,
            check: None,
            checkpoint: None,
        }
    }

    /// Why the searches may have ended short of the best fit.
    pub fn shortfall(self) -> Option<Warning> {
        match self.stop {
            Stop::Time | Stop::Cancelled => Some(Warning::CutShort(self.stop)),
            Stop::Disagreed => self.agreement.map(Warning::Disagreement),
            Stop::StepLimit | Stop::Stalled => Some(Warning::Unconverged(self.stop)),
            _ => None,
        }
    }
}

pub(crate) struct Report<'r> {
    pub parameters: &'r [Parameter],
    pub values: &'r [f64],
    pub series: &'r Series<'r>,
    pub predicted: Vec<f64>,
    pub ending: Ending,
    pub warnings: Vec<Warning>,
    /// The classical covariance.
    pub covariance: Covariance,
    /// The weighted sum of squares, and the rows beyond the parameters that the data determine.
    pub squares: f64,
    pub spare: usize,
    pub confidence: Confidence,
    pub backend: Backend,
}

impl Report<'_> {
    /// The fit, with classical errors and linear intervals.
    pub fn fit(self) -> Result<Fit, Error> {
        let Self { parameters, values, series, predicted, squares, spare, backend, .. } = self;
        let ((data, held), likelihood) = (series.split(&series.segments)?, series.noise.likelihood);
        let train = data.all_scores(&predicted, backend)?;
        let mut warnings = Vec::new();
        let undefined =
            held.iter().flat_map(|held| held.rows.iter()).find(|&&row| !predicted[row].is_finite());
        warnings.extend(undefined.copied().map(Warning::UndefinedOnHoldout));
        let holdout = match held.as_ref().filter(|_| undefined.is_none()) {
            Some(held) => Some(Holdout {
                scores: held.all_scores(&predicted, backend)?,
                baseline: held.all_scores(&vec![data.mean; predicted.len()], backend)?,
            }),
            None => None,
        };
        warnings.extend(holdout.as_ref().and_then(inference::no_skill));
        warnings.extend(self.ending.shortfall());
        warnings.extend((spare == 0).then_some(Warning::TooFewRows));
        warnings.extend(self.warnings);
        warnings.extend(inference::on_bounds(parameters, values));

        let is_known = data.known_errors || likelihood.is_of_counts();
        let deviance = (likelihood != Likelihood::Normal).then(|| {
            data.deviance_under(RowLoss::new(likelihood, data.len()), &data.among(&predicted))
        });
        let misfit = match likelihood {
            Likelihood::Normal if is_known => Some(squares),
            Likelihood::Normal => Some(data.deviance(squares * data.unit.powi(2))),
            _ => deviance.filter(|_| is_known),
        };
        let free = parameters.iter().filter(|parameter| !parameter.is_fixed()).count();
        let [aic, aicc, bic] = inference::criteria(misfit, data.len(), free);
        let (size, freedom) = if is_known {
            (1.0, inference::KNOWN)
        } else {
            ((squares / spare as f64).sqrt(), spare as f64)
        };
        let spread = Spread {
            likelihood,
            is_whole: false,
            along: Along::Prediction,
            knots: vec![(0.0, size)],
            freedom,
        };
        let statistics = Statistics {
            correlations: Vec::new(),
            covariance: None,
            spread: size.is_finite().then_some(spread),
            level: self.confidence.level(),
            intervals: None,
            degrees_of_freedom: spare,
            chi_square: is_known.then_some(squares),
            deviance,
            aic,
            aicc,
            bic,
            uneven: None,
            shared: None,
            serial: None,
            dispersion: None,
            better_noise: None,
        };
        let estimate = |(index, parameter): (usize, &Parameter)| Estimate {
            name: parameter.name.clone(),
            value: values[index],
            stderr: None,
            stderr_independent: self.covariance.error(index).map(|error| error.size),
            interval: None,
            false_alarm: None,
            gap: None,
            period: None,
            periods_searched: None,
        };
        let mut fit = Fit {
            parameters: parameters.iter().enumerate().map(estimate).collect(),
            account: self.ending.account(train.get(Metric::Rmse).ok(), backend),
            predicted,
            train,
            holdout,
            statistics: Some(statistics),
            leftover: None,
            likelihood,
            outliers: Vec::new(),
            is_from_profile: false,
            alternatives: Vec::new(),
            warnings,
        };
        fit.take_errors(parameters, self.covariance, self.confidence);
        Ok(fit)
    }
}

impl Fit {
    /// Takes its errors from a `covariance`, with linear intervals within the `parameters`' bounds.
    pub(crate) fn take_errors(
        &mut self,
        parameters: &[Parameter],
        covariance: Covariance,
        confidence: Confidence,
    ) {
        for (index, (estimate, parameter)) in self.parameters.iter_mut().zip(parameters).enumerate()
        {
            let error = covariance.error(index);
            estimate.stderr = error.map(|error| error.size);
            estimate.interval =
                error.map(|error| match confidence.interval(estimate.value, error) {
                    ends if parameter.scale == Scale::Periodic => ends,
                    (low, high) => (low.max(parameter.lo), high.min(parameter.hi)),
                });
        }
        let listed = 0..if parameters.len() > MOST_CORRELATED { 0 } else { parameters.len() };
        let correlations = |a| listed.clone().map(|b| covariance.correlation(a, b)).collect();
        if let Some(statistics) = &mut self.statistics {
            statistics.correlations = listed.clone().map(correlations).collect();
            (statistics.intervals, statistics.covariance) =
                (Some(Intervals::Linear), Some(covariance));
        }
    }
}
