//! One column, and its values as numbers.

use std::sync::OnceLock;

use crate::cell::date::{self, Spelling};
use crate::cell::number;
use crate::choice::DateOrder;
use crate::error::{Error, Fault};
use crate::kind::Kind;
use crate::labels::{Cells, Codes, Labels};
use crate::note::Note;
use crate::scale::DAY_HOURS;
use crate::scale::{DayScale, TimeScale};

/// A named column of a [`Table`](crate::Table).
#[derive(Clone, Debug)]
pub struct Column {
    /// Empty if the header does not name it.
    pub(crate) heading: String,
    pub(crate) number: usize,
    pub(crate) kind: Kind,
    /// Seconds since 1970 for dates, until a scale is chosen. Empty for text.
    pub(crate) values: Vec<f64>,
    /// Empty unless it is text.
    pub(crate) cells: Cells,
    pub(crate) codes: Codes,
    /// Most columns never name groups, so they are sorted into levels only on demand.
    pub(crate) labels: OnceLock<Labels>,
    pub(crate) missing: usize,
    pub(crate) fault: Option<Fault>,
    pub(crate) notes: Vec<Note>,
    pub(crate) scale: Option<TimeScale>,
    pub(crate) day_scale: Option<DayScale>,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) role: Role,
}

/// A column's part in the table's time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Other,
    /// A year, month or the like that went into the time axis.
    TimePart,
    DecimalYears,
}

impl Column {
    pub(crate) fn new(heading: String, number: usize, kind: Kind, values: Vec<f64>) -> Self {
        Self {
            heading,
            number,
            kind,
            missing: values.iter().filter(|value| value.is_nan()).count(),
            values,
            cells: Cells::default(),
            codes: Codes::default(),
            labels: OnceLock::new(),
            fault: None,
            notes: Vec::new(),
            scale: None,
            day_scale: None,
            date_order: None,
            role: Role::Other,
        }
    }

    pub(crate) fn of_text(heading: String, number: usize, cells: Cells) -> Self {
        let (missing, fault) = (cells.missing(), Some(Fault::Text));
        Self { cells, missing, fault, ..Self::new(heading, number, Kind::Text, Vec::new()) }
    }

    /// Its name in the header, or else `column1`, `column2` and so on.
    pub fn name(&self) -> String {
        if self.heading.is_empty() {
            format!("column{}", self.number)
        } else {
            self.heading.clone()
        }
    }

    /// Its place in the table, from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    /// What it holds.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// One finite number a row, or NaN where the value is missing.
    pub fn values(&self) -> Result<&[f64], Error> {
        match &self.fault {
            Some(fault) => Err(self.error(fault.clone())),
            None => Ok(&self.values),
        }
    }

    /// Its texts, if it is a [`Kind::Text`] column.
    pub fn labels(&self) -> Option<&Labels> {
        (self.kind == Kind::Text).then(|| self.labels.get_or_init(|| self.cells.labels()))
    }

    /// Its values as the names of groups, whatever it holds. Numbers are in their shortest form, but
    /// for codes such as `007`, which stay as they were written. So does every cell of a column among
    /// [`Options::labels`](crate::Options::labels), except that 2.0 is 2.
    pub fn categories(&self) -> Result<&Labels, Error> {
        if let Some(labels) = self.labels() {
            return Ok(labels);
        } else if self.kind != Kind::Number {
            self.values()?;
        }
        Ok(self.labels.get_or_init(|| {
            let keys = self.values.iter().zip(self.codes.by_row()).map(|(value, code)| {
                code.map(Err).or_else(|| (!value.is_nan()).then_some(Ok((value + 0.0).to_bits())))
            });
            Labels::of(keys, |key| match key {
                Ok(bits) => self.display(f64::from_bits(bits)),
                Err(code) => String::from_utf8_lossy(code).into_owned(),
            })
        }))
    }

