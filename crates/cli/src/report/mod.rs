//! The account of a fit, as text and as JSON.

mod advice;
mod digits;
mod text;

use search::{Agreement, Fit, Metric, Optimizer, Scores, Stop};
use serde::{Serialize, Serializer};

use crate::output::ScoreBlock;
use crate::problem::{Problem, Series};
use crate::table::TimeUnit;

/// A finished fit, with all that it was made from.
pub struct Fitted<'a> {
    /// The formula and its data.
    pub problem: &'a Problem<'a>,
    /// The model that was searched.
    pub model: &'a formula::FormulaModel,
    /// The rows that were kept out, ascending.
    pub held_out: &'a [usize],
    /// The value of `--objective`.
    pub objective: Option<&'a search::Objective>,
    /// What the search found.
    pub fit: &'a Fit,
}

impl Fitted<'_> {
    /// The rows that were scored, among those held out or among the others.
    pub fn scored_rows(&self, held_out: bool) -> impl Iterator<Item = usize> {
        let observed = self.model.observed();
        (0..observed.len()).filter(move |&row| {
            self.held_out.binary_search(&row).is_ok() == held_out
                && !observed[row].is_nan()
                && self.problem.data.weight(row) > 0.0
        })
    }

    fn block(&self, scores: &Scores, held_out: bool) -> ScoreBlock {
        let rows = &self.problem.data.rows;
        let offered = if held_out { self.held_out.len() } else { rows.len() - self.held_out.len() };
        let line = |packed| rows.line(self.scored_rows(held_out).nth(packed).unwrap_or(0));
        let mut block = ScoreBlock::new(scores, line).out_of(offered);
        if let Some(objective) = self.objective {
            block.set_objective(objective.value(scores), line);
        }
        block
    }
}

/// What `fit` prints.
#[derive(Serialize)]
pub struct FitReport {
    model: String,
    /// Each name in the formula that is a column, with that column's own name.
    #[serde(serialize_with = "as_map")]
    columns: Vec<(String, String)>,
    weights: Option<String>,
    sigma: Option<String>,
    time: Option<Time>,
    #[serde(serialize_with = "as_map")]
    parameters: Vec<(String, Estimate)>,
    /// Pairs of parameters that the data can hardly tell apart, the most alike first.
    correlations: Vec<(String, String, f64)>,
    serial_correlation: Option<f64>,
    aic: Option<f64>,
    bic: Option<f64>,
    train: ScoreBlock,
    holdout: Option<ScoreBlock>,
    /// The held-out scores of predicting the training mean.
    baseline: Option<ScoreBlock>,
    surrogates: Option<Surrogates>,
    stages: Vec<Stage>,
    agreement: Option<Agreement>,
    evaluations: u64,
    seconds: f64,
    backend: String,
    notes: Vec<String>,
    warnings: Vec<String>,
    /// The significant digits that the text gives each parameter.
    #[serde(skip)]
    digits: usize,
    /// Where the held-out rows lie.
    #[serde(skip)]
    held_span: String,
    /// The held-out RMSE over the baseline's.
    #[serde(skip)]
    error_ratio: Option<f64>,
}

