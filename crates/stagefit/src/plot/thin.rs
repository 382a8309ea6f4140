//! Drops the points that would not show, so that a million rows make a small file.

use std::collections::HashSet;
use std::ops::Range;

pub type Point = (f64, f64);

/// Strips across a line's width: about one for each pixel.
const STRIPS: f64 = 900.0;
const MAX_DOTS: usize = 2000;

/// The unbroken stretches of a line whose `x` ascends, with the highest and lowest point of each
/// strip. A point that is not finite breaks the line, unless the break would be too narrow to see.
pub fn line(points: &[Point], x: &Range<f64>) -> Vec<Vec<Point>> {
    let strip = |point: &Point| (share(point.0, x) * STRIPS) as i64;
    let mut stretches = vec![Vec::new()];
    for points in points.chunk_by(|a, b| strip(a) == strip(b)) {
        let finite = || points.iter().enumerate().filter(|(_, point)| is_finite(point));
        let by_height = |a: &(usize, &Point), b: &(usize, &Point)| a.1.1.total_cmp(&b.1.1);
        let Some(((low, _), (high, _))) =
            finite().min_by(by_height).zip(finite().max_by(by_height))
        else {
            stretches.push(Vec::new());
            continue;
        };
        let ends = [points[low.min(high)], points[low.max(high)]];
        stretches
            .last_mut()
            .into_iter()
            .for_each(|last| last.extend(&ends[..1 + usize::from(low != high)]));
    }
    stretches.retain(|stretch| !stretch.is_empty());
    stretches
}

/// One point from each cell of the finest grid that leaves few enough. Outliers always stay.
pub fn dots(points: &[Point], x: &Range<f64>, y: &Range<f64>) -> Vec<Point> {
    let mut kept = Vec::from_iter(points.iter().copied().filter(is_finite));
    let mut cells = 256.0;
    while kept.len() > MAX_DOTS {
        let mut seen = HashSet::new();
        kept.retain(|point| {
            seen.insert(((share(point.0, x) * cells) as i32, (share(point.1, y) * cells) as i32))
        });
        cells *= 0.8;
    }
    kept
}

fn share(value: f64, range: &Range<f64>) -> f64 {
    (value - range.start) / (range.end - range.start)
}

fn is_finite(point: &Point) -> bool {
    point.0.is_finite() && point.1.is_finite()
}
