//! Tables made from another's rows. Their rows keep their places in the file.

use crate::column::Column;
use crate::error::Error;
use crate::kind::Kind;
use crate::labels::{Cells, Codes};
use crate::place::RowLines;
use crate::table::Table;

impl Table {
    /// The table of these `rows`, which are not none.
    ///
    /// # Panics
    ///
    /// If it has no such row.
    pub fn pick(&self, rows: &[usize]) -> Self {
        self.with_columns(self.columns.iter().map(|column| column.pick(rows)).collect(), rows)
    }

    /// A wide table as a long one. The `stacked` columns go one below another in a column named
    /// `value`, beside their headings in one named `heading`. The others are repeated.
    pub fn stack(&self, stacked: &[&Column], heading: &str, value: &str) -> Result<Self, Error> {
        let rows = Vec::from_iter(stacked.iter().flat_map(|_| 0..self.rows));
        let is_kept = |column: &&Column| stacked.iter().all(|own| own.number != column.number);
        let kept = Vec::from_iter(self.columns.iter().filter(is_kept));
        let mut columns = Vec::from_iter(kept.iter().zip(1..).map(|(column, number)| Column {
            number,
            // A name such as `column3` must stay that of the same values.
            heading: if number == column.number { column.heading.clone() } else { column.name() },
            ..column.pick(&rows)
        }));
        let names = Vec::from_iter(stacked.iter().map(|column| column.name()));
        let headings = names.iter().flat_map(|name| std::iter::repeat_n(name, self.rows));
        columns.push(Column::of_text(heading.into(), columns.len() + 1, headings.collect()));
        let values = stacked.iter().map(|column| column.values()).collect::<Result<Vec<_>, _>>()?;
        columns.push(Column {
            notes: stacked.iter().flat_map(|column| column.notes.clone()).collect(),
            ..Column::new(value.into(), columns.len() + 1, Kind::Number, values.concat())
        });
        let time = self.time().and_then(|time| kept.iter().position(|c| c.number == time.number));
        Ok(Self { time, ..self.with_columns(columns, &rows) })
    }

    fn with_columns(&self, columns: Vec<Column>, rows: &[usize]) -> Self {
        let mut row_lines = RowLines::new();
        rows.iter().enumerate().for_each(|(at, &row)| row_lines.push(at, self.line(row)));
        Self {
            columns,
            rows: rows.len(),
            row_lines,
            time: self.time,
            format: self.format.clone(),
            missing_words: self.missing_words.clone(),
            notes: self.notes.clone(),
            has_row_labels: self.has_row_labels.clone(),
        }
    }
}

impl Column {
    fn pick(&self, rows: &[usize]) -> Self {
        let (heading, number) = (self.heading.clone(), self.number);
        let label = |row: usize| self.categories().ok()?.get(row);
        let mut picked = if self.kind == Kind::Text {
            let texts = rows.iter().map(|&row| label(row).unwrap_or_default());
            Self::of_text(heading, number, Cells::from_iter(texts))
        } else {
            let values = rows.iter().map(|&row| self.values[row]).collect();
            Self::new(heading, number, self.kind, values)
        };
        let mut codes = Codes::default();
        for (at, &row) in rows.iter().enumerate().filter(|&(_, &row)| self.codes.has(row)) {
            codes.push(at, label(row).unwrap_or_default().as_bytes());
        }
        (picked.fault, picked.notes) = (self.fault.clone(), self.notes.clone());
        let Self { scale, day_scale, date_order, role, .. } = *self;
        Self { codes, scale, day_scale, date_order, role, ..picked }
    }
}
