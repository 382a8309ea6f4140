//! Which objective searches best on opaque closures, with the optimizer held fixed.

use anyhow::Result;
use search::{Compare, Metric, Optimizer, Plan, PlanRuns, Search};
use stagefit_benches::Table;
use stagefit_benches::contest::Rules;

use crate::closures::{LOOSE, PROBLEMS};

/// The correlation to reach on each of [`PROBLEMS`], whose best are 0.768, 0.522, 0.903 and 0.971.
/// A correlation is fair to every objective, since it asks none to have restored the scale.
const CORRELATIONS: [f64; 4] = [0.75, 0.48, 0.88, 0.968];

pub fn run(rules: &Rules, starts: usize) -> Result<()> {
    let descent = |metric: Metric| Plan::staged([metric], Optimizer::RandomDescent);
    let plans = [
        ("MSE", descent(Metric::Mse)),
        ("CC", descent(Metric::Cc)),
        ("EMC → CC", Plan::emc_then_cc()),
        ("Hybrid", descent(Metric::Hybrid)),
        ("Composite", descent(Metric::Composite)),
    ];
    let names = plans.iter().map(|(name, _)| *name).chain(["Default plan"]);
    let mut table = Table::new(["Problem", "Target CC", "Bounds"].into_iter().chain(names));
    for (name, cc) in PROBLEMS.into_iter().zip(CORRELATIONS) {
        for problem in rules.problems(&[name])? {
            for (bounds, looseness) in [("tight", 1.0), ("loose", LOOSE)] {
                let comparison = problem.with_closure(looseness, |model| {
                    let search = Search::new(model, &problem.observed).evaluations(rules.budget);
                    let compare = Compare::new(search.threads(1)).seeds(rules.seeds(10));
                    let compare = plans.iter().fold(compare, |all, (name, plan)| {
                        all.plan(*name, plan.clone().starts(starts))
                    });
                    Ok(compare.default_plan("default").target(Metric::Cc, cc).run()?)
                })?;
                let labels = [name.into(), cc.to_string(), bounds.into()];
                table.row(labels.into_iter().chain(comparison.plans.iter().map(cell)));
            }
        }
    }
    println!("### Objectives\n");
    println!(
        "Median evaluations to the target, and the seeds that got there within {}.",
        rules.budget
    );
    println!("Every plan but the default races {starts} starts of random descent. Loose bounds on");
    println!("amplitudes are {LOOSE} times too wide.\n\n{table}");
    Ok(())
}

fn cell(plan: &PlanRuns) -> String {
    let [_, median, _] = plan.evaluations();
    let median = median.map_or("–".into(), |median| format!("{median:.0}"));
    format!("{median} ({}/{})", plan.runs.iter().filter(|run| run.reached).count(), plan.runs.len())
}
