//! Tunes an RBF support vector machine's C and gamma by cross-validation with early exit.
//!
//! `cargo run --release --example svm [FILE.csv]`. The file has a header, numeric features, and
//! the class in its last column. Without one, the data are three noisy spirals.

mod learner;

use std::error::Error;
use std::f64::consts::TAU;
use std::process::ExitCode;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use search::select::{LossFloor, Rule, Select, folds};

use crate::learner::Examples;

fn main() -> ExitCode {
    tune().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn tune() -> Result<(), Box<dyn Error>> {
    libsvm_rs::set_quiet(true);
    let examples = match std::env::args_os().nth(1) {
        Some(path) => Examples::read(path.as_ref())?,
        None => spirals(),
    };
    let settings = learner::settings()?;
    let folds = folds::stratified(&examples.classes, 10, 0)?;

    for rule in [Rule::Exact, Rule::Race, Rule::FullGrid] {
        let start = Instant::now();
        let choice = Select::new(&settings, &folds, LossFloor::ZERO)
            .rule(rule)
            .run(|setting, fold| examples.count_errors(setting, fold))?;
        let (c, gamma) = settings[choice.best];
        println!(
            "{rule:?}: C = {c}, gamma = {gamma}, {:.1}% wrong; {} of {} folds in {:.2?}",
            100.0 * choice.loss,
            choice.folds_run,
            choice.folds_total,
            start.elapsed(),
        );
    }
    Ok(())
}

fn spirals() -> Examples {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let classes: Vec<usize> = (0..300).map(|row| row % 3).collect();
    let point = |&class: &usize| {
        let radius: f64 = random.random_range(0.1..1.0);
        let turns = radius + class as f64 / 3.0 + random.random_range(-0.15..0.15);
        vec![radius * (TAU * turns).cos(), radius * (TAU * turns).sin()]
    };
    Examples { features: classes.iter().map(point).collect(), classes }
}
