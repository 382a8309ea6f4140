//! Fits one formula to each group of a table's rows.
//!
//! A few groups each get the whole search and assessment of a single fit. Many are first fitted
//! together, in SIMD lanes, and only those that leave doubt are then fitted alone.

mod report;
mod table;
mod together;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use formula::Formula;
use rayon::prelude::*;
pub use report::{Group, Groups};
use search::Outcome;

use crate::advice::{Note, Remarks, Warning};
use crate::error::{Error, Result, ensure};
use crate::fit::FitTask;
use crate::job::{Job, Progress};
use crate::problem::{Data, Problem};
use crate::saved::{SavedFit, confidence};
use crate::text::group_name;

/// Up to this many groups, as on a plate of 96 wells, fitting each alone takes no time worth saving.
const FEW: usize = 100;

impl Job<'_, FitTask> {
    /// Fits each group of rows that have the same values in these `columns`. A group that fails gets
    /// its reason, and stops no other. Limits hold for each group.
    ///
    /// ```
    /// let table = stagefit::Table::from_columns([
    ///     ("well", [1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0]),
    ///     ("hour", [0.0, 1.0, 2.0, 3.0, 0.0, 1.0, 2.0, 3.0]),
    ///     ("level", [8.0, 4.0, 2.0, 1.0, 27.0, 9.0, 3.0, 1.0]),
    /// ])?;
    /// let groups = stagefit::fit(&table, "level ~ a*exp(-k*hour)").run_by(["well"])?;
    ///
    /// println!("{groups}");
    /// let (rate, _error) = groups.get(&["2"]).unwrap().estimate("k").unwrap();
    /// assert!((rate - 3f64.ln()).abs() < 1e-9);
    /// # Ok::<(), stagefit::Error>(())
    /// ```
    pub fn run_by(&self, columns: impl IntoIterator<Item = impl Into<String>>) -> Result<Groups> {
        let (began, mut job) = (Instant::now(), self.clone());
        job.roles.by = columns.into_iter().map(Into::into).collect();
        self.task.level.map(confidence).transpose()?;
        let formula = [Formula::parse(&self.task.formula)?];
        let mut groups = job.on_long_table(&formula, |job| {
            search::on_threads(job.threads, || job.fit_groups(&formula))?
        })?;
        groups.seconds = began.elapsed().as_secs_f64();
        Ok(groups)
    }

    fn fit_groups(&self, formula: &[Formula; 1]) -> Result<Groups> {
        let Self { table, roles, dialect, .. } = self;
        let is_named = !roles.by.is_empty() && roles.by.iter().all(|name| !name.is_empty());
        ensure!(is_named, Error::option("by", "needs a column, unless y is several"));
        let by = roles.by.iter().map(|name| table.column(name)).collect::<Result<Vec<_>, _>>()?;
        let (chosen, kept) = Data::chosen(table, roles, formula)?;
        let mut data = chosen.arranged(roles, formula, kept, &by)?;
        let count = data.rows.groups().len();
        ensure!(count > 0, Error::option("by", "gives no row a group"));
        let together = self.fit_together(&mut data, &chosen, formula)?;
        let problem = Problem::named(&data, &formula[0], self.parameters.clone())?;

        let outcome =
            |group: usize| together.as_ref().map_or(Outcome::Doubtful, |own| own.outcome(group));
        let left = Vec::from_iter((0..count).filter(|&group| outcome(group) != Outcome::Fitted));
        let (quiet, done) = (
            Job { threads: 1, observer: None, ..self.clone() },
            AtomicUsize::new(count - left.len()),
        );
        let fit = |&group: &usize| {
            ensure!(!self.is_cancelled(), Error::Cancelled);
            let rows = data.rows.sources(data.rows.groups()[group].clone());
            let own = chosen.arranged(roles, formula, Some(rows), &[])?.weighted(roles)?;
            let found = together.as_ref().and_then(|all| all.found(group));
            let fit = quiet.fit(&own, &formula[0], found, |_| ());
            self.report(done.fetch_add(1, Relaxed) + 1, count);
            fit.map(|fit| Box::new(fit.untimed()))
        };
        let mut fits: Vec<_> = left.par_iter().with_max_len(1).map(fit).collect();

        let columns = by.iter().map(|column| column.categories()).collect::<Result<Vec<_>, _>>()?;
        let label = |rows: &std::ops::Range<usize>| {
            let row = data.rows.source(rows.start);
            columns.iter().map(move |own| own.get(row).unwrap_or_default().to_owned())
        };
        let labels = Vec::from_par_iter(data.rows.groups().par_iter().flat_map_iter(label));
        let names = Vec::from_iter(by.iter().map(|column| column.name()));
        let failed = fits.iter().filter(|fit| fit.is_err()).count();
        let cancelled = fits.iter().filter(|fit| matches!(fit, Err(Error::Cancelled))).count();
        if failed == count
            && let Err(cause) = fits.swap_remove(0)
        {
            let group = group_name(&names, &labels);
            return Err(if cancelled > 0 {
                Error::Cancelled
            } else {
                Error::NoGroupFitted { group, cause: Box::new(cause) }
            });
        }
        let mut warnings =
            Vec::from_iter((cancelled > 0).then_some(Warning::GroupsCancelled { left: cancelled }));
        warnings.extend(
            (failed > cancelled)
                .then_some(Warning::GroupsFailed { count: failed - cancelled, of: count }),
        );
        let (mut notes, grouped) = (problem.notes(), data.rows.groups()[count - 1].end);
        let ungrouped = data.rows.len() - grouped;
        notes.extend(
            (ungrouped > 0)
                .then(|| Note::Ungrouped { rows: ungrouped, first: data.rows.place(grouped) }),
        );
        let groups = count - left.len();
        notes.extend((groups > 0).then_some(Note::FittedTogether { groups }));
        let explain = |error| match error {
            Error::Cancelled => "the run was cancelled before this group".into(),
            error => Error::message(&error, *dialect),
        };
        Ok(Groups {
            model: formula[0].to_string(),
            by: names,
            seconds: 0.0,
            notes: Remarks::notes(notes, *dialect),
            warnings: Remarks::warnings(warnings, *dialect),
            labels,
            alone: BTreeMap::from_iter(
                left.into_iter().zip(fits.into_iter().map(|fit| fit.map_err(explain))),
            ),
            together,
            saved: SavedFit::blank(&problem).by(&by),
        })
    }

    fn report(&self, done: usize, groups: usize) {
        self.observer.inspect(|observe| observe(&Progress::of_groups(done, groups)));
    }
}
