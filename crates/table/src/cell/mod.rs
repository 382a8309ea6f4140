//! Reads one cell: a number, a date, a time of day, or a mark for no value.

pub mod date;
pub mod number;

use crate::choice::DecimalMark;
use crate::error::Advice;
use crate::kind::Kind;

const MISSING_WORDS: [&str; 12] =
    ["na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null", "none", "missing", "–", "—"];
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];

/// Whether `text` is empty, a customary mark for no value, or one of the user's own.
pub fn is_missing(text: &[u8], own_words: &[String]) -> bool {
    let is = |word: &str| text.eq_ignore_ascii_case(word.as_bytes());
    text.iter().all(|byte| b"-*.?".contains(byte))
        || MISSING_WORDS.into_iter().chain(SPREADSHEET_ERRORS).any(is)
        || own_words.iter().any(|word| is(word))
}

/// Whether a customary mark for no number is a value among words, as a treatment of `none` is.
pub fn is_also_label(text: &[u8], own_words: &[String]) -> bool {
    let is = |word: &str| text.eq_ignore_ascii_case(word.as_bytes());
    // Among the user's own words, `none` means that there are no fill values.
    is("none") || is("-") && !own_words.iter().any(|word| is(word))
}

/// Tells `#N/A` from a comment.
pub fn starts_with_spreadsheet_error(text: &[u8]) -> bool {
    SPREADSHEET_ERRORS.iter().any(|error| text.starts_with(error.as_bytes()))
}

/// The kind of column that `text` suggests, under either decimal mark.
pub fn kind(text: &[u8], own_missing_words: &[String]) -> Kind {
    let is_number = |mark| number::parse(text, Some(mark)).is_some();
    if is_number(DecimalMark::Point) || is_number(DecimalMark::Comma) {
        Kind::Number
    } else if is_missing(text, own_missing_words) {
        Kind::Empty
    } else if date::parse(text).is_some() {
        Kind::Time
    } else if date::time_of_day(text).is_some() {
        Kind::TimeOfDay
    } else if date::month_or_season(text).is_some() {
        Kind::Month
    } else {
        Kind::Text
    }
}

/// What to do about a cell that its column cannot read.
pub fn advice(text: &[u8], column: Kind) -> Advice {
    let parts = || text.split(|byte| b"/-. ".contains(byte));
    let has_month_name = parts().any(|part| date::month(part).is_some());
    let numbers = parts().filter(|part| part.first().is_some_and(u8::is_ascii_digit));
    if column == Kind::Number && kind(text, &[]) == Kind::Number {
        Advice::DecimalMark
    } else if fast_float2::parse(text).is_ok_and(f64::is_infinite) {
        Advice::Infinite
    } else if numbers.count() + 2 * usize::from(has_month_name) >= 3 {
        Advice::Date
    } else if column == Kind::Text && text.iter().any(u8::is_ascii_digit) {
        Advice::BareNumber
    } else {
        Advice::Correct
    }
}
