//! What intervals and default errors cost.

use anyhow::{Context, Result, ensure};
use formula::Formula;
use search::{Errors, Intervals};
use stagefit_benches::problems::kinds::{Colour, Dice};
use stagefit_benches::{Table, Targets, duration, peers, time};

use crate::Arguments;

pub fn run(arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    profiles(arguments, targets)?;
    growth(targets)
}

fn profiles(arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let x = Vec::from_iter((0..24).map(|row| 0.25 * 2f64.powi(row / 3)));
    let noise = Colour::White.draw(&x, &mut Dice::new(0));
    let curve = |(x, noise): (&f64, f64)| 0.5 + 7.0 / (1.0 + (x / 3.0).powf(2.5)) + 0.4 * noise;
    let y = Vec::from_iter(x.iter().zip(noise).map(curve));
    let formula = Formula::parse("low + (high - low)/(1 + (x/middle)^slope)")?;
    let model = formula.bind().column("x", &x).column("y", &y).build()?;
    let search =
        model.search().threads(1).errors(Errors::Independent).intervals(Intervals::Profile);
    let fit = search.run()?;
    let values = fit.values();
    let seconds = time(|| search.refit(&values));
    println!(
        "A refit of 4 parameters to 24 rows, with its profiles, takes {}.\n",
        duration(seconds)
    );
    if arguments.flags.peers {
        let (peer, ends): (f64, Vec<(f64, f64)>) =
            peers::python("profiles.py", &(&x, &y, &values))?;
        for (estimate, theirs) in fit.parameters.iter().zip(ends) {
            let (ours, error) = estimate.interval.zip(estimate.stderr).context("no interval")?;
            let apart = (ours.0 - theirs.0).abs().max((ours.1 - theirs.1).abs());
            ensure!(apart < 0.01 * error, "{}: {ours:?} is not lmfit's {theirs:?}", estimate.name);
        }
        println!("lmfit's `conf_interval` takes {}.\n", duration(peer));
        targets.at_least("profiles: lmfit's time over ours", peer / seconds, 50.0);
    }
    Ok(())
}

/// The lengths are prime, which is the worst case for a transform.
fn growth(targets: &mut Targets) -> Result<()> {
    let mut table =
        Table::new(["Rows", "Textbook errors", "Default, white noise", "Default, red noise"]);
    let mut scaled = Vec::new();
    for rows in [101, 1009, 10_007, 100_003, 1_000_003] {
        let x = Vec::from_iter((0..rows).map(|row| 10.0 * f64::from(row) / f64::from(rows)));
        let refit = |colour: Colour, errors| {
            let noise = colour.draw(&x, &mut Dice::new(1));
            let y = Vec::from_iter(x.iter().zip(noise).map(|(x, e)| 20.0 * (-0.5 * x).exp() + e));
            let formula = Formula::parse("a*exp(-k*x) + c")?;
            let model = formula.bind().column("x", &x).column("y", &y).build()?;
            let search = model.search().threads(1).errors(errors);
            let values = search.refit(&[20.0, 0.5, 0.0])?.values();
            anyhow::Ok(time(|| search.refit(&values)))
        };
        let times = [
            refit(Colour::White, Errors::Independent)?,
            refit(Colour::White, Errors::Auto)?,
            refit(Colour::Rows(0.8), Errors::Auto)?,
        ];
        table.row([rows.to_string()].into_iter().chain(times.map(duration)));
        scaled.push(times[2] / (f64::from(rows) * f64::from(rows).ln()));
    }
    println!("A refit of a decay from its answer, with errors:\n\n{table}");
    targets.at_most(
        "default errors: time over n·ln n, on a million rows over 10,000",
        scaled[4] / scaled[2],
        2.0,
    );
    Ok(())
}
