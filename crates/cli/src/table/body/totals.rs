//! Finds a last row of totals that has no label.

use crate::table::{Column, Kind, Table};

/// Leaves out the last row if it starts with an empty cell and its numbers are the sums above.
pub fn drop_unlabelled(table: &mut Table) {
    // Among fewer rows, a value could equal the sum by chance.
    const FEWEST_ROWS: usize = 4;

    let ends_blank = |column: &Column| column.values.last().is_some_and(|value| value.is_nan());
    if table.rows < FEWEST_ROWS || !table.columns.first().is_some_and(ends_blank) {
        return;
    }
    let mut filled = table.columns.iter().filter(|c| c.kind != Kind::Text && !ends_blank(c));
    if !(filled.next().is_some_and(ends_in_sum) && filled.all(ends_in_sum)) {
        return;
    }
    table.rows -= 1;
    let line = table.line(table.rows);
    let last = table.format.trailer.as_ref().map_or(line, |lines| *lines.end());
    table.format.trailer = Some(line..=last);
    for column in &mut table.columns {
        if column.values.pop().is_none_or(f64::is_nan) {
            column.missing = column.missing.saturating_sub(1);
        }
    }
}

fn ends_in_sum(column: &Column) -> bool {
    let Some((&last, above)) = column.values.split_last() else { return false };
    let sum: f64 = above.iter().filter(|value| !value.is_nan()).sum();
    (sum - last).abs() < 1e-5 * last.abs() && !above.contains(&last)
}
