//! The figure of a fit.

use std::ops::Range;

use super::panel::{Mark, Panel, span};
use super::{BLUE, GREY, INK, VERMILION, ZOOM, page};
use crate::output::{number, rounded};
use crate::report::Fitted;

/// A longer series is drawn as a line.
const MAX_DOTTED_ROWS: usize = 400;
const MAX_STAGES: usize = 4;
/// More held-out stretches than this would shade everything.
const MAX_BANDS: usize = 50;

/// The data and model, the residuals, observed against predicted, and each stage's progress.
pub fn fit(fitted: &Fitted) -> anyhow::Result<String> {
    page(&fitted.problem.formula.to_string(), 730, |page| {
        let (top, rest) = page.split_vertically(ZOOM * 280);
        let (middle, bottom) = rest.split_vertically(ZOOM * 180);
        let (left, right) = bottom.split_horizontally(ZOOM * 330);
        let axis = Axis::new(fitted)?;
        axis.series(fitted).draw(&top)?;
        axis.residuals(fitted).draw(&middle)?;
        one_to_one(fitted).draw(&left)?;
        let stages = &fitted.fit.account.stages[..fitted.fit.account.stages.len().min(MAX_STAGES)];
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

/// What the rows are drawn along: the model's only input, or else the time, or else their number.
pub(super) struct Axis {
    label: String,
    /// Each row that has a place on the axis, with that place, ascending.
    places: Vec<(usize, f64)>,
    held_out: Vec<Range<f64>>,
    /// Whether neighbours on the axis are neighbouring rows.
    is_series: bool,
}

impl Axis {
    pub fn new(Fitted { problem, held_out, .. }: &Fitted) -> anyhow::Result<Self> {
        let rows = &problem.data.rows;
        let only_input = match Vec::from_iter(problem.inputs())[..] {
            [(_, series)] if !problem.formula.depends_on_row_order() => Some(series.column),
            _ => None,
        };
        let (label, mut places) = match only_input.or(rows.clock()) {
            Some(column) => {
                let scale = column.time_scale().filter(|scale| !scale.in_years());
                let label = scale.map_or(column.name(), |scale| scale.to_string());
                (label, Vec::from_iter(rows.values(column)?.iter().copied().enumerate()))
            }
            None => ("row".into(), (0..rows.len()).map(|row| (row, row as f64 + 1.0)).collect()),
        };
        places.retain(|(_, place)| !place.is_nan());
        let is_series = places.is_sorted_by_key(|&(_, place)| place);
        places.sort_by(|a, b| a.1.total_cmp(&b.1));
        let is_held = |(row, _): &(usize, f64)| held_out.binary_search(row).is_ok();
        let stretches =
            places.chunk_by(|a, b| is_held(a) == is_held(b)).filter(|run| is_held(&run[0]));
        let mut held_out = Vec::from_iter(stretches.map(|run| run[0].1..run[run.len() - 1].1));
        if held_out.len() > MAX_BANDS {
            held_out.clear();
        }
        Ok(Self { label, places, held_out, is_series })
    }

    pub fn series(&self, Fitted { problem, model, fit, .. }: &Fitted) -> Panel {
        Panel::new(&self.label, problem.response_label())
            .shade(&self.held_out)
            .layer("data", self.mark(), GREY, self.points(|row| model.observed()[row]))
            .layer("model", Mark::Line, BLUE, self.points(|row| fit.predicted[row]))
    }

    fn residuals(&self, Fitted { model, fit, .. }: &Fitted) -> Panel {
        let ends = self.places.first().into_iter().chain(self.places.last());
        Panel::new(&self.label, "data - model")
            .shade(&self.held_out)
            .layer(
                "residuals",
                self.mark(),
                GREY,
                self.points(|row| model.observed()[row] - fit.predicted[row]),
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

fn one_to_one(fitted: &Fitted) -> Panel {
    let (observed, predicted) = (fitted.model.observed(), &fitted.fit.predicted);
    let points = |held_out| fitted.scored_rows(held_out).map(|row| (predicted[row], observed[row]));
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
