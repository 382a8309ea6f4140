//! The exact rule and the race beside the plain least-error-first rule, on recorded SVM grids.

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use search::select::Rule;
use stagefit_benches::{Table, Targets, workspace_root};

use crate::recording::{Recording, Replay};

const RECORDINGS: [&str; 5] = ["murphylab_slf7dna", "heart_scale", "sonar", "vehicle", "yeast"];
const FOLD_ORDERS: u64 = 200;

/// Percentages of the full grid's folds and time.
#[derive(Clone, Copy, Default)]
struct Work {
    folds: f64,
    time: f64,
}

impl Work {
    fn mean(replays: &[Replay], full: &Replay) -> Self {
        let scale = 100.0 / replays.len() as f64;
        Self {
            folds: scale * replays.iter().map(|r| r.folds as f64).sum::<f64>() / full.folds as f64,
            time: scale * replays.iter().map(|r| r.ms).sum::<f64>() / full.ms,
        }
    }

    fn cell(self) -> String {
        format!("{:.1}%, {:.1}%", self.folds, self.time)
    }
}

pub fn run(targets: &mut Targets) -> Result<()> {
    let mut table = Table::new([
        "Folds, time",
        "Plain",
        "Exact",
        "Plain, shuffled",
        "Race, shuffled",
        "Regret",
    ]);
    let (mut worst_excess, mut race_time, mut plain_time, mut regrets) = (f64::MIN, 0.0, 0.0, 0.0);
    for name in RECORDINGS {
        let recording = Recording::read(&workspace_root().join(format!("data/folds/{name}.csv")))?;
        let full = recording.replay(Rule::FullGrid)?;
        let replays = [recording.replay_least_error_first(), recording.replay(Rule::Exact)?];
        ensure!(replays.iter().all(|replay| replay.best == full.best), "{name}: a wrong winner");
        let [plain, exact] = replays.map(|replay| Work::mean(&[replay], &full));
        if name == RECORDINGS[0] {
            targets.at_most(format!("exact on {name}, % of folds"), exact.folds, 57.0);
            targets.at_most(format!("exact on {name}, % of time"), exact.time, 47.0);
        }
        worst_excess = worst_excess.max(exact.folds - plain.folds).max(exact.time - plain.time);

        let (plains, races) = replay_shuffled(&recording)?;
        let (shuffled, race) = (Work::mean(&plains, &full), Work::mean(&races, &full));
        let errors: f64 = races.iter().map(|race| recording.error_rate(race.best)).sum();
        let regret = 100.0 * (errors / races.len() as f64 - recording.error_rate(full.best));
        race_time += race.time * full.ms;
        plain_time += shuffled.time * full.ms;
        regrets += regret;
        let works = [plain, exact, shuffled, race].map(Work::cell);
        table.row([name.to_owned()].into_iter().chain(works).chain([format!("{regret:.2}")]));
    }
    println!("{table}");
    targets.at_most("exact, most points above the plain rule", worst_excess, 1.0);
    targets.at_most("race time over the plain rule's", race_time / plain_time, 0.5);
    targets.at_most("race, mean regret in points", regrets / RECORDINGS.len() as f64, 0.3);
    Ok(())
}

/// The plain rule and the race, on the same seeded orders of the folds.
fn replay_shuffled(recording: &Recording) -> Result<(Vec<Replay>, Vec<Replay>)> {
    let replay = |seed| {
        let mut order: Vec<_> = (0..recording.folds()).collect();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let shuffled = recording.reordered(&order);
        Ok((shuffled.replay_least_error_first(), shuffled.replay(Rule::Race)?))
    };
    (0..FOLD_ORDERS).map(replay).collect()
}
