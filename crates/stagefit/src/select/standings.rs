//! Each formula's losses, and the choice among them.
//!
//! The least of many noisy errors often belongs to a formula with a term too many. So within one
//! formula's grid, and among the formulas that it only adds needless terms to, the choice goes to
//! the simplest whose error cannot be told from the least. Between
//! unrelated formulas, fewer parameters are no sign of the truth, and the least error decides.

use std::time::Instant;

use search::Cancel;
use search::select::{Outcome, Selection};

/// A formula that loses by this many standard errors, fold by fold, is really worse.
const CLEAR_LOSS: f64 = 2.5;

/// What is known of one formula.
pub struct Standing {
    /// Each fold's part of the mean squared error, if the fold was run.
    folds: Vec<Option<f64>>,
    /// Why a fold had no loss.
    pub failure: Option<String>,
    /// The time spent on its folds.
    pub seconds: f64,
    /// The AICc of its fit to all the rows, if that was made.
    pub aicc: Option<f64>,
}

impl Standing {
    /// Its mean squared error, if it ran every fold.
    pub fn loss(&self) -> Option<f64> {
        self.folds.iter().copied().sum()
    }

    /// The least that its error could be, if it was dropped early.
    pub fn at_least(&self) -> Option<f64> {
        (self.loss().is_none() && self.failure.is_none()).then(|| self.so_far())
    }

    /// How many folds it ran.
    pub fn folds_run(&self) -> usize {
        self.folds.iter().flatten().count() + usize::from(self.failure.is_some())
    }

    fn so_far(&self) -> f64 {
        self.folds.iter().flatten().sum()
    }
}

/// The formulas, in the order given.
pub struct Standings {
    /// One for each formula.
    pub all: Vec<Standing>,
    /// The formula with the least error.
    pub least: usize,
    /// The formula that was chosen.
    pub chosen: usize,
    rows: f64,
}

impl Standings {
    /// The standings after a selection over `rows` rows, whose winner is chosen.
    pub fn new(selection: &Selection, rows: usize) -> Self {
        let rows = rows as f64;
        let all = selection.candidates.iter().map(|candidate| {
            let mut folds = vec![None; selection.folds_total / selection.candidates.len()];
            candidate
                .folds
                .iter()
                .for_each(|run| folds[run.fold] = run.loss.map(|loss| loss / rows));
            let failure = match &candidate.outcome {
                Outcome::Failed { reason, .. } => Some(reason.clone()),
                _ => None,
            };
            Standing { folds, failure, seconds: candidate.time().as_secs_f64(), aicc: None }
        });
        Self { all: all.collect(), least: selection.best, chosen: selection.best, rows }
    }

    /// Chooses the formula of least size whose error is within a standard error of the least, and
    /// which does not clearly lose fold by fold. Only one that `is_akin` to the winner
    /// is given that margin, but errors below `rounding` are all alike.
    ///
    /// `run` gives a formula's squared error on a fold, where that is still needed.
    pub fn prefer_simple(
        &mut self,
        sizes: &[usize],
        is_akin: impl Fn(usize) -> bool,
        rounding: f64,
        cancel: &Cancel,
        run: impl Fn(usize, usize) -> Result<f64, String>,
    ) {
        let best = Vec::from_iter(self.all[self.least].folds.iter().flatten().copied());
        let least: f64 = best.iter().sum();
        let margin = rounding.max(least + error_of_sum(&best));
        let mut simpler =
            Vec::from_iter((0..sizes.len()).filter(|&i| sizes[i] < sizes[self.least]));
        simpler.sort_by_key(|&index| sizes[index]);
        for equals in simpler.chunk_by(|&a, &b| sizes[a] == sizes[b]) {
            let close = equals.iter().filter_map(|&index| {
                let standing = &mut self.all[index];
                let is_near = standing.failure.is_none() && standing.so_far() <= margin;
                let limit = if is_near && is_akin(index) { margin } else { rounding };
                while let Some(fold) = standing.folds.iter().position(Option::is_none) {
                    if standing.failure.is_some()
                        || standing.so_far() > limit
                        || cancel.is_cancelled()
                    {
                        return None;
                    }
                    let began = Instant::now();
                    match run(index, fold) {
                        Ok(loss) => standing.folds[fold] = Some(loss / self.rows),
                        Err(_) if cancel.is_cancelled() => return None,
                        Err(reason) => standing.failure = Some(reason),
                    }
                    standing.seconds += began.elapsed().as_secs_f64();
                }
                let loss = standing.so_far();
                let gaps = Vec::from_iter(
                    standing.folds.iter().flatten().zip(&best).map(|(own, best)| own - best),
                );
                let is_close = loss <= limit && loss - least <= CLEAR_LOSS * error_of_sum(&gaps);
                (is_close || loss <= rounding).then_some((index, loss))
            });
            if let Some((index, _)) = close.min_by(|a, b| a.1.total_cmp(&b.1)) {
                self.chosen = index;
                return;
            }
        }
    }
}

/// The standard error of the sum of independent `parts`.
fn error_of_sum(parts: &[f64]) -> f64 {
    let count = parts.len() as f64;
    let mean = vec![parts.iter().sum::<f64>() / count; parts.len()];
    metrics_core::rmse(parts, &mean).unwrap_or(0.0) * count / (count - 1.0).sqrt()
}
