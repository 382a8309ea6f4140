//! Numbers, lists and users' words as text.

mod grid;

use std::fmt;

pub use grid::{Align, Grid};
use serde::{Serialize, Serializer};

/// `value` to seven significant digits, with an exponent only if it is very large or small.
pub fn number(value: f64) -> String {
    significant(value, 7)
}

/// The number nearest to `value` that has this many significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}

/// A time such as `12.3 ms` or `4.56 s`.
pub fn seconds(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{} ms", significant(1e3 * seconds, 3))
    } else {
        format!("{} s", significant(seconds, 3))
    }
}

/// As [`number`], to this many digits.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded = rounded(value, digits);
    if rounded == 0.0 {
        "0".into()
    } else if (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// `1 row` or `2 rows`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes one line of a report's heading.
pub fn write_line(f: &mut fmt::Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    writeln!(f, "{label:<10}{text}")
}

/// Text that a spreadsheet will not run.
pub fn inert(text: &str) -> String {
    let (text, is_number) = (printable(text), text.parse::<f64>().is_ok_and(f64::is_finite));
    if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number {
        format!("'{text}")
    } else {
        text
    }
}

/// A writer of CSV's error as the bare one, by which a closed pipe can be told from a failure.
pub fn bare(error: csv::Error) -> std::io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => std::io::Error::other(format!("{other:?}")),
    }
}

/// A group, such as `` `site` "Brest" ``, by its `columns`' names and its `labels` in those.
pub fn group_name<'t>(
    columns: impl IntoIterator<Item = &'t String>,
    labels: &[impl AsRef<str>],
) -> String {
    let each = columns
        .into_iter()
        .zip(labels)
        .map(|(name, label)| format!("`{name}` \"{}\"", label.as_ref()));
    Vec::from_iter(each).join(" and ")
}

/// Writes a blank line, `title` and the `items`, or nothing if there are no items.
pub fn write_list(f: &mut fmt::Formatter<'_>, title: &str, items: &[String]) -> fmt::Result {
    if !items.is_empty() {
        writeln!(f, "\n{title}")?;
    }
    items.iter().try_for_each(|item| writeln!(f, "  - {item}"))
}

/// `text` with each character that could steer a terminal written as `\u001b` or the like.
/// JSON strings read that form back as the character. Line breaks are kept.
pub fn printable(text: &str) -> String {
    if text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n')) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let turns_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if turns_text || character.is_control() && character != '\n' {
            safe += &format!("\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Writes pairs as a JSON object, in their order.
pub fn as_map<S: Serializer>(
    pairs: &[(String, impl Serialize)],
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

/// Writes a value as its text.
pub fn as_text<S: Serializer>(value: &impl fmt::Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(value)
}
