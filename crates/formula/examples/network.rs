//! Measures whether a small network reaches a good fit sooner under RMSE or under the composite
//! objective, with the optimizer held fixed.

use formula::Formula;
use formula::search::{Compare, Metric, Optimizer, Plan};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const ROWS: usize = 500;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Made-up data: four inputs that share a common factor, and a response between 0 and 1.
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut normals = || -> Vec<f64> { (0..ROWS).map(|_| rng.sample(StandardNormal)).collect() };
    let common = normals();
    let [a, b, c, d] = [(); 4].map(|()| {
        Vec::from_iter(normals().iter().zip(&common).map(|(own, common)| 0.6 * own + 0.8 * common))
    });
    let signal = |row: usize| {
        0.5 + 0.25 * (a[row] - 0.7 * b[row]).tanh() + 0.15 * (c[row] + d[row] * d[row] - 1.0).tanh()
    };
    let y =
        Vec::from_iter(normals().iter().enumerate().map(|(row, noise)| signal(row) + 0.02 * noise));

    let formula = Formula::parse("y ~ level + net(4, a, b, c, d)")?;
    let model = formula
        .bind()
        .column("a", &a)
        .column("b", &b)
        .column("c", &c)
        .column("d", &d)
        .column("y", &y)
        .build()?;
    let cma_on = |metric| Plan::staged([metric], Optimizer::CmaEs).starts(1);
    let comparison = Compare::new(model.search().evaluations(30_000))
        .plan("rmse", cma_on(Metric::Rmse))
        .plan("composite", cma_on(Metric::Composite))
        .default_plan("default plan")
        .target(Metric::Rmse, 0.05)
        .run()?;

    println!("{:<14}{:>8}{:>20}", "to RMSE 0.05", "reached", "median evaluations");
    for plan in &comparison.plans {
        let [_, median, _] = plan.evaluations();
        println!(
            "{:<14}{:>7.0}%{:>20}",
            plan.name,
            100.0 * plan.reached(),
            median.map_or("-".into(), |median| format!("{median:.0}"))
        );
    }
    Ok(())
}
