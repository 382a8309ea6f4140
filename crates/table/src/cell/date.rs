//! Dates and times of day in their common spellings, as seconds since 1970.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, date};

use crate::choice::DateOrder;

pub const HOUR: f64 = 3600.0;
pub const DAY: f64 = 24.0 * HOUR;
const EPOCH: Date = date(1970, 1, 1);

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A date as read from one cell.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub seconds: f64,
    pub spelling: Spelling,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spelling {
    /// The date has one reading, which says nothing of the column's other cells.
    Plain,
    /// A month with no day, read as its middle.
    BareMonth,
    /// The year is last, and only this order gives a date.
    Ordered(DateOrder),
    /// Either order gives a date. It was read with the day first.
    EitherOrder,
    /// The same, but with points, which by custom put the day first.
    Dotted,
}

/// Reads a date, with its time of day and offset from UTC if it has them.
pub fn parse(text: &[u8]) -> Option<Moment> {
    let (day, rest) = parse_day(text)?;
    day.at(rest)
}

/// Reads a column's dates. In a long record most rows repeat the day above, so that is kept.
#[derive(Default)]
pub struct Parser {
    day_text: Vec<u8>,
    day: Option<Moment>,
}

impl Parser {
    #[inline]
    pub fn parse(&mut self, text: &[u8]) -> Option<Moment> {
        let same_day = self.day.zip(text.strip_prefix(&self.day_text[..]));
        same_day.and_then(|(day, rest)| day.at(rest)).or_else(|| {
            let (day, rest) = parse_day(text)?;
            text[..text.len() - rest.len()].clone_into(&mut self.day_text);
            self.day = Some(day).filter(|day| day.spelling != Spelling::BareMonth);
            day.at(rest)
        })
    }
}

impl Moment {
    /// This day at the time in `rest`, which is what followed the date.
    #[inline]
    fn at(self, rest: &[u8]) -> Option<Self> {
        let time = match rest {
            [] => 0.0,
            [b'T' | b't' | b' ' | b'_', time @ ..] | [b',', b' ', time @ ..] => {
                time_of_day(time.trim_ascii_start())?
            }
            _ => return None,
        };
        Some(Self { seconds: self.seconds + time, ..self })
    }
}

/// Reads the date at the start of `text`, and returns it with what follows.
fn parse_day(text: &[u8]) -> Option<(Moment, &[u8])> {
    let mut rest = text;
    let first = take_part(&mut rest)?;
    let mark = take_mark(&mut rest)?;
    let second = take_part(&mut rest)?;
    if rest.is_empty() {
        let (year, month) = match (first, second) {
            (Part::Year(year), Part::Month(month)) | (Part::Month(month), Part::Year(year)) => {
                (year, month)
            }
            (Part::Year(year), Part::Small(month)) | (Part::Small(month), Part::Year(year))
                if b"-/".contains(&mark) =>
            {
                (year, month)
            }
            _ => return None,
        };
        return Some((
            Moment { seconds: mid_month(year, month)?, spelling: Spelling::BareMonth },
            rest,
        ));
    }
    let same_marks = take_mark(&mut rest)? == mark && mark != b' ';
    let (seconds, spelling) = match (first, second, take_part(&mut rest)?) {
        (Part::Year(year), Part::Small(month), Part::Small(day)) if same_marks => {
            (midnight(year, month, day)?, Spelling::Plain)
        }
        (Part::Year(year), Part::Month(month), Part::Small(day))
        | (Part::Small(day), Part::Month(month), Part::Year(year))
        | (Part::Month(month), Part::Small(day), Part::Year(year)) => {
            (midnight(year, month, day)?, Spelling::Plain)
        }
        (Part::Small(a), Part::Small(b), Part::Year(year)) if same_marks => {
            match (midnight(year, b, a), midnight(year, a, b)) {
                (Some(seconds), _) if a == b => (seconds, Spelling::Plain),
                (Some(seconds), Some(_)) if mark == b'.' => (seconds, Spelling::Dotted),
                (Some(seconds), Some(_)) => (seconds, Spelling::EitherOrder),
                (Some(seconds), None) => (seconds, Spelling::Ordered(DateOrder::DayFirst)),
                (None, seconds) => (seconds?, Spelling::Ordered(DateOrder::MonthFirst)),
            }
        }
        _ => return None,
    };
    Some((Moment { seconds, spelling }, rest))
}

/// What to add to the date in `text`, read with the day first, to read it with the month first.
pub fn month_first_shift(text: &[u8]) -> Option<f64> {
    let mut parts = text.split(|byte| !byte.is_ascii_digit()).map(|mut part| take_part(&mut part));
    let (Part::Small(a), Part::Small(b), Part::Year(year)) =
        (parts.next()??, parts.next()??, parts.next()??)
    else {
        return None;
    };
    Some(midnight(year, a, b)? - midnight(year, b, a)?)
}

