//! Textbook errors, intervals and bands beside R's, and likelihood fits beside their references.

use anyhow::Result;
use stagefit_benches::Targets;
use stagefit_benches::reference::{self, entries, number, text, worst};

use crate::Arguments;

/// The standard errors within which each likelihood fit must lie of its reference.
const LIKELIHOODS: [(&str, f64); 3] =
    [("fluorescence", 0.1), ("theophylline_proportional", 1.0), ("phones", 2.0)];

pub fn run(arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    for (problem, table) in reference::problems(arguments.flags.data.as_deref())? {
        let name = text(&problem["name"]);
        if !arguments.wants(name) {
            continue;
        } else if let Some((_, limit)) = LIKELIHOODS.iter().find(|own| own.0 == name) {
            let fit = reference::job(&problem, &table)?.0.run()?;
            let apart = entries(&problem["parameters"]).map(|(name, theirs)| {
                Ok((fit.parameter(name)?.value - number(&theirs["value"])).abs()
                    / number(&theirs["stderr"]))
            });
            let apart = apart.collect::<Result<Vec<_>>>()?;
            targets.at_most(format!("{name}: errors from its reference"), worst(apart), *limit);
        } else if problem["groups"].is_object() || problem["rss"].is_number() {
            reference::compare(&problem, &table, targets)?;
        }
    }
    Ok(())
}
