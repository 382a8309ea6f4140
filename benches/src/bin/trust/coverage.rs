//! How often default 95% intervals hold the truth.

use anyhow::Result;
use stagefit_benches::problems::kinds::coverage::Design;
use stagefit_benches::{Table, Targets};

use crate::Arguments;

/// The percentages within which an interval's coverage should lie, and its least where noise wanders.
const WANTED: (f64, f64) = (90.0, 98.0);
const WANDERING: f64 = 87.0;

pub fn run(
    set: &str,
    designs: &[Design],
    arguments: &Arguments,
    targets: &mut Targets,
) -> Result<()> {
    let mut table = Table::new([
        "Noise and curve",
        "±1.96 classical",
        "Parameters",
        "Derived",
        "Curve",
        "New rows",
        "Classical errors kept",
    ]);
    let (mut outside, mut least_plain) = (Vec::new(), 100.0f64);
    for design in designs.iter().filter(|design| arguments.wants(design.name)) {
        let found = design.cover(0..arguments.runs, arguments.intervals)?;
        let percent = |count: usize| 100.0 * count as f64 / found.runs as f64;
        let least = |counts: &[usize]| percent(counts.iter().copied().min().unwrap_or(0));
        let range = |counts: &[usize]| {
            format!(
                "{:.1} to {:.1}",
                least(counts),
                percent(counts.iter().copied().max().unwrap_or(0))
            )
        };
        // A fresh run of wandering noise has wandered elsewhere.
        let new_rows = (!design.wanders()).then_some(100.0 * found.observations);
        table.row([
            design.name.into(),
            format!("{:.1}", least(&found.classical)),
            range(&found.parameters),
            range(&found.derived),
            range(&found.curve),
            new_rows.map_or(String::new(), |share| format!("{share:.1}")),
            format!("{:.1}", percent(found.plain)),
        ]);
        let wanted = if design.wanders() { WANDERING..=100.0 } else { WANTED.0..=WANTED.1 };
        let all = [&found.parameters[..], &found.derived, &found.curve].concat();
        let new_rows =
            new_rows.map(|share| if design.is_discrete() { share.min(WANTED.1) } else { share });
        if !all.into_iter().map(percent).chain(new_rows).all(|share| wanted.contains(&share)) {
            outside.push(design.name);
        }
        least_plain = least_plain.min(if design.is_plain() { percent(found.plain) } else { 100.0 });
    }
    println!("The {set} designs, as percentages of {} runs:\n\n{table}", arguments.runs);
    let measured = if outside.is_empty() { "none".into() } else { outside.join("; ") };
    let name = format!("{set} designs: any coverage outside 90 to 98%, or under 87% if wandering");
    targets.record(name, measured, "none", outside.is_empty());
    targets.at_least(
        format!("{set} designs: least % of plain noise with classical errors"),
        least_plain,
        90.0,
    );
    Ok(())
}
