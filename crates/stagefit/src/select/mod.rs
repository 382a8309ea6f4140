//! Chooses among formulas by cross-validation, and refits the winner.

mod candidates;
mod grid;
mod report;
mod standings;
mod whole;

use std::time::Duration;

use candidates::Candidates;
use formula::{Formula, FormulaModel, Origins};
pub use report::{Candidate, FTest, Method, Selection};
use search::select::{Combine, Fold, LossFloor, Rule};
use search::{Cancel, Errors};
use standings::Standings;
use table::Table;
use whole::Wholes;

use crate::error::Result;
use crate::fit::{Fit, Fitted, Placed, Placing};
use crate::job::{Job, Progress};
use crate::problem::Data;

/// After a cancellation the winner still needs its fit, which may take this long.
const AFTER_CANCELLING: Duration = Duration::from_secs(1);

/// Chooses the formula that best predicts blocks of rows that it was not fitted to.
///
/// ```
/// let x = Vec::from_iter((0..200).map(f64::from));
/// let y = Vec::from_iter(x.iter().map(|x| (0.3 * x).sin() + 0.5 * (1.1 * x).cos()));
/// let table = stagefit::Table::from_columns([("x", x), ("y", y)])?;
///
/// let selection = stagefit::select(&table, ["sines(x, {k})"]).grid("k", 1..=3).run()?;
/// assert_eq!(selection.best.model, "sines(x, 2)");
/// # Ok::<(), stagefit::Error>(())
/// ```
pub fn select<'a>(
    table: &'a Table,
    formulas: impl IntoIterator<Item = impl Into<String>>,
) -> Job<'a, SelectTask> {
    let formulas = formulas.into_iter().map(Into::into).collect();
    Job::new(table, SelectTask { formulas, ..SelectTask::default() })
}

/// Marks a [`Job`] as a [`select()`].
#[derive(Clone, Debug, Default)]
pub struct SelectTask {
    formulas: Vec<String>,
    grid: Vec<grid::Axis>,
    folds: Option<usize>,
    gap: Option<usize>,
    race: bool,
    least_error: bool,
    errors: Errors,
}

