//! Times the `levenberg-marquardt` crate on NIST's regressions from their official starts, with
//! exact Jacobians. It reads and prints the same JSON as `python/nist.py`.

mod models;
#[allow(dead_code)]
#[path = "../../../../src/timing.rs"]
mod timing;

use std::collections::BTreeMap;
use std::hint::black_box;

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{Const, DVector, Dyn, OMatrix, Owned, SVector};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Regression {
    name: String,
    response: String,
    columns: Vec<(String, Vec<f64>)>,
    starts: Vec<BTreeMap<String, f64>>,
}

#[derive(Serialize)]
struct Timing {
    seconds: f64,
    values: Vec<f64>,
}

/// One regression from one start.
struct Case {
    /// Each row's input, and a second one for Nelson.
    inputs: Vec<[f64; 2]>,
    observed: Vec<f64>,
    start: Vec<f64>,
}

type Jacobian<const N: usize> = OMatrix<f64, Dyn, Const<N>>;

#[derive(Clone, Copy)]
struct Problem<'a, const N: usize> {
    values: [f64; N],
    residuals: &'a dyn Fn([f64; N]) -> DVector<f64>,
    jacobian: &'a dyn Fn([f64; N]) -> Jacobian<N>,
}

fn main() -> serde_json::Result<()> {
    let regressions: Vec<Regression> = serde_json::from_reader(std::io::stdin().lock())?;
    let mut timings = Vec::new();
    for Regression { name, response, columns, starts } in regressions {
        let [first, last_input, y] =
            [0, columns.len() - 2, columns.len() - 1].map(|at| &columns[at].1);
        for start in starts {
            let case = Case {
                inputs: first.iter().zip(last_input).map(|(&a, &b)| [a, b]).collect(),
                observed: y.iter().map(|&y| if response == "ln(y)" { y.ln() } else { y }).collect(),
                start: start.into_values().collect(),
            };
            timings.push(models::time(&name, &case));
        }
    }
    serde_json::to_writer(std::io::stdout(), &timings)
}

impl Case {
    /// `row` gives one row's prediction and gradient. It is inlined twice, and each copy drops the
    /// half that it does not need.
    fn time<const N: usize>(&self, row: impl Fn([f64; N], [f64; 2]) -> (f64, [f64; N])) -> Timing {
        let rows = self.observed.len();
        let residuals = |values| {
            let pairs = self.inputs.iter().zip(&self.observed);
            DVector::from_vec(pairs.map(|(&x, y)| row(values, x).0 - y).collect())
        };
        let jacobian = |values| {
            let mut jacobian = Jacobian::<N>::zeros(rows);
            let cells = jacobian.as_mut_slice();
            for (at, &x) in self.inputs.iter().enumerate() {
                for (column, slope) in row(values, x).1.into_iter().enumerate() {
                    cells[column * rows + at] = slope;
                }
            }
            jacobian
        };
        let values = std::array::from_fn(|at| self.start[at]);
        Problem { values, residuals: &residuals, jacobian: &jacobian }.time()
    }
}

impl<const N: usize> Problem<'_, N> {
    fn time(self) -> Timing {
        // The default tolerances are 30 times the machine's precision.
        let solver = LevenbergMarquardt::new().with_patience(1000);
        let fit = || solver.minimize(black_box(self)).0.values;
        let values = fit().map(|value| if value.is_finite() { value } else { 0.0 }).to_vec();
        Timing { seconds: timing::Stopwatch::new(fit).run_for(0.02), values }
    }
}

impl<const N: usize> LeastSquaresProblem<f64, Dyn, Const<N>> for Problem<'_, N> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Const<N>>;
    type ParameterStorage = Owned<f64, Const<N>>;

    fn set_params(&mut self, values: &SVector<f64, N>) {
        self.values = (*values).into();
    }

    fn params(&self) -> SVector<f64, N> {
        self.values.into()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        Some((self.residuals)(self.values))
    }

    fn jacobian(&self) -> Option<Jacobian<N>> {
        Some((self.jacobian)(self.values))
    }
}
