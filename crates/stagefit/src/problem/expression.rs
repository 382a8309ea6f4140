//! Options whose value is a column, or an expression of columns.

use std::borrow::Cow;

use formula::Formula;
use search::Model;
use table::Column;

use super::data::Data;
use crate::error::{Error, Result, ensure};

/// An option's value on each row.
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
        let formula = match Formula::parse(&self.with_dates(option, text)?) {
            Ok(formula) => formula,
            Err(_) if is_name => return Err(no_column.into()),
            Err(error) => {
                let problem = format!("is neither a column nor an expression: {error}");
                return Err(Error::option(option, problem));
            }
        };
        let names = formula.input_names();
        ensure!(!names.is_empty(), no_column.into());
        let series = names.iter().map(|name| self.series(self.response_column(name)?));
        let series = series.collect::<Result<Vec<_>>>()?;
        let bound = names.iter().zip(&series);
        let binding = bound.fold(formula.bind(), |all, (name, own)| all.column(name, &own.values));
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

    /// `text` with each date in double quotes as its number on the table's time scale.
    fn with_dates(&self, option: &'static str, text: &str) -> Result<String> {
        let refusal = |problem| Error::option(option, problem);
        let pieces = text.split('"').zip([false, true].into_iter().cycle());
        let pieces = pieces.map(|(piece, is_quoted)| match self.table.time() {
            Some(time) if is_quoted => Ok(format!("({:?})", time.parse(piece)?)),
            None if is_quoted => Err(refusal("takes only dates in quotes, and the table has none")),
            Some(_) if has_date(piece) => {
                Err(refusal("would subtract the parts of a date; put it in double quotes"))
            }
            _ => Ok(piece.into()),
        });
        pieces.collect()
    }
}

/// Whether `text` has digits in the pattern of `2024-06`.
fn has_date(text: &str) -> bool {
    let shape = text.replace(|c: char| c.is_ascii_digit(), "0");
    shape.contains("0000-00")
}
