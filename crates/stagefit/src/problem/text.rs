//! Columns of text, which a formula compares with text in quotes.

use std::borrow::Cow;

use formula::{Binding, Formula};
use table::{Column, Kind};

use super::data::{Data, Series};
use super::rows::Rows;
use crate::error::{Error, Result, ensure};

/// The texts that a formula tests each name for.
///
/// A column is coded by these and not by its own levels, so that its codes mean the same in any
/// table. A saved fit's history rests on that.
pub struct Tested<'f> {
    formula: &'f Formula,
    /// Each name's texts, ascending.
    texts: Vec<(&'f str, Vec<String>)>,
}

impl<'f> Tested<'f> {
    /// Those of `formula`.
    pub fn of(formula: &'f Formula) -> Self {
        let quoted = formula.quoted().into_iter();
        let mut tests = Vec::from_iter(quoted.filter_map(|own| Some((own.name?, own.text))));
        tests.sort_unstable();
        tests.dedup();
        let by_name = tests.chunk_by(|a, b| a.0 == b.0);
        let texts = by_name.map(|own| (own[0].0, own.iter().map(|test| test.1.into()).collect()));
        Self { formula, texts: texts.collect() }
    }

    /// The texts that `name` is compared with, if there are any.
    pub fn texts(&self, name: &str) -> Option<&[String]> {
        self.texts.iter().find(|(known, _)| *known == name).map(|(_, texts)| &texts[..])
    }

    /// What to bind `name` to, if it stands for `column`: its numbers, or else its codes.
    pub fn values<'a>(
        &self,
        name: &str,
        column: &'a Column,
        rows: &Rows<'a>,
    ) -> Result<Cow<'a, [f64]>> {
        let Some(texts) = self.texts(name) else {
            // Any other use of text is more likely a column of numbers that could not be read.
            let lacks_quotes = column.kind() == Kind::Text && self.formula.equates(name);
            ensure!(!lacks_quotes, unquoted(column));
            return Ok(rows.values(column)?);
        };
        let Some(labels) = column.labels() else {
            ensure!(column.kind() == Kind::Empty, not_text(column, &texts[0]));
            return Ok(rows.values(column)?);
        };
        let place = |level| texts.binary_search(level).unwrap_or(texts.len()) as f64;
        let codes = Vec::from_iter(labels.levels().iter().map(place));
        let code = |row| labels.code(rows.source(row)).map_or(f64::NAN, |code| codes[code]);
        Ok((0..rows.len()).map(code).collect())
    }

    /// `binding`, with `name` bound to the [`values`](Self::values) that were made for it.
    pub fn bind<'b>(
        &'b self,
        binding: Binding<'b>,
        name: &'b str,
        values: &'b [f64],
    ) -> Binding<'b> {
        match self.texts(name) {
            Some(texts) => binding.text_column(name, values, texts),
            None => binding.column(name, values),
        }
    }
}

impl<'a> Data<'a> {
    /// The `column` that `name` stands for. A text that none of the table's rows holds is refused.
    pub(super) fn named_series(
        &self,
        tested: &Tested,
        name: &str,
        column: &'a Column,
    ) -> Result<Series<'a>> {
        let series = self.filled(column, tested.values(name, column, &self.rows)?)?;
        for text in tested.texts(name).unwrap_or_default() {
            let Some(labels) = column.labels().filter(|own| !own.levels().contains(text)) else {
                continue;
            };
            let advice = match labels.near_miss(text) {
                Some(near) => format!("did you mean \"{near}\"? It holds"),
                None if column.missing() > 0 => "apart from missing values, it holds".into(),
                None => "it holds".into(),
            };
            let problem = format!("has \"{text}\" on no row; {advice} {}", labels.listing());
            return Err(Error::Text { column: column.name(), problem });
        }
        Ok(series)
    }
}

fn unquoted(column: &Column) -> Error {
    let listing = column.labels().map(|labels| labels.listing()).unwrap_or_default();
    let problem = format!("holds text, so compare it with text in double quotes: {listing}");
    Error::Text { column: column.name(), problem }
}

fn not_text(column: &Column, text: &str) -> Error {
    let holds = match column.kind() {
        Kind::Time => "dates",
        Kind::TimeOfDay => "times of day",
        Kind::Month => "months, as 1 to 12",
        _ => "numbers",
    };
    let instead = column.parse(text).map_or("a number".into(), |number| number.to_string());
    let problem =
        format!("holds {holds}, not text; in the formula, write {instead} for \"{text}\"");
    Error::Text { column: column.name(), problem }
}
