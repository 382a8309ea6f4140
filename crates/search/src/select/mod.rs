//! Chooses among settings by cross-validation, and skips the folds that cannot change the choice.
//!
//! ```
//! use search::select::{LossFloor, Select, folds};
//!
//! // How many of the nearest rows should be averaged to predict a new one?
//! let y: Vec<f64> = (0..200).map(|row| (f64::from(row) / 10.0).sin()).collect();
//! let neighbours = [2, 8, 32, 128];
//! let folds = folds::shuffled(y.len(), 10, 7)?;
//!
//! let choice = Select::new(&neighbours, &folds, LossFloor::ZERO).threads(1).run(|&n, fold| {
//!     let squared_error = |&row: &usize| {
//!         let mut train = fold.train.to_vec();
//!         train.sort_by_key(|other| other.abs_diff(row));
//!         let mean = train[..n].iter().map(|&other| y[other]).sum::<f64>() / n as f64;
//!         (mean - y[row]).powi(2)
//!     };
//!     fold.test.iter().map(squared_error).sum::<f64>()
//! })?;
//!
//! assert_eq!(neighbours[choice.best], 2);
//! assert!(choice.exact && choice.folds_run < choice.folds_total);
//! # Ok::<(), search::select::SelectError>(())
//! ```
//!
//! Running the setting with the least loss so far is Luis Pedro Coelho's idea, from `milk`.

mod error;
pub mod folds;
pub mod grid;
mod ledger;
mod loss;
mod rules;
mod selection;
mod trial;
mod workers;

use std::num::NonZero;

pub use self::error::SelectError;
pub use self::folds::Fold;
use self::ledger::Ledger;
pub use self::loss::{Combine, IntoLoss, LossFloor};
pub use self::rules::Rule;
pub use self::selection::{Candidate, FoldRun, Outcome, Progress, Selection};
pub use self::trial::Trial;
use self::workers::{Observer, Workers};
use crate::cancel::Cancel;

/// The most that settings times folds may come to.
pub const MAX_TRIALS: usize = 20_000_000;

/// A cross-validated choice among `settings`, ready to [`run`](Self::run).
#[must_use = "a selection does nothing until it is run"]
pub struct Select<'a, S> {
    settings: &'a [S],
    folds: &'a [Fold],
    floor: LossFloor,
    combine: Option<Combine>,
    rule: Rule,
    threads: usize,
    cancel: Cancel,
    observer: Option<Observer<'a>>,
}

impl<'a, S: Sync> Select<'a, S> {
    /// An exact selection on all cores, for losses that are never below `floor`.
    pub fn new(settings: &'a [S], folds: &'a [Fold], floor: LossFloor) -> Self {
        Self {
            settings,
            folds,
            floor,
            combine: None,
            rule: Rule::default(),
            threads: 0,
            cancel: Cancel::new(),
            observer: None,
        }
    }

    /// Says how the folds' losses make one.
    ///
    /// This may be left out only when the folds' sizes are within a row of each other, and is then
    /// [`Combine::PoolRows`].
    pub fn combine(self, combine: Combine) -> Self {
        Self { combine: Some(combine), ..self }
    }

    /// Says which folds to run. The default is [`Rule::Exact`].
    pub fn rule(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }

    /// Runs this many folds at once; 0, the default, is one for each core. The winner is the same.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Starts no more folds once `cancel` is raised, and returns the best finished setting.
    /// A running fold may then return an error, which counts as not having run.
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Calls `observer` after each fold. No other fold starts meanwhile, so keep it quick.
    pub fn observer(self, observer: impl FnMut(&Progress) + Send + 'a) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Calls `loss` on pairs of a setting and a fold until the winner is known.
    ///
    /// `loss` returns the sum over the fold's test rows, unless [`combine`](Self::combine) says
    /// otherwise, as a number or a `Result` of one. An error, NaN or infinity removes that setting,
    /// and the [`Selection`] reports it.
    ///
    /// # Errors
    ///
    /// If there is nothing to run or too much, a loss is below the floor, or no setting finishes.
    ///
    /// # Panics
    ///
    /// A panic in `loss` or the observer is passed on, once the folds in progress have ended.
    pub fn run<L: IntoLoss>(
        self,
        loss: impl Fn(&S, &Trial<'_>) -> L + Sync,
    ) -> Result<Selection, SelectError> {
        let mut ledger = Ledger::new(self.settings.len(), self.folds, self.floor, self.combine)?;
        let threads = match self.threads {
            0 => std::thread::available_parallelism().map_or(1, NonZero::get),
            threads => threads,
        };
        let workers = Workers {
            folds: self.folds,
            loss: &|setting, trial| loss(&self.settings[setting], trial).into_loss(),
            cancel: &self.cancel,
        };
        let schedule = self.rule.schedule(&ledger);
        let cancelled = workers.run(threads, &mut ledger, schedule, self.observer)?;
        ledger.into_selection(self.rule, cancelled)
    }
}

impl<S> std::fmt::Debug for Select<'_, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Select")
            .field("settings", &self.settings.len())
            .field("folds", &self.folds.len())
            .field("floor", &self.floor)
            .field("combine", &self.combine)
            .field("rule", &self.rule)
            .finish_non_exhaustive()
    }
}
