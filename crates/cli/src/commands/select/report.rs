//! What `select` prints.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::contest::Standings;
use crate::flags::Filled;
use crate::output::Align::{Left, Right};
use crate::output::{self, Grid, count, number};
use crate::report::FitReport;

/// The most candidates that the text lists. JSON has them all.
const SHOWN: usize = 40;

#[derive(Serialize)]
pub struct Report {
    best: Candidate,
    /// The candidate with the least error, if a simpler one was chosen.
    least_error: Option<Candidate>,
    candidates: Vec<Candidate>,
    #[serde(flatten)]
    method: Method,
    folds_run: usize,
    folds_total: usize,
    warnings: Vec<String>,
    /// The winner, refitted on all rows.
    fit: FitReport,
}

/// How the formulas were tried.
#[derive(Serialize)]
pub struct Method {
    pub rows: usize,
    pub folds: usize,
    pub gap: usize,
    pub exact: bool,
    pub cancelled: bool,
}

#[derive(Clone, Serialize)]
struct Candidate {
    model: String,
    grid: Map<String, Value>,
    /// The mean squared error on left-out rows, if every fold was run.
    loss: Option<f64>,
    /// The least that the loss could be, if the candidate was dropped early.
    at_least: Option<f64>,
    failure: Option<String>,
    folds_run: usize,
    seconds: f64,
}

impl Report {
    pub fn new(formulas: &[Filled], standings: &Standings, method: Method, fit: FitReport) -> Self {
        let candidates = formulas.iter().zip(&standings.all).map(|(formula, standing)| Candidate {
            model: formula.text.clone(),
            grid: formula.grid.iter().map(|(name, value)| (name.clone(), plain(*value))).collect(),
            loss: standing.loss(),
            at_least: standing.at_least(),
            failure: standing.failure.clone(),
            folds_run: standing.folds_run(),
            seconds: standing.seconds,
        });
        let candidates = Vec::from_iter(candidates);
        let mut warnings = Vec::new();
        if method.cancelled {
            warnings.push(
                "the selection was cancelled; this is the best formula that had finished".into(),
            );
        }
        let failures = || candidates.iter().filter_map(|c| Some((&c.model, c.failure.as_ref()?)));
        if let Some((model, reason)) = failures().next() {
            let failed = count(failures().count(), "formula");
            warnings.push(format!("{failed} failed and took no part, such as `{model}`: {reason}"));
        }
        let Standings { least, chosen, .. } = *standings;
        let best = &formulas[chosen];
        for (name, value) in &best.grid {
            let tried = || formulas.iter().flat_map(|f| &f.grid).filter(|(other, _)| other == name);
            if tried().all(|(_, other)| other <= value) && tried().any(|(_, other)| other < value) {
                warnings.push(format!(
                    "the best {name} is the largest that was tried; widen --grid {name}"
                ));
            }
        }
        Self {
            best: candidates[chosen].clone(),
            least_error: (least != chosen).then(|| candidates[least].clone()),
            folds_run: candidates.iter().map(|candidate| candidate.folds_run).sum(),
            folds_total: candidates.len() * method.folds,
            candidates,
            method,
            warnings,
            fit,
        }
    }
}

/// A whole number is written with no fraction, so that a script can count with it.
fn plain(value: f64) -> Value {
    if value as i64 as f64 == value { (value as i64).into() } else { value.into() }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Cross-validated on {}: {} blocks, each with a gap of {} on both sides\n",
            count(self.method.rows, "row"),
            self.method.folds,
            count(self.method.gap, "row")
        )?;
        let mut shown = Vec::from_iter(&self.candidates);
        if shown.len() > SHOWN {
            shown.sort_by_key(|candidate| {
                (usize::MAX - candidate.folds_run, candidate.loss.unwrap_or(f64::MAX).to_bits())
            });
        }
        let mut grid = Grid::new([Left, Right, Right, Left]);
        grid.row(["", "held-out MSE", "folds", "model"]);
        for candidate in shown.iter().take(SHOWN) {
            let loss = match (candidate.loss, candidate.at_least) {
                (Some(loss), _) => number(loss),
                (_, Some(least)) => format!("at least {}", number(least)),
                _ => "failed".into(),
            };
            let mark = if candidate.model == self.best.model { "chosen" } else { "" };
            grid.row([
                mark.into(),
                loss,
                candidate.folds_run.to_string(),
                candidate.model.replace('\n', "; "),
            ]);
        }
        write!(f, "{grid}")?;
        if shown.len() > SHOWN {
            writeln!(f, "  and {} more, which --json lists", shown.len() - SHOWN)?;
        }
        let promise = if self.method.exact {
            "running them all would give the same choice"
        } else {
            "the choice is not exact"
        };
        writeln!(f, "  Ran {} of {} folds; {promise}.", self.folds_run, self.folds_total)?;
        if let Some(Candidate { model, .. }) = &self.least_error {
            writeln!(
                f,
                "  `{model}` has the least error, but has more parameters and leads by no more \
                 than noise."
            )?;
        }
        output::write_list(f, "Warnings", &self.warnings)?;
        write!(f, "\nThe winner, refitted on all rows:\n\n{}", self.fit)
    }
}
