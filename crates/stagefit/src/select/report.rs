//! The account of a selection. Its public fields are the keys of its JSON.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;
use table::Dialect;

use super::grid::Filled;
use super::standings::Standings;
use crate::advice::{Remarks, Warning};
use crate::error::Result;
use crate::fit::Fit;
use crate::plot::{self, Trial};
use crate::text::Align::{Left, Right};
use crate::text::{Grid, count, number, significant};

/// The most candidates that the text lists. JSON has them all.
pub(super) const SHOWN: usize = 40;

/// The choice among formulas, and the winner's fit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Selection {
    /// The formula that was chosen.
    pub best: Candidate,
    /// The one with the least error, if a simpler one was chosen.
    pub least_error: Option<Candidate>,
    /// Every formula, in the order given.
    pub candidates: Vec<Candidate>,
    /// The choice against the nearest formula that is nested in it, and the nearest that it is
    /// nested in, where there are such.
    pub f_tests: Vec<FTest>,
    /// How they were tried.
    #[serde(flatten)]
    pub method: Method,
    /// The folds that were run, over all formulas.
    pub folds_run: usize,
    /// Formulas times folds.
    pub folds_total: usize,
    /// Reasons to doubt the choice.
    pub warnings: Remarks<Warning>,
    /// The winner, refitted on all rows.
    pub fit: Fit,
}

/// How the formulas were tried.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Method {
    /// The rows that every formula can predict.
    pub rows: usize,
    /// The blocks that they were cut into.
    pub folds: usize,
    /// The rows on each side of a block that were not fitted either.
    pub gap: usize,
    /// The rows at each end that were always fitted, and are in no block.
    pub ends: usize,
    /// Whether running every fold is sure to give the same choice.
    pub exact: bool,
    /// Whether the selection was cancelled.
    pub cancelled: bool,
}

/// What became of one formula.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The formula, with its grid values filled in.
    pub model: String,
    /// The value that each name took.
    #[serde(serialize_with = "as_plain_numbers")]
    pub grid: Vec<(String, f64)>,
    /// The mean squared error on left-out rows, if every fold was run.
    pub loss: Option<f64>,
    /// The least that the loss could be, if the formula was dropped early.
    pub at_least: Option<f64>,
    /// The AICc of its fit to all the rows. Among over 40 formulas, only those that ran every fold
    /// have one.
    pub aicc: Option<f64>,
    /// Why a fold had no loss.
    pub failure: Option<String>,
    /// The folds that it ran.
    pub folds_run: usize,
    /// The time that they took.
    pub seconds: f64,
}

/// Whether the parameters that one formula adds to another fit better than chance would, if the
/// noise is independent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FTest {
    /// The formula with fewer parameters.
    pub simpler: String,
    /// The formula that can take its shape.
    pub fuller: String,
    /// The squares explained for each added parameter, over those left for each spare row.
    pub f: f64,
    /// The added parameters, and the spare rows.
    pub dof: [usize; 2],
    /// The chance of so large an F if the simpler formula is true.
    pub p_value: f64,
    /// Whether an added term's frequency or place was searched for, which makes `p_value` too small.
    pub searched: bool,
    /// Whether the residuals could be independent and of one size, as `p_value` assumes.
    pub plain_noise: bool,
}

impl Selection {
    /// Each formula's error and the winner's fit, as SVG.
    pub fn plot(&self) -> Result<String> {
        let in_order = || {
            (
                "formula, in the order listed",
                (1..=self.candidates.len()).map(|at| at as f64).collect(),
            )
        };
        let (label, places) = self.grid_axis().unwrap_or_else(in_order);
        let trials = self.candidates.iter().zip(places).map(
            |(Candidate { model, loss, at_least, .. }, place)| Trial {
                place,
                loss: *loss,
                at_least: *at_least,
                is_chosen: *model == self.best.model,
            },
        );
        plot::selection(label, &Vec::from_iter(trials), &self.fit.curve)
    }

    /// The name and values of the grid, if one name tells the formulas apart.
    fn grid_axis(&self) -> Option<(&str, Vec<f64>)> {
        let [(name, _)] = &self.best.grid[..] else { return None };
        let value = |candidate: &Candidate| match &candidate.grid[..] {
            [(other, value)] if other == name => Some(*value),
            _ => None,
        };
        let values = self.candidates.iter().map(value).collect::<Option<Vec<_>>>()?;
        values.is_sorted_by(|a, b| a < b).then_some((name, values))
    }

