//! The figure of a comparison.

use search::{Comparison, Run};

use super::panel::{Mark, Panel, span};
use super::{COLOURS, page};
use crate::error::Result;
use crate::text::{number, significant};

/// Each plan's share of runs at the target, as evaluations and time go by.
pub fn comparison(formula: &str, comparison: &Comparison) -> Result<String> {
    let (metric, value) = comparison.target;
    page(&format!("Reaching {metric} = {} with {formula}", number(value)), 560, |page| {
        let areas = page.split_evenly((2, 1));
        reached(comparison, "evaluations", |run| run.evaluations as f64).draw(&areas[0])?;
        reached(comparison, "seconds", |run| run.seconds).draw(&areas[1])
    })
}

fn reached(Comparison { plans, .. }: &Comparison, unit: &str, cost: fn(&Run) -> f64) -> Panel {
    let decades = |run: &Run| cost(run).max(1e-9).log10();
    let all = span(plans.iter().flat_map(|plan| &plan.runs).map(decades), 0.05);
    let mut panel = Panel::new(format!("{unit}, on a log scale"), "% of runs at the target")
        .x_ticks(|decades| significant(10_f64.powf(decades), 2));
    for (plan, colour) in plans.iter().zip(COLOURS.into_iter().cycle()) {
        let mut costs = Vec::from_iter(plan.runs.iter().filter(|run| run.reached).map(decades));
        costs.sort_by(f64::total_cmp);
        let percent = |runs: usize| 100.0 * runs as f64 / plan.runs.len().max(1) as f64;
        let steps = costs
            .iter()
            .enumerate()
            .flat_map(|(runs, &at)| [(at, percent(runs)), (at, percent(runs + 1))]);
        let path =
            [(all.start, 0.0)].into_iter().chain(steps).chain([(all.end, percent(costs.len()))]);
        panel = panel.layer(&plan.name, Mark::Path, colour, path);
    }
    panel
}
