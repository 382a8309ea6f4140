//! What `select` prints.

use std::fmt;

use search::select::{Outcome, Selection};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::flags::Filled;
use crate::output::Align::{Left, Right};
use crate::output::{self, Grid, count, number};
use crate::report::FitReport;

/// The most candidates that the text lists. JSON has them all.
const SHOWN: usize = 40;

#[derive(Serialize)]
pub struct Report {
    best: Candidate,
    candidates: Vec<Candidate>,
    rows: usize,
    folds: usize,
    gap: usize,
    folds_run: usize,
    folds_total: usize,
    exact: bool,
    warnings: Vec<String>,
    /// The winner, refitted on all rows.
    fit: FitReport,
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
    pub fn new(
        formulas: &[Filled],
        selection: &Selection,
        (folds, gap, rows): (usize, usize, usize),
        fit: FitReport,
    ) -> Self {
        let candidates = formulas.iter().zip(&selection.candidates).map(|(formula, candidate)| {
            let (at_least, failure) = match &candidate.outcome {
                Outcome::Finished { .. } => (None, None),
                Outcome::Unfinished { at_least } => (Some(*at_least), None),
                Outcome::Failed { reason, .. } => (None, Some(reason.clone())),
            };
            Candidate {
                model: formula.text.clone(),
                grid: formula
                    .grid
                    .iter()
                    .map(|(name, value)| (name.clone(), plain(*value)))
                    .collect(),
                loss: candidate.loss(),
                at_least,
                failure,
                folds_run: candidate.folds.len(),
                seconds: candidate.time().as_secs_f64(),
            }
        });
        let candidates = Vec::from_iter(candidates);
        let mut warnings = Vec::new();
        if selection.cancelled {
            warnings.push(
                "the selection was cancelled; this is the best formula that had finished".into(),
            );
        }
        if let Some((index, reason)) = selection.failures().next() {
            let failed = count(selection.failures().count(), "formula");
            warnings.push(format!(
                "{failed} failed and took no part, such as `{}`: {reason}",
                formulas[index].text
            ));
        }
        let best = &formulas[selection.best];
        for (name, value) in &best.grid {
            let tried = || formulas.iter().flat_map(|f| &f.grid).filter(|(other, _)| other == name);
            if tried().all(|(_, other)| other <= value) && tried().any(|(_, other)| other < value) {
                warnings.push(format!(
                    "the best {name} is the largest that was tried; widen --grid {name}"
                ));
            }
        }
        let Selection { folds_run, folds_total, exact, .. } = *selection;
        let best = candidates[selection.best].clone();
        Self { best, candidates, rows, folds, gap, folds_run, folds_total, exact, warnings, fit }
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
            count(self.rows, "row"),
            self.folds,
            count(self.gap, "row")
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
            let mark = if candidate.model == self.best.model { "best" } else { "" };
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
        let promise = if self.exact {
            "running them all would give the same choice"
        } else {
            "the choice is not exact"
        };
        writeln!(f, "  Ran {} of {} folds; {promise}.", self.folds_run, self.folds_total)?;
        output::write_list(f, "Warnings", &self.warnings)?;
        write!(f, "\nThe winner, refitted on all rows:\n\n{}", self.fit)
    }
}
