//! The figure of a fit.

use std::ops::Range;

use search::StageSummary;

use super::panel::{Mark, Panel, span};
use super::{BLUE, COLOURS, GREY, INK, VERMILION, ZOOM, page};
use crate::error::Result;
use crate::text::{number, rounded};

/// A longer series is drawn as a line.
const MAX_DOTTED_ROWS: usize = 400;
const MAX_STAGES: usize = 4;
/// More held-out stretches than this would shade everything.
const MAX_BANDS: usize = 50;
/// The most groups that are drawn on one pair of axes.
const MAX_GROUPS: usize = 100;

/// A fit's rows, in the order fitted.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    /// What the rows are drawn along.
    pub x: Vec<f64>,
    pub observed: Vec<f64>,
    pub predicted: Vec<f64>,
    pub is_scored: Vec<bool>,
    /// Ascending.
    pub held_out: Vec<usize>,
    /// Each group's name and rows, if it has parameters of its own.
    pub groups: Vec<(String, Range<usize>)>,
}

/// The data and model, the residuals, observed against predicted, and each stage's progress.
pub fn fit<'s>(curve: &Curve, stages: impl Iterator<Item = &'s StageSummary>) -> Result<String> {
    page(&curve.title, 730, |page| {
        let (top, rest) = page.split_vertically(ZOOM * 280);
        let (middle, bottom) = rest.split_vertically(ZOOM * 180);
        let (left, right) = bottom.split_horizontally(ZOOM * 330);
        let axis = Axis::new(curve);
        axis.series().draw(&top)?;
        axis.residuals().draw(&middle)?;
        one_to_one(curve).draw(&left)?;
        let stages = Vec::from_iter(stages.take(MAX_STAGES));
        for (index, (stage, area)) in
            stages.iter().zip(right.split_evenly((1, stages.len().max(1)))).enumerate()
        {
            // Later digits would only stretch the axis over noise.
            let history =
                || stage.history.iter().map(|&(runs, best)| (runs as f64, rounded(best, 4)));
            Panel::new("evaluations", &stage.objective)
                .layer(&format!("stage {}", index + 1), Mark::Line, BLUE, history())
                .layer("", Mark::Dots, BLUE, history().next_back())
                .x_ticks(short_count)
                .draw(&area)?;
        }
        Ok(())
    })
}

/// The rows in order along `x`.
pub(super) struct Axis<'a> {
    curve: &'a Curve,
    /// Each row that has a place on the axis, with that place, ascending.
    places: Vec<(usize, f64)>,
    held_out: Vec<Range<f64>>,
    /// Whether neighbours on the axis are neighbouring rows.
    is_series: bool,
}

impl<'a> Axis<'a> {
    pub fn new(curve: &'a Curve) -> Self {
        let mut places = Vec::from_iter(curve.x.iter().copied().enumerate());
        places.retain(|(_, place)| !place.is_nan());
        let is_series = places.is_sorted_by_key(|&(_, place)| place);
        places.sort_by(|a, b| a.1.total_cmp(&b.1));
        let is_held = |(row, _): &(usize, f64)| curve.held_out.binary_search(row).is_ok();
        let stretches =
            places.chunk_by(|a, b| is_held(a) == is_held(b)).filter(|run| is_held(&run[0]));
        let mut held_out = Vec::from_iter(stretches.map(|run| run[0].1..run[run.len() - 1].1));
        if held_out.len() > MAX_BANDS {
            held_out.clear();
        }
        Self { curve, places, held_out, is_series }
    }

    pub fn series(&self) -> Panel {
        self.named_series("data", "model")
    }

    /// The same, with these names in its key. Groups have theirs instead, if their colours differ.
    pub fn named_series(&self, data: &str, model: &str) -> Panel {
        let Curve { x_label, y_label, observed, predicted, groups, .. } = self.curve;
        let panel = Panel::new(x_label, y_label).shade(&self.held_out);
        if groups.is_empty() {
            return panel.layer(data, self.mark(), GREY, self.points(|row| observed[row])).layer(
                model,
                Mark::Line,
                BLUE,
                self.points(|row| predicted[row]),
            );
        }
        let drawn =
            groups.iter().step_by(groups.len().div_ceil(MAX_GROUPS)).zip(COLOURS.iter().cycle());
        drawn.fold(panel, |panel, ((name, rows), &colour)| {
            let places = Vec::from_iter(self.places.iter().filter(|(row, _)| rows.contains(row)));
            let name = if groups.len() <= COLOURS.len() { name } else { "" };
            let panel = panel.layer(
                "",
                Mark::Dots,
                colour,
                places.iter().map(|own| (own.1, observed[own.0])),
            );
            panel.layer(
                name,
                Mark::Line,
                colour,
                places.iter().map(|own| (own.1, predicted[own.0])),
            )
        })
    }

    fn residuals(&self) -> Panel {
        let Curve { x_label, observed, predicted, .. } = self.curve;
        let ends = self.places.first().into_iter().chain(self.places.last());
        Panel::new(x_label, "data - model")
            .shade(&self.held_out)
            .layer(
                "residuals",
                self.mark(),
                GREY,
                self.points(|row| observed[row] - predicted[row]),
            )
            .layer("", Mark::Line, INK, ends.map(|&(_, place)| (place, 0.0)))
    }

    fn points(&self, value: impl Fn(usize) -> f64) -> impl Iterator<Item = (f64, f64)> {
        self.places.iter().map(move |&(row, place)| (place, value(row)))
    }

    fn mark(&self) -> Mark {
        if self.is_series && self.places.len() > MAX_DOTTED_ROWS { Mark::Line } else { Mark::Dots }
    }
}

fn one_to_one(Curve { observed, predicted, is_scored, held_out, .. }: &Curve) -> Panel {
    let points = |held: bool| {
        let rows = (0..observed.len())
            .filter(move |row| is_scored[*row] && held_out.binary_search(row).is_ok() == held);
        rows.map(|row| (predicted[row], observed[row]))
    };
    let ends = span(points(false).chain(points(true)).flat_map(<[f64; 2]>::from), 0.0);
    Panel::new("predicted", "observed")
        .layer("fitted", Mark::Dots, BLUE, points(false))
        .layer("held out", Mark::Dots, VERMILION, points(true))
        .layer("1:1", Mark::Line, INK, [(ends.start, ends.start), (ends.end, ends.end)])
}

/// A tick such as `150k`, or nothing between whole numbers.
fn short_count(count: f64) -> String {
    match rounded(count, 7) {
        count if count >= 1e6 => number(count / 1e6) + "M",
        count if count >= 1e4 => number(count / 1e3) + "k",
        count if count.fract() == 0.0 => number(count),
        _ => String::new(),
    }
}
