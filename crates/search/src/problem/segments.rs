//! Rows that belong together.

use std::ops::Range;

use crate::model::RowList;

/// Cuts the rows into stretches that are separate records, such as a model's several outputs.
/// The last row of one is no neighbour of the first row of the next. The default is one stretch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Segments {
    /// The rows at which a stretch begins, ascending.
    starts: Vec<usize>,
}

impl Segments {
    /// Begins a new stretch at each of these rows.
    pub fn starting_at(rows: impl IntoIterator<Item = usize>) -> Self {
        Self::default().cut_at(rows)
    }

    pub(crate) fn cut_at(mut self, rows: impl IntoIterator<Item = usize>) -> Self {
        self.starts.extend(rows);
        self.starts.sort_unstable();
        self
    }

    /// The places among `rows`, which ascend, of each stretch that has any of them.
    pub(crate) fn among(&self, rows: &RowList) -> Vec<Range<usize>> {
        let ends = self.starts.iter().map(|&start| rows.before(start));
        let ranges =
            ends.chain([rows.len()]).scan(0, |from, end| Some(std::mem::replace(from, end)..end));
        ranges.filter(|range| !range.is_empty()).collect()
    }
}
