//! What a cell or a column holds.

use serde::{Serialize, Serializer};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Numbers.
    Number,
    /// Dates or decimal years, as numbers on a [`TimeScale`](crate::TimeScale).
    Time,
    /// Times of day, as numbers on a [`DayScale`](crate::DayScale).
    TimeOfDay,
    /// Names of months or seasons, as 1 to 12.
    Month,
    /// Anything else. It has [`Labels`](crate::Labels) in place of numbers.
    Text,
    /// Missing values only.
    Empty,
}

impl Kind {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Time => "time",
            Self::TimeOfDay => "time_of_day",
            Self::Month => "month",
            Self::Text => "text",
            Self::Empty => "empty",
        }
    }

    /// Whether such a cell marks its line as data. Month names do not, as they also head columns.
    pub(crate) fn is_value(self) -> bool {
        matches!(self, Self::Number | Self::Time | Self::TimeOfDay)
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
