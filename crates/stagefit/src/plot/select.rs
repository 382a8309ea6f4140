//! The figure of a selection.

use super::fit::{Axis, Curve};
use super::panel::{Mark, Panel};
use super::{BLUE, GREY, VERMILION, page};
use crate::error::Result;

/// One formula's error, or the least that it could be, at its place along the axis.
pub struct Trial {
    pub place: f64,
    pub loss: Option<f64>,
    pub at_least: Option<f64>,
    pub is_chosen: bool,
}

/// Each formula's cross-validated error, over the winner's fit.
pub fn selection(label: &str, trials: &[Trial], winner: &Curve) -> Result<String> {
    let points = |error: fn(&Trial) -> Option<f64>| {
        trials.iter().filter_map(move |trial| Some((trial.place, error(trial)?)))
    };
    let mut errors = Panel::new(label, "held-out MSE")
        .layer("all folds run", Mark::Dots, BLUE, points(|trial| trial.loss))
        .layer("dropped early: at least this", Mark::Rings, GREY, points(|trial| trial.at_least))
        .layer(
            "chosen",
            Mark::Dots,
            VERMILION,
            points(|trial| trial.loss.filter(|_| trial.is_chosen)),
        );
    if trials.iter().all(|trial| trial.place.fract() == 0.0) {
        errors = errors.whole_x();
    }
    page(&format!("Chosen: {}", winner.title), 560, |page| {
        let areas = page.split_evenly((2, 1));
        errors.draw(&areas[0])?;
        Axis::new(winner).series().draw(&areas[1])
    })
}
