//! The account of a fit. Its public fields are the keys of its JSON.

use std::ops::Deref;

use formula::FormulaModel;
use search::{Agreement, Backend, Intervals, StageSummary};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use table::{Dialect, Table};

use super::alternatives::Alternative;
use super::fitted::Fitted;
use super::heading::{Heading, Time};
use super::noise::Noise;
use super::parameters::{Covariance, Derived, Estimate, strong_correlations};
use super::{digits, doubts};
use crate::advice::{Note, Remarks, Warning};
use crate::error::{Error, Result};
use crate::plot::{self, Curve};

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
    /// The search's wall-clock time. It is NaN for one of several groups, which are timed together.
    #[serde(skip_serializing_if = "is_untimed")]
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
    pub(crate) digits: usize,
    #[serde(skip)]
    pub(super) held_span: Option<String>,
    #[serde(skip)]
    pub(crate) curve: Curve,
    #[serde(skip)]
    saved: SavedFit,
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
        let (heading, holdout) = (Heading::new(problem, dialect), fit.holdout.as_ref());
        let saved = SavedFit::new(problem, model, fit, &Vec::from_iter(fitted.scored_rows(false)))?;
        let train = fitted.block(&fit.train, false);
        Ok(Self {
            noise: Noise::new(fitted, dialect),
            holdout: holdout.map(|holdout| fitted.block(&holdout.scores, true)),
            baseline: holdout.map(|holdout| fitted.block(&holdout.baseline, true)),
            notes: Remarks::notes(doubts::notes(fitted), dialect),
            warnings: Remarks::warnings(doubts::warnings(fitted), dialect),
            digits: digits::needed(fitted),
            held_span: fitted.held_span(),
            ..Self::plain(heading, model, fit, train, fitted.curve()?, saved)
        })
    }

    /// The report of a `fit` under plain noise, with no rows held out and nothing to note.
    pub(crate) fn plain(
        heading: Heading,
        model: &FormulaModel,
        fit: &search::Fit,
        train: ScoreBlock,
        curve: Curve,
        saved: SavedFit,
    ) -> Self {
        let (account, statistics) = (&fit.account, fit.statistics.as_ref());
        let Heading { model: text, columns, weights, sigma, filter, time, dialect } = heading;
        Self {
            model: text,
            columns,
            weights,
            sigma,
            filter,
            time,
            parameters: Estimate::all(model, fit),
            derived: Derived::all(model, fit),
            level: statistics.map(|statistics| statistics.level),
            intervals: statistics.and_then(|statistics| statistics.intervals),
            noise: Noise::default(),
            covariance: Covariance::of(fit),
            dof: statistics.map(|statistics| statistics.degrees_of_freedom),
            chi_square: statistics.and_then(|statistics| statistics.chi_square),
            deviance: statistics.and_then(|statistics| statistics.deviance),
            aicc: statistics.and_then(|statistics| statistics.aicc),
            alternatives: Alternative::all(fit, dialect),
            correlations: strong_correlations(fit),
            serial_correlation: statistics.and_then(|s| s.serial).map(|serial| serial.lag_one),
            aic: statistics.and_then(|statistics| statistics.aic),
            bic: statistics.and_then(|statistics| statistics.bic),
            train,
            holdout: None,
            baseline: None,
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
            notes: Remarks::notes([] as [Note; 0], dialect),
            warnings: Remarks::warnings(
                fit.warnings.iter().cloned().map(Warning::Search).collect(),
                dialect,
            ),
            digits: digits::USUAL,
            held_span: None,
            curve,
            saved,
        }
    }

    /// The same with no times, so that the report of a group is the same from run to run.
    pub(crate) fn untimed(mut self) -> Self {
        let checks = self.check.iter_mut().flat_map(|check| &mut check.stages);
        self.stages.iter_mut().chain(checks).for_each(|stage| stage.0.seconds = f64::NAN);
        Self { seconds: f64::NAN, ..self }
    }

    pub(super) fn add_surrogates(&mut self, test: search::Surrogates) {
        let (count, rank, p_value) = (test.scores.len(), test.rank(), test.p_value());
        let warning = Warning::NoBetterThanSurrogates { as_good: rank - 1, count };
        self.warnings.extend((rank > 1 && p_value > 0.05).then_some(warning));
        self.surrogates =
            Some(Surrogates { count, rank, p_value, cc: test.real, scores: test.scores });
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
        let mut keys = out.serialize_map(None)?;
        keys.serialize_entry("objective", objective)?;
        keys.serialize_entry("optimizer", optimizer)?;
        keys.serialize_entry("starts", starts)?;
        keys.serialize_entry("evaluations", evaluations)?;
        if !is_untimed(seconds) {
            keys.serialize_entry("seconds", seconds)?;
        }
        keys.serialize_entry("best", best)?;
        keys.serialize_entry("stop", stop)?;
        keys.end()
    }
}

fn is_untimed(seconds: &f64) -> bool {
    seconds.is_nan()
}
