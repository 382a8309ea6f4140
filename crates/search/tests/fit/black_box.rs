//! The default plan on closures.

use std::f64::consts::TAU;

use search::{Frequency, Metric, Parameter, Search, Structure, Term};

use crate::{
    ROWS, TRUTH, assert_near, observed, planned, plans, wave, wave_model, wave_parameters,
};

#[test]
fn emulated_default_plan_finds_a_hidden_frequency() {
    let fit = Search::new(&wave_model(), &observed()).run().unwrap();
    assert_near(&fit.values(), &TRUTH, 0.05);
    assert_eq!(fit.warnings, []);
    assert!(fit.account.agreement.unwrap().is_enough());
}

#[test]
fn loose_bounds_cost_little_more_than_tight_ones() {
    let observed = observed();
    let [tight, loose] = [10.0, 1e4].map(|size| {
        let model = search::from_fn(wave_parameters(size), wave);
        let runs = (0..10).map(|seed| {
            Search::new(&model, &observed)
                .seed(seed)
                .target(Metric::Rmse, 0.08)
                .solve()
                .unwrap()
                .account
        });
        runs.inspect(|account| assert!(account.reached_target))
            .map(|account| account.evaluations)
            .sum::<u64>()
    });
    assert!(tight < 6000 && loose < 2 * tight, "{tight} and {loose}");
}

#[test]
fn no_plan_runs_a_black_box_outside_its_bounds() {
    let (observed, mut parameters) = (observed(), wave_parameters(1.5));
    parameters[3] = Parameter::new("phase", 2.0..=9.0);
    let model = search::from_fn(parameters.clone(), |p, out| {
        assert!(
            parameters.iter().zip(p).all(|(parameter, value)| parameter.bounds().contains(value)),
            "{p:?}"
        );
        wave(p, out);
    });
    for plan in plans() {
        let fit = planned(Search::new(&model, &observed), &plan).evaluations(5000).run().unwrap();
        assert!(fit.values()[0] > 1.0, "{plan:?}");
    }
}

#[test]
fn a_parameter_that_only_seems_linear_does_not_mislead() {
    // Proportional to `gain` until it saturates, which a probe at small values cannot see.
    let run = |p: &[f64], out: &mut [f64]| {
        out.iter_mut()
            .zip(0..)
            .for_each(|(out, row)| *out = (p[0] * f64::from(row).powf(p[1])).min(50.0))
    };
    let mut observed = vec![0.0; 60];
    run(&[3.0, 0.8], &mut observed);
    let model = search::from_fn(
        [Parameter::new("gain", 0.0..=5.0).start(0.1), Parameter::new("power", 0.1..=1.0)],
        run,
    );
    assert_near(&Search::new(&model, &observed).run().unwrap().values(), &[3.0, 0.8], 1e-6);
}

#[test]
fn log_integer_and_periodic_parameters_are_found() {
    let run = |p: &[f64], out: &mut [f64]| {
        assert_eq!(p[1].fract(), 0.0);
        for (out, row) in out.iter_mut().zip(0..) {
            let t = f64::from(row);
            *out = (1e5 * p[0] * t).powf(p[1])
                * (-1e5 * p[0] * t).exp()
                * (2.0 + (TAU * (t - p[2]) / 24.0).cos());
        }
    };
    let mut observed = vec![0.0; 96];
    run(&[1e-6, 3.0, 23.5], &mut observed);
    let parameters = [
        Parameter::new("rate", 1e-9..=1.0).log(),
        Parameter::new("stores", 1.0..=8.0).integer(),
        Parameter::new("hour", 0.0..=24.0).periodic(),
    ];
    let fit = Search::new(&search::from_fn(parameters, run), &observed).run().unwrap();
    assert_near(
        &[fit.values()[0] * 1e6, fit.values()[1], fit.values()[2]],
        &[1.0, 3.0, 23.5],
        1e-6,
    );
}

#[test]
fn single_precision_and_stepped_simulators_are_fitted() {
    let single = |p: &[f64], out: &mut [f64]| {
        let mut level = p[0] as f32;
        for out in out {
            *out = f64::from(level);
            level = level * (1.0 - p[1] as f32) + 1.0;
        }
    };
    let stepped = |p: &[f64], out: &mut [f64]| {
        out.iter_mut()
            .zip(0..)
            .for_each(|(out, row)| *out = (p[0] * (-p[1] * f64::from(row)).exp()).round())
    };
    for (run, tolerance) in
        [(&single as &(dyn Fn(&[f64], &mut [f64]) + Sync), 1e-4), (&stepped, 0.3)]
    {
        let mut observed = vec![0.0; 50];
        run(&[300.0, 0.07], &mut observed);
        let model = search::from_fn(
            [Parameter::new("start", 1.0..=1000.0), Parameter::new("loss", 0.001..=0.9)],
            run,
        );
        let fit = Search::new(&model, &observed).run().unwrap();
        assert!(fit.train.get(Metric::Rmse).unwrap() < tolerance, "{:?}", fit.train);
    }
}

#[test]
fn declared_structure_needs_no_bounds_and_few_evaluations() {
    let parameters = ["level", "amplitude", "rate"]
        .map(Parameter::free)
        .into_iter()
        .chain([Parameter::new("phase", 0.0..=TAU).periodic()]);
    let model = search::from_fn(parameters, wave).with_structure(Structure {
        terms: vec![Term::linear(0, []), Term::sinusoid(1, 3, [2])],
        frequencies: vec![Frequency::angular(
            2,
            Vec::from_iter((0..ROWS).map(|row| row as f64 - 60.0)),
        )],
        ..Structure::default()
    });
    let fit = Search::new(&model, &observed()).run().unwrap();
    assert_near(&fit.values(), &TRUTH, 0.05);
    assert!(fit.account.evaluations < 600, "{}", fit.account.evaluations);
    assert_near(&[fit.parameters[2].period.unwrap()], &[TAU / 0.9], 0.01);
}

#[test]
fn plain_costs_reach_their_known_minima() {
    let parameters = |count: usize| {
        Vec::from_iter((0..count).map(|at| Parameter::new(format!("x{at}"), -5.0..=5.0)))
    };
    let rosenbrock = search::from_cost(parameters(6), |p| {
        p.windows(2).map(|p| 100.0 * (p[1] - p[0] * p[0]).powi(2) + (1.0 - p[0]).powi(2)).sum()
    });
    assert_near(&Search::minimize(&rosenbrock).run().unwrap().values, &[1.0; 6], 1e-6);
    let rastrigin = search::from_cost(parameters(3), |p| {
        p.iter().map(|x| (x - 1.0).powi(2) - 10.0 * (TAU * x).cos()).sum()
    });
    assert_near(&[Search::minimize(&rastrigin).run().unwrap().value], &[-30.0], 1e-7);
    let corner =
        search::from_cost(parameters(4), |p| p[0] - p[1] + (p[2] - 9.0).powi(2) + p[3].abs());
    assert_near(&Search::minimize(&corner).run().unwrap().values, &[-5.0, 5.0, 5.0, 0.0], 1e-6);
}
