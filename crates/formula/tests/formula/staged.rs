//! Staged plans and objectives on formulas.

use formula::objective;
use metrics_core::{MetricSet, Target};
use search::{Backend, Metric, Optimizer, Parameter, Plan};

use crate::planted::Planted;
use crate::{assert_near, bounded, model, noisy, steps, value};

fn waves() -> (Vec<f64>, Vec<f64>) {
    let x = steps(1950.0, 1.0 / 12.0, 240);
    let y = noisy(&x, 20.0, 0, |x| 2700.0 + 90.0 * (1.7 * x).sin() + 50.0 * (4.1 * x + 1.0).sin());
    (x, y)
}

#[test]
fn emulated_emc_then_cc_ends_in_the_units_of_the_data() {
    let (x, y) = waves();
    let model = model("c + sines(x, 2)", &x, &y);
    for backend in Backend::available() {
        let fit = model
            .search()
            .backend(backend)
            .plan(Plan::emc_then_cc().starts(4).keep(2))
            .run()
            .unwrap();
        assert_eq!(
            Vec::from_iter(fit.account.stages.iter().map(|stage| &stage.objective)),
            ["emc_centred", "cc", "rmse"]
        );
        assert_near(value(&fit, "c"), 2700.0, 5.0);
        assert_near(value(&fit, "amp1"), 90.0, 6.0);
        assert_eq!(fit.predicted, model.predict(&fit.values()).unwrap());
    }
}

#[test]
fn scans_place_the_scouts_and_emc_ranks_them() {
    let (x, y) = waves();
    let model = model("c + sines(x, 2)", &x, &y);
    let fit = model.search().plan(Plan::emc_then_cc().checked(false)).run().unwrap();
    let best = model.search().run().unwrap();
    assert_near(fit.train.get(Metric::Cc).unwrap(), best.train.get(Metric::Cc).unwrap(), 1e-9);
    let scouts = &fit.account.stages[0];
    assert!(scouts.best.unwrap() >= best.train.get(Metric::EmcCentred).unwrap());
    assert!(scouts.starts == 32 && fit.account.evaluations < 15_000, "{:?}", fit.account);
}

#[test]
fn every_goal_and_optimizer_finds_the_curve_with_weights() {
    let (x, y) = waves();
    let bands = [Parameter::new("freq1", 0.1..=0.5), Parameter::new("freq2", 0.5..=1.0)];
    let (model, weights) = (bounded("c + sines(x, 2)", &x, &y, bands), steps(1.0, 0.01, 240));
    for optimizer in [Optimizer::RandomDescent, Optimizer::CmaEs] {
        for metric in
            [Metric::EmcCentred, Metric::Cc, Metric::Hybrid, Metric::Composite, Metric::Mse]
        {
            let fit = model
                .search()
                .weights(&weights)
                .plan(Plan::staged([metric], optimizer))
                .evaluations(150_000)
                .run()
                .unwrap();
            assert!(
                fit.train.get(Metric::Nse).unwrap() > 0.9,
                "{metric} by {optimizer}: {:?}",
                fit.train
            );
        }
    }
}

#[test]
fn the_final_fit_optimizes_the_named_objective() {
    let x = steps(0.0, 0.1, 80);
    let mut y = noisy(&x, 0.3, 1, |x| 1.0 + 6.0 * (-0.5 * x).exp());
    y[40] = 9.0;
    let (model, target) = (model("c + a*exp(-k*x)", &x, &y), Target::new(&y).unwrap());
    for text in ["mae", "kge", "mape", "composite", "rmse + 100*(slope - 1.2)^2"] {
        let objective = objective(text).unwrap();
        let cost = |values: &[f64]| {
            objective
                .cost(&target.scores(&model.predict(values).unwrap(), MetricSet::ALL).unwrap())
                .unwrap()
        };
        let best = model.search().objective(objective.clone()).run().unwrap().values();
        for (at, factor) in (0..3).flat_map(|at| [(at, 0.999), (at, 1.001)]) {
            let mut nudged = best.clone();
            nudged[at] *= factor;
            assert!(cost(&best) <= cost(&nudged), "{text}");
        }
    }
    let by_cc = model.search().objective(Metric::Cc).run().unwrap();
    assert_near(by_cc.train.get(Metric::Slope).unwrap(), 1.0, 1e-9);
    assert_near(by_cc.train.get(Metric::Bias).unwrap(), 0.0, 1e-9);
}

#[test]
fn a_recurrence_inside_a_sine_is_recovered() {
    let problem = Planted::new(
        "tidal | c + a*sin(leaky(waves(x*365.2422, 27.212221, 13.660791, 9.132933)*pulse(x, t0, 20), decay) + p) \
         | c=0.1 a=1 amp1=1.1 phase1=0.4 amp2=1.5 phase2=2 amp3=0.8 phase3=-1 t0=0.3 decay=0.9 p=0.7 | even 0 100 1201 | 0.3",
        0,
    );
    let fit =
        problem.model().search().target(Metric::Rmse, problem.best_rmse() * 1.0001).run().unwrap();
    assert!(
        fit.account.reached_target && fit.account.evaluations < 20_000,
        "{:?}",
        fit.account.evaluations
    );
    assert_near(value(&fit, "decay"), 0.9, 0.02);
}

#[test]
fn the_returned_fit_keeps_the_score_that_the_search_reached() {
    // EMC's own optimum here is a spike of any size, which tidying up must not disturb.
    let x = steps(0.0, 1e-5, 2000);
    for seed in 0..12 {
        let y = noisy(&x, 0.007, seed, |x| 0.4 * (-x / 0.011).exp() * (870.0 * x + 0.6).sin());
        let fit = model("c + a*exp(-x/tau)*sin(w*x + p)", &x, &y)
            .search()
            .objective(Metric::Emc)
            .run()
            .unwrap();
        assert_near(
            fit.train.get(Metric::Emc).unwrap(),
            fit.account.stages.last().unwrap().best.unwrap(),
            1e-6,
        );
    }
}
