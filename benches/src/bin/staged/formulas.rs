//! Hard models written as formulas, timed to a target on one thread.

use anyhow::{Context, Result};
use search::{Metric, Optimizer, Plan};
use stagefit_benches::contest::{Cost, Peer, Rules, Runs, headings, median};
use stagefit_benches::problems::Problem;
use stagefit_benches::{Table, Targets, duration, time_once};

const SEEDS: u64 = 10;
const NETWORK_RMSE: f64 = 0.058;

pub fn tidal(rules: &Rules, targets: &mut Targets) -> Result<()> {
    for problem in rules.problems(&["tidal_planted"])? {
        println!("### The planted tidal model\n\nMedian time to within 1% of the best MSE.\n");
        race(rules, &problem, &Peer::GENERAL, 30.0, targets)?;
    }
    Ok(())
}

/// The stages of `--stages emc,cc,rmse`, with and without the default plan's check.
pub fn emc_then_cc(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new([
        "Problem",
        "Checked",
        "Time",
        "Evaluations",
        "Least CC",
        "Seeds at the best fit",
    ]);
    for problem in rules.problems(&["sines_nino34"])? {
        for is_checked in [true, false] {
            let plan =
                Plan::staged([Metric::Emc, Metric::Cc, Metric::Rmse], Optimizer::RandomDescent);
            let (mut times, mut counts, mut least, mut best) = (Vec::new(), Vec::new(), 1f64, 0);
            for seed in 0..SEEDS {
                let plan = plan.clone().checked(is_checked);
                let (seconds, fit) = time_once(|| {
                    anyhow::Ok(problem.model()?.search().plan(plan).seed(seed).threads(1).run()?)
                });
                let fit = fit?;
                times.push(seconds);
                counts.push(fit.account.evaluations as f64);
                least = least.min(fit.train.get(Metric::Cc)?);
                best += u32::from(fit.train.get(Metric::Mse)? <= 1.0001 * problem.best_mse);
            }
            let (name, checked) = (&problem.name, if is_checked { "yes" } else { "no" });
            let figures = [
                duration(median(times)),
                format!("{:.0}", median(counts)),
                format!("{least:.6}"),
                format!("{best}/{SEEDS}"),
            ];
            table.row([name.clone(), checked.into()].into_iter().chain(figures));
            if is_checked {
                targets.at_least(
                    format!("{name}: seeds at the best fit by EMC"),
                    best.into(),
                    SEEDS as f64,
                );
            }
        }
    }
    println!("### EMC, then CC\n\nMedians on one thread, from the formula's text.\n\n{table}");
    Ok(())
}

pub fn network(rules: &Rules, targets: &mut Targets) -> Result<()> {
    for mut problem in rules.problems(&["network_ccpp"])? {
        problem.target_mse = NETWORK_RMSE.powi(2);
        println!("### The network\n\nMedian time to an RMSE of {NETWORK_RMSE}.\n");
        let ours = race(rules, &problem, &[Peer::MARQUARDT], 5.0, targets)?;
        targets.at_least("network_ccpp: share of seeds that reach the RMSE", ours.share(), 1.0);
    }
    Ok(())
}

fn race(
    rules: &Rules,
    problem: &Problem,
    peers: &[Peer],
    wanted: f64,
    targets: &mut Targets,
) -> Result<Runs> {
    let ours = rules.time_formula(problem, SEEDS)?;
    let field = rules.race(problem, peers, Cost::Seconds, SEEDS)?;
    if let Some(lead) = field.lead(&ours) {
        targets.at_least(format!("{}: speed over the best peer", problem.name), lead, wanted);
    }
    let mut table = Table::new(headings(&["Problem", "stagefit"], peers, &rules.flags));
    table.row([vec![problem.name.clone(), ours.to_string()], field.cells(&ours)].concat());
    println!("{table}");
    Ok(ours)
}

pub fn hard_tidal(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new(headings(&["Problem", "stagefit"], &Peer::GENERAL, &rules.flags));
    for (name, wanted) in [("tidal_planted_hard", 0.9), ("tidal_nino34", 0.7)] {
        for problem in rules.problems(&[name])? {
            let ours = rules.time_formula(&problem, SEEDS)?;
            // No target rests on the peers here, and each of their seeds runs to the limit.
            let field = rules.race(&problem, &Peer::GENERAL, Cost::Seconds, 1)?;
            targets.at_least(format!("{name}: share of seeds within 10 s"), ours.share(), wanted);
            table.row([vec![problem.name, ours.to_string()], field.cells(&ours)].concat());
        }
    }
    println!("### Hard tidal problems\n\nMedian time to within 1% of the best MSE.\n\n{table}");
    rules.problems(&["tidal_nino34"])?.iter().try_for_each(print_held_out_scores)
}

/// Scores the default plan's fit, which is given no target, where it was fitted and where not.
fn print_held_out_scores(problem: &Problem) -> Result<()> {
    let fit = problem.model()?.search().run()?;
    let holdout = fit.holdout.context("no rows were held out")?;
    let mut table = Table::new([&problem.name, "CC", "MSE"]);
    for (name, scores) in [
        ("Fitted rows", fit.train),
        ("Held out, 1940 to 1970", holdout.scores),
        ("Held out, predicting the training mean", holdout.baseline),
    ] {
        let score =
            |metric| scores.get(metric).map_or(String::new(), |value| format!("{value:.3}"));
        table.row([name.into(), score(Metric::Cc), score(Metric::Mse)]);
    }
    println!("{table}");
    Ok(())
}