    pub(super) fn new(
        formulas: &[Filled],
        standings: &Standings,
        method: Method,
        f_tests: Vec<FTest>,
        fit: Fit,
        dialect: Dialect,
    ) -> Self {
        let candidates = formulas.iter().zip(&standings.all).map(|(formula, standing)| Candidate {
            model: formula.text.clone(),
            grid: formula.grid.clone(),
            loss: standing.loss(),
            at_least: standing.at_least(),
            aicc: standing.aicc,
            failure: standing.failure.clone(),
            folds_run: standing.folds_run(),
            seconds: standing.seconds,
        });
        let candidates = Vec::from_iter(candidates);
        let mut warnings = Vec::from_iter(method.cancelled.then_some(Warning::SelectionCancelled));
        let failures = || candidates.iter().filter_map(|c| Some((&c.model, c.failure.as_ref()?)));
        if let Some((model, reason)) = failures().next() {
            warnings.push(Warning::FormulasFailed {
                count: failures().count(),
                example: model.clone(),
                reason: reason.clone(),
            });
        }
        let Standings { least, chosen, .. } = *standings;
        let best = &formulas[chosen];
        for (name, value) in &best.grid {
            let tried = || formulas.iter().flat_map(|f| &f.grid).filter(|(other, _)| other == name);
            if tried().all(|(_, other)| other <= value) && tried().any(|(_, other)| other < value) {
                warnings.push(Warning::GridEdge(name.clone()));
            }
        }
        Self {
            best: candidates[chosen].clone(),
            least_error: (least != chosen).then(|| candidates[least].clone()),
            folds_run: candidates.iter().map(|candidate| candidate.folds_run).sum(),
            folds_total: candidates.len() * method.folds,
            candidates,
            f_tests,
            method,
            warnings: Remarks::warnings(warnings, dialect),
            fit,
        }
    }
}

/// A whole number is written with no fraction, so that a script can count with it.
fn as_plain_numbers<S: Serializer>(grid: &[(String, f64)], out: S) -> Result<S::Ok, S::Error> {
    let plain = |value: f64| {
        if value as i64 as f64 == value { Value::from(value as i64) } else { value.into() }
    };
    out.collect_map(grid.iter().map(|(name, value)| (name, plain(*value))))
}

impl Selection {
    fn write_tests(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.f_tests.is_empty() {
            return Ok(());
        }
        writeln!(f, "\nF tests of nested formulas")?;
        for FTest { simpler, fuller, f: ratio, dof: [added, spare], p_value, .. } in &self.f_tests {
            let [simpler, fuller] = [simpler, fuller].map(|model| model.replace('\n', "; "));
            let (ratio, p_value) = (significant(*ratio, 3), significant(*p_value, 2));
            writeln!(
                f,
                "  `{fuller}` over `{simpler}`: F({added}, {spare}) = {ratio}, p = {p_value}"
            )?;
        }
        if self.f_tests.iter().any(|test| !test.plain_noise) {
            writeln!(
                f,
                "  F and AICc assume plain noise, and these residuals are not; go by the held-out error."
            )?;
        }
        if self.f_tests.iter().any(|test| test.searched) {
            writeln!(
                f,
                "  F and AICc flatter a wave or peak that was searched for; its false-alarm chance does not."
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Cross-validated on {}: {} blocks, each with a gap of {} on both sides",
            count(self.method.rows, "row"),
            self.method.folds,
            count(self.method.gap, "row")
        )?;
        if self.method.ends > 0 {
            writeln!(
                f,
                "Always fitted, and never scored: {} at each end",
                count(self.method.ends, "row")
            )?;
        }
        writeln!(f)?;
        let mut shown = Vec::from_iter(&self.candidates);
        if shown.len() > SHOWN {
            shown.sort_by_key(|candidate| {
                (usize::MAX - candidate.folds_run, candidate.loss.unwrap_or(f64::MAX).to_bits())
            });
        }
        let mut grid = Grid::new([Left, Right, Right, Right, Left]);
        grid.row(["", "held-out MSE", "folds", "AICc", "model"]);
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
                candidate.aicc.map_or(String::new(), |aicc| format!("{aicc:.1}")),
                candidate.model.replace('\n', "; "),
            ]);
        }
        write!(f, "{grid}")?;
        if shown.len() > SHOWN {
            writeln!(f, "  and {} more, which the JSON lists", shown.len() - SHOWN)?;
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
        self.write_tests(f)?;
        self.warnings.write(f, "Warnings")?;
        write!(f, "\nThe winner, refitted on all rows:\n\n{}", self.fit)
    }
}
