//! Finds what there is to note about a fit, and to warn of.

use metrics_core::Pairs;
use search::{Fit, Pattern};

use super::fitted::Fitted;
use crate::advice::{Note, Warning};
use crate::problem::{Problem, range_of};
use crate::text::significant;

pub(super) fn warnings(fitted: &Fitted) -> Vec<Warning> {
    let Fitted { problem, fit, .. } = fitted;
    let in_users_terms = |warning: &search::Warning| match (warning, far_input(problem)) {
        (search::Warning::UndefinedOnHoldout(row), _) => {
            Warning::UndefinedOnHoldout(problem.data.rows.place(*row))
        }
        (search::Warning::Undetermined(names), Some((input, origin))) => {
            Warning::FarFromZero { undetermined: names.clone(), input, origin }
        }
        (search::Warning::Disagreement(agreement), _) if fitted.has_budget => {
            Warning::NoAgreement(*agreement)
        }
        _ => Warning::Search(warning.clone()),
    };
    let mut warnings = Vec::from_iter(fit.warnings.iter().map(in_users_terms));
    warnings.extend(problem.sees_response().then_some(Warning::SeesResponse));
    warnings.extend((rewards_worse_fit(fitted) == Some(true)).then_some(Warning::RewardsWorseFit));
    warnings
}

/// Whether the objective puts the observations themselves behind the fit.
fn rewards_worse_fit(fitted: &Fitted) -> Option<bool> {
    const ROUNDING: f64 = 1e-6;
    let objective = fitted.objective?;
    let observed =
        Vec::from_iter(fitted.scored_rows(false).map(|row| fitted.model.observed()[row]));
    let perfect = Pairs::new(&observed, &observed).scores(objective.needs()).ok()?;
    let (perfect, found) =
        (objective.cost(&perfect).ok()?, objective.cost(&fitted.fit.train).ok()?);
    Some(perfect - found > ROUNDING * (1.0 + perfect.abs()))
}

pub(super) fn notes(Fitted { problem, model, held_out, fit, is_moved, .. }: &Fitted) -> Vec<Note> {
    let mut notes = problem.notes();
    notes.extend(problem.pooled().map(|(clock, by)| Note::Pooled { clock, by }));
    let rows =
        |model: &formula::FormulaModel| model.observed().iter().filter(|y| !y.is_nan()).count();
    let may_lose_rows = !held_out.is_empty()
        && (problem.reads_response() || problem.formula.depends_on_row_order());
    if may_lose_rows && problem.model(None).is_ok_and(|whole| rows(&whole) > rows(model)) {
        notes.push(Note::HeldOutInputs);
    }
    let has_no_errors = fit.statistics.as_ref().is_some_and(|own| own.covariance.is_none());
    let last = fit.account.stages.last().filter(|_| has_no_errors);
    notes.extend(last.map(|last| Note::NoErrors { objective: last.objective.clone() }));
    notes.extend(fit.is_from_profile.then_some(Note::FromProfile));
    notes.extend(is_moved.then_some(Note::OriginMoved));
    notes.extend(lack_of_fit(problem, fit));
    notes.extend(far_phase(fit));
    notes.extend(fit.parameters.iter().filter_map(|found| mistaken_constant(&found.name, problem)));
    let is_euler = problem.formula.raises("e")
        && problem.formula.may_be_euler("e")
        && fit.parameter("e").is_none()
        && problem.columns.iter().all(|(name, _)| *name != "e");
    notes.extend(is_euler.then_some(Note::Euler));
    notes.extend(model.unused().iter().cloned().map(Note::UnusedDefinition));
    notes
}

/// A note on what the residuals hold beyond noise.
fn lack_of_fit(problem: &Problem, fit: &Fit) -> Option<Note> {
    let (leftover, place) = (fit.leftover?, |row| problem.data.rows.place(row));
    let pattern = leftover.pattern.and_then(|pattern| match pattern {
        Pattern::Wave { period } => Some(format!("a wave of period {}", significant(period, 4))),
        Pattern::Bump { row, rows: 1 } => Some(format!("an outlier on {}", place(row))),
        Pattern::Bump { row, rows } => {
            Some(format!("a bump of about {rows} rows around {}", place(row)))
        }
        Pattern::Burst { row, period } => {
            Some(format!("a burst of period {} around {}", significant(period, 4), place(row)))
        }
        _ => None,
    });
    Some(Note::LackOfFit { pattern, scatter: leftover.scatter })
}

/// A note for a parameter that was probably meant as a mathematical constant.
fn mistaken_constant(name: &str, problem: &Problem) -> Option<Note> {
    let instead = match name {
        "e" if problem.formula.raises(name) => "for the exponential function, write exp(...)",
        "np.e" | "numpy.e" | "math.e" => "for the exponential function, write exp(...)",
        "PI" | "Pi" | "np.pi" | "numpy.pi" | "math.pi" => "for 3.14159..., write pi",
        _ => return None,
    };
    Some(Note::NotAConstant { name: name.into(), instead })
}

/// An input that is far from zero for its range, and its least value.
fn far_input(problem: &Problem) -> Option<(String, f64)> {
    const FAR: f64 = 10.0;
    problem.inputs().find_map(|(name, series)| {
        let (low, high) = range_of(&*series.values)?;
        (low < high && low.abs().min(high.abs()) > FAR * (high - low))
            .then(|| ((*name).into(), low))
    })
}

/// A note for the large errors of phases that are given far from the data.
fn far_phase(fit: &Fit) -> Option<Note> {
    let correlations = &fit.statistics.as_ref()?.correlations;
    let is_tied = |frequency: usize| {
        let mut others = fit.parameters.iter().zip(&correlations[frequency]);
        others.any(|(other, correlation)| {
            other.period.is_none()
                && other.stderr > Some(1.0)
                && correlation.is_some_and(|r| r.abs() > 0.99)
        })
    };
    let mut frequencies = (0..correlations.len()).filter(|&i| fit.parameters[i].period.is_some());
    frequencies.any(is_tied).then_some(Note::PhaseFarFromData)
}
