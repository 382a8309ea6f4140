//! Notes and warnings, each with what to do about it.

use metrics_core::Pairs;
use search::{Fit, Stop, Warning};

use super::Fitted;
use crate::problem::Problem;

pub(super) fn warnings(fitted: &Fitted) -> Vec<String> {
    let Fitted { problem, fit, .. } = fitted;
    let mut warnings = Vec::from_iter(fit.warnings.iter().map(|warning| {
        let text = problem.data.with_lines(&warning.to_string());
        advice(warning, problem).map_or(text.clone(), |advice| format!("{text}; {advice}"))
    }));
    if problem.sees_response() {
        warnings.push(
            "the right side reads the values that it is fitted to, which flatters every score; \
             use earlier rows alone, as in lag(y, 1)"
                .into(),
        );
    }
    if rewards_worse_fit(fitted) == Some(true) {
        warnings.push(
            "an --objective expression is minimized, and this one rates a perfect prediction worse \
             than this fit; put a minus sign before scores that should be high, as in -nse - kge"
                .into(),
        );
    }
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

pub(super) fn notes(Fitted { problem, held_out, fit, .. }: &Fitted) -> Vec<String> {
    let mut notes = problem.notes();
    if problem.reads_response() && !held_out.is_empty() {
        notes.push("rows have no score where the formula needs a held-out observation".into());
    }
    let has_own_errors =
        |objective: &str| ["mse", "rmse", "nrmse", "nse", "mae"].contains(&objective);
    if let Some(last) = fit.account.stages.last().filter(|last| !has_own_errors(&last.objective)) {
        notes.push(format!(
            "the standard errors are those of least squares, so for {} they are only a guide",
            last.objective
        ));
    }
    notes.extend(far_origin(fit));
    notes.extend(fit.parameters.iter().filter_map(|found| mistaken_constant(&found.name, problem)));
    notes
}

/// A note for a parameter that was probably meant as a mathematical constant.
fn mistaken_constant(name: &str, problem: &Problem) -> Option<String> {
    let is_raised = || {
        let text = problem.formula.to_string().replace(' ', "").replace("**", "^");
        let is_in_name = |c: char| c.is_alphanumeric() || "_.".contains(c);
        text.match_indices("e^").any(|(start, _)| !text[..start].ends_with(is_in_name))
    };
    let meant = match name {
        "e" if is_raised() => "for the exponential function, write exp(...)",
        "PI" | "Pi" => "for 3.14159..., write pi",
        _ => return None,
    };
    Some(format!("`{name}` is a parameter here; {meant}"))
}

/// Advice to subtract an origin from an input that is far from zero for its range.
fn nearer_origin(problem: &Problem) -> Option<String> {
    const FAR: f64 = 10.0;
    problem.inputs().find_map(|(name, series)| {
        let (low, high) = series.column.range()?;
        (low < high && low.abs().min(high.abs()) > FAR * (high - low)).then(|| {
            format!(
                "`{name}` is far from zero for its range, so subtract an origin near {low} from it \
                 if the formula has none; or else "
            )
        })
    })
}

/// A note for the large errors of phases that are given far from the data.
fn far_origin(fit: &Fit) -> Option<String> {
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
    frequencies.any(is_tied).then(|| {
        "a phase's error is large because it is given at time 0, far from the data; to avoid \
         that, subtract a time within the record from x"
            .into()
    })
}

fn advice(warning: &Warning, problem: &Problem) -> Option<String> {
    let advice = match warning {
        Warning::NoSkill { .. } => "do not use it to predict, and try fewer terms or another model",
        Warning::UndefinedOnHoldout(_) => "use --param to keep the model defined there",
        Warning::CutShort(Stop::Cancelled) => return None,
        Warning::CutShort(Stop::Time) => "allow more with --time or --scout-time",
        Warning::CutShort(_) => "allow more with --evaluations",
        Warning::Disagreement(_) => {
            "search for longer with --time, try another --seed, or add bounds with --param"
        }
        Warning::Overdispersed(_) => {
            "check the model, or give 1/sigma² as --weights to rescale them"
        }
        Warning::WorseThanMean => "check the units and bounds, and that the formula has a constant",
        Warning::TooFewRows => "use fewer parameters or more rows",
        Warning::Undetermined(_) => {
            let origin = nearer_origin(problem).unwrap_or_default();
            return Some(origin + "fix one with --param NAME=VALUE, or drop its term");
        }
        Warning::Cancelling(_) => "drop one of them, or keep them apart with --param",
        Warning::Narrow(_) => "drop it, or bound its width with --param",
        Warning::OnBound { name, .. } => {
            return Some(format!("widen --param {name}, or fix it at that value"));
        }
        Warning::Unscaled => "end on an error such as rmse to restore them",
        _ => return None,
    };
    Some(advice.into())
}
