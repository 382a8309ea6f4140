//! Default fits of planted problems.

use anyhow::Result;
use stagefit_benches::problems::kinds::{Dice, Kind, Trial};
use stagefit_benches::{Table, Targets, duration};

use crate::Arguments;

/// The most right fits, in a hundred, that may draw a warning.
const FALSE_ALARMS: f64 = 3.0;

/// How the fits of one kind or problem ended.
#[derive(Default)]
pub struct Tally {
    pub right: usize,
    pub right_but_warned: usize,
    pub wrong_and_warned: usize,
    pub wrong_in_silence: usize,
    seconds: Vec<f64>,
}

impl Tally {
    pub const HEADINGS: [&str; 6] =
        ["", "Right", "Of those, warned", "Wrong, warned", "Wrong in silence", "Median time"];

    /// Counts a fit. An error is no answer, and so is wrong but not silent.
    pub fn add(&mut self, name: &str, seed: u64, trial: &Result<Trial>, verbose: bool) {
        let (is_right, warned) =
            trial.as_ref().map_or((false, true), |t| (t.is_right, !t.fit.warnings.is_empty()));
        self.right += usize::from(is_right);
        self.right_but_warned += usize::from(is_right && warned);
        self.wrong_and_warned += usize::from(!is_right && warned);
        self.wrong_in_silence += usize::from(!is_right && !warned);
        self.seconds.extend(trial.iter().map(|trial| trial.seconds));
        if verbose && (warned || !is_right) {
            let report = trial.as_ref().map_or_else(|e| e.to_string(), |t| t.fit.to_string());
            println!(
                "{name}, seed {seed}, {}:\n{report}",
                if is_right { "right" } else { "wrong" }
            );
        }
    }

    pub fn count(&self) -> usize {
        self.right + self.wrong_and_warned + self.wrong_in_silence
    }

    fn median(&self) -> f64 {
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        seconds.get(seconds.len() / 2).copied().unwrap_or(f64::NAN)
    }

    pub fn row(&self, name: &str) -> [String; 6] {
        [
            name.into(),
            format!("{} of {}", self.right, self.count()),
            self.right_but_warned.to_string(),
            self.wrong_and_warned.to_string(),
            self.wrong_in_silence.to_string(),
            duration(self.median()),
        ]
    }
}

pub fn run(
    set: &str,
    kinds: &[Kind],
    percent_right: f64,
    arguments: &Arguments,
    targets: &mut Targets,
) -> Result<()> {
    let (mut table, mut tallies) = (Table::new(Tally::HEADINGS), Vec::new());
    for (name, draw) in kinds.iter().filter(|(name, _)| arguments.wants(name)) {
        let mut tally = Tally::default();
        for seed in 0..arguments.seeds {
            tally.add(name, seed, &draw(&mut Dice::new(seed)).attempt(seed), arguments.verbose);
        }
        table.row(tally.row(name));
        tallies.push(tally);
    }
    println!("The {set} kinds, on one thread:\n\n{table}");
    let total = |of: fn(&Tally) -> usize| tallies.iter().map(of).sum::<usize>() as f64;
    let right = total(|tally| tally.right);
    let name = |what: &str| format!("{set} kinds: {what}");
    targets.at_least(name("% right"), 100.0 * right / total(Tally::count), percent_right);
    targets.at_most(name("wrong in silence"), total(|tally| tally.wrong_in_silence), 0.0);
    let warned = 100.0 * total(|tally| tally.right_but_warned) / right;
    targets.at_most(name("% of right fits warned of"), warned, FALSE_ALARMS);
    let slowest = tallies.iter().map(Tally::median).fold(0.0, f64::max);
    if set == "known" {
        targets.at_most(name("slowest median, in seconds"), slowest, 1.0);
    }
    Ok(())
}
