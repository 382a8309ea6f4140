//! What a second thread gains on long searches.

use anyhow::{Result, ensure};
use search::Plan;
use stagefit_benches::contest::Rules;
use stagefit_benches::problems::Problem;
use stagefit_benches::{Table, Targets, duration, time_once};

/// Enough for a few seconds on one thread.
const EVALUATIONS: u64 = 150_000;

pub fn run(rules: &Rules, targets: &mut Targets) -> Result<()> {
    let searches = [
        ("tidal_nino34", "default plan", None),
        ("network_ccpp", "default plan", None),
        ("sines_tide_mayport_2017", "EMC → CC", Some(Plan::emc_then_cc().checked(false))),
    ];
    let mut table = Table::new(["Search", "One thread", "Two threads", "Speed-up"]);
    let mut long_searches = 0;
    for (name, plan_name, plan) in searches.into_iter().filter(|(name, ..)| rules.includes(name)) {
        let model = Problem::read(&rules.flags, name)?.model()?;
        let search = model.search().evaluations(EVALUATIONS);
        let search = plan.into_iter().fold(search, |search, plan| search.plan(plan));
        let [(one, first), (two, second)] =
            [1, 2].map(|threads| time_once(|| search.clone().threads(threads).run()));
        ensure!(first?.values() == second?.values(), "{name}: a second thread changed the fit");

        let name = format!("{name}, {plan_name}");
        if one > 1.0 {
            long_searches += 1;
            targets.at_least(format!("Two threads: {name}"), one / two, 1.7);
        }
        table.row([name, duration(one), duration(two), format!("{:.2}×", one / two)]);
    }
    targets.at_least("Two threads: searches of over a second", f64::from(long_searches), 1.0);
    println!("### Two threads\n\n{table}");
    Ok(())
}
