//! Text in aligned columns.

use std::fmt;

use super::printable;

/// A longer cell runs over, so that it does not push every other row aside.
const MAX_WIDTH: usize = 48;

/// The side of its column that a cell keeps to.
#[derive(Debug, Clone, Copy)]
pub enum Align {
    /// For words.
    Left,
    /// For numbers.
    Right,
}

/// Rows of cells, displayed indented and aligned.
#[derive(Debug)]
pub struct Grid {
    aligns: Vec<Align>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    /// A grid with one column for each of `aligns`.
    pub fn new(aligns: impl Into<Vec<Align>>) -> Self {
        Self { aligns: aligns.into(), rows: Vec::new() }
    }

    /// Adds a row, which may stop short of the last column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| printable(cell.as_ref())).collect());
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |index: usize| {
            let lengths = self.rows.iter().filter_map(|row| Some(row.get(index)?.chars().count()));
            lengths.max().unwrap_or(0).min(MAX_WIDTH)
        };
        let widths: Vec<usize> = (0..self.aligns.len()).map(width).collect();
        for row in &self.rows {
            let pad = |((cell, &width), align): ((&String, &usize), &Align)| match align {
                Align::Left => format!("  {cell:<width$}"),
                Align::Right => format!("  {cell:>width$}"),
            };
            let line: String = row.iter().zip(&widths).zip(&self.aligns).map(pad).collect();
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
