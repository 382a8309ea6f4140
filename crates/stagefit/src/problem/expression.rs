//! Options whose value is a column, or an expression of columns.

use std::borrow::Cow;

use formula::Formula;
use search::Model;
use table::{Column, Kind};

use super::data::Data;
use super::text::Tested;
use crate::error::{Error, Result, ensure};

/// An option's value on each row.
#[derive(Clone)]
pub struct Computed<'a> {
    /// The column's name, or the expression.
    pub label: String,
    /// The columns that it reads.
    pub columns: Vec<&'a Column>,
    /// One value a row, or NaN where one of those is missing.
    pub values: Cow<'a, [f64]>,
}

impl<'a> Data<'a> {
    /// The values of `text`, given for `option`. A column's name or number comes before any other reading.
    pub(super) fn computed(&self, option: &'static str, text: &str) -> Result<Computed<'a>> {
        let no_column = match self.table.column(text) {
            Ok(column) => {
                let values = self.series(column)?.values;
                return Ok(Computed { label: column.name(), columns: vec![column], values });
            }
            Err(error) => error,
        };
        let is_name = text.chars().all(|c| c.is_alphanumeric() || " _".contains(c));
        let formula = match Formula::parse(text) {
            Ok(formula) => self.with_dates(option, formula)?,
            Err(_) if is_name => return Err(no_column.into()),
            Err(_) if Formula::parse(&with_equality(text)).is_ok() => {
                let meant = with_equality(text);
                let problem = format!("compares with `==`, not `=`\nwrite it as: {meant}");
                return Err(Error::option(option, problem));
            }
            Err(error) => {
                let problem = format!("is neither a column nor an expression: {error}");
                return Err(Error::option(option, problem));
            }
        };
        let names = formula.input_names();
        ensure!(!names.is_empty(), no_column.into());
        let tested = Tested::of(&formula);
        let series =
            names.iter().map(|name| self.named_series(&tested, name, self.response_column(name)?));
        let series = series.collect::<Result<Vec<_>>>()?;
        let bound = names.iter().zip(&series);
        let binding =
            bound.fold(formula.bind(), |all, (name, own)| tested.bind(all, name, &own.values));
        let model = binding.build_without_response()?;
        ensure!(
            model.parameters().is_empty() && !formula.has_response(),
            Error::option(option, "must be made of columns, with no parameters or `~`")
        );
        let values = model.predict(&[])?;
        // NaN from arithmetic must not pass for a missing value, which drops its row in silence.
        let is_undefined = |&row: &usize| values[row].is_nan() && !model.lacks_input(row);
        if let Some(row) = (0..values.len()).find(is_undefined) {
            let fault = model.fault(row).unwrap_or("has no value".into());
            return Err(Error::option(option, format!("{fault} on {}", self.rows.place(row))));
        }
        let columns = series.iter().map(|series| series.column).collect();
        Ok(Computed { label: text.into(), columns, values: values.into() })
    }

    /// `formula` with each date or time in double quotes as its number on the table's scale.
    fn with_dates(&self, option: &'static str, formula: Formula) -> Result<Formula> {
        let (mut text, mut unquoted) = (formula.to_string(), formula.to_string());
        let mut all = formula.quoted();
        all.dedup_by_key(|quoted| quoted.span.start);
        for quoted in all.into_iter().rev() {
            unquoted.replace_range(quoted.span.clone(), " ");
            let compared = quoted.name.map(|name| self.response_column(name)).transpose()?;
            let is_time = |column: &&Column| matches!(column.kind(), Kind::Time | Kind::TimeOfDay);
            if let Some(time) = compared.or(self.table.time()).filter(is_time) {
                text.replace_range(quoted.span, &format!("({:?})", time.parse(quoted.text)?));
            }
        }
        ensure!(
            self.table.time().is_none() || !has_date(&unquoted),
            Error::option(option, "would subtract the parts of a date; put it in double quotes")
        );
        Ok(Formula::parse(&text)?)
    }
}

/// `text` with `==` for each lone `=` outside quotes, which SQL and spreadsheets compare with.
fn with_equality(text: &str) -> String {
    let (mut out, mut is_quoted) = (String::new(), false);
    for (at, c) in text.char_indices() {
        is_quoted ^= c == '"';
        let is_lone = !out.ends_with(['<', '>', '!', '=']) && !text[at..].starts_with("==");
        out.extend((c == '=' && is_lone && !is_quoted).then_some(c));
        out.push(c);
    }
    out
}

/// Whether `text` has digits in the pattern of `2024-06`.
fn has_date(text: &str) -> bool {
    let shape = text.replace(|c: char| c.is_ascii_digit(), "0");
    shape.contains("0000-00")
}
