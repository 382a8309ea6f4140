//! The race saves work and chooses well.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use search::select::Rule;

use crate::replay;

#[test]
fn the_race_saves_work_where_exact_exit_cannot() {
    // Losses far above the floor, as when noise dominates a regression.
    let (mut regret, mut race_folds, mut exact_folds) = (0.0, 0, 0);
    for seed in 0..100 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut noise = || random.sample::<f64, _>(StandardNormal);
        let difficulty: Vec<_> = (0..10).map(|_| 100.0 + noise()).collect();
        let table: Vec<Vec<_>> = (0..40)
            .map(|s| difficulty.iter().map(|d| d + 0.25 * f64::from(s) + 0.5 * noise()).collect())
            .collect();
        let race = replay(&table, Rule::Race, 1).unwrap();
        let exact = replay(&table, Rule::Exact, 1).unwrap();
        assert!(exact.exact && !race.exact);
        regret += (race.loss - exact.loss) / 100.0;
        race_folds += race.folds_run;
        exact_folds += exact.folds_run;
    }
    assert!(regret < 0.025, "a mean regret of {regret}, with settings 0.25 apart");
    assert!(3 * race_folds < exact_folds, "{race_folds} folds against {exact_folds}");
}

#[test]
fn a_leader_that_fails_takes_nobody_with_it() {
    let table = [vec![f64::NAN, 0.0, 0.0, 0.0, 0.0], vec![9.0; 5], vec![8.0; 5]];
    let choice = replay(&table, Rule::Race, 1).unwrap();
    assert_eq!(choice.best, 2);
    assert_eq!(choice.failures().collect::<Vec<_>>(), [(0, "the loss is NaN")]);
}
