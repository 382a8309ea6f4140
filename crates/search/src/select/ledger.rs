//! The table of losses so far, and what it proves.
//!
//! A setting's loss and its lower bound come from one expression, summed in the order of the folds,
//! with the floor standing in for each fold not yet run. Rounded sums and products never decrease
//! when a term grows, so the bound holds to the last bit, in whatever order the folds were run.

use std::cmp::Ordering;
use std::time::Duration;

use super::{
    Candidate, Combine, Fold, FoldRun, LossFloor, MAX_TRIALS, Outcome, Progress, Rule, SelectError,
    Selection,
};

/// One setting on one fold.
#[derive(Clone, Copy)]
pub struct Task {
    pub setting: usize,
    pub fold: usize,
}

/// What came of a task.
pub enum Report {
    Loss(f64),
    /// The loss is known only to be above this limit.
    Above(f64),
    Failure(String),
}

/// A setting's loss or its bound, ordered as winners are: by loss, and then by index.
#[derive(Clone, Copy, PartialEq)]
pub struct Standing {
    pub loss: f64,
    pub setting: usize,
}

impl Eq for Standing {}

impl Ord for Standing {
    fn cmp(&self, other: &Self) -> Ordering {
        self.loss.total_cmp(&other.loss).then(self.setting.cmp(&other.setting))
    }
}

impl PartialOrd for Standing {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Waiting,
    Running,
    Scored,
    /// It failed or stopped early.
    Abandoned,
}

#[derive(Clone, Default)]
struct Row {
    runs: Vec<FoldRun>,
    started: usize,
    abandoned: bool,
    failure: Option<Box<(usize, String)>>,
}

pub struct Ledger {
    combine: Combine,
    floor: f64,
    /// A setting's loss is `Σ weight·loss / divisor`.
    weights: Vec<f64>,
    divisor: f64,
    sizes: Vec<usize>,
    /// A loss and a status for every task, setting by setting.
    losses: Vec<f64>,
    statuses: Vec<Status>,
    rows: Vec<Row>,
    best: Option<Standing>,
    folds_run: usize,
}

impl Ledger {
    pub fn new(
        settings: usize,
        folds: &[Fold],
        LossFloor(floor): LossFloor,
        combine: Option<Combine>,
    ) -> Result<Self, SelectError> {
        if settings == 0 {
            return Err(SelectError::NoSettings);
        }
        if floor.is_nan() || floor == f64::INFINITY {
            return Err(SelectError::BadFloor { floor });
        }
        let tasks = settings.saturating_mul(folds.len());
        if tasks > MAX_TRIALS {
            return Err(SelectError::TooManyTrials { settings, folds: folds.len() });
        }
        let sizes: Vec<_> = folds.iter().map(|fold| fold.test.len()).collect();
        if let Some(fold) = sizes.iter().position(|&size| size == 0) {
            return Err(SelectError::EmptyFold { fold });
        }
        let (Some(&least), Some(&most)) = (sizes.iter().min(), sizes.iter().max()) else {
            return Err(SelectError::TooFewFolds { folds: 0, least: 1 });
        };
        let combine = combine
            .or((most - least <= 1).then_some(Combine::PoolRows))
            .ok_or(SelectError::UnequalFolds { least, most })?;

        // Weights of 1 and a single division keep equal counts of errors exactly tied.
        let weight = |&size| match combine {
            Combine::AverageRates => most as f64 / size as f64,
            Combine::PoolRows | Combine::AverageScores => 1.0,
        };
        let divisor = match combine {
            Combine::PoolRows => sizes.iter().sum(),
            Combine::AverageRates => most * sizes.len(),
            Combine::AverageScores => sizes.len(),
        };
        Ok(Self {
            combine,
            floor,
            weights: sizes.iter().map(weight).collect(),
            divisor: divisor as f64,
            sizes,
            losses: vec![floor; tasks],
            statuses: vec![Status::Waiting; tasks],
            rows: vec![Row::default(); settings],
            best: None,
            folds_run: 0,
        })
    }

    pub fn settings(&self) -> usize {
        self.rows.len()
    }

    pub fn folds(&self) -> usize {
        self.sizes.len()
    }

    /// The best finished setting.
    pub fn best(&self) -> Option<Standing> {
        self.best
    }

    pub fn status(&self, task: Task) -> Status {
        self.statuses[self.cell(task)]
    }

    /// How many of a setting's folds have begun.
    pub fn started(&self, setting: usize) -> usize {
        self.rows[setting].started
    }

    /// How many of a setting's folds have begun and not ended.
    pub fn running(&self, setting: usize) -> usize {
        self.rows[setting].started - self.rows[setting].runs.len()
    }

    /// Whether a setting has folds left to start, and has neither failed nor stopped early.
    pub fn is_open(&self, setting: usize) -> bool {
        !self.rows[setting].abandoned && self.rows[setting].started < self.folds()
    }

    /// What a task adds to its setting's total, before the division.
    pub fn share(&self, task: Task) -> f64 {
        self.weights[task.fold] * self.losses[self.cell(task)]
    }

    /// A task's loss on a scale that does not depend on the size of its fold.
    pub fn rate(&self, task: Task) -> f64 {
        self.losses[self.cell(task)] / self.rows_summed(task.fold)
    }

