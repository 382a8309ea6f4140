//! NIST's 27 certified nonlinear regressions, from the repository's `data`.

use std::collections::BTreeMap;

use anyhow::Result;
use formula::{Formula, FormulaModel};
use search::Parameter;
use serde::{Deserialize, Serialize};

use super::{Columns, plain_mse, read_json};
use crate::workspace_root;

/// A residual sum below this is rounding error, as Lanczos1's is.
const ROUNDING: f64 = 1e-22;

/// A number for each parameter, by name.
pub type Values = BTreeMap<String, f64>;

/// What NIST publishes about one regression.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Certificate {
    /// NIST's name for it.
    pub name: String,
    response: String,
    formula: String,
    rss: f64,
    /// The certified estimates.
    pub params: Values,
    /// Their certified standard errors.
    pub stderr: Values,
    /// The two official starting points.
    pub starts: [Values; 2],
}

/// One regression and its data.
#[derive(Clone, Debug, Serialize)]
pub struct Regression {
    /// The certified answer.
    #[serde(flatten)]
    pub certificate: Certificate,
    columns: Columns,
}

/// Reads all 27.
pub fn read() -> Result<Vec<Regression>> {
    let data = workspace_root().join("data");
    let with_data = |certificate: Certificate| {
        let columns = Columns::read(&data.join(format!("nist/{}.csv", certificate.name)))?;
        Ok(Regression { certificate, columns })
    };
    read_json::<Vec<Certificate>>(&data.join("nist.json"))?.into_iter().map(with_data).collect()
}

impl Regression {
    /// The model, with no bounds and with the starts in `start`, which may be empty.
    pub fn model(&self, start: &Values) -> Result<FormulaModel> {
        let Certificate { response, formula, .. } = &self.certificate;
        let formula = Formula::parse(&format!("{response} ~ {formula}"))?;
        let starts = start.iter().map(|(name, &value)| Parameter::free(name).start(value));
        Ok(starts.fold(self.columns.bind(&formula), |all, start| all.parameter(start)).build()?)
    }

    /// Whether `values` reach the certified residual sum, to six digits.
    pub fn is_solved(&self, model: &FormulaModel, values: &[f64]) -> Result<bool> {
        let observed = model.observed();
        let rss = plain_mse(&model.predict(values)?, observed) * observed.len() as f64;
        Ok(rss <= self.certificate.rss * (1.0 + 1e-6) + ROUNDING)
    }

    /// Whether the residuals are large enough for standard errors to mean anything.
    pub fn is_above_rounding(&self) -> bool {
        self.certificate.rss > ROUNDING
    }
}

/// The correct digits of the worst of the `found` values, out of the 11 that NIST certifies.
pub fn digits<'a>(certified: &Values, found: impl IntoIterator<Item = (&'a str, f64)>) -> f64 {
    let digits = |(name, value): (&str, f64)| -(value / certified[name] - 1.0).abs().log10();
    // `max` turns NaN into no digits.
    found.into_iter().map(|found| digits(found).max(0.0)).fold(11.0, f64::min)
}
