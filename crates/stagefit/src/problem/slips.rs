//! Keeps a mistyped column name from becoming a parameter.

use table::{Column, Table};

use crate::error::{Error, Result};

/// The column that `name` spells in another letter case. In short names, such as `t` and `T`, case
/// tells quantities apart.
pub(super) fn in_other_case<'a>(name: &str, table: &'a Table) -> Option<&'a Column> {
    let is_word = name.chars().filter(|c| c.is_alphanumeric()).count() >= 3;
    is_word.then(|| table.named_in_any_case(name))?
}

/// Refuses a parameter's `name` if it looks like a slip for a column. `used` are the columns that
/// the formula names correctly.
pub(super) fn check(name: &str, table: &Table, used: &[&Column]) -> Result<()> {
    let by_case =
        table.columns().iter().find(|column| column.name().to_lowercase() == name.to_lowercase());
    let Some(column) =
        by_case.or_else(|| table.near_miss(name)).or_else(|| next_in_family(name, table))
    else {
        return Ok(());
    };
    let meant = column.name();
    if used.iter().any(|used| used.number() == column.number()) && is_named_after(name, &meant) {
        return Ok(());
    }
    Err(Error::Slip { name: name.into(), column: meant })
}

/// Whether `name` is a customary parameter beside the column: `T` by `t`, `time0` by `time`, or
/// another word altogether, as `rate` is by `date`.
fn is_named_after(name: &str, column: &str) -> bool {
    let (lower, column) = (name.to_lowercase(), column.to_lowercase());
    let is_other_word =
        lower != column && lower.get(1..).is_some_and(|rest| Some(rest) == column.get(1..));
    name.chars().count() == 1 && lower == column
        || lower.strip_prefix(&column).is_some_and(|rest| rest == "0" || rest == "_0")
        || is_other_word
}

/// A column such as `x2`, if `name` is `x3` and the table has several of that family.
fn next_in_family<'a>(name: &str, table: &'a Table) -> Option<&'a Column> {
    fn stem(name: &str) -> Option<&str> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        name[stem.len()..].parse::<u32>().is_ok_and(|number| number > 0).then_some(stem)
    }
    let wanted = stem(name)?;
    table.columns().iter().filter(|column| stem(&column.name()) == Some(wanted)).skip(1).last()
}
