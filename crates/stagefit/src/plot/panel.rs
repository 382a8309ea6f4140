//! One pair of axes, with its lines, dots and shading.

use std::ops::Range;

use plotters::prelude::*;

use super::thin::{self, Point};
use super::{Area, Drawn, GREY, ORANGE, ZOOM, font, label};
use crate::text::significant;

/// How a layer's points are drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    /// Joined, in order of `x`.
    Line,
    /// Joined, and as they are: for a few points that may share an `x`.
    Path,
    Dots,
    Rings,
}

struct Layer {
    name: String,
    mark: Mark,
    colour: RGBColor,
    points: Vec<Point>,
}

#[derive(Default)]
pub struct Panel {
    x_label: String,
    y_label: String,
    layers: Vec<Layer>,
    shaded: Vec<Range<f64>>,
    /// Writes the ticks of an `x` axis that is not plain numbers.
    x_ticks: Option<Box<dyn Fn(f64) -> String>>,
}

impl Panel {
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        Self { x_label: x_label.into(), y_label: y_label.into(), ..Self::default() }
    }

    /// Adds points over the earlier ones. A layer with a name and any points is in the key.
    pub fn layer(
        mut self,
        name: &str,
        mark: Mark,
        colour: RGBColor,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        self.layers.push(Layer {
            name: name.into(),
            mark,
            colour,
            points: points.into_iter().collect(),
        });
        self.layers.retain(|layer| !layer.points.is_empty());
        self
    }

    /// Marks stretches of `x` as held out.
    pub fn shade(self, shaded: &[Range<f64>]) -> Self {
        Self { shaded: shaded.to_vec(), ..self }
    }

    pub fn x_ticks(self, write: impl Fn(f64) -> String + 'static) -> Self {
        Self { x_ticks: Some(Box::new(write)), ..self }
    }

    /// Labels only the ticks of `x` that are whole numbers.
    pub fn whole_x(self) -> Self {
        self.x_ticks(|x| {
            if (x - x.round()).abs() < 1e-6 { significant(x.round(), 11) } else { String::new() }
        })
    }

    pub fn draw(&self, area: &Area) -> Drawn {
        let points = || self.layers.iter().flat_map(|layer| &layer.points);
        let (x, y) =
            (span(points().map(|point| point.0), 0.02), span(points().map(|point| point.1), 0.06));
        let (width, height) = area.dim_in_pixel();
        let (key, area) = area.split_vertically(ZOOM * 22);
        self.draw_key(&key)?;
        let mut chart = ChartBuilder::on(&area)
            .margin_right(ZOOM * 20)
            .margin_left(ZOOM * 8)
            .x_label_area_size(ZOOM * 40)
            .y_label_area_size(ZOOM * 70)
            .build_cartesian_2d(x.clone(), y.clone())?;
        // Ticks are sums of rounded steps, so one that should be zero may be slightly off it.
        let tick = |value: f64, range: &Range<f64>| {
            significant(
                if value.abs() < 1e-9 * (range.end - range.start) { 0.0 } else { value },
                11,
            )
        };
        chart
            .configure_mesh()
            .x_desc(label(&self.x_label, (width / ZOOM / 9) as usize))
            .y_desc(label(&self.y_label, (height / ZOOM / 9) as usize))
            .x_labels((width / ZOOM / 75).max(3) as usize)
            .y_labels(7)
            .x_label_formatter(&|&value| {
                self.x_ticks.as_ref().map_or_else(|| tick(value, &x), |write| write(value))
            })
            .y_label_formatter(&|&value| tick(value, &y))
            .label_style(font(14))
            .axis_desc_style(font(15))
            .axis_style(GREY.stroke_width(ZOOM))
            .bold_line_style(RGBColor(235, 235, 235).stroke_width(ZOOM))
            .max_light_lines(0)
            .set_all_tick_mark_size(ZOOM * 3)
            .draw()?;
        let band = |held: &Range<f64>| {
            Rectangle::new([(held.start, y.start), (held.end, y.end)], shading())
        };
        chart.draw_series(self.shaded.iter().map(band))?;
        for Layer { mark, colour, points, .. } in &self.layers {
            let path = |points| {
                PathElement::new(
                    points,
                    colour.stroke_width(if *mark == Mark::Path { 5 } else { ZOOM }),
                )
            };
            let radius = if points.len() > 100 { 5 } else { 10 };
            let circles = |style: ShapeStyle| {
                thin::dots(points, &x, &y)
                    .into_iter()
                    .map(move |point| Circle::new(point, radius, style))
            };
            match mark {
                Mark::Line => chart.draw_series(thin::line(points, &x).into_iter().map(path))?,
                Mark::Path => chart.draw_series([path(points.clone())])?,
                Mark::Dots => chart.draw_series(circles(
                    colour.mix(if points.len() > 100 { 0.7 } else { 1.0 }).filled(),
                ))?,
                Mark::Rings => chart.draw_series(circles(colour.stroke_width(ZOOM)))?,
            };
        }
        Ok(())
    }

    /// The key is one row above the axes, where it hides no data.
    fn draw_key(&self, area: &Area) -> Drawn {
        let zoom = ZOOM as i32;
        let (mut left, middle) = (78 * zoom, 12 * zoom);
        let mut entry = |name: &str| {
            let (name, centre) = (label(name, 28), left + 7 * zoom);
            area.draw_text(&name, &font(14), (left + 19 * zoom, middle - 4 * zoom))?;
            left += (30 + 6 * name.chars().count() as i32) * zoom;
            Drawn::Ok(centre)
        };
        for Layer { name, mark, colour, .. } in
            self.layers.iter().filter(|layer| !layer.name.is_empty())
        {
            let centre = entry(name)?;
            let ends = [(centre - 7 * zoom, middle), (centre + 7 * zoom, middle)];
            match mark {
                Mark::Line | Mark::Path => {
                    area.draw(&PathElement::new(ends, colour.stroke_width(2 * ZOOM)))?
                }
                Mark::Dots => area.draw(&Circle::new((centre, middle), 10, colour.filled()))?,
                Mark::Rings => {
                    area.draw(&Circle::new((centre, middle), 10, colour.stroke_width(ZOOM)))?
                }
            }
        }
        if !self.shaded.is_empty() {
            let centre = entry("held out")?;
            let corners =
                [(centre - 7 * zoom, middle - 5 * zoom), (centre + 7 * zoom, middle + 5 * zoom)];
            area.draw(&Rectangle::new(corners, shading()))?;
        }
        Ok(())
    }
}

fn shading() -> ShapeStyle {
    ORANGE.mix(0.18).filled()
}

/// The range of the finite `values` with a `margin` on each side, wide enough to have ticks.
pub fn span(values: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    const LARGEST: f64 = 1e300;
    let values =
        values.filter(|value| value.is_finite()).map(|value| value.clamp(-LARGEST, LARGEST));
    let (low, high) =
        values.map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let size = low.abs().max(high.abs());
    let margin = match high - low {
        _ if size < 1.0 / LARGEST => 1.0,
        width if width <= 1e-10 * size => 0.05 * size,
        width => margin * width,
    };
    low - margin..high + margin
}
