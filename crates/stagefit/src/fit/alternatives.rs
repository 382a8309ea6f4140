//! The other fits that the data cannot tell from the one reported.

use std::fmt::{self, Formatter};

use serde::Serialize;
use table::Dialect;

use crate::text::{as_map, number, significant};

/// Another fit that the data cannot tell from the one reported.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Alternative {
    /// Each parameter's name and value.
    #[serde(serialize_with = "as_map")]
    pub parameters: Vec<(String, f64)>,
    /// Whether it predicts the same as the fit.
    pub equal: bool,
    /// Its RMSE on the fitted rows.
    pub rmse: Option<f64>,
    /// Bounds that would choose it, such as `ka=0..0.8`.
    pub bound: String,
    /// The same, as the option that sets them.
    #[serde(skip)]
    option: String,
}

impl Alternative {
    pub(super) fn all(fit: &search::Fit, dialect: Dialect) -> Vec<Self> {
        let names = || fit.parameters.iter().map(|estimate| estimate.name.clone());
        let end = |value: &f64| match format!("{value:?}") {
            _ if value.is_infinite() => String::new(),
            text => text.strip_suffix(".0").unwrap_or(&text).into(),
        };
        let convert = |other: &search::Alternative| {
            let bounds = other.bounds.iter().map(|(index, range)| {
                format!(
                    "{}={}..{}",
                    fit.parameters[*index].name,
                    end(range.start()),
                    end(range.end())
                )
            });
            let bound = Vec::from_iter(bounds).join(",");
            Self {
                parameters: names().zip(other.values.iter().copied()).collect(),
                equal: other.rmse.is_none(),
                rmse: other.rmse.or(fit.train.get(search::Metric::Rmse).ok()),
                option: dialect.option("param", &bound),
                bound,
            }
        };
        fit.alternatives.iter().map(convert).collect()
    }

    pub(super) fn write(&self, f: &mut Formatter<'_>, digits: usize) -> fmt::Result {
        let value =
            |(name, value): &(String, f64)| format!("{name} = {}", significant(*value, digits));
        writeln!(f, "  {}", Vec::from_iter(self.parameters.iter().map(value)).join(", "))?;
        let verdict = match self.rmse.filter(|_| !self.equal) {
            Some(rmse) => format!("has an RMSE of {}, which the data cannot reject", number(rmse)),
            None => "predicts the same".into(),
        };
        writeln!(f, "    {verdict}; {} would choose it.", self.option)
    }
}
