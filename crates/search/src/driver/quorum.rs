//! Decides when a stage's searches have said enough.
//!
//! Agreement alone measures luck, so the residuals set how much of it is needed: little where
//! nothing is left in them, and all that the stage asks for where something is.

use super::checkpoint::Checkpoint;
use super::standings::{distinct_ends, findings, votes};
use super::start::Start;
use super::summary::Agreement;
use crate::optimizer::Findings;
use crate::plan::Stage;
use crate::problem::Problem;
use crate::stop::Stop;

/// With at least so many rows to spare, so many searches must agree on a fit whose residuals are
/// noise. Tests on few rows would miss much.
const CLEAR: [(f64, usize); 3] = [(30.0, 2), (8.0, 4), (0.0, 6)];
/// Residuals within this many times the best fit's may pass the tests too.
const UNTOLD: f64 = 1.1;
/// A sample that leaves a term only noise to fit has told all that it can after this many searches.
const SEARCHES_OF_A_SAMPLE: usize = 2;

/// How the stage's searches stand, if it waits for them to agree.
pub(super) fn agreement(problem: &Problem, stage: &Stage, state: &Checkpoint) -> Option<Agreement> {
    let most = stage.agree?;
    let found = findings(problem, stage, &state.starts).filter(|_| stage.weighs_evidence);
    let needed = found.map_or(most, |found| {
        // A long series is examined after its sample has been searched.
        let is_confirmed = state.agreement.map(|earlier| earlier.is_enough() && !found.followed);
        match is_confirmed {
            _ if found.verdict.is_exact => 1,
            Some(is_confirmed) if is_confirmed || found.verdict.is_quiet => 1,
            None if found.verdict.is_clear() => {
                most.min(for_clear_residuals(problem) + near_misses(&state.starts))
            }
            _ => most,
        }
    });
    Some(Agreement {
        agreed: votes(problem, stage, &state.starts),
        searches: state.starts.iter().filter(|start| start.stop.is_some()).count(),
        needed,
    })
}

/// Terms that overlap can trade places in ways that leave little trace, so each asks for one more.
/// So does a shape with more to it than a place and a width.
fn for_clear_residuals(problem: &Problem) -> usize {
    let base =
        CLEAR.iter().find(|(rows, _)| problem.spare_rows() >= *rows).map_or(usize::MAX, |c| c.1);
    if problem.is_crowded() {
        // Searches have so many ways to differ that they seldom share a wrong fit.
        return base.saturating_add(1);
    }
    let shaped =
        problem.groups().into_iter().filter(|group| !problem.structure.is_plain_group(group));
    base + shaped.map(|group| if group.len() > 2 { 2 } else { 1 }).sum::<usize>().saturating_sub(1)
}

/// How many other minima came so close that the tests might have taken them for the best. Where
/// there are some, there may be a better one too.
fn near_misses(starts: &[Start]) -> usize {
    let ends = distinct_ends(starts);
    ends.iter().skip(1).filter(|end| end.cost < UNTOLD * ends[0].cost).count()
}

/// Why the stage ends now, if it does. `available` is how many searches it may make.
pub(super) fn stop(
    problem: &Problem,
    stage: &Stage,
    state: &Checkpoint,
    agreement: Agreement,
    available: usize,
) -> Option<Stop> {
    let Agreement { agreed, searches, needed } = agreement;
    // Searches of a sample may never agree on what it hardly shows.
    let has_told_all = || {
        findings(problem, stage, &state.starts).is_some_and(|Findings { verdict, .. }| {
            verdict.is_quiet
                && searches >= if verdict.is_faint { SEARCHES_OF_A_SAMPLE } else { needed }
        })
    };
    let spent = stage.give_up.is_some_and(|limit| state.evaluations - state.earlier >= limit);
    let barren = agreed == 0 && searches >= needed && state.history.is_empty();
    if agreed >= needed {
        Some(Stop::Agreed)
    } else if stage.sampled && stage.weighs_evidence && has_told_all() {
        Some(Stop::Quiet)
    } else {
        ((spent && searches > 0) || barren || searches == available).then_some(Stop::Disagreed)
    }
}
