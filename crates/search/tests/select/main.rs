//! Cross-validated selection, on tables of losses that stand in for a learner.

mod control;
mod edge_cases;
mod folds;
mod grid;
mod race;
mod winner;

use search::select::{Fold, LossFloor, Rule, Select, SelectError, Selection};

const RULES: [Rule; 3] = [Rule::Exact, Rule::Race, Rule::FullGrid];

fn folds_of(sizes: &[usize]) -> Vec<Fold> {
    sizes.iter().map(|&size| Fold { train: Vec::new(), test: (0..size).collect() }).collect()
}

/// Selects among the rows of `table`, whose columns are equal folds.
fn replay(table: &[Vec<f64>], rule: Rule, threads: usize) -> Result<Selection, SelectError> {
    let folds = folds_of(&vec![1; table[0].len()]);
    let select = Select::new(table, &folds, LossFloor::ZERO).rule(rule).threads(threads);
    select.run(|losses, fold| losses[fold.index])
}
