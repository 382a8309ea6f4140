//! How time and memory grow from 100,000 rows to a million.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use stagefit_benches::problems::planted::{Curve, Outcome, Twist};
use stagefit_benches::{Table, Targets, duration, isolated};

const ROWS: [usize; 2] = [100_000, 1_000_000];
const LIMIT: Duration = Duration::from_secs(60);

/// The columns that the benchmark itself holds while the fit runs.
const OWN_COLUMNS: f64 = 4.0;

fn curves() -> [Curve; 3] {
    [Curve::ringdown(), Curve::sines(3), Curve::sines(8)]
}

pub fn run(targets: &mut Targets) -> Result<()> {
    let [few, many] = ROWS.map(|rows| rows as f64);
    let mut table =
        Table::new(["Model", "100,000 rows", "A million", "Growth", "Peak memory", "In Jacobians"]);
    for (index, Curve { name, parameters, .. }) in curves().into_iter().enumerate() {
        let (small, large) = (measure(index, ROWS[0])?, measure(index, ROWS[1])?);
        let growth = large.seconds / small.seconds;
        let n_log_n = many * many.ln() / (few * few.ln());
        targets.at_most(format!("{name}: growth in time over ten times the rows"), growth, n_log_n);

        let mut row = vec![
            name.clone(),
            duration(small.seconds),
            duration(large.seconds),
            format!("{growth:.1}×"),
        ];
        if let Some(bytes) = large.memory {
            let copies = (bytes / (8.0 * many) - OWN_COLUMNS) / parameters as f64;
            targets.at_most(format!("{name}: memory, in copies of the Jacobian"), copies, 5.0);
            row.extend([format!("{:.0} MB", bytes / 1e6), format!("{copies:.1}")]);
        }
        table.row(row);
    }
    println!("### Long series\n");
    println!("Whole fits on one thread. The last column leaves out the data itself.\n\n{table}");
    Ok(())
}

fn measure(curve: usize, rows: usize) -> Result<Outcome> {
    let arguments = ["--growth-case".into(), curve.to_string(), rows.to_string()];
    let outcome: Option<Outcome> = isolated::run(&arguments, LIMIT)?;
    let outcome = outcome.with_context(|| format!("{rows} rows took over {LIMIT:?}"))?;
    ensure!(outcome.is_right, "{}: a wrong fit on {rows} rows", curves()[curve].name);
    ensure!(!outcome.is_late, "{rows} rows took over {LIMIT:?}");
    Ok(outcome)
}

pub fn print_case(curve: usize, rows: usize) -> Result<()> {
    let curve = curves().into_iter().nth(curve).context("there is no such curve")?;
    println!("{}", serde_json::to_string(&curve.fit(rows, Twist::Plain, LIMIT)?)?);
    Ok(())
}
