//! Stages, goals and comparisons.

use search::{Compare, Goal, Metric, Optimizer, Parameter, Plan, Search, Stage, Stop};

use crate::{TRUTH, assert_near, observed, wave_model};

#[test]
fn each_stop_rule_ends_its_stage() {
    let (model, observed) = (wave_model(), observed());
    let stage = || Stage::new(Metric::Cc, Optimizer::RandomDescent).starts(3);
    let run = |stage: Stage| {
        Search::new(&model, &observed)
            .plan(Plan::new([stage]))
            .solve()
            .unwrap()
            .account
            .stages
            .remove(0)
    };
    let counted = run(stage().evaluations(250));
    assert_eq!((counted.stop, counted.evaluations), (Stop::Evaluations, 750));
    let aimed = run(stage().target(0.5));
    assert!(aimed.stop == Stop::Target && aimed.best >= Some(0.5));
    let (quick, patient) = (run(stage().plateau(0.1, 20)), run(stage()));
    assert!(
        quick.stop == Stop::Plateau
            && patient.stop == Stop::Plateau
            && 10 * quick.evaluations < patient.evaluations
    );
    let raced = run(stage().starts(32).plateau(0.0, u64::MAX).evaluations(6400).race());
    // Rounds of 200 evaluations: 32 starts for 4 of them, then 16 for 4, 8 for 8 and 4 for 16.
    assert_eq!(raced.evaluations, 200 * (32 * 4 + 16 * 4 + 8 * 8 + 4 * 16));
}

#[test]
fn emc_never_hands_over_a_spike() {
    // A peak on one row of the right sign scores an EMC of 1, and the true peak scores less.
    let peak = |p: &[f64], out: &mut [f64]| {
        out.iter_mut()
            .zip(0..)
            .for_each(|(out, row)| *out = (-((f64::from(row) - p[0]) / p[1]).powi(2)).exp())
    };
    let mut observed = vec![0.0; 100];
    peak(&[40.0, 12.0], &mut observed);
    observed.iter_mut().zip(0..).for_each(|(y, row)| *y += 0.3 * f64::from(row * row).sin());
    let model = search::from_fn(
        [Parameter::new("centre", 0.0..=99.0), Parameter::new("width", 0.1..=30.0)],
        peak,
    );
    let scout = Stage::new(Metric::Emc, Optimizer::RandomDescent).starts(8);
    let alone = Search::new(&model, &observed).plan(Plan::new([scout.clone()])).solve().unwrap();
    assert!(alone.value > 0.9999 && alone.values[1] < 5.0, "{alone:?}");
    let glance = Stage::new(Metric::Cc, Optimizer::RandomDescent).evaluations(1);
    assert_near(
        &Search::new(&model, &observed).plan(Plan::new([scout, glance])).solve().unwrap().values,
        &[40.0, 12.0],
        4.0,
    );
}

#[test]
fn a_sum_of_goals_balances_two_series() {
    // The least of (p - 1)² + 3·(p - 5)² is at 4.
    let model = search::from_fn([Parameter::new("p", -9.0..=9.0)], |p, out| out.fill(p[0]));
    let observed = [1.0, f64::NAN, 1.0, 1.0, 5.0, 5.0];
    let goal = Goal::from(Metric::Mse).rows(0..4) + Goal::from(Metric::Mse).rows(4..6).weight(3.0);
    let minimum = Search::new(&model, &observed).objective(goal).solve().unwrap();
    assert_near(&[minimum.values[0], minimum.value], &[4.0, 12.0], 1e-4);
}

#[test]
fn hopping_leaves_the_basin_that_least_squares_stays_in() {
    let parameters = [
        Parameter::fixed("level", 5.0),
        Parameter::fixed("amplitude", 2.0),
        Parameter::new("rate", 0.1..=2.0).start(0.8),
        Parameter::fixed("phase", 1.0),
    ];
    let (model, observed) = (search::from_fn(parameters, crate::wave), observed());
    let run = |optimizer| {
        Search::new(&model, &observed)
            .plan(Plan::new([Stage::new(Metric::Mse, optimizer)]))
            .solve()
            .unwrap()
            .values
    };
    assert_near(&run(Optimizer::LeastSquares), &[5.0, 2.0, 0.8, 1.0], 0.05);
    assert_near(&run(Optimizer::BasinHopping), &TRUTH, 0.01);
}

#[test]
fn a_comparison_counts_misses_against_a_plan() {
    let (model, observed) = (wave_model(), observed());
    let hopeless = Plan::new([Stage::new(Metric::Mse, Optimizer::RandomDescent).evaluations(3)]);
    let comparison = Compare::new(Search::new(&model, &observed))
        .default_plan("default")
        .plan("hopeless", hopeless)
        .seeds(5)
        .run()
        .unwrap();
    let [default, hopeless] = &comparison.plans[..] else { panic!() };
    assert_eq!(
        (default.reached(), hopeless.reached(), hopeless.evaluations()),
        (1.0, 0.0, [None; 3])
    );
    let mut counts = Vec::from_iter(default.runs.iter().map(|run| run.evaluations as f64));
    counts.sort_by(f64::total_cmp);
    assert_eq!(default.evaluations(), [1, 2, 3].map(|at| Some(counts[at])));
}

#[test]
fn scale_is_restored_where_no_probe_can_find_it() {
    // Bounds that leave out zero hide the linear parameters.
    let mut parameters = crate::wave_parameters(1.0);
    (parameters[0], parameters[1]) =
        (Parameter::new("level", 1.0..=500.0), Parameter::new("amplitude", 1e-4..=100.0).log());
    let (model, observed) = (search::from_fn(parameters, crate::wave), observed());
    for seed in 0..12 {
        let fit = Search::new(&model, &observed)
            .plan(Plan::emc_then_cc().keep(1))
            .seed(seed)
            .run()
            .unwrap();
        assert_near(&fit.values(), &TRUTH, 0.05);
    }
}
