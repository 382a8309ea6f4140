//! Fits of models that the search cannot see into.

mod black_box;
mod control;
mod layers;
mod likelihoods;
mod pieces;
mod plans;
mod refusals;
mod stops;

use std::f64::consts::TAU;

use search::{FnModel, Metric, Optimizer, Parameter, Plan, Stage};

const ROWS: usize = 120;
const TRUTH: [f64; 4] = [5.0, 2.0, 0.9, 1.0];

fn wave(p: &[f64], out: &mut [f64]) {
    out.iter_mut()
        .zip(-60..)
        .for_each(|(out, row)| *out = p[0] + p[1] * (p[2] * f64::from(row) + p[3]).sin());
}

fn wave_parameters(size: f64) -> [Parameter; 4] {
    [
        Parameter::new("level", -size..=size),
        Parameter::new("amplitude", 0.0..=size),
        Parameter::new("rate", 0.1..=2.0),
        Parameter::new("phase", 0.0..=TAU),
    ]
}

fn wave_model() -> FnModel<'static> {
    search::from_fn(wave_parameters(10.0), wave)
}

/// The wave at `TRUTH`, plus a ripple that stands in for noise.
fn observed() -> Vec<f64> {
    let mut out = vec![0.0; ROWS];
    wave(&TRUTH, &mut out);
    out.iter().zip(0..).map(|(y, row)| y + 0.1 * f64::from(row * row).sin()).collect()
}

/// One plan of every kind. `None` is the default plan.
fn plans() -> Vec<Option<Plan>> {
    let alone =
        Optimizer::ALL.map(|optimizer| Plan::new([Stage::new(Metric::Rmse, optimizer).starts(5)]));
    let staged = [
        Plan::emc_then_cc().starts(9),
        Plan::staged([Metric::Hybrid, Metric::Composite], Optimizer::CmaEs).starts(6).keep(2),
    ];
    alone.into_iter().chain(staged).map(Some).chain([None]).collect()
}

fn planned<'a>(search: search::Search<'a>, plan: &Option<Plan>) -> search::Search<'a> {
    plan.iter().cloned().fold(search, search::Search::plan)
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert!(
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance),
        "{found:?} is not near {expected:?}"
    );
}
