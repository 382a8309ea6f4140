//! Herbicides and theophylline beside R's `nls`, `confint` and `anova`.

use anyhow::{Context, Result};
use stagefit::Errors;
use stagefit_benches::reference::{self, number, text};
use stagefit_benches::{Flags, Targets};

pub fn run(flags: &Flags, targets: &mut Targets) -> Result<()> {
    for (problem, table) in reference::problems(flags.data.as_deref())? {
        match text(&problem["name"]) {
            "herbicides" => {
                reference::compare(&problem, &table, targets)?;
                let (_, separate) =
                    text(&problem["formula"]).split_once("; ").context("no definition")?;
                for name in ["ec50", "hill"] {
                    let formulas =
                        [separate.into(), separate.replace(&format!("{name}[Herbicide]"), name)];
                    let selection =
                        stagefit::select(&table, formulas).errors(Errors::Independent).run()?;
                    let (ours, theirs) = (
                        selection.f_tests.first().context("no F test")?,
                        &problem[format!("same_{name}")],
                    );
                    let apart = [
                        ours.f / number(&theirs["F"]) - 1.0,
                        ours.p_value / number(&theirs["p"]) - 1.0,
                    ];
                    targets.at_most(
                        format!("herbicides: F and p for one {name}, relative"),
                        reference::worst(apart.into()),
                        1e-3,
                    );
                }
            }
            "theophylline" => {
                reference::compare(&problem, &table, targets)?;
                let groups = reference::job(&problem, &table)?.0.run_by(["Subject"])?;
                let absorb_faster =
                    groups.iter().filter(|own| own.estimate("ka") > own.estimate("ke"));
                targets.at_least(
                    "theophylline: subjects with ka > ke",
                    absorb_faster.count() as f64,
                    12.0,
                );
            }
            _ => {}
        }
    }
    Ok(())
}
