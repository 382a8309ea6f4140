//! Sums of free sinusoids on four real records, given nothing but `c + sines(x, n)`.

use anyhow::{Result, bail, ensure};
use stagefit_benches::contest::{Cost, Peer, Rules, headings, median};
use stagefit_benches::problems::{Kind, Problem};
use stagefit_benches::{Table, Targets, duration, time_once};

const PROBLEMS: [&str; 4] = ["sines_qbo30", "sines_nino34", "sines_soi", "sines_tide_mayport_2017"];
const SEEDS: u64 = 10;

/// The likeliest winner goes first, since its time caps the others'.
const OPTIMIZERS: [Peer; 5] =
    [Peer::ANNEALING, Peer::RUST_CMA, Peer::EVOLUTION, Peer::PYCMA, Peer::LEAST_SQUARES];

pub fn check_optima(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let (seeds, mut worst) = (rules.seeds(SEEDS), f64::NEG_INFINITY);
    let mut table = Table::new(["Problem", "With `sines`", "Written out"]);
    for problem in rules.problems(&PROBLEMS)? {
        let mut row = vec![problem.name.clone()];
        for model in [problem.model()?, problem.model_of(&written_out(&problem)?)?] {
            let mut excess = f64::NEG_INFINITY;
            for seed in 0..seeds {
                let mse =
                    problem.mse(&model, &model.search().seed(seed).threads(1).run()?.values())?;
                ensure!(mse.is_finite(), "{}: the fit's MSE is {mse}", problem.name);
                excess = excess.max(100.0 * (mse / problem.best_mse - 1.0));
            }
            worst = worst.max(excess);
            row.push(format!("{excess:+.4}%"));
        }
        table.row(row);
    }
    println!("### Sinusoids: the answers\n");
    println!("MSE above the best known, for the worst of {seeds} seeds.\n\n{table}");
    targets.at_most("Sines: worst % above the best known MSE", worst, 0.1);
    Ok(())
}

fn written_out(problem: &Problem) -> Result<String> {
    let Kind::Sines { terms, .. } = problem.kind else { bail!("{} has no sines", problem.name) };
    Ok((1..=terms).fold("c".into(), |sum, k| format!("{sum} + a{k}*sin(2*pi*f{k}*x + p{k})")))
}

pub fn race_prewhitening(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let peer = [Peer::PREWHITENING];
    let ours = ["Problem", "Until stagefit returns", "stagefit to 1%"];
    let mut table = Table::new(headings(&ours, &peer, &rules.flags));
    for problem in rules.problems(&PROBLEMS)? {
        let name = &problem.name;
        let whole = (0..rules.seeds(SEEDS)).map(|seed| time_whole_fit(&problem, seed));
        let whole = median(whole.collect::<Result<Vec<_>>>()?);
        let ours = rules.time_formula(&problem, SEEDS)?;
        let field = rules.race(&problem, &peer, Cost::Seconds, 5)?;
        if let Some(theirs) = field.best() {
            ensure!(theirs.share() == 1.0, "{name}: prewhitening missed the target");
            let [to_target, to_return] = [ours.median(), whole].map(|ours| theirs.median() / ours);
            targets.at_least(format!("{name}: speed to 1% over prewhitening"), to_target, 5.0);
            targets.at_least(format!("{name}: speed to return over prewhitening"), to_return, 3.0);
        }
        table.row(
            [vec![name.clone(), duration(whole), ours.to_string()], field.cells(&ours)].concat(),
        );
    }
    println!("### Sinusoids: the whole fit\n");
    println!(
        "Medians on one thread, from the formula's text. The lead is in time to 1%.\n\n{table}"
    );
    Ok(())
}

/// The time until the default plan returns an assessed fit by itself, or infinity if that is wrong.
fn time_whole_fit(problem: &Problem, seed: u64) -> Result<f64> {
    let (seconds, fit) =
        time_once(|| anyhow::Ok(problem.model()?.search().seed(seed).threads(1).run()?));
    let is_right = problem.mse(&problem.model()?, &fit?.values())? <= problem.target_mse;
    Ok(if is_right { seconds } else { f64::INFINITY })
}

pub fn race_optimizers(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let mut table = Table::new(headings(&["Problem", "stagefit"], &OPTIMIZERS, &rules.flags));
    for problem in rules.problems(&PROBLEMS)? {
        let ours = rules.time_formula(&problem, SEEDS)?;
        let field = rules.race(&problem, &OPTIMIZERS, Cost::Seconds, 3)?;
        if let Some(lead) = field.lead(&ours) {
            targets.at_least(
                format!("{}: speed over the best optimizer", problem.name),
                lead,
                100.0,
            );
        }
        table.row([vec![problem.name, ours.to_string()], field.cells(&ours)].concat());
    }
    println!("### Sinusoids: general optimizers\n");
    println!("Median time to within 1% of the best MSE, and the seeds that got there.");
    println!("A peer is stopped at its time limit, or at twice the best peer's time.\n\n{table}");
    Ok(())
}
