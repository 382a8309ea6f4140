//! One table of speed across CPU targets: every backend of this CPU, in a build for each target.
//!
//! The suite builds itself again for each target, and gathers the copies' timings.

use std::hint::black_box;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Parser;
use metrics_core::{Backend, Metric, Pairs};
use serde::{Deserialize, Serialize};
use stagefit_benches::series::{pair, plain_loop};
use stagefit_benches::{
    Flags, Table, Targets, duration, peers, print_header, time, workspace_root,
};

const ROWS: usize = 1800;
const METRICS: [Metric; 4] = [Metric::Emc, Metric::Cc, Metric::Mse, Metric::Rmse];
const PLAIN: &str = "plain loop";

/// Speed on every backend of this CPU, in builds for several CPU targets.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    flags: Flags,

    /// Time this build alone, and print JSON.
    #[arg(long, hide = true)]
    this_build: bool,
}

#[derive(Serialize, Deserialize)]
struct Row {
    backend: String,
    seconds: [f64; 4],
}

fn main() -> Result<()> {
    let Arguments { flags, this_build } = Arguments::parse();
    if this_build {
        return Ok(serde_json::to_writer(std::io::stdout(), &measure()?)?);
    }
    let cpus = tuned_cpus();
    let copies: Vec<Command> = cpus.iter().map(|cpu| build_for(cpu)).collect::<Result<_>>()?;
    let default = if cfg!(target_arch = "x86_64") { "x86-64" } else { "generic" };
    let mut builds = vec![(format!("{default} (default)"), measure()?)];
    for (cpu, mut copy) in cpus.iter().zip(copies) {
        builds.push((cpu.to_string(), peers::exchange(copy.arg("--this-build"), &())?));
    }

    print_header("Backends and CPU targets");
    let mut table = Table::new(["Build", "Backend"].into_iter().chain(METRICS.map(Metric::name)));
    for (build, rows) in &builds {
        for Row { backend, seconds } in rows {
            table.row([build.clone(), backend.clone()].into_iter().chain(seconds.map(duration)));
        }
    }
    println!("Time a call on {ROWS} pairs of f64.\n\n{table}");

    let mut targets = Targets::default();
    if let [plain, .., best] = &builds[0].1[..] {
        for (i, metric) in METRICS[..3].iter().enumerate() {
            let name = format!("default build: {PLAIN} ÷ {metric} on {}", best.backend);
            targets.at_least(name, plain.seconds[i] / best.seconds[i], 8.0);
        }
    }
    targets.finish(&flags)
}

/// The plain loops, then each backend from the slowest.
fn measure() -> Result<Vec<Row>> {
    let (x, y) = pair(ROWS, 0);
    let (x, y) = (&x[..], &y[..]);
    // A macro keeps each metric a constant, as it is in a caller's code.
    macro_rules! time_each {
        ($work:expr) => {
            [
                time(|| $work(METRICS[0])),
                time(|| $work(METRICS[1])),
                time(|| $work(METRICS[2])),
                time(|| $work(METRICS[3])),
            ]
        };
    }
    let seconds = time_each!(|metric| plain_loop(metric, black_box(x), black_box(y)));
    let mut rows = vec![Row { backend: PLAIN.into(), seconds }];
    for backend in Backend::available() {
        let pairs = || Pairs::new(black_box(x), black_box(y)).backend(backend);
        for metric in METRICS {
            let (found, expected) = (pairs().score(metric)?, plain_loop(metric, x, y));
            let right = (found / expected - 1.0).abs() < 1e-12;
            ensure!(right, "{metric} on {backend} is {found}, not {expected}");
        }
        let seconds = time_each!(|metric| pairs().score(metric));
        rows.push(Row { backend: backend.to_string(), seconds });
    }
    Ok(rows)
}

/// The targets above the default that this CPU can run.
fn tuned_cpus() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let middle = "avx2".parse::<Backend>().is_ok().then_some("x86-64-v3");
    #[cfg(target_arch = "aarch64")]
    let middle = std::arch::is_aarch64_feature_detected!("dotprod").then_some("cortex-a76");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let middle = None;
    middle.into_iter().chain(["native"]).collect()
}

fn build_for(cpu: &str) -> Result<Command> {
    eprintln!("Building for {cpu}");
    let target = workspace_root().join("target/cpu").join(cpu);
    peers::run(
        peers::cargo()
            .args(["build", "--quiet", "--release", "--package", env!("CARGO_PKG_NAME")])
            .args(["--bin", env!("CARGO_BIN_NAME"), "--target-dir"])
            .arg(&target)
            .env("RUSTFLAGS", format!("-C target-cpu={cpu}")),
    )?;
    Ok(Command::new(target.join("release").join(env!("CARGO_BIN_NAME"))))
}
