//! A million groups: their memory, and what a second thread gains.

use std::time::Duration;

use anyhow::{Context, Result};
use stagefit_benches::problems::groups::{Design, TUNED};
use stagefit_benches::{Table, Targets, duration, isolated, time_once};

const GROUPS: usize = 1_000_000;
/// Fresh memory costs more in some runs than in others.
const RUNS: usize = 5;

pub fn run(targets: &mut Targets) -> Result<()> {
    let mut table = Table::new(["Threads", "Time", "Peak memory, with the table"]);
    let mut times = Vec::new();
    for threads in [1, 2] {
        let arguments = ["--million".into(), threads.to_string()];
        let (mut seconds, mut bytes) = (f64::INFINITY, 0.0f64);
        for _ in 0..RUNS {
            let run: (f64, f64) =
                isolated::run(&arguments, Duration::from_secs(120))?.context("it took too long")?;
            (seconds, bytes) = (seconds.min(run.0), bytes.max(run.1));
        }
        table.row([threads.to_string(), duration(seconds), format!("{:.2} GB", bytes / 1e9)]);
        targets.at_most(format!("a million groups on {threads}: GB"), bytes / 1e9, 2.0);
        times.push(seconds);
    }
    println!("A million logistic curves of 12 rows:\n\n{table}");
    targets.at_least("a million groups: one thread's time over two's", times[0] / times[1], 1.7);
    Ok(())
}

/// Prints the seconds and the bytes that it takes on so many `threads`.
pub fn measure(threads: usize) -> Result<()> {
    let (family, table) = (TUNED[0], TUNED[0].plant(GROUPS, Design::Common, &[], 1).table());
    let (seconds, groups) =
        time_once(|| stagefit::fit(&table, family.formula).threads(threads).run_by(["group"]));
    let fitted = groups?.iter().filter(|group| group.estimate("ec50").is_some()).count();
    anyhow::ensure!(fitted == GROUPS, "only {fitted} groups were fitted");
    println!("{}", serde_json::json!([seconds, isolated::peak_memory().unwrap_or(f64::NAN)]));
    Ok(())
}
