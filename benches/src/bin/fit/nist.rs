//! NIST's 27 nonlinear regressions: the answers, and the time of one local fit.

use anyhow::{Result, ensure};
use search::{Model, Plan};
use serde::Deserialize;
use stagefit_benches::contest::{Rules, geometric_mean};
use stagefit_benches::problems::nist::{self, Regression, Values, digits};
use stagefit_benches::{Stopwatch, Table, Targets, duration, peers};

/// One local fit. Its values are in the order of the parameters' names.
#[derive(Deserialize)]
struct Timing {
    seconds: f64,
    values: Vec<f64>,
}

fn regressions(rules: &Rules) -> Result<Vec<Regression>> {
    let mut regressions = nist::read()?;
    regressions.retain(|regression| rules.includes(&regression.certificate.name));
    Ok(regressions)
}

pub fn check_answers(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let (regressions, seeds) = (regressions(rules)?, rules.seeds(20));
    let (mut solved_unaided, mut solved_from_starts) = (0, 0);
    let (mut total_digits, mut worst_stderr) = (0.0, f64::INFINITY);
    let mut table = Table::new(["Problem", "Solved with no starts", "Digits", "Digits of stderr"]);
    for regression in &regressions {
        let (certificate, model) = (&regression.certificate, regression.model(&Values::new())?);
        let mut solved = 0;
        for seed in 0..seeds {
            let fit = model.search().seed(seed).threads(1).run()?;
            solved += u32::from(regression.is_solved(&model, &fit.values())?);
        }
        solved_unaided += solved;

        let (mut of_values, mut of_stderr) = (Vec::new(), Vec::new());
        for start in &certificate.starts {
            let model = regression.model(start)?;
            let fit = model.search().threads(1).run()?;
            solved_from_starts += u32::from(regression.is_solved(&model, &fit.values())?);
            let estimates = fit.parameters.iter();
            let values = estimates.clone().map(|each| (&*each.name, each.value));
            of_values.push(digits(&certificate.params, values));
            let errors =
                estimates.map(|each| (&*each.name, each.stderr_independent.unwrap_or(0.0)));
            of_stderr.push(digits(&certificate.stderr, errors));
        }
        total_digits += of_values.iter().sum::<f64>();
        if regression.is_above_rounding() {
            worst_stderr = of_stderr.iter().copied().fold(worst_stderr, f64::min);
        }
        let pair = |digits: &[f64]| format!("{:.1}, {:.1}", digits[0], digits[1]);
        let solved = format!("{solved}/{seeds}");
        table.row([certificate.name.clone(), solved, pair(&of_values), pair(&of_stderr)]);
    }
    println!("### NIST's answers\n");
    println!("Digits are those of the worst parameter, from each of NIST's two starts.\n\n{table}");
    let (problems, starts) = (regressions.len() as f64, 2.0 * regressions.len() as f64);
    let percent = 100.0 * f64::from(solved_unaided) / (problems * seeds as f64);
    targets.at_least("NIST: % of runs solved with no starts", percent, 99.5);
    targets.at_least("NIST: starts solved", f64::from(solved_from_starts), starts);
    targets.at_least("NIST: mean correct digits", total_digits / starts, 9.4);
    targets.at_least("NIST: fewest correct digits of a standard error", worst_stderr, 4.0);
    Ok(())
}

pub fn time_local_fits(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let regressions = regressions(rules)?;
    let mut rivals: Vec<(&str, f64, Vec<Timing>)> = Vec::new();
    if rules.flags.peers {
        rivals.push(("levenberg-marquardt", 2.0, peers::rust("nist", &regressions)?));
        rivals.push(("lmfit", 20.0, peers::python("nist.py", &regressions)?));
    }
    let cases = regressions.iter().flat_map(|each| [(each, 0), (each, 1)]);
    let names = rivals.iter().map(|rival| rival.0);
    let mut table = Table::new(["Problem, start", "stagefit"].into_iter().chain(names));
    let (mut leads, mut unsolved) = (vec![Vec::new(); rivals.len()], 0);
    for (at, (regression, start)) in cases.enumerate() {
        let certificate = &regression.certificate;
        let model = regression.model(&certificate.starts[start])?;
        let search = model.search().plan(Plan::local()).threads(1);
        let is_solved = regression.is_solved(&model, &search.solve()?.values)?;
        let seconds = Stopwatch::new(|| search.solve()).run_for(0.02);
        unsolved += u32::from(!is_solved);

        let mut row =
            vec![format!("{}, {}", certificate.name, start + 1), cell(seconds, is_solved)];
        for ((name, _, timings), leads) in rivals.iter().zip(&mut leads) {
            let theirs = &timings[at];
            ensure!(theirs.values.len() == certificate.params.len(), "{name} fitted another model");
            let named =
                Values::from_iter(certificate.params.keys().cloned().zip(theirs.values.clone()));
            let values = Vec::from_iter(model.parameters().iter().map(|each| named[each.name()]));
            let is_theirs_solved = regression.is_solved(&model, &values)?;
            leads.extend((is_solved && is_theirs_solved).then_some(theirs.seconds / seconds));
            row.push(cell(theirs.seconds, is_theirs_solved));
        }
        table.row(row);
    }
    println!("### One local fit\n\nRatios count the starts that both libraries solve.\n\n{table}");
    targets.at_most("Local fit: starts not solved", f64::from(unsolved), 0.0);
    for ((name, wanted, _), leads) in rivals.iter().zip(&leads) {
        let name = format!("Local fit: speed over {name}, on {} starts", leads.len());
        targets.at_least(name, geometric_mean(leads), *wanted);
    }
    Ok(())
}

fn cell(seconds: f64, is_solved: bool) -> String {
    format!("{}{}", if is_solved { "" } else { "unsolved, " }, duration(seconds))
}
