//! Collects one column's cells.

use crate::cell::date::{self, Moment, Spelling};
use crate::cell::{self, number};
use crate::choice::{DateOrder, DecimalMark};
use crate::column::Column;
use crate::error::{Fault, excerpt};
use crate::kind::Kind;
use crate::labels::{Cells, Codes};
use crate::note::Note;
use crate::options::Options;

pub struct ColumnBuilder<'a> {
    kind: Kind,
    decimal: Option<DecimalMark>,
    missing_words: &'a [String],
    /// Whether its cells name groups, and whether those may be marks for no value, such as `NA`.
    is_label: bool,
    keeps_marks: bool,
    values: Vec<f64>,
    /// Kept while the column is text, or is empty and may yet prove to be.
    cells: Cells,
    codes: Codes,
    missing: usize,
    /// Whether the last cell that had no value was missing, and not a word.
    last_was_missing: Option<bool>,
    fault: Option<Fault>,
    date_parser: date::Parser,
    dates: Dates,
}

/// What is known so far about the order of day and month.
#[derive(Default)]
struct Dates {
    order: Option<DateOrder>,
    year_is_last: bool,
    /// The rows read day first that may have the month first, and their shifts to month first.
    undecided: Vec<(usize, f64)>,
    /// The fault if no date settles the order.
    doubt: Option<Fault>,
}

impl<'a> ColumnBuilder<'a> {
    pub fn new(
        kind: Kind,
        decimal: Option<DecimalMark>,
        options: &'a Options,
        is_label: bool,
    ) -> Self {
        Self {
            is_label,
            keeps_marks: is_label && !options.finds_sentinels(),
            kind,
            decimal,
            missing_words: &options.missing,
            values: Vec::new(),
            cells: Cells::default(),
            codes: Codes::default(),
            missing: 0,
            last_was_missing: None,
            fault: None,
            date_parser: date::Parser::default(),
            dates: Dates { order: options.date_order, ..Dates::default() },
        }
    }

    /// An empty column that reads cells as this one would now.
    pub fn fork(&self) -> Self {
        let dates = Dates { undecided: Vec::new(), doubt: self.dates.doubt.clone(), ..self.dates };
        let (fault, date_parser) = (self.fault.clone(), date::Parser::default());
        Self {
            values: Vec::new(),
            cells: Cells::default(),
            codes: Codes::default(),
            missing: 0,
            last_was_missing: None,
            fault,
            date_parser,
            dates,
            ..*self
        }
    }

    /// Whether the two have learnt the same about the column.
    pub fn reads_as(&self, other: &Self) -> bool {
        let known = |Self { kind, fault, dates, .. }: &Self| {
            (*kind, fault.is_some(), dates.order, dates.year_is_last, dates.doubt.is_some())
        };
        known(self) == known(other)
    }

