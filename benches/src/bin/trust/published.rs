//! Default fits of problems whose best known sum of squares is on record.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use stagefit::{Metric, Parameter};
use stagefit_benches::problems::kinds::Trial;
use stagefit_benches::{Table, Targets};

use crate::Arguments;
use crate::planted::Tally;

const SEEDS: u64 = 10;
/// For fits that take seconds.
const FEW_SEEDS: u64 = 3;
/// The share by which a right fit's sum of squares may exceed the best known.
const SLACK: f64 = 1e-3;
/// Nothing has solved this, so it is enough that a miss draws a warning.
const UNSOLVED: &str = "tidal_deep_two_terms";

#[derive(Deserialize)]
struct Published {
    name: String,
    file: PathBuf,
    formula: String,
    /// The command's flags for it.
    args: Vec<String>,
    rss: f64,
    rss_floor: Option<f64>,
}

pub fn run(set: &str, arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let folder = arguments.flags.data.as_ref().context("this part needs --data")?;
    let is_hard = set == "hard";
    let list = std::fs::read(folder.join(if is_hard {
        "problems/hard.json"
    } else {
        "problems/outside.json"
    }))?;
    let mut problems: Vec<Published> = serde_json::from_slice(&list)?;
    // The diffraction patterns have dozens of peaks, and are a set of their own.
    let is_crowded = set == "crowded";
    problems.retain(|own| arguments.wants(&own.name) && own.name.starts_with("DMN") == is_crowded);
    let folder = &folder.join(if is_hard { "" } else { "data/outside" });
    let (mut table, mut missed, mut silent) = (Table::new(Tally::HEADINGS), 0, 0);
    for problem in &problems {
        let (name, mut tally) = (&problem.name, Tally::default());
        for seed in 0..if is_crowded || name.starts_with("tidal") { FEW_SEEDS } else { SEEDS } {
            tally.add(name, seed, &problem.attempt(folder, seed), arguments.verbose);
        }
        table.row(tally.row(name));
        missed += if name == UNSOLVED { 0 } else { tally.count() - tally.right };
        silent += tally.wrong_in_silence;
    }
    println!("The {set} problems, on one thread:\n\n{table}");
    let but = if is_hard { format!(", but for {UNSOLVED}") } else { String::new() };
    targets.at_most(format!("{set} problems: missed{but}"), missed as f64, 0.0);
    targets.at_most(format!("{set} problems: wrong in silence"), silent as f64, 0.0);
    Ok(())
}

impl Published {
    fn attempt(&self, folder: &Path, seed: u64) -> Result<Trial> {
        let table = stagefit::Table::open(folder.join(&self.file))?;
        let mut job = stagefit::fit(&table, &self.formula).seed(seed).threads(1);
        let mut weights = 0.0;
        for pair in self.args.chunks(2) {
            job = match (pair[0].as_str(), pair[1].as_str()) {
                ("--param", "t0=0..1:periodic") => {
                    job.parameter(Parameter::new("t0", 0.0..=1.0).periodic())
                }
                ("--param", "decay=0..1") => job.parameter(Parameter::new("decay", 0.0..=1.0)),
                ("--sigma", column) => {
                    let sigma = table.column(column)?.values()?;
                    weights = sigma.iter().map(|sigma| sigma.powi(-2)).sum();
                    job.sigma(column)
                }
                _ => bail!("no translation for {pair:?}"),
            };
        }
        let began = Instant::now();
        let fit = job.run()?;
        let seconds = began.elapsed().as_secs_f64();
        let total = if weights > 0.0 { weights } else { fit.train.rows as f64 };
        let squares = total * fit.train.get(Metric::Mse).context("the fit has no MSE")?;
        let is_right = squares <= self.rss * (1.0 + SLACK) + self.rss_floor.unwrap_or(0.0);
        Ok(Trial { is_right, seconds, fit })
    }
}
