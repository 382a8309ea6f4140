//! The problems in `problems/series.json`, in the folder that `--data` names.

use std::f64::consts::TAU;

use anyhow::{Context, Result, bail, ensure};
use formula::{Formula, FormulaModel};
use search::{FnModel, Model, Parameter};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Columns, hymod, plain_mse, read_json};
use crate::Flags;

const TIDAL: &str = "\
t = x - 1950
tide = waves(t*365.2422, 27.212221, 27.321662, 27.554550, 13.660791, 13.633396, 9.132933)
y ~ c + a*sin(leaky(tide*pulse(t, t0, 20), decay) + p)";

/// The family of a problem's model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Kind {
    /// A constant and free sinusoids.
    Sines {
        /// How many sinusoids.
        terms: usize,
        /// The frequencies that bounded searches cover.
        band: [f64; 2],
    },
    /// Six tides, pulsed once a year and integrated, inside a sine.
    Tidal,
    /// Four inputs and four hidden units.
    Network,
    /// The HYMOD simulator, which has no formula.
    Hymod,
}

/// A model, its data and the best fit known.
#[derive(Clone, Debug)]
pub struct Problem {
    /// Its name in `series.json`.
    pub name: String,
    /// Its model.
    pub kind: Kind,
    /// The response, with NaN on rows that are not fitted.
    pub observed: Vec<f64>,
    /// The least mean squared error known.
    pub best_mse: f64,
    /// The mean squared error that a run must reach. It starts as 1% above the best.
    pub target_mse: f64,
    /// The inputs, and then `y`.
    columns: Columns,
    held_out: Vec<usize>,
    /// The best point, in the order of [`Self::bounds`].
    best: Vec<f64>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    data: String,
    rows: usize,
    best: Best,
}

#[derive(Deserialize)]
struct Best {
    mse: f64,
    parameters: Value,
}

impl Problem {
    /// Reads a problem, and checks that our model gives the recorded error at the recorded point.
    pub fn read(flags: &Flags, name: &str) -> Result<Self> {
        let data = flags.data.as_ref().context("this part needs --data")?;
        let entries: Vec<Entry> = read_json(&data.join("problems/series.json"))?;
        let entry = entries.into_iter().find(|entry| entry.name == name);
        let entry = entry.with_context(|| format!("series.json has no `{name}`"))?;
        let mut file = Columns::read(&data.join(&entry.data))?;
        file.0.iter_mut().for_each(|(_, column)| column.truncate(entry.rows));

        let best = numbers(&entry.best.parameters);
        let (kind, columns) = prepare(name, best.len(), file)?;
        let is_held = |x: f64| name == "tidal_nino34" && (1940.0..1970.0).contains(&x);
        let held_out = Vec::from_iter((0..entry.rows).filter(|&row| is_held(columns.at(0)[row])));
        let mut observed = columns.at(columns.0.len() - 1).to_vec();
        held_out.iter().for_each(|&row| observed[row] = f64::NAN);

        let (name, best_mse, target_mse) = (entry.name, entry.best.mse, 1.01 * entry.best.mse);
        let problem = Self { name, kind, observed, best_mse, target_mse, columns, held_out, best };
        let mse = problem.with_closure(1.0, |model| problem.mse(model, &problem.best))?;
        ensure!((mse / best_mse - 1.0).abs() < 1e-6, "{}: {mse} is not {best_mse}", problem.name);
        Ok(problem)
    }

    /// Parses and binds the formula that a user would write. Only the tidal model has bounds.
    pub fn model(&self) -> Result<FormulaModel> {
        self.model_of(&self.formula("x")?)
    }

    /// Parses and binds another formula for the same problem.
    pub fn model_of(&self, formula: &str) -> Result<FormulaModel> {
        let formula = Formula::parse(formula)?;
        let mut binding = self.columns.bind(&formula);
        if self.kind == Kind::Tidal {
            let bounds = self.bounds(1.0).into_iter().filter(|p| !p.name().starts_with('p'));
            binding = bounds.fold(binding, |binding, bounded| binding.parameter(bounded));
        }
        if !self.held_out.is_empty() {
            binding = binding.holdout(self.held_out.iter().copied());
        }
        Ok(binding.build()?)
    }

    /// Lends out the model as an opaque closure in the peers' box, with the amplitudes' bounds
    /// `looseness` times as wide.
    pub fn with_closure<R>(
        &self,
        looseness: f64,
        work: impl FnOnce(&FnModel) -> Result<R>,
    ) -> Result<R> {
        let bounds = self.bounds(looseness);
        if self.kind == Kind::Hymod {
            let (rainfall, evaporation) = (self.columns.at(0), self.columns.at(1));
            return work(&search::from_fn(bounds, |values, out| {
                hymod::simulate(values, rainfall, evaporation, out)
            }));
        }
        let x = self.columns.at(0);
        let model =
            self.model_of(&self.formula(&format!("x - {}", (x[0] + x[x.len() - 1]) / 2.0))?)?;
        let place = |wanted: &Parameter| bounds.iter().position(|p| p.name() == wanted.name());
        let order: Option<Vec<usize>> = model.parameters().iter().map(place).collect();
        let order = order.context("a parameter has no bounds")?;
        work(&search::from_simulator(
            bounds,
            || (model.instance(), Vec::new()),
            |(instance, reordered), values, out| {
                reordered.clear();
                reordered.extend(order.iter().map(|&at| values[at]));
                instance.predict(reordered, out)
            },
        ))
    }

