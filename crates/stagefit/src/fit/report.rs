//! The account of a fit. Its public fields are the keys of its JSON.

use std::ops::Deref;

use search::{Agreement, Backend, Intervals, StageSummary};
use serde::{Serialize, Serializer};
use table::{Dialect, Table, TimeUnit};

use super::alternatives::Alternative;
use super::fitted::Fitted;
use super::noise::Noise;
use super::parameters::{Covariance, Derived, Estimate, strong_correlations};
use super::{digits, doubts};
use crate::advice::{Note, Remarks, Warning};
use crate::error::{Error, Result};
use crate::plot::{self, Curve};
use crate::problem::{Problem, Series};
use crate::saved::{Prediction, SavedFit};
use crate::scores::ScoreBlock;
use crate::text::{as_map, as_text};

/// A formula fitted to a table. It borrows nothing.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    /// The formula.
    pub model: String,
    /// Each name in the formula that is a column, with that column's own name.
    #[serde(serialize_with = "as_map")]
    pub columns: Vec<(String, String)>,
    /// The column or expression of weights.
    pub weights: Option<String>,
    /// The column or expression of known errors.
    pub sigma: Option<String>,
    /// The condition that chose the rows.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// The scale of the times.
    pub time: Option<Time>,
    /// Each parameter's name and estimate, in the order written.
    #[serde(serialize_with = "as_map")]
    pub parameters: Vec<(String, Estimate)>,
    /// Each peak's area, and each definition that is made of parameters alone.
    #[serde(serialize_with = "as_map")]
    pub derived: Vec<(String, Derived)>,
    /// The share of intervals that should hold the truth.
    pub level: Option<f64>,
    /// How the parameters' intervals were found.
    pub intervals: Option<Intervals>,
    /// The noise that the fit assumes, and what the errors allow for besides.
    pub noise: Noise,
    /// The covariance of the parameters that have standard errors.
    pub covariance: Option<Covariance>,
    /// Other fits that the data cannot tell from this one.
    pub alternatives: Vec<Alternative>,
    /// Pairs of parameters that the data can hardly tell apart, the most alike first.
    pub correlations: Vec<(String, String, f64)>,
    /// That of neighbouring residuals, if the standard errors allow for it.
    pub serial_correlation: Option<f64>,
    /// The fitted rows, less any that a robust fit ignores and the parameters that they determine.
    pub dof: Option<usize>,
    /// The sum of squared residuals over their known variances, which for counts is Pearson's χ².
    pub chi_square: Option<f64>,
    /// The deviance under proportional, Poisson or binomial noise.
    pub deviance: Option<f64>,
    /// Akaike's criterion for independent noise, less a constant.
    pub aic: Option<f64>,
    /// The same, corrected for few rows.
    pub aicc: Option<f64>,
    /// The Bayesian criterion.
    pub bic: Option<f64>,
    /// Scores on the fitted rows.
    pub train: ScoreBlock,
    /// Scores on the held-out rows.
    pub holdout: Option<ScoreBlock>,
    /// The held-out scores of predicting the training mean.
    pub baseline: Option<ScoreBlock>,
    /// The test against surrogates.
    pub surrogates: Option<Surrogates>,
    /// The stages that ran.
    pub stages: Vec<StageReport>,
    /// How many independent searches reached this fit.
    pub agreement: Option<Agreement>,
    /// The default plan's run, if it checked the fit of other stages.
    pub check: Option<Check>,
    /// Runs of the model.
    pub evaluations: u64,
    /// The search's wall-clock time.
    pub seconds: f64,
    /// The SIMD backend that did the sums.
    #[serde(serialize_with = "as_text")]
    pub backend: Backend,
    /// What to know about the fit.
    pub notes: Remarks<Note>,
    /// Reasons for doubt, gravest first.
    pub warnings: Remarks<Warning>,
    /// The significant digits that the text gives each parameter.
    #[serde(skip)]
    pub(super) digits: usize,
    #[serde(skip)]
    pub(super) held_span: Option<String>,
    #[serde(skip)]
    pub(crate) curve: Curve,
    #[serde(skip)]
    saved: SavedFit,
}

/// The scale of the dates, or else of the times of day.
#[derive(Clone, Debug, Serialize)]
pub struct Time {
    /// What is counted.
    pub unit: TimeUnit,
    /// The date that the count starts from. Times of day have none but midnight.
    pub origin: Option<String>,
    #[serde(skip)]
    pub(super) text: String,
}

/// The default plan's run after other stages, which may have ended in the wrong basin.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The stages that it ran.
    pub stages: Vec<StageReport>,
    /// How many of its searches reached its best fit.
    pub agreement: Option<Agreement>,
    /// The value at which the other stages ended, if it found a better fit and replaced theirs.
    pub replaced: Option<f64>,
}

/// A stage's summary, which serializes without its history.
#[derive(Clone, Debug)]
pub struct StageReport(StageSummary);

/// How the fit's in-sample correlation ranks among fits to random series with the same spectrum.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Surrogates {
    /// How many were fitted.
    pub count: usize,
    /// The fit's place, where 1 is above them all.
    pub rank: usize,
    /// The chance of so high a rank if the model captures nothing but the spectrum.
    pub p_value: f64,
    /// The fit's correlation.
    pub cc: f64,
    /// Each surrogate's.
    pub scores: Vec<f64>,
}

