//! The figure of a selection.

use search::select::{Outcome, Selection};

use super::fit::Axis;
use super::panel::{Mark, Panel};
use super::{BLUE, GREY, VERMILION, page};
use crate::flags::Filled;
use crate::report::Fitted;

/// Each formula's cross-validated error, over the winner's fit.
pub fn selection(
    formulas: &[Filled],
    selection: &Selection,
    winner: &Fitted,
) -> anyhow::Result<String> {
    let (label, places) = grid_axis(formulas).unwrap_or_else(|| {
        (
            "formula, in the order listed".into(),
            (1..=formulas.len()).map(|place| place as f64).collect(),
        )
    });
    let points = |error: fn(&Outcome) -> Option<f64>| {
        let all = places.iter().zip(&selection.candidates);
        all.filter_map(move |(&place, candidate)| Some((place, error(&candidate.outcome)?)))
    };
    let finished =
        points(|outcome| if let Outcome::Finished { loss } = outcome { Some(*loss) } else { None });
    let dropped =
        points(
            |outcome| {
                if let Outcome::Unfinished { at_least } = outcome { Some(*at_least) } else { None }
            },
        );
    let mut errors = Panel::new(label, "held-out MSE")
        .layer("all folds run", Mark::Dots, BLUE, finished)
        .layer("dropped early: at least this", Mark::Rings, GREY, dropped)
        .layer("chosen", Mark::Dots, VERMILION, [(places[selection.best], selection.loss)]);
    if places.iter().all(|place| place.fract() == 0.0) {
        errors = errors.whole_x();
    }
    page(&format!("Chosen: {}", winner.problem.formula), 560, |page| {
        let areas = page.split_evenly((2, 1));
        errors.draw(&areas[0])?;
        Axis::new(winner)?.series(winner).draw(&areas[1])
    })
}

/// The name and values of the grid, if one name tells the formulas apart.
fn grid_axis(formulas: &[Filled]) -> Option<(String, Vec<f64>)> {
    let [(name, _)] = &formulas.first()?.grid[..] else { return None };
    let value = |formula: &Filled| match &formula.grid[..] {
        [(other, value)] if other == name => Some(*value),
        _ => None,
    };
    let values = formulas.iter().map(value).collect::<Option<Vec<_>>>()?;
    values.is_sorted_by(|a, b| a < b).then(|| (name.clone(), values))
}
