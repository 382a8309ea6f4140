//! Notices records that are fitted as one, though a column tells them apart.

use std::collections::HashMap;

use table::{Column, Kind};

use super::Problem;

/// The rows that are looked at. In a longer table they are those of the earliest times.
const MOST_ROWS: usize = 20_000;
const FIRST_TIMES: usize = 1000;

impl Problem<'_> {
    /// The names of a column whose values repeat, and of an unused one that separates the repeats.
    pub fn pooled(&self) -> Option<(String, String)> {
        let (data, mut inputs) = (self.data, self.inputs());
        let only_input = inputs.next().filter(|_| inputs.next().is_none()).map(|own| own.1.column);
        let clock = data.rows.clock().or(only_input).filter(|_| self.indexes.is_empty())?;
        let is_unused = |column: &&Column| {
            let mut used = self
                .columns
                .iter()
                .map(|own| own.1.column)
                .chain([clock])
                .chain(data.labels.iter().copied());
            used.all(|own| own.number() != column.number())
        };
        let mut unused = data.table.variables().iter().filter(is_unused).peekable();
        unused.peek()?;
        let times = data.rows.values(clock).ok()?;
        let restarts = Vec::from_iter((1..times.len()).filter(|&row| times[row] < times[row - 1]));
        (!restarts.is_empty() || times.windows(2).any(|pair| pair[0] == pair[1])).then_some(())?;

        let latest = times
            [times.len().min(restarts.first().map_or(MOST_ROWS, |&row| row.min(FIRST_TIMES))) - 1];
        let latest = if times.len() > MOST_ROWS { latest } else { f64::INFINITY };

        // Many of the rows share their time with a row of another group.
        let shares_times = |column: &Column| {
            let (labels, mut first, mut shared) = (column.labels()?, HashMap::new(), 0);
            let rows = Vec::from_iter(
                (0..times.len()).filter(|&row| times[row] <= latest).take(MOST_ROWS),
            );
            for &row in &rows {
                let code = labels.code(data.rows.source(row));
                shared += usize::from(*first.entry(times[row].to_bits()).or_insert(code) != code);
            }
            Some(4 * shared > rows.len() && 2 * labels.levels().len() <= data.table.rows())
        };
        // In the file, the time goes back just where the column changes.
        let marks_restarts = |column: &Column| {
            let (values, clock) = (column.values().ok()?, clock.values().ok()?);
            let rows = data.rows.sources(0..times.len());
            let mut changes = 0;
            for pair in rows.windows(2) {
                let is_change = values[pair[0]] != values[pair[1]];
                (is_change == (clock[pair[1]] < clock[pair[0]])).then_some(())?;
                changes += usize::from(is_change);
            }
            Some(changes > 0 && 3 * (changes + 1) <= rows.len())
        };
        let separates = |column: &&Column| match column.kind() {
            Kind::Text => shares_times(column) == Some(true),
            kind => kind == Kind::Number && marks_restarts(column) == Some(true),
        };
        unused.find(separates).map(|column| (clock.name(), column.name()))
    }
}
