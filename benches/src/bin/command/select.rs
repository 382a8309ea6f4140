//! How often `select` picks the planted number of sinusoids.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use stagefit_benches::{Table, Targets, peers, workspace_root};

const CASES: u64 = 50;

pub fn run(stagefit: &Path, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new(["Noise", "Cases", "Right by default", "Right by least error"]);
    let path = workspace_root().join("target/select-benchmark.csv");
    for (name, memory, first_seed) in
        [("independent", 0.0, 0), ("lag-one correlation 0.6", 0.6, CASES)]
    {
        let (mut by_default, mut by_least) = (0, 0);
        for seed in first_seed..first_seed + CASES {
            let (planted, text) = plant(memory, seed);
            fs::write(&path, text)?;
            let mut command = Command::new(stagefit);
            command.args(["select", "--model", "c + sines(x, {k})", "--grid", "k=0..6", "--json"]);
            let report: Value = peers::exchange(command.arg(&path), &())?;
            let least = if report["least_error"].is_null() { "best" } else { "least_error" };
            by_default += u32::from(report["best"]["grid"]["k"] == planted);
            by_least += u32::from(report[least]["grid"]["k"] == planted);
        }
        table.row([name.into(), CASES.to_string(), by_default.to_string(), by_least.to_string()]);
        targets.at_least(
            format!("select, {name}: share right"),
            f64::from(by_default) / CASES as f64,
            0.9,
        );
    }
    fs::remove_file(path)?;
    println!("{table}");
    Ok(())
}

/// One to four sinusoids that the record is long enough to tell apart, and their number.
fn plant(memory: f64, seed: u64) -> (usize, String) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (rows, count) = (random.random_range(150..600), random.random_range(1..=4));
    let mut waves: Vec<[f64; 3]> = Vec::new();
    while waves.len() < count {
        let cycles = random.random_range(3_f64.ln()..(f64::from(rows) / 4.0).ln()).exp();
        if waves.iter().all(|[other, ..]| (other - cycles).abs() > 2.0) {
            waves.push([cycles, random.random_range(0.6..1.5), random.random_range(0.0..TAU)]);
        }
    }
    let (deviation, mut noise) = (random.random_range(0.2..0.8), 0.0);
    let lines = (0..rows).map(|row| {
        let turn = TAU * f64::from(row) / f64::from(rows);
        let signal: f64 =
            waves.iter().map(|[cycles, size, phase]| size * (cycles * turn + phase).sin()).sum();
        noise = memory * noise
            + (1.0 - memory * memory).sqrt() * random.sample::<f64, _>(StandardNormal);
        format!("{row},{}\n", signal + deviation * noise)
    });
    (count, lines.fold("x,y\n".into(), |text, line| text + &line))
}