    /// Why [`values`](Self::values) fails, if it does.
    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref()
    }

    /// The number of rows with no value.
    pub fn missing(&self) -> usize {
        self.missing
    }

    /// The scale of a [`Kind::Time`] column.
    pub fn time_scale(&self) -> Option<TimeScale> {
        self.scale
    }

    /// The scale of a [`Kind::TimeOfDay`] column.
    pub fn day_scale(&self) -> Option<DayScale> {
        self.day_scale
    }

    /// The order of day and month, if its dates end with their year.
    pub fn date_order(&self) -> Option<DateOrder> {
        self.date_order
    }

    /// The least and greatest of its values, if it has any.
    pub fn range(&self) -> Option<(f64, f64)> {
        // Each lane has its own ends, so that the loop runs on vectors.
        let (chunks, tail) = self.values.as_chunks::<8>();
        let (mut lows, mut highs) = ([f64::INFINITY; 8], [f64::NEG_INFINITY; 8]);
        for chunk in chunks {
            for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(chunk) {
                (*low, *high) = widen((*low, *high), value);
            }
        }
        range(lows.iter().chain(&highs).chain(tail).copied().filter(|value| value.is_finite()))
    }

    /// Whether its values are dates that were put on a scale, and not the file's own numbers.
    pub fn holds_dates(&self) -> bool {
        self.scale.is_some_and(|scale| self.role != Role::DecimalYears || !scale.in_years())
    }

    /// Whether the file gave its times as years, such as 1950.04.
    pub fn is_decimal_years(&self) -> bool {
        self.role == Role::DecimalYears
    }

    /// Writes `value` as a date if the column holds dates, and otherwise as a number.
    pub fn display(&self, value: f64) -> String {
        let scale = self.scale.filter(|_| self.holds_dates());
        scale.and_then(|scale| scale.date(value)).unwrap_or_else(|| value.to_string())
    }

    /// Reads a number, date or time that a user typed, such as the end of a range, onto this
    /// column's scale. Among dates, a bare year or month means its first instant.
    pub fn parse(&self, text: &str) -> Result<f64, Error> {
        let text = text.trim();
        let value = match (self.scale, number::parse(text.as_bytes(), None)) {
            (Some(scale), Some(value)) => self.year_or_count(text, value, scale),
            (Some(scale), None) => self.typed_date(text).map(|seconds| scale.value(seconds)),
            (None, Some(value)) => Ok(value),
            (None, None) => self.typed_time_of_day(text),
        };
        value.map_err(|fault| self.error(fault))
    }

    fn typed_time_of_day(&self, text: &str) -> Result<f64, Fault> {
        let not_a_number = || Fault::Typed { text: text.into(), expected: "a number" };
        let scale = self.day_scale.ok_or_else(not_a_number)?;
        let hours = date::time_of_day(text.as_bytes()).ok_or_else(not_a_number)? / date::HOUR;
        let day = scale.day_of(hours).or_else(|| scale.only_day_of(hours));
        Ok(scale.value(hours + DAY_HOURS * day.ok_or(Fault::WhichDay { unit: scale.unit })?))
    }

    fn year_or_count(&self, text: &str, count: f64, scale: TimeScale) -> Result<f64, Fault> {
        let year = text.parse().ok().filter(|&year: &i16| text.len() == 4 && year >= 1000);
        let start = |year| date::midnight(year, 1, 1).map(|seconds| scale.value(seconds));
        let (Some(year), Some((first, last))) = (year, self.range()) else { return Ok(count) };
        let Some(new_year) = start(year) else { return Ok(count) };
        if scale.in_years() {
            return Ok(if self.role == Role::DecimalYears { count } else { new_year });
        }
        let near_record = start(year - 10) <= Some(last) && start(year + 10) >= Some(first);
        match (near_record, (first..=last).contains(&count)) {
            (true, true) => Err(Fault::YearOrCount(text.into())),
            (true, false) => Ok(new_year),
            (false, _) => Ok(count),
        }
    }

    fn typed_date(&self, text: &str) -> Result<f64, Fault> {
        let seconds = date::parse(text.as_bytes()).and_then(|moment| {
            match (moment.spelling, self.date_order) {
                (Spelling::BareMonth, _) => date::from_seconds(moment.seconds)
                    .and_then(|middle| date::midnight(middle.year(), middle.month(), 1)),
                (Spelling::EitherOrder | Spelling::Dotted, Some(DateOrder::MonthFirst)) => {
                    Some(moment.seconds + date::month_first_shift(text.as_bytes())?)
                }
                (Spelling::EitherOrder, None) => None,
                _ => Some(moment.seconds),
            }
        });
        let expected = "a number or a date with one reading, such as 2024-01-31";
        seconds.ok_or_else(|| Fault::Typed { text: text.into(), expected })
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        Error::Column { name: self.name(), fault }
    }

    /// The heading's first word in lower case, so that `Year (UTC)` gives `year`.
    pub fn keyword(&self) -> String {
        let mut words = self.heading.split(|c: char| c.is_whitespace() || "([".contains(c));
        words.next().unwrap_or_default().to_lowercase()
    }
}

/// The least and greatest of `values`, passing over NaN.
pub(crate) fn range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    (low <= high).then_some((low, high))
}

fn widen((low, high): (f64, f64), value: f64) -> (f64, f64) {
    (if value < low { value } else { low }, if value > high { value } else { high })
}
