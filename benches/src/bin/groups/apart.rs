//! A fit for each of 10,000 groups, on one thread.

use anyhow::Result;
use rayon::prelude::*;
use serde::Deserialize;
use stagefit::{Errors, Groups, Intervals, Metric};
use stagefit_benches::problems::groups::{Design, Family, Planted, TUNED};
use stagefit_benches::{Table, Targets, duration, peers, time_once};

use crate::Arguments;

const GROUPS: usize = 10_000;
/// A sum of squares that exceeds another by this share is of a worse fit.
const WORSE: f64 = 1e-6;
/// The share of fits that may be worse than the full search's.
const ALLOWED: f64 = 0.001;

/// A peer's seconds for each group, and the sums of squares of as many groups as it fitted.
#[derive(Deserialize)]
struct Peer {
    seconds: f64,
    squares: Vec<Option<f64>>,
}

/// Times each of the `races`' families beside the peers, once its answers are checked.
pub fn race<'f>(
    races: impl Iterator<Item = (&'f [Family], Design)>,
    arguments: &Arguments,
    targets: &mut Targets,
) -> Result<()> {
    let mut table = Table::new([
        "Groups",
        "Rows",
        "Ours",
        "Worse than the full search",
        "levenberg-marquardt",
        "Its worse fits",
        "SciPy",
    ]);
    let races = Vec::from_iter(
        races.flat_map(|(families, design)| families.iter().map(move |own| (own, design))),
    );
    for &(family, design) in races.iter().filter(|own| own.0.name.contains(&arguments.only)) {
        let (planted, label) = (
            family.plant(GROUPS, design, &[], 1),
            match design {
                Design::Common => family.name.into(),
                Design::Own => format!("{}, own x", family.name),
                Design::ThirdFlat => format!("{}, a third flat", family.name),
            },
        );
        let (seconds, groups) = best_time(family, &planted)?;
        let ours = squares(&groups);
        // The full search of flat noise takes long, and its answer means little.
        let curved = (0..arguments.checked.min(GROUPS))
            .filter(|group| design != Design::ThirdFlat || group % 3 != 2);
        let (worse, _) = worse_than_alone(family, &planted, &groups, curved.collect());
        targets.at_most(format!("{label}: share worse than the full search"), worse, ALLOWED);
        let mut row = vec![
            label.clone(),
            family.rows.to_string(),
            duration(seconds),
            format!("{:.2}%", 100.0 * worse),
        ];
        if arguments.flags.peers {
            let (rust, python): (Peer, Peer) =
                (peers::rust("groups", &planted)?, peers::python("groups.py", &planted)?);
            let lost = rust
                .squares
                .iter()
                .zip(&ours)
                .filter(|(theirs, ours)| theirs.is_none_or(|own| own > (1.0 + 1e-3) * **ours));
            row.extend([
                duration(rust.seconds),
                format!("{:.2}%", 100.0 * lost.count() as f64 / GROUPS as f64),
                duration(python.seconds),
            ]);
            let (name, ratio) =
                (format!("{label}: levenberg-marquardt's time over ours"), rust.seconds / seconds);
            targets.at_least(
                name,
                ratio,
                match design {
                    Design::Common if TUNED.iter().any(|own| own.name == family.name) => 2.0,
                    Design::Common => 1.0,
                    Design::Own => 1.0 / 3.0,
                    Design::ThirdFlat => 1.0,
                },
            );
            if design == Design::Common {
                targets.at_least(
                    format!("{label}: SciPy's time over ours"),
                    python.seconds / seconds,
                    20.0,
                );
            }
        }
        table.row(row);
    }
    if !races.is_empty() {
        println!(
            "Time for each of {GROUPS} groups, with values and standard errors, on one thread:\n\n{table}"
        );
    }
    Ok(())
}

