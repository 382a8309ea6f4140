//! Brings a search's best point into the form in which it is reported.

use super::alternatives::{Other, settle_rivals};
use super::canonical::canonicalize;
use super::gaps;
use super::scale::restore_scale;
use crate::driver::Found;
use crate::evaluation::{Evaluator, Meter};
use crate::evidence::{Scanner, Verdict};
use crate::least_squares::Solver;
use crate::optimizer::Findings;
use crate::problem::Problem;

/// Restores the scale of a point whose goal ignored it, picks the canonical form, and returns the
/// other fits that are as good. Whatever the budget does not cover is left undone.
pub(crate) fn tidy(problem: &Problem, found: &mut Found, meter: &mut Meter) -> Vec<Other> {
    let Found { unscaled, values, findings, .. } = found;
    unscaled.take_if(|goal| {
        Evaluator::apart(problem, meter, |evaluator| restore_scale(evaluator, goal, values))
            == Ok(true)
    });
    let searched = values.clone();
    let forms = Evaluator::apart(problem, meter, |evaluator| canonicalize(evaluator, values));
    let mut others = Vec::from_iter(forms.into_iter().flatten().map(|form| (form, None)));
    // A doubt names a term, and terms may have changed places.
    if let Some(found) =
        findings.as_mut().filter(|f| !f.verdict.doubts.is_empty() && *values != searched)
    {
        examine(problem, values, found, meter);
    }
    if let Some(rivals) = findings.as_ref().map(|found| &found.rivals).filter(|r| !r.is_empty()) {
        let _ = Evaluator::apart(problem, meter, |evaluator| {
            settle_rivals(evaluator, values, rivals, &mut others)
        });
    }
    let _ = Evaluator::apart(problem, meter, |evaluator| gaps::centre(evaluator, values));
    others
}

/// Tests the residuals afresh, as `values` are not those that the `findings` were made at.
pub(crate) fn examine(
    problem: &Problem,
    values: &mut [f64],
    findings: &mut Findings,
    meter: &mut Meter,
) {
    let examine = |evaluator: &mut Evaluator| {
        Verdict::at(values, evaluator, &mut Solver::default(), &mut Scanner::default())
    };
    if let Ok(verdict) = Evaluator::apart(problem, meter, examine) {
        findings.verdict = verdict;
    }
}
