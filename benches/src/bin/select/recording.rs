//! Recorded errors and times of every fold of a grid, which test a rule without any training.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use search::select::{Fold, LossFloor, Rule, Select};
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
struct Run {
    fold: usize,
    size: usize,
    errors: usize,
    ms: f64,
}

/// One row for each setting, and one column for each fold.
pub struct Recording(Vec<Vec<Run>>);

/// What a rule chose, and what it would have spent.
#[derive(Default)]
pub struct Replay {
    pub best: usize,
    pub folds: usize,
    pub ms: f64,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader =
            csv::Reader::from_path(path).with_context(|| path.display().to_string())?;
        let runs: Vec<Run> = reader.deserialize().collect::<Result<_, _>>()?;
        let rows: Vec<_> = runs.chunk_by(|a, b| a.fold < b.fold).map(<[Run]>::to_vec).collect();
        let is_full = !rows.is_empty() && rows.iter().all(|row| row.len() == rows[0].len());
        ensure!(is_full, "{} is not a full table of settings and folds", path.display());
        Ok(Self(rows))
    }

    pub fn folds(&self) -> usize {
        self.0[0].len()
    }

    pub fn reordered(&self, order: &[usize]) -> Self {
        Self(self.0.iter().map(|row| order.iter().map(|&fold| row[fold]).collect()).collect())
    }

    /// The share of all rows that a setting gets wrong.
    pub fn error_rate(&self, setting: usize) -> f64 {
        let sum = |part: fn(&Run) -> usize| self.0[setting].iter().map(part).sum::<usize>() as f64;
        sum(|run| run.errors) / sum(|run| run.size)
    }

    pub fn replay(&self, rule: Rule) -> Result<Replay> {
        let fold = |run: &Run| Fold { train: Vec::new(), test: (0..run.size).collect() };
        let folds: Vec<_> = self.0[0].iter().map(fold).collect();
        let mut ms = 0.0;
        let choice = Select::new(&self.0, &folds, LossFloor::ZERO)
            .rule(rule)
            .threads(1)
            .observer(|progress| ms += self.0[progress.setting][progress.run.fold].ms)
            .run(|row, fold| row[fold.index].errors)?;
        Ok(Replay { best: choice.best, folds: choice.folds_run, ms })
    }

    /// The plain rule: the setting with the fewest errors runs its next fold, in the table's order.
    pub fn replay_least_error_first(&self) -> Replay {
        let mut queue: BinaryHeap<_> = (0..self.0.len()).map(|row| Reverse((0, row, 0))).collect();
        let mut replay = Replay::default();
        while let Some(Reverse((errors, setting, fold))) = queue.pop() {
            replay.best = setting;
            let Some(run) = self.0[setting].get(fold) else { break };
            replay.folds += 1;
            replay.ms += run.ms;
            queue.push(Reverse((errors + run.errors, setting, fold + 1)));
        }
        replay
    }
}
