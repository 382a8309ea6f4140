//! Models that the search cannot see into, judged by how often it runs them.

use anyhow::Result;
use stagefit_benches::contest::{Cost, Peer, Rules, geometric_mean, headings};
use stagefit_benches::problems::{Kind, plain_mse};
use stagefit_benches::{Table, Targets};

pub const PROBLEMS: [&str; 4] = ["sines_qbo30", "sines_nino34", "tidal_planted", "network_ccpp"];

/// How many times too wide the amplitudes' loose bounds are.
pub const LOOSE: f64 = 1000.0;

const SEEDS: u64 = 20;
const NETWORK_RMSE: f64 = 0.06;

pub fn hymod(rules: &Rules, targets: &mut Targets) -> Result<()> {
    for mut problem in rules.problems(&["hymod"])? {
        problem.target_mse = problem.best_mse + 0.001 * variance(&problem.observed);
        let ours = rules.count_closure(&problem, 1.0, 50)?;
        let field = rules.race(&problem, &Peer::GENERAL, Cost::Evaluations, 20)?;
        targets.at_most("hymod: median evaluations", ours.median(), 60.0);
        let mut table =
            Table::new(headings(&["Problem", "stagefit"], &Peer::GENERAL, &rules.flags));
        table.row([vec![problem.name, ours.to_string()], field.cells(&ours)].concat());
        println!(
            "### A simulator\n\nMedian evaluations to within 0.001 of the best NSE.\n\n{table}"
        );
    }
    Ok(())
}

fn variance(observed: &[f64]) -> f64 {
    let seen = Vec::from_iter(observed.iter().copied().filter(|y| !y.is_nan()));
    let mean = seen.iter().sum::<f64>() / seen.len() as f64;
    plain_mse(&vec![mean; seen.len()], &seen)
}

pub fn run(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let ours = ["Problem", "stagefit, loose bounds", "stagefit"];
    let mut table = Table::new(headings(&ours, &Peer::GENERAL, &rules.flags));
    let mut ratios = Vec::new();
    for mut problem in rules.problems(&PROBLEMS)? {
        if problem.kind == Kind::Network {
            problem.target_mse = NETWORK_RMSE.powi(2);
        }
        let tight = rules.count_closure(&problem, 1.0, SEEDS)?;
        let loose = rules.count_closure(&problem, LOOSE, SEEDS)?;
        let name = format!("{}: evaluations with loose bounds over tight", problem.name);
        targets.at_most(name, loose.median() / tight.median(), 2.0);

        // Every peer runs to its budget on this one.
        let seeds = if problem.name == "sines_nino34" { 3 } else { 10 };
        let field = rules.race(&problem, &Peer::GENERAL, Cost::Evaluations, seeds)?;
        ratios.extend(field.lead(&tight).map(f64::recip));
        let ours = vec![problem.name, loose.to_string(), tight.to_string()];
        table.row([ours, field.cells(&tight)].concat());
    }
    if !ratios.is_empty() {
        let name = "Closures: evaluations over the best peer's, geometric mean";
        targets.at_most(name, geometric_mean(&ratios), 0.5);
    }
    println!("### Opaque closures\n");
    println!(
        "Median evaluations to within 1% of the best MSE, or to RMSE {NETWORK_RMSE} for the network."
    );
    println!("Loose bounds on amplitudes are {LOOSE} times too wide. A run is stopped after");
    println!(
        "{} evaluations, and a peer's also at twice the best peer's.\n\n{table}",
        rules.budget
    );
    Ok(())
}
