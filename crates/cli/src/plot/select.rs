//! The figure of a selection.

use super::fit::Axis;
use super::panel::{Mark, Panel};
use super::{BLUE, GREY, VERMILION, page};
use crate::contest::{Standing, Standings};
use crate::flags::Filled;
use crate::report::Fitted;

/// Each formula's cross-validated error, over the winner's fit.
pub fn selection(
    formulas: &[Filled],
    standings: &Standings,
    winner: &Fitted,
) -> anyhow::Result<String> {
    let (label, places) = grid_axis(formulas).unwrap_or_else(|| {
        (
            "formula, in the order listed".into(),
            (1..=formulas.len()).map(|place| place as f64).collect(),
        )
    });
    let point = |index: usize, error: fn(&Standing) -> Option<f64>| {
        Some((places[index], error(&standings.all[index])?))
    };
    let points = |error| (0..places.len()).filter_map(move |index| point(index, error));
    let mut errors = Panel::new(label, "held-out MSE")
        .layer("all folds run", Mark::Dots, BLUE, points(Standing::loss))
        .layer("dropped early: at least this", Mark::Rings, GREY, points(Standing::at_least))
        .layer("chosen", Mark::Dots, VERMILION, point(standings.chosen, Standing::loss));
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