    pub fn append(&mut self, fork: Self) {
        let undecided = fork.dates.undecided.into_iter();
        self.dates.undecided.extend(undecided.map(|(row, shift)| (self.values.len() + row, shift)));
        self.codes.append(self.values.len(), fork.codes);
        self.values.extend(fork.values);
        self.cells.append(fork.cells);
        self.missing += fork.missing;
        self.last_was_missing = fork.last_was_missing.or(self.last_was_missing);
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether a word has no place among its cells.
    pub fn holds_values(&self) -> bool {
        self.kind.is_value() && !(self.is_label && self.kind == Kind::Number)
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn ends_missing(&self) -> bool {
        !self.ends_in_value() && self.last_was_missing == Some(true)
    }

    pub fn ends_in_word(&self) -> bool {
        !self.ends_in_value() && self.last_was_missing == Some(false)
    }

    fn ends_in_value(&self) -> bool {
        self.values.last().is_some_and(|value| !value.is_nan())
    }

    /// Takes back the last cell, which stood on `line`.
    pub fn pop(&mut self, line: usize) {
        self.missing -= usize::from(self.ends_missing());
        self.values.pop();
        self.cells.pop();
        self.codes.pop(self.values.len());
        self.fault
            .take_if(|fault| matches!(fault, Fault::Unreadable { line: at, .. } if *at == line));
    }

    #[inline]
    pub fn push(&mut self, text: &[u8], line: usize) {
        if self.kind == Kind::Number
            && let Some(value) = number::parse(text, self.decimal)
        {
            if Codes::is_code(text) {
                self.codes.push(self.values.len(), text);
            } else if self.is_label {
                self.codes.push_spelling(self.values.len(), text, self.decimal);
            }
            self.values.push(value);
        } else {
            self.push_other(text, line);
        }
    }

    fn push_other(&mut self, text: &[u8], line: usize) {
        let value = match self.kind {
            Kind::Time => {
                self.date_parser.parse(text).map(|moment| self.order_date(moment, text, line))
            }
            Kind::TimeOfDay => date::time_of_day(text).map(|seconds| seconds / date::HOUR),
            Kind::Month => date::month_or_season(text).map(f64::from),
            Kind::Number | Kind::Text => None,
            Kind::Empty => {
                self.kind = cell::kind(text, self.missing_words);
                if self.kind != Kind::Empty {
                    return self.push(text, line);
                }
                None
            }
        };
        if value.is_none() {
            let is_missing = cell::is_missing(text, self.missing_words);
            self.last_was_missing = Some(is_missing);
            if is_missing {
                self.missing += 1;
            } else if self.fault.is_none() {
                self.fault = self.unreadable(text, line);
            }
            let is_kept = !is_missing || self.keeps_marks && !text.is_empty();
            if self.kind == Kind::Number && is_kept {
                self.codes.push(self.values.len(), text);
            } else if matches!(self.kind, Kind::Text | Kind::Empty) {
                let is_label = is_kept || cell::is_also_label(text, self.missing_words);
                self.cells.push(if is_label { text } else { b"" });
            }
        }
        if self.kind != Kind::Text {
            self.values.push(value.unwrap_or(f64::NAN));
        }
    }

    fn unreadable(&self, text: &[u8], line: usize) -> Option<Fault> {
        let expected = match self.kind {
            Kind::Time => "a date",
            Kind::TimeOfDay => "a time of day",
            Kind::Month => "a month",
            // The cell to show in a column of text is one that is text.
            Kind::Text if cell::kind(text, &[]).is_value() => return None,
            Kind::Text => "a number or a date",
            Kind::Number | Kind::Empty => "a number",
        };
        Some(Fault::Unreadable {
            line,
            text: excerpt(text),
            expected,
            advice: cell::advice(text, self.kind),
        })
    }

    /// The seconds of `moment` in the column's order of day and month, as far as that is known.
    fn order_date(&mut self, moment: Moment, text: &[u8], line: usize) -> f64 {
        let dates = &mut self.dates;
        match moment.spelling {
            Spelling::Plain | Spelling::BareMonth => return moment.seconds,
            Spelling::Ordered(order) => {
                if *dates.order.get_or_insert(order) != order && self.fault.is_none() {
                    self.fault = Some(Fault::MixedDateOrder { line, text: excerpt(text) });
                }
            }
            Spelling::EitherOrder | Spelling::Dotted => {
                if dates.order != Some(DateOrder::DayFirst) {
                    let shift = date::month_first_shift(text).unwrap_or(f64::NAN);
                    dates.undecided.push((self.values.len(), shift));
                }
                if moment.spelling == Spelling::EitherOrder && dates.doubt.is_none() {
                    dates.doubt = Some(Fault::DateOrder { line, text: excerpt(text) });
                }
            }
        }
        dates.year_is_last = true;
        moment.seconds
    }

    pub fn finish(mut self, heading: &str, number: usize) -> Column {
        let Dates { order, year_is_last, undecided, doubt } = self.dates;
        if order == Some(DateOrder::MonthFirst) {
            undecided.into_iter().for_each(|(row, shift)| self.values[row] += shift);
        }
        let doubt = doubt.filter(|_| order.is_none());
        let is_settled = year_is_last && doubt.is_none();
        let mut column = Column::new(heading.into(), number, self.kind, Vec::new());
        column.date_order = is_settled.then(|| order.unwrap_or(DateOrder::DayFirst));
        column.missing = self.missing;
        column.fault = self.fault.or(doubt);
        if self.kind == Kind::Text {
            // With no fault, its words all stood on lines that proved not to be rows.
            column.fault.get_or_insert(Fault::Text);
            (column.missing, column.cells) = (self.cells.missing(), self.cells);
        } else {
            let names = self.is_label.then(|| self.codes.of_one_number(&self.values)).flatten();
            column.notes = Vec::from_iter(
                names.map(|names| Note::SameNumber { column: column.name(), names }),
            );
            (column.values, column.codes) = (self.values, self.codes);
        }
        column
    }
}
