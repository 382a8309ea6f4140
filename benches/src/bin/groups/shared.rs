//! Groups that share parameters: whether the fit is right, how often its intervals hold, and its time.

use anyhow::Result;
use stagefit::{Fit, Metric};
use stagefit_benches::problems::groups::{ASIDE, Design, Family, Planted, TUNED, VARIED};
use stagefit_benches::{Table, Targets, duration, time_once};

use crate::Arguments;

/// Each family with the parameters that its groups share.
const CASES: [(Family, &[&str]); 9] = [
    (TUNED[0], &["bottom", "top"]),
    (TUNED[1], &["k"]),
    (VARIED[2], &["k", "j"]),
    (VARIED[3], &["ke"]),
    (VARIED[4], &["p"]),
    (VARIED[5], &["m", "n"]),
    (VARIED[6], &["t"]),
    (ASIDE[1], &["top"]),
    (ASIDE[2], &["w", "c"]),
];
const SEEDS: u64 = 10;

pub fn run(arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new([
        "Groups",
        "Shared",
        "Right of 10, with 3",
        "With 20",
        "With 200",
        "95% intervals that hold",
        "Time for 200",
    ]);
    for (family, shared) in CASES.iter().filter(|own| own.0.name.contains(&arguments.only)) {
        let (mut row, mut held, mut seconds, mut all_right) =
            (vec![family.name.into(), shared.join(", ")], Vec::new(), 0.0, 0);
        for count in [3, 20, 200] {
            let mut right = 0;
            for seed in 0..SEEDS {
                let planted = family.plant(count, Design::Common, shared, seed);
                let fit;
                (seconds, fit) = timed(family, shared, &planted)?;
                right += usize::from(is_right(family, &planted, &fit));
                held.extend(holds(family, &planted, &fit));
            }
            row.push(right.to_string());
            all_right += right;
        }
        let share = held.iter().filter(|&&own| own).count() as f64 / held.len() as f64;
        table.row(row.into_iter().chain([format!("{:.1}%", 100.0 * share), duration(seconds)]));
        targets.at_least(
            format!("{}, shared: fits as good as the truth", family.name),
            all_right as f64,
            3.0 * SEEDS as f64,
        );
    }
    println!("Groups that share parameters:\n\n{table}");

    let ((family, shared), mut times) = (CASES[0], Vec::new());
    for count in [1000, 10_000, 100_000] {
        let planted = family.plant(count, Design::Common, shared, 1);
        let (seconds, fit) = timed(&family, shared, &planted)?;
        anyhow::ensure!(is_right(&family, &planted, &fit), "the fit of {count} groups is wrong");
        times.push(seconds.min(timed(&family, shared, &planted)?.0));
        println!(
            "{count} logistic curves with two shared and two own parameters: {}",
            duration(times[times.len() - 1])
        );
    }
    println!();
    targets.at_most("1,000 groups with shared parameters: seconds", times[0], 1.0);
    targets.at_most("10,000 groups' time over 1,000's", times[1] / times[0], 13.0);
    targets.at_most("100,000 groups' time over 10,000's", times[2] / times[1], 13.0);
    Ok(())
}

fn timed(family: &Family, shared: &[&str], planted: &Planted) -> Result<(f64, Fit)> {
    let is_own =
        |word: &str| family.parameters.iter().any(|own| own.0 == word) && !shared.contains(&word);
    let words = family.formula.split_inclusive(|c: char| !c.is_alphanumeric()).map(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        if is_own(word) { piece.replacen(word, &format!("{word}[group]"), 1) } else { piece.into() }
    });
    let (formula, table) = (String::from_iter(words), planted.table());
    let (seconds, fit) = time_once(|| stagefit::fit(&table, formula).threads(1).run());
    Ok((seconds, fit?))
}

/// Whether the fit is at least as near the data as the truth is, and as near as noise lets it be.
fn is_right(family: &Family, planted: &Planted, fit: &Fit) -> bool {
    let groups = planted.groups.iter().zip(planted.truths.chunks(family.parameters.len()));
    let misses = groups.flat_map(|(rows, truth)| {
        rows.clone().map(|row| planted.y[row] - (family.curve)(truth, planted.x[row]))
    });
    let truth = misses.map(|miss| miss * miss).sum::<f64>() / family.noise.powi(2);
    let ours = fit.train.get(Metric::Mse).unwrap_or(f64::NAN) * planted.y.len() as f64
        / family.noise.powi(2);
    // Fitting lowers χ² by about one for each parameter.
    let count = fit.parameters.len() as f64;
    truth - ours > (count - 4.0 * (2.0 * count).sqrt()).max(0.0)
}

/// For each parameter that has an interval, whether that holds its true value.
fn holds<'f>(family: &'f Family, planted: &'f Planted, fit: &'f Fit) -> impl Iterator<Item = bool> {
    fit.parameters.iter().filter_map(|(name, estimate)| {
        let (name, group) =
            name.strip_suffix(']').and_then(|own| own.split_once('[')).unwrap_or((name, "0"));
        let index = family.parameters.iter().position(|own| own.0 == name)?;
        let truth = planted.truths[group.parse::<usize>().ok()? * family.parameters.len() + index];
        // A phase is reported within one turn of its own choosing.
        let turns = [0.0, -std::f64::consts::TAU].into_iter().take(if name == "p" { 2 } else { 1 });
        estimate
            .interval
            .map(|(low, high)| { turns }.any(|turn| (low..=high).contains(&(truth + turn))))
    })
}