impl Fit {
    /// The estimate of the parameter with this name.
    pub fn parameter(&self, name: &str) -> Result<&Estimate> {
        let found = self.parameters.iter().find(|(known, _)| known == name);
        found.map(|(_, estimate)| estimate).ok_or_else(|| Error::NoParameter(name.into()))
    }

    /// The model's values on the rows of `table`, which may be the fitted one.
    pub fn predict<'t>(&self, table: &'t Table) -> Result<Prediction<'t>> {
        self.saved.predict(table, None)
    }

    /// All that it takes to predict, in the form that is written to a file.
    pub fn saved(&self) -> &SavedFit {
        &self.saved
    }

    /// The data and model, the residuals and the search, as SVG.
    pub fn plot(&self) -> Result<String> {
        plot::fit(&self.curve, self.stages.iter().map(Deref::deref))
    }

    pub(crate) fn new(fitted: &Fitted, dialect: Dialect) -> Result<Self> {
        let Fitted { problem, model, fit, .. } = fitted;
        let (account, statistics, holdout) =
            (&fit.account, fit.statistics.as_ref(), fit.holdout.as_ref());
        let name = |series: &Series| series.column.name();
        Ok(Self {
            model: problem.formula.to_string(),
            columns: problem
                .columns
                .iter()
                .map(|(key, series)| ((*key).into(), name(series)))
                .collect(),
            weights: problem.data.weights.as_ref().map(|own| own.label.clone()),
            sigma: problem.data.sigma.as_ref().map(|own| own.label.clone()),
            filter: problem.data.filter.as_ref().map(|own| own.label.clone()),
            time: Time::of(problem),
            parameters: Estimate::all(model, fit),
            derived: Derived::all(model, fit),
            level: statistics.map(|statistics| statistics.level),
            intervals: statistics.and_then(|statistics| statistics.intervals),
            noise: Noise::new(fitted, dialect),
            covariance: Covariance::of(fit),
            dof: statistics.map(|statistics| statistics.degrees_of_freedom),
            chi_square: statistics.and_then(|statistics| statistics.chi_square),
            deviance: statistics.and_then(|statistics| statistics.deviance),
            aicc: statistics.and_then(|statistics| statistics.aicc),
            alternatives: Alternative::all(fitted, dialect),
            correlations: strong_correlations(fit),
            serial_correlation: statistics.and_then(|s| s.serial).map(|serial| serial.lag_one),
            aic: statistics.and_then(|statistics| statistics.aic),
            bic: statistics.and_then(|statistics| statistics.bic),
            train: fitted.block(&fit.train, false),
            holdout: holdout.map(|holdout| fitted.block(&holdout.scores, true)),
            baseline: holdout.map(|holdout| fitted.block(&holdout.baseline, true)),
            surrogates: None,
            stages: account.stages.iter().cloned().map(StageReport).collect(),
            agreement: account.agreement,
            check: account.check.as_ref().map(|check| Check {
                stages: check.stages.iter().cloned().map(StageReport).collect(),
                agreement: check.agreement,
                replaced: check.replaced,
            }),
            evaluations: account.evaluations,
            seconds: account.seconds,
            backend: account.backend,
            notes: Remarks::notes(doubts::notes(fitted), dialect),
            warnings: Remarks::warnings(doubts::warnings(fitted), dialect),
            digits: digits::needed(fitted),
            held_span: fitted.held_span(),
            curve: fitted.curve()?,
            saved: SavedFit::new(problem, model, fit, &Vec::from_iter(fitted.scored_rows(false)))?,
        })
    }

    pub(super) fn add_surrogates(&mut self, test: search::Surrogates) {
        let (count, rank, p_value) = (test.scores.len(), test.rank(), test.p_value());
        let warning = Warning::NoBetterThanSurrogates { as_good: rank - 1, count };
        self.warnings.extend((rank > 1 && p_value > 0.05).then_some(warning));
        self.surrogates =
            Some(Surrogates { count, rank, p_value, cc: test.real, scores: test.scores });
    }
}

impl Time {
    fn of(problem: &Problem) -> Option<Self> {
        if let Some(scale) = problem.time_scale() {
            let origin = Some(scale.origin.to_string());
            return Some(Self { unit: scale.unit, origin, text: scale.to_string() });
        }
        let (_, scale) = problem.day_scale()?;
        Some(Self { unit: scale.unit, origin: None, text: scale.to_string() })
    }
}

impl Deref for StageReport {
    type Target = StageSummary;

    fn deref(&self) -> &StageSummary {
        &self.0
    }
}

impl Serialize for StageReport {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let StageSummary { objective, optimizer, starts, evaluations, seconds, best, stop, .. } =
            &self.0;
        let keys = serde_json::json!({
            "objective": objective, "optimizer": optimizer, "starts": starts,
            "evaluations": evaluations, "seconds": seconds, "best": best, "stop": stop,
        });
        keys.serialize(out)
    }
}