/// Checks the answers of harder `families`.
pub fn check(families: &[Family], arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new([
        "Groups",
        "Rows",
        "Time for each",
        "Worse than the full search",
        "With no warning",
        "In another form",
    ]);
    let count = arguments.checked.min(GROUPS / 5);
    for family in families.iter().filter(|own| own.name.contains(&arguments.only)) {
        let planted = family.plant(count, Design::Common, &[], 2);
        let (seconds, groups) = best_time(family, &planted)?;
        let (worse, [silent, other]) =
            worse_than_alone(family, &planted, &groups, (0..count).collect());
        let [worse, unwarned, other] =
            [worse, silent, other].map(|share| format!("{:.2}%", 100.0 * share));
        table.row([
            family.name.into(),
            family.rows.to_string(),
            duration(seconds),
            worse,
            unwarned,
            other,
        ]);
        targets.at_most(format!("{}: share worse, with no warning", family.name), silent, ALLOWED);
    }
    println!("{count} groups of harder formulas:\n\n{table}");
    Ok(())
}

/// The least seconds for each group over a few runs, from the table to every value and error.
fn best_time(family: &Family, planted: &Planted) -> Result<(f64, Groups)> {
    let run = || {
        // A fresh table has not yet sorted its labels into groups.
        let table = planted.table();
        let (seconds, groups) = time_once(|| {
            let groups = stagefit::fit(&table, family.formula).threads(1).run_by(["group"])?;
            for (group, (name, ..)) in groups
                .iter()
                .flat_map(|group| family.parameters.iter().map(move |own| (group, own)))
            {
                std::hint::black_box(group.estimate(name));
            }
            anyhow::Ok(groups)
        });
        anyhow::Ok((seconds / planted.groups.len() as f64, groups?))
    };
    let mut best = run()?;
    for _ in 0..if best.0 < 1e-4 { 4 } else { 0 } {
        best.0 = best.0.min(run()?.0);
    }
    Ok(best)
}

fn sum_of_squares(fit: &stagefit::Fit) -> f64 {
    fit.train.get(Metric::Mse).map_or(f64::INFINITY, |mse| mse * fit.train.rows as f64)
}

fn squares(groups: &Groups) -> Vec<f64> {
    groups
        .iter()
        .map(|group| group.fit().map_or(f64::INFINITY, |fit| sum_of_squares(&fit)))
        .collect()
}

/// The share of the `checked` groups whose fit is worse than that of a search of their own; the share
/// that are so with no warning; and the share that are as good, and sound, but have other values.
fn worse_than_alone(
    family: &Family,
    planted: &Planted,
    groups: &Groups,
    checked: Vec<usize>,
) -> (f64, [f64; 2]) {
    let all = Vec::from_iter(groups.iter());
    let judge = |&group: &usize| {
        let table = planted.part(group);
        let job = stagefit::fit(&table, family.formula)
            .errors(Errors::Independent)
            .intervals(Intervals::Linear);
        let (Ok(alone), Ok(ours)) = (job.threads(1).run(), all[group].fit()) else {
            return [all[group].fit().is_err(), false, false];
        };
        let ratio = sum_of_squares(&ours) / sum_of_squares(&alone);
        let mut pairs =
            ours.parameters.iter().zip(&alone.parameters).map(|(ours, alone)| (ours.1, alone.1));
        let differs = pairs.any(|(ours, alone)| {
            alone.stderr.is_some_and(|error| (ours.value - alone.value).abs() > 0.1 * error)
        });
        let is_worse = ratio > 1.0 + WORSE;
        [
            is_worse,
            is_worse && ours.warnings.is_empty(),
            (ratio - 1.0).abs() < 1e-9 && ours.warnings.is_empty() && differs,
        ]
    };
    let verdicts: Vec<[bool; 3]> = checked.par_iter().map(judge).collect();
    let [worse, silent, other] = [0, 1, 2].map(|at| {
        verdicts.iter().filter(|own| own[at]).count() as f64 / checked.len().max(1) as f64
    });
    (worse, [silent, other])
}
