//! Wall-clock time to tune a real SVM: 48 settings and 10 folds of the Murphy lab's cell images.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use search::select::{Fold, LossFloor, Rule, Select, folds};
use serde::Deserialize;
use serde_json::json;
use stagefit_benches::{Table, Targets, duration, peers, time_once};

use crate::learner::{self, Examples};

const HEADINGS: [&str; 6] = ["Search", "Time", "Fits", "C", "Gamma", "Error"];

pub struct Problem {
    file: PathBuf,
    examples: Examples,
    settings: Vec<(f64, f64)>,
    folds: Vec<Fold>,
}

#[derive(Deserialize)]
struct Timing {
    name: String,
    seconds: f64,
    fits: usize,
    best: usize,
    error: f64,
}

impl Problem {
    pub fn read(data: &Path) -> Result<Self> {
        let file = data.join("data/classification/murphylab_slf7dna.csv");
        let examples = Examples::read(&file).map_err(|error| anyhow!("{error}"))?;
        let folds = folds::stratified(&examples.classes, 10, 0)?;
        Ok(Self { file, examples, settings: learner::settings()?, folds })
    }

    pub fn time_rules(&self, targets: &mut Targets) -> Result<()> {
        libsvm_rs::set_quiet(true);
        let full = self.time("full grid", Rule::FullGrid, 1)?;
        let exact = self.time("exact", Rule::Exact, 1)?;
        let exact_on_two = self.time("exact, two threads", Rule::Exact, 2)?;
        let race = self.time("race", Rule::Race, 1)?;
        let race_on_two = self.time("race, two threads", Rule::Race, 2)?;
        ensure!(exact.best == full.best && exact_on_two.best == full.best, "a wrong winner");
        ensure!(race.best == race_on_two.best, "threads changed the race's winner");
        for (fast, slow, ratio) in [
            (&exact, &full, 2.0),
            (&race, &full, 5.0),
            (&exact_on_two, &exact, 1.7),
            (&race_on_two, &race, 1.7),
        ] {
            let name = format!("SVM: speed of {} over {}", fast.name, slow.name);
            targets.at_least(name, slow.seconds / fast.seconds, ratio);
        }
        self.print(&[full, exact, exact_on_two, race, race_on_two]);
        Ok(())
    }

    pub fn time_scikit_learn(&self) -> Result<()> {
        let mut fold_of_row = vec![0; self.examples.classes.len()];
        for (index, fold) in self.folds.iter().enumerate() {
            fold.test.iter().for_each(|&row| fold_of_row[row] = index);
        }
        let job = json!({"file": self.file, "settings": self.settings, "fold_of_row": fold_of_row});
        self.print(&peers::python::<Vec<Timing>>("select_svm.py", &job)?);
        Ok(())
    }

    fn time(&self, name: &str, rule: Rule, threads: usize) -> Result<Timing> {
        let select = Select::new(&self.settings, &self.folds, LossFloor::ZERO);
        let (seconds, choice) = time_once(|| {
            select.rule(rule).threads(threads).run(|s, fold| self.examples.count_errors(s, fold))
        });
        let choice = choice?;
        let (fits, best, error) = (choice.folds_run, choice.best, choice.loss);
        Ok(Timing { name: name.to_owned(), seconds, fits, best, error })
    }

    fn print(&self, timings: &[Timing]) {
        let mut table = Table::new(HEADINGS);
        for timing in timings {
            let (c, gamma) = self.settings[timing.best];
            table.row([
                timing.name.clone(),
                duration(timing.seconds),
                timing.fits.to_string(),
                c.to_string(),
                gamma.to_string(),
                format!("{:.2}%", 100.0 * timing.error),
            ]);
        }
        println!("{table}");
    }
}
