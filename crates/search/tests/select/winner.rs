//! The exact rule returns the full grid's winner.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use search::select::{Combine, LossFloor, Outcome, Rule, Select, SelectError, Selection};

use crate::{RULES, folds_of, replay};

/// Losses are `unit` times small whole numbers, so ties and near ties are common. NaN is a failure.
#[derive(Debug)]
struct Table {
    counts: Vec<Vec<f64>>,
    unit: f64,
    sizes: Vec<usize>,
    floor: f64,
    combine: Combine,
}

impl Table {
    fn random(seed: u64, units: &[f64]) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (settings, folds) = (random.random_range(1..14), random.random_range(1..8));
        let (floor, spread) = (random.random_range(-2..2), random.random_range(1..9));
        let failures = [0.0, 0.05, 0.4][random.random_range(0..3)];
        let mut count = |_| match random.random_bool(failures) {
            true => f64::NAN,
            false => f64::from(floor + random.random_range(0..spread)),
        };
        Self {
            counts: (0..settings).map(|_| (0..folds).map(&mut count).collect()).collect(),
            unit: units[random.random_range(0..units.len())],
            sizes: (0..folds).map(|_| 1 << random.random_range(0..4)).collect(),
            floor: if seed.is_multiple_of(11) { f64::NEG_INFINITY } else { f64::from(floor) },
            combine: [Combine::PoolRows, Combine::AverageRates, Combine::AverageScores]
                [random.random_range(0..3)],
        }
    }

    /// Every trial stops as early as it may, with the least loss that it may.
    fn select(&self, rule: Rule, threads: usize) -> Result<Selection, SelectError> {
        let folds = folds_of(&self.sizes);
        let select = Select::new(&self.counts, &folds, LossFloor(self.floor * self.unit));
        select.combine(self.combine).rule(rule).threads(threads).run(|counts, fold| {
            if threads > 1 {
                std::thread::yield_now();
            }
            let loss = counts[fold.index] * self.unit;
            if loss > fold.stop_above() { fold.stop_above().next_up() } else { loss }
        })
    }

    /// The winner by exact arithmetic: the counts are whole and the sizes are powers of two.
    fn winner(&self) -> Option<usize> {
        let term = |(count, &size): (&f64, &usize)| match self.combine {
            Combine::AverageRates => count / size as f64,
            _ => *count,
        };
        let totals =
            self.counts.iter().map(|row| row.iter().zip(&self.sizes).map(term).sum::<f64>());
        let finished = totals.enumerate().filter(|(_, total)| !total.is_nan());
        finished.reduce(|best, next| if next.1 < best.1 { next } else { best }).map(|best| best.0)
    }
}

#[test]
fn exact_and_full_grid_match_exact_arithmetic() {
    for seed in 0..1500 {
        let (table, threads) = (Table::random(seed, &[1.0]), 1 + seed as usize % 7);
        for rule in [Rule::Exact, Rule::FullGrid] {
            let winner = table.select(rule, threads).ok().map(|choice| choice.best);
            assert_eq!(winner, table.winner(), "{rule:?} on {threads} threads: {table:?}");
        }
    }
}

#[test]
fn rounding_never_changes_the_winner_or_breaks_a_bound() {
    for seed in 0..1500 {
        let table = Table::random(seed, &[0.1, 1.0 / 3.0, 1e-320, 7e305]);
        let exact = table.select(Rule::Exact, 1 + seed as usize % 7);
        let Ok(full) = table.select(Rule::FullGrid, 1) else {
            assert!(matches!(exact, Err(SelectError::AllFailed { .. })), "{table:?}");
            continue;
        };
        let exact = exact.unwrap();
        assert_eq!((exact.best, exact.loss), (full.best, full.loss), "{table:?}");
        for (candidate, truth) in exact.candidates.iter().zip(&full.candidates) {
            match (&candidate.outcome, truth.loss()) {
                (Outcome::Unfinished { at_least }, Some(loss)) => assert!(*at_least <= loss),
                (Outcome::Unfinished { .. }, None) => {}
                (_, loss) => assert_eq!(candidate.loss(), loss, "{table:?}"),
            }
        }
    }
}

#[test]
fn the_race_has_one_winner_on_any_number_of_threads() {
    for seed in 0..1500 {
        let table = Table::random(seed, &[1.0, 0.1]);
        let race = |threads| table.select(Rule::Race, threads).ok().map(|c| (c.best, c.loss));
        assert_eq!(race(1), race(2 + seed as usize % 6), "{table:?}");
        assert_eq!(race(1).is_some(), table.winner().is_some(), "{table:?}");
    }
}

#[test]
fn hopeless_settings_run_one_fold() {
    let table = [vec![50.0; 10], vec![1.0; 10], vec![11.0; 10]];
    let choice = replay(&table, Rule::Exact, 1).unwrap();
    let runs: Vec<_> = choice.candidates.iter().map(|candidate| candidate.folds.len()).collect();
    assert_eq!((choice.best, choice.loss, runs), (1, 1.0, vec![1, 10, 1]));
    assert_eq!((choice.folds_run, choice.folds_total, choice.folds_saved()), (12, 30, 0.6));
    assert_eq!(choice.candidates[0].outcome, Outcome::Unfinished { at_least: 5.0 });
}

#[test]
fn the_hardest_fold_goes_first() {
    // Only the last fold tells these settings apart. In the folds' order, all 160 would run.
    let row = |last| [vec![1.0; 7], vec![last]].concat();
    let table: Vec<_> = (0..20).map(|setting| row(10.0 + 10.0 * f64::from(setting))).collect();
    let choice = replay(&table, Rule::Exact, 1).unwrap();
    assert_eq!(choice.best, 0);
    assert!(choice.folds_run <= 8 + 2 * 19, "{} folds", choice.folds_run);
}

#[test]
fn a_trial_that_stops_early_reports_no_loss() {
    let table = [[1.0, 1.0, 1.0, 1.0], [2.5, 2.5, 9.0, 9.0]];
    let folds = folds_of(&[1; 4]);
    let choice = Select::new(&table, &folds, LossFloor::ZERO).threads(1).run(|losses, fold| {
        if losses[fold.index] > fold.stop_above() { f64::INFINITY } else { losses[fold.index] }
    });
    let loser = &choice.unwrap().candidates[1];
    assert!(matches!(loser.outcome, Outcome::Unfinished { at_least } if at_least > 1.0));
    assert_eq!(loser.folds.last().unwrap().loss, None);
}

#[test]
fn zeros_of_either_sign_tie() {
    for rule in RULES {
        assert_eq!(replay(&[vec![0.0], vec![-0.0]], rule, 1).unwrap().best, 0);
    }
}
