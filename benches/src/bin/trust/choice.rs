//! How often `select` picks the formula that made the data.

use anyhow::Result;
use stagefit_benches::problems::kinds::choices::{ASIDE, TUNED};
use stagefit_benches::problems::kinds::{Colour, Dice};
use stagefit_benches::{Table, Targets};

use crate::Arguments;

/// The runs of each kind and noise, for each of `--seeds`.
const RUNS_PER_SEED: u64 = 3;
const COLOURS: [Colour; 3] = [Colour::White, Colour::Rows(0.6), Colour::Rows(0.9)];

pub fn run(arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let runs = RUNS_PER_SEED * arguments.seeds;
    let mut table = Table::new([String::new()].into_iter().chain(COLOURS.map(Colour::name)));
    for (name, draw) in TUNED.iter().chain(&ASIDE).filter(|(name, _)| arguments.wants(name)) {
        let mut row = vec![name.to_string()];
        for colour in COLOURS {
            let mut right = 0;
            for seed in 0..runs {
                right += u32::from(draw(&mut Dice::new(seed), colour).is_made_rightly(seed)?);
            }
            row.push(right.to_string());
            let least = match *name {
                "two decays" => 58.0 / 60.0,
                _ => 0.9,
            };
            if colour == Colour::White {
                let share = 100.0 * f64::from(right) / runs as f64;
                targets.at_least(format!("select, {name}: % right"), share, 100.0 * least);
            }
        }
        table.row(row);
    }
    println!("Right choices in {runs} runs:\n\n{table}");
    Ok(())
}
