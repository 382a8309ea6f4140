//! The plan that runs when the caller names none.

use metrics_core::Metric;

use super::{Limits, Plan, Stage};
use crate::method::Optimizer;
use crate::problem::{Goal, Problem};

/// With 4, overlapping peaks settle on a wrong fit a few times in a hundred.
const AGREE: usize = 8;
const MAX_SEARCHES: usize = 400;
/// Rows × parameters × evaluations that a stage may spend on disagreement: a few seconds.
const WORK: f64 = 2e10;
/// The most per parameter for a model without derivatives, whose runs may be far slower.
const BLACK_BOX_RUNS: u64 = 5000;

pub(crate) fn automatic(problem: &Problem, goal: Option<&Goal>, limits: &Limits) -> Plan {
    // A caller's own budget replaces the plan's.
    let unlimited = limits.evaluations.is_none() && limits.time.is_none();
    let free = problem.space.free.len();
    if problem.data.is_none() {
        let search = Stage::new(Goal::cost(), Optimizer::CmaEs).starts(24).until_agreed(4);
        return Plan::new([Stage {
            give_up: unlimited.then_some(50_000 * (free as u64 + 1)),
            ..search
        }]);
    }
    let squared =
        goal.filter(|goal| goal.is_squared_error()).cloned().unwrap_or(Metric::Rmse.into());
    let stage = |optimizer| Stage::new(squared.clone(), optimizer);
    let mut stages = Vec::new();
    if !problem.space.nonlinear.is_empty() {
        let sampled = problem.sample.is_some();
        let rows = problem.shortest().rows();
        let most = if problem.model.has_derivatives() {
            u64::MAX
        } else {
            BLACK_BOX_RUNS * (free as u64 + 1)
        };
        let give_up =
            ((WORK / ((rows + 200) * (free + 8)) as f64) as u64).clamp(100 * free as u64, most);
        let search = stage(Optimizer::Redraw).starts(MAX_SEARCHES).until_agreed(AGREE);
        stages.push(Stage {
            give_up: unlimited.then_some(give_up),
            share: Some(0.9),
            sampled,
            ..search
        });
        if sampled
            && problem.structure.terms.iter().filter(|term| !term.shape.is_empty()).count() > 1
        {
            // A weak term can hide in the sample's noise.
            stages.push(Stage { share: Some(0.7), ..stage(Optimizer::Redraw) });
        }
        if !problem.model.has_derivatives() {
            // Finite differences see nothing in a model that moves in steps, or is noisy.
            let budget = 500 * (free as u64 + 1);
            stages.push(Stage {
                fallback: true,
                share: Some(0.7),
                ..stage(Optimizer::CmaEs).evaluations(budget)
            });
        }
    }
    stages.push(stage(Optimizer::LeastSquares));
    let mut plan = Plan::new(stages);
    if let Some(goal) = goal.filter(|goal| !goal.is_squared_error()) {
        // Another goal may prefer another of the basins that least squares found.
        plan = plan.ending_on(goal).keep(3);
        plan.stages[0].share = Some(0.5);
        if goal.has_absolute_errors() && !problem.space.nonlinear.is_empty() {
            let sampled =
                problem.sample.is_some() && goal.parts.iter().all(|part| part.rows.is_none());
            plan.stages.insert(
                plan.stages.len() - 1,
                Stage { sampled, ..Stage::new(goal.clone(), Optimizer::Trimming).starts(3) },
            );
        }
    }
    plan
}
