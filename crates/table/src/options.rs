//! What a caller can say about a file.

use crate::choice::{DateOrder, DecimalMark, Separator, TimeUnit};
use crate::scale::{DayScale, TimeScale};
use crate::spelling::words;

/// Settles what a file leaves open. The default works everything out from the file.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Numbers or words that mean "no value". The word `none` keeps numbers such as -999 as data.
    pub missing: Vec<String>,
    /// The names, or numbers from 1, of the columns that name groups. Their cells are kept as they are
    /// written, so that 1.1 is not 1.10, and a word among their numbers ends no table.
    pub labels: Vec<String>,
    /// The unit that dates are counted in, or times of day if the table has no dates.
    pub time_unit: Option<TimeUnit>,
    /// How to read dates such as 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// The decimal mark, for numbers such as 1,234.
    pub decimal: Option<DecimalMark>,
    /// What stands between fields.
    pub separator: Option<Separator>,
    /// The line that names the columns, or 0 if none does.
    pub header: Option<usize>,
    /// Puts dates on the scale of an earlier read, whatever `time_unit` says.
    pub time_scale: Option<TimeScale>,
    /// Puts times of day on the scale of an earlier read, whatever `time_unit` says.
    pub day_scale: Option<DayScale>,
    /// The column that the span of `day_scale` is for. Without one of this name, it is for the
    /// first column of times of day.
    pub clock: Option<String>,
}

/// The `missing` value that turns off the search for fill values.
const NO_SENTINELS: &str = "none";

impl Options {
    /// Whether the column with this `heading`, at this `index` from 0, names groups.
    pub(crate) fn is_label(&self, heading: &str, index: usize) -> bool {
        let number = (index + 1).to_string();
        self.labels.iter().map(|name| name.trim()).any(|name| {
            name.strip_prefix("column").unwrap_or(name) == number
                || !heading.is_empty() && words(name) == words(heading)
        })
    }

    pub(crate) fn finds_sentinels(&self) -> bool {
        !self.missing.iter().any(|word| word.eq_ignore_ascii_case(NO_SENTINELS))
    }
}
