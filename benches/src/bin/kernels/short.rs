//! Every metric on 8 pairs, where only the overhead of a call counts.

use std::hint::black_box;

use anyhow::Result;
use metrics_core::{Metric, Pairs};
use stagefit_benches::series::{pair, plain_loop};
use stagefit_benches::{Table, Targets, duration};

use crate::race::Race;

pub fn run(targets: &mut Targets) -> Result<()> {
    let (x, y) = pair(8, 0);
    let (x, y) = (&x[..], &y[..]);
    let mut race = Race::default();
    // A macro keeps each metric a constant, as it is in a caller's code.
    macro_rules! enter {
        ($($index:literal)*) => {
            const _: () = assert!([$($index),*].len() == Metric::ALL.len());
            $({
                const METRIC: Metric = Metric::ALL[$index];
                let truth = plain_loop(METRIC, x, y);
                let ours = || Pairs::new(black_box(x), black_box(y)).score(METRIC);
                race.enter(METRIC, truth, move || ours().unwrap_or(f64::NAN))?;
                race.enter(METRIC, truth, || plain_loop(METRIC, black_box(x), black_box(y)))?;
            })*
        };
    }
    enter!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18);

    let mut table = Table::new(["8 pairs", "Ours", "Plain loop", "Ratio"]);
    let mut worst = 0.0f64;
    for [ours, plain] in race.run().as_chunks().0 {
        let ratio = ours.seconds / plain.seconds;
        worst = worst.max(ratio);
        let times = [ours.seconds, plain.seconds].map(duration);
        table.row([&ours.name, &times[0], &times[1], &format!("{ratio:.2}")]);
    }
    println!("{table}");
    targets.at_most("8: the worst metric ÷ its plain loop", worst, 2.6);
    Ok(())
}
