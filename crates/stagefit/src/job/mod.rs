//! The options that every job with a search shares.

mod progress;
mod staging;
mod wide;

use std::time::Duration;

pub use progress::Progress;
use search::{Cancel, Parameter, Search};
pub use staging::Staging;
use table::{Dialect, Table};

use crate::problem::{Data, Order, Roles};

/// A [`fit`](crate::fit()), [`select`](crate::select()) or [`compare`](crate::compare()), ready to run.
///
/// A column is given by its name, or by its number from 1. An option that takes an `Option` is left
/// at its default by `None`.
#[must_use = "a job does nothing until it is run"]
#[derive(Clone)]
pub struct Job<'a, Task> {
    pub(crate) table: &'a Table,
    pub(crate) task: Task,
    pub(crate) roles: Roles,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) seed: u64,

    pub(crate) threads: usize,
    pub(crate) time: Option<Duration>,
    pub(crate) evaluations: Option<u64>,
    pub(crate) cancel: Option<Cancel>,
    pub(crate) observer: Option<&'a (dyn Fn(&Progress) + Sync)>,
    pub(crate) dialect: Dialect,
}

impl<'a, Task> Job<'a, Task> {
    pub(crate) fn new(table: &'a Table, task: Task) -> Self {
        let (roles, parameters, seed, threads, time, evaluations, cancel, observer) =
            Default::default();
        Self {
            table,
            task,
            roles,
            parameters,
            seed,
            threads,
            time,
            evaluations,
            cancel,
            observer,
            dialect: Dialect::PLAIN,
        }
    }

    /// The column that `x` stands for. The default is the time axis, or the first of two columns.
    pub fn x<'n>(mut self, column: impl Into<Option<&'n str>>) -> Self {
        self.roles.x = column.into().map(Into::into);
        self
    }

    /// The column that `y` stands for. The default is the only other column.
    ///
    /// Several, as in `A,B,C` or `A..C`, are repeats of one curve. Their headings make a column called
    /// `column`, by which they can be [groups](Self::run_by) instead.
    pub fn y<'n>(mut self, column: impl Into<Option<&'n str>>) -> Self {
        self.roles.y = column.into().map(Into::into).into_iter().collect();
        self
    }

    /// The same for each of several `columns`.
    pub fn y_columns(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.roles.y = columns.into_iter().map(Into::into).collect();
        self
    }

    /// A column of relative weights, or an expression such as `1/y^2`. A weight of 0 leaves its row out.
    pub fn weights<'n>(mut self, column: impl Into<Option<&'n str>>) -> Self {
        self.roles.weights = column.into().map(Into::into);
        self
    }

    /// A column of known measurement errors, as standard deviations, or an expression of columns.
    pub fn sigma<'n>(mut self, column: impl Into<Option<&'n str>>) -> Self {
        self.roles.sigma = column.into().map(Into::into);
        self
    }

    /// Takes only the rows on which a condition such as `x > 0 and depth < 5` holds.
    pub fn filter<'n>(mut self, condition: impl Into<Option<&'n str>>) -> Self {
        self.roles.filter = condition.into().map(Into::into);
        self
    }

    /// What puts the rows in order.
    pub fn order(mut self, order: Order) -> Self {
        self.roles.order = order;
        self
    }

    /// Gives a parameter bounds, a start, a scale or a fixed value. None of these is needed.
    pub fn parameter(mut self, parameter: Parameter) -> Self {
        self.parameters.retain(|given| given.name() != parameter.name());
        self.parameters.push(parameter);
        self
    }

    /// Seeds every random choice. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Uses this many threads, which never changes the answer. The default is one for each core.
    pub fn threads(self, threads: impl Into<Option<usize>>) -> Self {
        Self { threads: threads.into().unwrap_or(0), ..self }
    }

    /// Stops each search after this long.
    pub fn time(self, limit: impl Into<Option<Duration>>) -> Self {
        Self { time: limit.into(), ..self }
    }

    /// Stops each search after this many runs of the model.
    pub fn evaluations(self, limit: impl Into<Option<u64>>) -> Self {
        Self { evaluations: limit.into(), ..self }
    }

    /// Stops when `cancel` is raised, and returns the best so far with a warning.
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self }
    }

    /// Calls `observer` several times a second, from any thread.
    pub fn observer(self, observer: &'a (dyn Fn(&Progress) + Sync)) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// How the result's notes and warnings write the options that they name.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(Cancel::is_cancelled)
    }

    pub(crate) fn has_budget(&self) -> bool {
        self.time.is_some() || self.evaluations.is_some()
    }

    /// Gives `search` the noise, the seed, the threads and the limits.
    pub(crate) fn prepare<'s>(&self, search: Search<'s>, data: &'s Data) -> Search<'s> {
        self.prepare_after(search, data, Spent::default())
    }

    /// The same, with only what is left of the limits.
    pub(crate) fn prepare_after<'s>(
        &self,
        search: Search<'s>,
        data: &'s Data,
        spent: Spent,
    ) -> Search<'s> {
        let time = self.time.map(|limit| limit.saturating_sub(spent.time));
        let evaluations = self.evaluations.map(|limit| limit.saturating_sub(spent.evaluations));
        let search = search.noise(data.noise()).segments(data.rows.segments());
        let search = data.times.as_deref().into_iter().fold(search, Search::times);
        let search = search.seed(self.seed).threads(self.threads);
        let search = time.into_iter().fold(search, Search::time);
        let search = evaluations.into_iter().fold(search, Search::evaluations);
        self.cancel.iter().fold(search, Search::cancel)
    }
}

/// What earlier searches have taken of a job's limits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    pub time: Duration,
    pub evaluations: u64,
}

impl Spent {
    pub fn add(&mut self, account: &search::Account) {
        self.time += Duration::from_secs_f64(account.seconds);
        self.evaluations += account.evaluations;
    }
}
