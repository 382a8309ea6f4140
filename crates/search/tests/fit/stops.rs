//! A descent says truly why it stopped.

use search::{Fit, FnModel, Parameter, Plan, Search, Stop, Structure, Warning};

/// One local fit of `curve` to zeros, from 1, with `slope` as its derivative.
fn descend(curve: impl Fn(f64) -> f64 + Send + Sync, slope: fn(f64) -> f64) -> Fit {
    let model: FnModel =
        search::from_fn([Parameter::free("p").start(1.0)], move |p, out| out.fill(curve(p[0])))
            .with_derivative(move |p, _, out| out.fill(slope(p[0])))
            .with_structure(Structure { remainder: Some(vec![0]), ..Structure::default() });
    Search::new(&model, &[0.0; 3]).plan(Plan::local()).run().unwrap()
}

fn starting_at([a, b]: [f64; 2]) -> [Parameter; 2] {
    [Parameter::free("a").start(a), Parameter::free("b").start(b)]
}

#[track_caller]
fn assert_short(fit: Fit, stop: Stop) {
    assert_eq!((fit.account.stages[0].stop, &fit.warnings[0]), (stop, &Warning::Unconverged(stop)));
}

#[test]
fn a_minimum_is_convergence_even_where_the_derivative_vanishes() {
    for offset in [0.5, 1.5] {
        let fit = descend(move |p| (p - 3.0).sin() + offset, |p| (p - 3.0).cos());
        assert_eq!(fit.account.stages[0].stop, Stop::Converged);
    }

    let jennrich = search::from_fn(starting_at([0.3, 0.4]), |p, out| {
        out.iter_mut()
            .zip(1..)
            .for_each(|(out, i)| *out = p.iter().map(|p| (f64::from(i) * p).exp()).sum());
    });
    let observed = Vec::from_iter((1..=10).map(|i| 2.0 + 2.0 * f64::from(i)));
    let found = Search::new(&jennrich, &observed).plan(Plan::local()).solve().unwrap();
    assert!((10.0 * found.value.powi(2) - 124.362).abs() < 1e-3);
    assert_eq!(found.account.stages[0].stop, Stop::Converged);
}

#[test]
fn a_descent_that_is_still_gaining_meets_the_step_limit() {
    // Rosenbrock's valley, so narrow that it takes many thousands of steps.
    let valley = search::from_fn(starting_at([-1.2, 1.44]), |p, out| {
        out.copy_from_slice(&[1e7 * (p[1] - p[0] * p[0]), p[0], p[0]])
    })
    .with_derivative(|p, by, out| {
        out.copy_from_slice(&[[-2e7 * p[0], 1.0, 1.0], [1e7, 0.0, 0.0]][by])
    })
    .with_structure(Structure { remainder: Some(vec![0, 1]), ..Structure::default() });
    assert_short(
        Search::new(&valley, &[0.0, 1.0, 1.0]).plan(Plan::local()).run().unwrap(),
        Stop::StepLimit,
    );
}

#[test]
fn runaway_damping_is_a_stall() {
    assert_short(descend(|p| p, |_| -1.0), Stop::Stalled);
}

#[test]
fn steps_to_no_finite_value_are_named() {
    assert_short(descend(|p| if p < 1.0 { f64::NAN } else { p }, |_| 1.0), Stop::NotFinite);
    assert_short(descend(|p| p, |_| f64::INFINITY), Stop::NotFinite);
}