    /// The least that a rate on `fold` can be.
    pub fn floor_rate(&self, fold: usize) -> f64 {
        self.floor / self.rows_summed(fold)
    }

    /// A fold's part in the mean of a setting's rates. The parts add up to 1.
    pub fn importance(&self, fold: usize) -> f64 {
        match self.combine {
            Combine::PoolRows => self.sizes[fold] as f64 / self.divisor,
            Combine::AverageRates | Combine::AverageScores => 1.0 / self.folds() as f64,
        }
    }

    /// The best that a setting can still do.
    pub fn bound(&self, setting: usize) -> Standing {
        Standing { loss: self.total(self.losses_of(setting).iter().copied()), setting }
    }

    /// A loss on `task` above which its setting is sure to lose to the best.
    pub fn stop_above(&self, task: Task) -> f64 {
        let Some(best) = self.best else { return f64::INFINITY };
        let bound = self.bound(task.setting).loss;
        let margin = 1e-9 * (best.loss.abs() + bound.abs()) + f64::MIN_POSITIVE;
        let room = (best.loss - bound).max(0.0) + margin;
        let limit = self.floor + room * self.divisor / self.weights[task.fold];
        // That was rounded arithmetic, so the real sum has the last word.
        let losses = self.losses_of(task.setting).iter().enumerate();
        let at_limit = losses.map(|(fold, &loss)| if fold == task.fold { limit } else { loss });
        if self.total(at_limit) > best.loss { limit } else { f64::INFINITY }
    }

    pub fn start(&mut self, task: Task) {
        let cell = self.cell(task);
        self.statuses[cell] = Status::Running;
        self.rows[task.setting].started += 1;
    }

    pub fn record(
        &mut self,
        task: Task,
        report: Report,
        time: Duration,
    ) -> Result<Progress, SelectError> {
        let Task { setting, fold } = task;
        let (cell, folds) = (self.cell(task), self.folds());
        let row = &mut self.rows[setting];
        let loss = match report {
            Report::Loss(loss) if loss < self.floor => {
                return Err(SelectError::BelowFloor { setting, fold, loss, floor: self.floor });
            }
            Report::Loss(loss) => {
                self.losses[cell] = loss;
                Some(loss)
            }
            Report::Above(limit) => {
                self.losses[cell] = limit;
                None
            }
            Report::Failure(reason) => {
                row.failure.get_or_insert_with(|| Box::new((fold, reason)));
                None
            }
        };
        let run = FoldRun { fold, loss, time };
        row.runs.push(run);
        row.abandoned |= loss.is_none();
        self.statuses[cell] = if loss.is_some() { Status::Scored } else { Status::Abandoned };
        self.folds_run += 1;
        if !row.abandoned && row.runs.len() == folds {
            let standing = self.bound(setting);
            self.best = Some(self.best.map_or(standing, |best| best.min(standing)));
        }
        Ok(Progress {
            setting,
            run,
            folds_run: self.folds_run,
            folds_total: self.losses.len(),
            best: self.best.map(|best| (best.setting, best.loss)),
        })
    }

    pub fn into_selection(mut self, rule: Rule, cancelled: bool) -> Result<Selection, SelectError> {
        let rows = std::mem::take(&mut self.rows);
        let Some(best) = self.best else {
            let failure = rows.into_iter().find_map(|row| row.failure).filter(|_| !cancelled);
            let (fold, reason) = *failure.ok_or(SelectError::Cancelled)?;
            return Err(SelectError::AllFailed { fold, reason });
        };
        let candidate = |(setting, row): (usize, Row)| {
            let loss = self.bound(setting).loss;
            let outcome = match row.failure.map(|failure| *failure) {
                Some((fold, reason)) => Outcome::Failed { fold, reason },
                None if row.abandoned || row.runs.len() < self.folds() => {
                    Outcome::Unfinished { at_least: loss }
                }
                None => Outcome::Finished { loss },
            };
            Candidate { outcome, folds: row.runs }
        };
        Ok(Selection {
            best: best.setting,
            loss: best.loss,
            exact: rule != Rule::Race && !cancelled,
            cancelled,
            rule,
            combine: self.combine,
            folds_run: self.folds_run,
            folds_total: self.losses.len(),
            candidates: rows.into_iter().enumerate().map(candidate).collect(),
        })
    }

    fn cell(&self, task: Task) -> usize {
        task.setting * self.folds() + task.fold
    }

    fn rows_summed(&self, fold: usize) -> f64 {
        if self.combine == Combine::AverageScores { 1.0 } else { self.sizes[fold] as f64 }
    }

    fn losses_of(&self, setting: usize) -> &[f64] {
        &self.losses[setting * self.folds()..][..self.folds()]
    }

    fn total(&self, losses: impl Iterator<Item = f64>) -> f64 {
        let sum: f64 = losses.zip(&self.weights).map(|(loss, weight)| loss * weight).sum();
        // `max` turns the NaN of ∞ − ∞ into "no bound", and adding zero lets −0 tie with 0.
        (sum / self.divisor).max(f64::NEG_INFINITY) + 0.0
    }
}
