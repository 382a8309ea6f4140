//! The figure of groups that were fitted apart.

use super::fit::{Axis, Curve};
use super::page;
use crate::error::Result;

/// The most groups on a page.
pub const MOST_PANELS: usize = 24;
const COLUMNS: usize = 3;
const PANEL_HEIGHT: u32 = 230;

/// A panel for each of some `curves`, under its group's name.
pub fn groups(title: &str, curves: &[(String, Curve)]) -> Result<String> {
    let columns = curves.len().clamp(1, COLUMNS);
    let rows = curves.len().div_ceil(columns).max(1);
    page(title, rows as u32 * PANEL_HEIGHT, |page| {
        let mut panels = curves.iter().zip(page.split_evenly((rows, columns)));
        panels.try_for_each(|((name, curve), area)| {
            Axis::new(curve).named_series("", name).draw(&area)
        })
    })
}