impl Job<'_, SelectTask> {
    /// The values that `{name}` takes in the formulas.
    pub fn grid(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<f64>>,
    ) -> Self {
        self.task.grid.push((name.into(), values.into_iter().map(Into::into).collect()));
        self
    }

    /// The number of blocks of rows. The default is 10.
    pub fn folds(mut self, count: impl Into<Option<usize>>) -> Self {
        self.task.folds = count.into();
        self
    }

    /// Rows on each side of a block that are not fitted either. The default is a fifth of a block.
    pub fn gap(mut self, rows: impl Into<Option<usize>>) -> Self {
        self.task.gap = rows.into();
        self
    }

    /// Whether to drop formulas that are unlikely to win: much less work, but no longer exact.
    pub fn race(mut self, race: bool) -> Self {
        self.task.race = race;
        self
    }

    /// Whether the least error wins even if a grid value or a nested formula with fewer parameters is
    /// as good within the noise.
    pub fn least_error(mut self, least_error: bool) -> Self {
        self.task.least_error = least_error;
        self
    }

    /// What the F tests and the winner's errors take the noise to be. By default, it is what the
    /// residuals show.
    pub fn errors(mut self, errors: Errors) -> Self {
        self.task.errors = errors;
        self
    }

    /// Runs the folds that can change the choice, and refits the winner on all rows.
    pub fn run(&self) -> Result<Selection> {
        let task = &self.task;
        let filled = grid::fill(&task.grid, &task.formulas)?;
        let formulas =
            filled.iter().map(|f| Formula::parse(&f.text)).collect::<Result<Vec<_>, _>>()?;
        self.on_long_table(&formulas, |job| job.choose(&filled, &formulas))
    }

    fn choose(&self, filled: &[grid::Filled], formulas: &[Formula]) -> Result<Selection> {
        let (task, data) = (&self.task, Data::new(self.table, &self.roles, formulas)?);
        let mut candidates = Candidates::new(&data, formulas, &self.parameters)?;
        let run = |model: &FormulaModel, spent| {
            let found = self.prepare_after(model.search(), &data, spent).errors(task.errors).run();
            found.map_err(|error| data.explain(error))
        };
        // A formula that cannot be held about its own origin would lose every fold.
        let moved = Vec::from_iter(candidates.problems.iter().map(|problem| {
            problem.bind().origins().ok().filter(Origins::are_far)?;
            Placing::new(problem, None, run).fit().ok()?.moved
        }));
        let placed = Vec::from_iter(
            moved.iter().zip(formulas).map(|(m, own)| m.as_ref().unwrap_or(own).clone()),
        );
        if moved.iter().any(Option::is_some) {
            candidates = Candidates::new(&data, &placed, &self.parameters)?;
        }

        let (folds, gap, ends) = candidates.folds(task.folds, task.gap)?;

        let loss = |formula: usize, fold: usize| {
            let Fold { train, test } = &folds[fold];
            candidates.loss(self, formula, train, test).map_err(|error| error.message(self.dialect))
        };
        let (indices, cancel) =
            (Vec::from_iter(0..formulas.len()), self.cancel.clone().unwrap_or_default());
        let selection = search::Select::new(&indices, &folds, LossFloor::ZERO)
            .combine(Combine::PoolRows)
            .rule(if task.race { Rule::Race } else { Rule::Exact })
            .threads(self.threads)
            .cancel(&cancel)
            .observer(|state| {
                self.observer.inspect(|observe| {
                    observe(&Progress::of_folds(state.folds_run, state.folds_total))
                });
            })
            .run(|&formula, fold| loss(formula, fold.index))?;
        let mut standings = Standings::new(&selection, candidates.rows.len() - 2 * ends);
        let wholes = Wholes::new(self, &candidates);
        if !task.least_error {
            let least = standings.least;
            let is_akin = |simpler: usize| {
                filled[simpler].template == filled[least].template
                    || wholes.adds_nothing(simpler, least)
            };
            standings.prefer_simple(&candidates.sizes, is_akin, candidates.rounding, &cancel, loss);
        }
        // Among many formulas, fitting those that were dropped early would undo the saving.
        for (formula, standing) in standings.all.iter_mut().enumerate() {
            let is_wanted = formulas.len() <= report::SHOWN || standing.loss().is_some();
            standing.aicc = is_wanted.then(|| wholes.aicc(formula)).flatten();
        }
        let f_tests = wholes.tests(standings.chosen, |formula| filled[formula].text.clone());

        let (problem, cancelled) = (&candidates.problems[standings.chosen], cancel.is_cancelled());
        let last_values = candidates.last_values(standings.chosen).filter(|_| cancelled);
        let winner = match last_values {
            Some(values) => problem.model(None).and_then(|model| {
                let search = self.prepare(model.search(), &data);
                let found = search.cancel(&Cancel::new()).time(AFTER_CANCELLING).refit(&values);
                Ok(Placed { moved: None, fit: found.map_err(|error| data.explain(error))?, model })
            }),
            None => Placing::new(problem, None, run).fit(),
        };
        let winner = winner.map_err(|error| candidates::within(problem.formula, error))?;
        let shifted = winner.moved.as_ref().map(|moved| problem.of(moved)).transpose()?;
        let fitted = Fitted {
            problem: shifted.as_ref().unwrap_or(problem),
            model: &winner.model,
            held_out: &[],
            objective: None,
            fit: &winner.fit,
            is_moved: shifted.is_some() || moved[standings.chosen].is_some(),
            has_budget: self.has_budget(),
        };
        let exact = selection.exact && !cancelled;
        let method =
            Method { rows: candidates.rows.len(), folds: folds.len(), gap, ends, exact, cancelled };
        Ok(Selection::new(
            filled,
            &standings,
            method,
            f_tests,
            Fit::new(&fitted, self.dialect)?,
            self.dialect,
        ))
    }
}