    /// The mean squared error of `model` at `values`, on the fitted rows.
    pub fn mse(&self, model: &dyn Model, values: &[f64]) -> Result<f64> {
        let mut predicted = vec![0.0; self.observed.len()];
        model.instance().predict(values, &mut predicted).map_err(anyhow::Error::from_boxed)?;
        Ok(plain_mse(&predicted, &self.observed))
    }

    /// All that a peer needs to know. It checks its model at `best`, and does not search from there.
    pub fn for_peer(&self) -> Value {
        let inputs = Vec::from_iter((0..self.columns.0.len() - 1).map(|at| self.columns.at(at)));
        let bounds = Vec::from_iter(self.bounds(1.0).iter().map(|p| p.bounds().into_inner()));
        json!({
            "model": self.kind,
            "inputs": inputs,
            "observed": self.observed,
            "bounds": bounds,
            "best": self.best,
            "best_mse": self.best_mse,
            "target_mse": self.target_mse,
        })
    }

    fn formula(&self, axis: &str) -> Result<String> {
        Ok(match self.kind {
            Kind::Sines { terms, .. } => format!("c + sines({axis}, {terms})"),
            Kind::Tidal => TIDAL.into(),
            Kind::Network => "d + net(4, AT, V, AP, RH)".into(),
            Kind::Hymod => bail!("hymod has no formula"),
        })
    }

    /// The box that general optimizers search, in the order of the parameters in `series.json`.
    fn bounds(&self, looseness: f64) -> Vec<Parameter> {
        let one = |name: &str, low: f64, high: f64| Parameter::new(name, low..=high);
        let several = |name: &str, count: usize, low, high| {
            Vec::from_iter((1..=count).map(|number| one(&format!("{name}{number}"), low, high)))
        };
        let groups = match self.kind {
            Kind::Sines { terms, band } => {
                let low = self.observed.iter().copied().fold(f64::INFINITY, f64::min);
                let high = self.observed.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                vec![
                    vec![one("c", low, high)],
                    several("amp", terms, 0.0, looseness * (high - low) / 2.0),
                    several("freq", terms, band[0], band[1]),
                    several("phase", terms, -TAU, TAU),
                ]
            }
            Kind::Tidal => vec![
                several("amp", 6, 0.0, 3.0 * looseness),
                several("phase", 6, -TAU, TAU),
                vec![one("t0", 0.0, 1.0), one("decay", 0.5, 0.999), one("c", -1.0, 1.0)],
                vec![one("a", 0.0, 3.0 * looseness), one("p", -TAU, TAU)],
            ],
            Kind::Network => vec![
                (1..=4).flat_map(|unit| several(&format!("w{unit}_"), 4, -2.0, 2.0)).collect(),
                several("bias", 4, -2.0, 2.0),
                several("out", 4, -2.0 * looseness, 2.0 * looseness),
                vec![one("d", -2.0, 2.0)],
            ],
            Kind::Hymod => vec![hymod::BOUNDS.map(|(name, low, high)| one(name, low, high)).into()],
        };
        groups.concat()
    }
}

/// Applies what a problem's definition says in words to the columns of its file.
fn prepare(
    name: &str,
    parameters: usize,
    Columns(mut columns): Columns,
) -> Result<(Kind, Columns)> {
    let (_, mut y) = columns.pop().context("the file has no columns")?;
    let sines = |band| Kind::Sines { terms: parameters / 3, band };
    let kind = match name {
        "sines_tide_mayport_2017" => {
            columns[0].1 = (0..y.len()).map(|hour| hour as f64).collect();
            sines([1e-4, 0.25])
        }
        "network_ccpp" => {
            y.iter_mut().for_each(|y| *y = (*y - 425.29) / (495.76 - 425.29));
            Kind::Network
        }
        "hymod" => {
            columns.remove(0);
            y[..366].fill(f64::NAN);
            Kind::Hymod
        }
        _ if name.starts_with("sines_") => sines([0.02, 2.0]),
        _ if name.starts_with("tidal_") => Kind::Tidal,
        _ => bail!("no model is defined for `{name}`"),
    };
    if let [(name, _)] = &mut columns[..] {
        *name = "x".into();
    }
    columns.push(("y".into(), y));
    Ok((kind, Columns(columns)))
}

/// Every number inside `value`, in the order written.
fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values().flat_map(numbers).collect(),
        _ => value.as_f64().into_iter().collect(),
    }
}
