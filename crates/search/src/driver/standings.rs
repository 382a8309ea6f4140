//! Compares a stage's starts with each other.

use metrics_core::Metric;

use super::start::Start;
use crate::evaluation::Candidate;
use crate::optimizer::{AGREEMENT, Findings, Precedent};
use crate::plan::Stage;
use crate::problem::Problem;

/// Once this many searches have ended, those within this χ² of the best count towards agreement.
/// Descents stop at scattered places along a kink or a valley with no floor, and would never meet.
/// The data cannot tell such fits apart, and a series of 5,000 rows has this tolerance anyway. After
/// only 24 searches, overlapping peaks sometimes settled in such a valley beside a better fit.
const SCATTERED: (usize, f64) = (64, 0.1);
/// Fewer spare rows than this say little of the noise, and so do not widen that tolerance further.
const FEWEST_SPARE: f64 = 30.0;

/// The starts by the cost of what they would hand over. Ties go to the lower index.
pub(super) fn ranking(starts: &[Start]) -> Vec<usize> {
    let cost =
        |index: usize| starts[index].record.handover().map_or(f64::INFINITY, |best| best.cost);
    let mut order: Vec<usize> = (0..starts.len()).collect();
    order.sort_by(|&a, &b| cost(a).total_cmp(&cost(b)));
    order
}

/// The finished starts that match the best cost of any start.
pub(super) fn agreeing(
    problem: &Problem,
    stage: &Stage,
    starts: &[Start],
) -> impl Iterator<Item = usize> {
    within(AGREEMENT, problem, stage, starts)
}

/// How many searches vouch for the best fit: those that match it, and in the end those near it.
pub(super) fn votes(problem: &Problem, stage: &Stage, starts: &[Start]) -> usize {
    let ended = starts.iter().filter(|start| start.stop.is_some()).count();
    let is_scattered = stage.weighs_evidence && ended >= SCATTERED.0;
    let chi_square = if is_scattered { SCATTERED.1 } else { 0.0 };
    // The cost is a root mean square, so it moves by half the share that the squares do.
    let share = 0.5 * chi_square / problem.spare_rows().max(FEWEST_SPARE);
    within(share.max(AGREEMENT), problem, stage, starts).count()
}

/// The finished starts whose costs exceed the best by at most this `share` of it.
fn within(
    share: f64,
    problem: &Problem,
    stage: &Stage,
    starts: &[Start],
) -> impl Iterator<Item = usize> {
    let cost = |start: &Start| start.record.best.as_ref().map_or(f64::NAN, |best| best.cost);
    let best = starts.iter().map(cost).fold(f64::INFINITY, f64::min);
    let slack = if stage.optimizer.needs_residuals() {
        problem.data().rmse(problem.data().noise_floor())
    } else {
        1e-10
            * starts
                .iter()
                .filter_map(|start| Some(start.first? - best))
                .fold(f64::INFINITY, f64::min)
    };
    (0..starts.len()).filter(move |&index| {
        starts[index].stop.is_some() && cost(&starts[index]) <= best + share * best.abs() + slack
    })
}

/// The minima at which starts have ended, best first.
pub(super) fn distinct_ends(starts: &[Start]) -> Vec<&Candidate> {
    let ended = starts.iter().filter(|start| start.stop.is_some());
    let mut ends = Vec::from_iter(ended.filter_map(|start| start.record.best.as_ref()));
    ends.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    ends.dedup_by(|later, earlier| later.cost <= earlier.cost * (1.0 + AGREEMENT));
    ends
}

/// What was found in the residuals of the best fit, if they have been examined.
pub(super) fn findings<'s>(
    problem: &Problem,
    stage: &Stage,
    starts: &'s [Start],
) -> Option<&'s Findings> {
    agreeing(problem, stage, starts).find_map(|index| starts[index].findings.as_ref())
}

/// The best fit that has been examined.
pub(super) fn precedent(starts: &[Start]) -> Option<Precedent> {
    let examined =
        starts.iter().filter_map(|s| Some((s.record.best.as_ref()?, s.findings.as_ref()?)));
    let (best, findings) = examined.clone().min_by(|a, b| a.0.cost.total_cmp(&b.0.cost))?;
    Some(Precedent {
        cost: best.cost,
        is_clear: findings.verdict.is_clear(),
        followed: examined.into_iter().any(|(_, findings)| findings.followed),
    })
}

/// A recorded cost as the value of the stage's goal.
pub(super) fn value(problem: &Problem, stage: &Stage, cost: f64) -> f64 {
    if !stage.optimizer.needs_residuals() {
        return stage.goal.sign() * cost;
    }
    let relative = cost / problem.data().rmse(problem.data().variation);
    match stage.goal.metric() {
        Some(Metric::Mse) => (cost * cost).min(f64::MAX),
        Some(Metric::Nrmse) => relative,
        Some(Metric::Nse) => 1.0 - relative * relative,
        _ => cost,
    }
}