/// The scale of the dates, or else of the times of day, which have no origin but midnight.
#[derive(Serialize)]
struct Time {
    unit: TimeUnit,
    origin: Option<String>,
    #[serde(skip)]
    text: String,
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

#[derive(Serialize)]
struct Estimate {
    value: f64,
    stderr: Option<f64>,
    stderr_independent: Option<f64>,
    period: Option<f64>,
    fixed: bool,
}

#[derive(Serialize)]
struct Stage {
    objective: String,
    optimizer: Optimizer,
    starts: usize,
    evaluations: u64,
    seconds: f64,
    best: Option<f64>,
    stop: Stop,
}

#[derive(Serialize)]
struct Surrogates {
    count: usize,
    rank: usize,
    p_value: f64,
    cc: f64,
    scores: Vec<f64>,
}

impl FitReport {
    /// The report of a fit.
    pub fn new(fitted: &Fitted) -> Self {
        let Fitted { problem, model, fit, .. } = fitted;
        let (account, statistics, holdout) =
            (&fit.account, fit.statistics.as_ref(), fit.holdout.as_ref());
        let name = |series: &Series| series.column.name();
        let parameters = fit.parameters.iter().zip(search::Model::parameters(*model));
        let parameters = parameters.map(|(found, parameter)| {
            let search::Estimate { value, stderr, stderr_independent, period, .. } = *found;
            let fixed = parameter.is_fixed();
            (found.name.clone(), Estimate { value, stderr, stderr_independent, period, fixed })
        });
        let stages = account.stages.iter().map(|stage| {
            let search::StageSummary {
                optimizer, starts, evaluations, seconds, best, stop, ..
            } = *stage;
            Stage {
                objective: stage.objective.clone(),
                optimizer,
                starts,
                evaluations,
                seconds,
                best,
                stop,
            }
        });
        let rmse = |scores: &Scores| scores.get(Metric::Rmse).ok();
        Self {
            model: problem.formula.to_string(),
            columns: problem
                .columns
                .iter()
                .map(|(key, series)| ((*key).into(), name(series)))
                .collect(),
            weights: problem.data.weights.as_ref().map(name),
            sigma: problem.data.sigma.as_ref().map(name),
            time: Time::of(problem),
            parameters: parameters.collect(),
            correlations: strong_correlations(fit),
            serial_correlation: statistics.and_then(|s| s.serial).map(|serial| serial.lag_one),
            aic: statistics.and_then(|statistics| statistics.aic),
            bic: statistics.and_then(|statistics| statistics.bic),
            train: fitted.block(&fit.train, false),
            holdout: holdout.map(|holdout| fitted.block(&holdout.scores, true)),
            baseline: holdout.map(|holdout| fitted.block(&holdout.baseline, true)),
            surrogates: None,
            stages: stages.collect(),
            agreement: account.agreement,
            evaluations: account.evaluations,
            seconds: account.seconds,
            backend: account.backend.to_string(),
            notes: advice::notes(fitted),
            warnings: advice::warnings(fitted),
            digits: digits::needed(fitted),
            held_span: held_span(fitted).unwrap_or_default(),
            error_ratio: holdout.and_then(|held| Some(rmse(&held.scores)? / rmse(&held.baseline)?)),
        }
    }

    /// Adds the result of a test against surrogates.
    pub fn add_surrogates(&mut self, test: search::Surrogates) {
        let (count, rank, p_value) = (test.scores.len(), test.rank(), test.p_value());
        if rank > 1 && p_value > 0.05 {
            self.warn(format!(
                "{} of {count} random series with the same spectrum were fitted as well as the \
                 data, so the in-sample CC is no evidence for the model; judge it with --holdout",
                rank - 1
            ));
        }
        self.surrogates =
            Some(Surrogates { count, rank, p_value, cc: test.real, scores: test.scores });
    }

    /// Adds a warning.
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }
}

/// Writes pairs as a JSON object, in their order.
pub fn as_map<S: Serializer>(
    pairs: &[(String, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

fn strong_correlations(fit: &Fit) -> Vec<(String, String, f64)> {
    const STRONG: f64 = 0.95;
    let name = |index: usize| fit.parameters[index].name.clone();
    let mut pairs = Vec::new();
    for (first, row) in fit.statistics.iter().flat_map(|s| &s.correlations).enumerate() {
        for (second, correlation) in row.iter().enumerate().skip(first + 1) {
            pairs.extend(
                correlation.filter(|r| r.abs() >= STRONG).map(|r| (name(first), name(second), r)),
            );
        }
    }
    pairs.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    pairs
}

/// The first and last held-out time or line, if the rows between are all held out.
fn held_span(Fitted { problem, held_out, .. }: &Fitted) -> Option<String> {
    let (rows, first, last) = (&problem.data.rows, *held_out.first()?, *held_out.last()?);
    (last - first < held_out.len()).then_some(())?;
    let Some(clock) = rows.clock() else {
        return Some(format!("lines {} to {}", rows.line(first), rows.line(last)));
    };
    let time = |row| Some(clock.display(clock.values().ok()?[rows.source(row)]));
    Some(format!("`{}` from {} to {}", clock.name(), time(first)?, time(last)?))
}
