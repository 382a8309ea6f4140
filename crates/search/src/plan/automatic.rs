//! The plan that runs when the caller names none.

use metrics_core::Metric;

use super::{Limits, MAX_STARTS, Plan, Stage};
use crate::method::Optimizer;
use crate::problem::{Goal, Problem};

/// Searches that must agree where the residuals hold a pattern. With 4, overlapping peaks settle on a wrong fit a few times in a hundred.
const AGREE: usize = 8;
/// On all rows of a long series, where each search costs far more.
const AGREE_ON_ALL_ROWS: usize = 3;
/// Searches that may disagree, unless the caller gives a budget.
const MAX_SEARCHES: usize = 400;
/// Rows × parameters × evaluations that a stage may spend on disagreement: a few seconds.
const WORK: f64 = 2e10;
/// A crowd of terms mostly moves a few at a time, and its evaluations cost like so many parameters.
const MOVING_IN_A_CROWD: usize = 36;
/// The most per parameter for a model without derivatives, whose runs may be far slower.
const BLACK_BOX_RUNS: u64 = 5000;

pub(crate) fn automatic(problem: &Problem, goal: Option<&Goal>, limits: &Limits) -> Plan {
    // A caller's own budget replaces the plan's.
    let unlimited = limits.evaluations.is_none() && limits.time.is_none();
    let free = problem.space.free.len();
    if problem.data.is_none() {
        let starts = if unlimited { 24 } else { MAX_STARTS };
        let search = Stage::new(Goal::cost(), Optimizer::CmaEs).starts(starts).until_agreed(4);
        return Plan::new([Stage {
            give_up: unlimited.then_some(50_000 * (free as u64 + 1)),
            ..search
        }]);
    }
    let squared =
        goal.filter(|goal| goal.is_squared_error()).cloned().unwrap_or(Metric::Rmse.into());
    let stage = |optimizer| Stage::new(squared.clone(), optimizer);
    // Another goal wants several basins from the search, and may leave a pattern on purpose.
    let is_least_squares = goal.is_none_or(Goal::is_squared_error);
    let mut stages = Vec::new();
    if !problem.space.nonlinear.is_empty() {
        let sampled = problem.sample.is_some();
        let most = if problem.model.has_derivatives() {
            u64::MAX
        } else {
            BLACK_BOX_RUNS * (free as u64 + 1)
        };
        let moving = if problem.is_crowded() { MOVING_IN_A_CROWD } else { free };
        let search = |rows: usize, agree: usize| {
            let give_up = (WORK / ((rows + 200) * (moving + 8)) as f64) as u64;
            let starts = if unlimited { MAX_SEARCHES } else { MAX_STARTS };
            Stage {
                give_up: unlimited.then_some(give_up.clamp(100 * free as u64, most)),
                weighs_evidence: is_least_squares,
                share: Some(0.9),
                ..stage(Optimizer::Redraw).starts(starts).until_agreed(agree)
            }
        };
        stages.push(Stage { sampled, ..search(problem.shortest().rows(), AGREE) });
        if sampled && is_least_squares {
            stages.push(search(problem.rows(), AGREE_ON_ALL_ROWS));
        } else if sampled {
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
        if let Some(last) = plan.stages.last_mut().filter(|_| problem.has_windows()) {
            last.optimizer = Optimizer::Newton;
        }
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
