//! The inner loop of a search: predict one sinusoid, and score it.

use std::hint::black_box;

use anyhow::{Result, ensure};
use formula::Formula;
use metrics_core::{AlignedVec, Metric, Target};
use search::Model;
use stagefit_benches::{Table, Targets, duration, series, time};

const ROWS: usize = 1800;

pub fn run(targets: &mut Targets) -> Result<()> {
    let x = Vec::from_iter((0..ROWS).map(|month| month as f64 / 12.0));
    let (_, y) = series::pair(ROWS, 0);
    let model = Formula::parse("a*sin(w*x + p)")?.bind().column("x", &x).column("y", &y).build()?;
    let (mut instance, target) = (model.instance(), Target::new(&y)?);
    let mut predicted: AlignedVec = std::iter::repeat_n(0.0, ROWS).collect();
    let mut ours = |values: [f64; 3]| -> Result<f64> {
        instance.predict(&values, &mut predicted).map_err(anyhow::Error::from_boxed)?;
        Ok(target.score(&predicted, Metric::Mse)?)
    };
    let plain = |[a, w, p]: [f64; 3]| {
        let errors = x.iter().zip(y.iter()).map(|(x, y)| a * (w * x + p).sin() - y);
        errors.map(|error| error * error).sum::<f64>() / ROWS as f64
    };
    let values = candidates()();
    ensure!((ours(values)? / plain(values) - 1.0).abs() < 1e-12, "the two scores differ");

    let mut next = candidates();
    let (ours, plain) = (time(|| ours(next())), time(|| plain(next())));
    let mut table = Table::new(["One sinusoid and its MSE, 1,800 rows", "Time"]);
    table.row(["stagefit".into(), duration(ours)]);
    table.row(["Plain Rust loop".into(), duration(plain)]);
    println!("### One evaluation\n\n{table}");
    targets.at_least("One sinusoid: speed over a plain loop", plain / ours, 8.0);
    Ok(())
}

/// Changes every parameter on every call, so that no cached result can be reused.
fn candidates() -> impl FnMut() -> [f64; 3] {
    let mut drift = 0.0;
    move || {
        drift += 1e-9;
        black_box([0.8 + drift, 1.7 + drift, 0.3 + drift])
    }
}
