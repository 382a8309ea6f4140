//! What it costs to choose and record a fold, when the fold itself costs nothing.

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use search::select::{LossFloor, Rule, Select, folds};
use stagefit_benches::{Table, Targets, duration, time};

const FOLDS: usize = 10;

pub fn run(targets: &mut Targets) -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let folds = folds::blocks(FOLDS, FOLDS, 0)?;
    let mut table = Table::new(["Settings", "Exact, a fold", "Race, a fold", "Full grid, a fold"]);
    for count in [100, 10_000, 100_000] {
        let settings: Vec<[f64; FOLDS]> =
            (0..count).map(|_| std::array::from_fn(|_| random.random_range(1.0..2.0))).collect();
        let select = |rule| {
            let select = Select::new(&settings, &folds, LossFloor::ZERO).rule(rule).threads(1);
            select.run(|losses, fold| losses[fold.index])
        };
        ensure!(select(Rule::Exact)?.best == select(Rule::FullGrid)?.best, "a wrong winner");
        let mut row = vec![count.to_string()];
        for rule in [Rule::Exact, Rule::Race, Rule::FullGrid] {
            let seconds = time(|| select(rule)) / select(rule)?.folds_run as f64;
            row.push(duration(seconds));
            if (count, rule) == (100_000, Rule::Exact) {
                targets.at_most("µs a fold among 100,000 settings", seconds * 1e6, 1.0);
            }
        }
        table.row(row);
    }
    println!("{table}");
    Ok(())
}