/// Reads `6:30`, `06:30:15.5`, `6:30 PM` or `06:30+02:00` as seconds from midnight in UTC.
pub fn time_of_day(mut text: &[u8]) -> Option<f64> {
    let (mut hours, 1..=2) = take_digits(&mut text) else { return None };
    text = text.strip_prefix(b":")?;
    let (minutes @ 0..60, 2) = take_digits(&mut text) else { return None };
    let mut seconds = 0.0;
    if let [b':', rest @ ..] = text {
        text = rest;
        let (whole @ 0..=60, 2) = take_digits(&mut text) else { return None };
        seconds = f64::from(whole);
        if let [b'.' | b',', rest @ ..] = text {
            text = rest;
            let (fraction, digits) = take_digits(&mut text);
            seconds += f64::from(fraction) / 10_f64.powi(digits as i32);
        }
    }
    text = text.trim_ascii_start();
    if let [half @ (b'a' | b'A' | b'p' | b'P'), b'm' | b'M', rest @ ..] = text {
        let afternoon = half.eq_ignore_ascii_case(&b'p');
        hours = (hours <= 12).then_some(hours % 12 + if afternoon { 12 } else { 0 })?;
        text = rest.trim_ascii_start();
    }
    seconds += f64::from(hours * 3600 + minutes * 60);
    (seconds <= DAY).then_some(seconds - utc_offset(text)?)
}

fn utc_offset(text: &[u8]) -> Option<f64> {
    let (sign, mut rest) = match text {
        b"" | b"Z" | b"z" | b"UTC" | b"GMT" => return Some(0.0),
        [b'+', rest @ ..] => (1.0, rest),
        [b'-', rest @ ..] => (-1.0, rest),
        _ => return None,
    };
    let (hours, minutes) = match take_digits(&mut rest) {
        (both, 4) => (both / 100, both % 100),
        (hours, 2) => {
            rest = rest.strip_prefix(b":").unwrap_or(rest);
            (hours, take_digits(&mut rest).0)
        }
        _ => return None,
    };
    (rest.is_empty() && hours < 24 && minutes < 60)
        .then(|| sign * f64::from(hours * 3600 + minutes * 60))
}

/// The number of an English month name, whole or cut to three letters or more.
pub fn month(text: &[u8]) -> Option<i8> {
    let begins = |name: &&str| {
        name.as_bytes().get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
    };
    MONTHS.iter().position(begins).filter(|_| text.len() >= 3).map(|index| index as i8 + 1)
}

/// A month's number, or the middle month of a season such as `DJF`.
pub fn month_or_season(text: &[u8]) -> Option<i8> {
    let season = || b"DJFMAMJJASONDJ".windows(3).position(|initials| initials == text);
    month(text).or_else(|| season().map(|index| index as i8 + 1))
}

pub fn midnight(year: i16, month: i8, day: i8) -> Option<f64> {
    Some(Date::new(year, month, day).ok()?.duration_since(EPOCH).as_secs() as f64)
}

pub fn mid_month(year: i16, month: i8) -> Option<f64> {
    let days = Date::new(year, month, 1).ok()?.days_in_month();
    Some(midnight(year, month, 1)? + f64::from(days) * DAY / 2.0)
}

pub fn to_seconds(time: DateTime) -> f64 {
    time.duration_since(EPOCH.into()).as_secs_f64()
}

/// The date and time at `seconds`, to the millisecond, if the calendar reaches that far.
pub fn from_seconds(seconds: f64) -> Option<DateTime> {
    let since_epoch = SignedDuration::from_millis((seconds * 1e3).round() as i64);
    DateTime::from(EPOCH).checked_add(since_epoch).ok().filter(|_| seconds.is_finite())
}

#[derive(Clone, Copy)]
enum Part {
    Year(i16),
    /// One or two digits.
    Small(i8),
    /// A month by name.
    Month(i8),
}

#[inline]
fn take_part(text: &mut &[u8]) -> Option<Part> {
    match take_digits(text) {
        (year, 4) => Some(Part::Year(year as i16)),
        (small, 1..=2) => Some(Part::Small(small as i8)),
        (_, 0) => {
            let letters = text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
            month(text.split_off(..letters)?).map(Part::Month)
        }
        _ => None,
    }
}

/// Takes the mark between two parts of a date, and a space after it.
#[inline]
fn take_mark(text: &mut &[u8]) -> Option<u8> {
    let (mark, rest) = match *text {
        [b',' | b' ', b' ', rest @ ..] => (b' ', rest),
        [b'.', b' ', rest @ ..] => (b'.', rest),
        [mark @ (b'-' | b'/' | b'.' | b' '), rest @ ..] => (*mark, rest),
        _ => return None,
    };
    *text = rest;
    Some(mark)
}

/// Takes up to nine digits, and returns their value and count.
#[inline]
fn take_digits(text: &mut &[u8]) -> (u32, usize) {
    let (mut value, mut count) = (0, 0);
    while let [digit @ b'0'..=b'9', rest @ ..] = *text
        && count < 9
    {
        value = value * 10 + u32::from(digit - b'0');
        count += 1;
        *text = rest;
    }
    (value, count)
}
