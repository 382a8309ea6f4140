//! Times the `levenberg-marquardt` crate on many small fits, with exact Jacobians, rule-of-thumb starts
//! and standard errors. It reads and prints the same JSON as `python/groups.py`.

use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{Const, DVector, Dyn, OMatrix, Owned, SVector};
use serde::{Deserialize, Serialize};

/// MINPACK's and SciPy's. The crate's own is far finer, and takes it more steps.
const TOLERANCE: f64 = 1.49e-8;

#[derive(Deserialize)]
struct Planted {
    name: String,
    x: Vec<f64>,
    y: Vec<f64>,
    groups: Vec<Range<usize>>,
}

#[derive(Serialize)]
struct Timing {
    seconds: f64,
    squares: Vec<f64>,
}

/// `row` gives one row's prediction and gradient. Each use of it drops the half that it does not need.
struct Problem<'a, const N: usize, Row> {
    x: &'a [f64],
    y: &'a [f64],
    values: [f64; N],
    row: &'a Row,
}

fn main() -> serde_json::Result<()> {
    let planted: Planted = serde_json::from_reader(std::io::BufReader::new(std::io::stdin()))?;
    let timing = match planted.name.as_str() {
        "logistic" => planted.time(
            |x, y| [least(y), most(y), nearest(x, y, 0.5 * (least(y) + most(y))), 1.0],
            |[bottom, top, ec50, hill], x| {
                let (log, span) = ((x / ec50).ln(), top - bottom);
                let share = 1.0 / (1.0 + (hill * log).exp());
                let slope = span * share * (1.0 - share);
                (bottom + span * share, [1.0 - share, share, slope * hill / ec50, -slope * log])
            },
        ),
        "decay" => planted.time(
            |x, y| {
                let (first, last) = (y[0], y[y.len() - 1]);
                [first - last, 1.0 / nearest(&x[1..], &y[1..], last + 0.37 * (first - last)), last]
            },
            |[a, k, c], x| {
                let shape = (-k * x).exp();
                (a * shape + c, [shape, -a * x * shape, 1.0])
            },
        ),
        "saturation" => planted.time(
            |x, y| [most(y), nearest(x, y, 0.5 * most(y))],
            |[vmax, km], x| (vmax * x / (km + x), [x / (km + x), -vmax * x / (km + x).powi(2)]),
        ),
        "gompertz" => planted.time(
            |x, y| [most(y), 10.0 / x[x.len() - 1], nearest(x, y, 0.37 * most(y))],
            |[top, rate, middle], x| {
                let inner = (-rate * (x - middle)).exp();
                let (shape, slope) = ((-inner).exp(), top * (-inner).exp() * inner);
                (top * shape, [shape, slope * (x - middle), -slope * rate])
            },
        ),
        "peak" => planted.time(
            |x, y| {
                [
                    least(y),
                    most(y) - least(y),
                    nearest(x, y, most(y)),
                    0.1 * (x[x.len() - 1] - x[0]),
                ]
            },
            |[c, a, m, w], x| {
                let widths = (x - m) / w;
                let shape = (-widths * widths).exp();
                let slope = 2.0 * a * shape * widths / w;
                (c + a * shape, [1.0, shape, slope, slope * widths])
            },
        ),
        other => panic!("there is no family {other}"),
    };
    serde_json::to_writer(std::io::stdout(), &timing)
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

fn most(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// The `x` of the row that is nearest to a `level`.
fn nearest(x: &[f64], y: &[f64], level: f64) -> f64 {
    x[(0..y.len())
        .min_by(|&a, &b| (y[a] - level).abs().total_cmp(&(y[b] - level).abs()))
        .unwrap_or(0)]
}

impl Planted {
    fn time<const N: usize, Row>(
        &self,
        start: impl Fn(&[f64], &[f64]) -> [f64; N],
        row: Row,
    ) -> Timing
    where
        Row: Fn([f64; N], f64) -> (f64, [f64; N]),
    {
        let solver =
            LevenbergMarquardt::new().with_ftol(TOLERANCE).with_xtol(TOLERANCE).with_gtol(0.0);
        let fit = |rows: &Range<usize>| {
            let (x, y) = (&self.x[rows.clone()], &self.y[rows.clone()]);
            let (problem, report) =
                solver.minimize(Problem { x, y, values: start(x, y), row: &row });
            let squares = 2.0 * report.objective_function;
            let inverse = problem
                .jacobian()
                .and_then(|own| own.tr_mul(&own).cholesky())
                .map(|own| own.inverse());
            black_box(inverse.map(|own| {
                own.diagonal().map(|spread| (spread * squares / (x.len() - N) as f64).sqrt())
            }));
            squares
        };
        let runs = (0..5).map(|_| {
            let began = Instant::now();
            let squares = Vec::from_iter(self.groups.iter().map(fit));
            Timing { seconds: began.elapsed().as_secs_f64() / squares.len() as f64, squares }
        });
        runs.min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("there are runs")
    }
}

impl<const N: usize, Row: Fn([f64; N], f64) -> (f64, [f64; N])>
    LeastSquaresProblem<f64, Dyn, Const<N>> for Problem<'_, N, Row>
{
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
        let pairs = self.x.iter().zip(self.y);
        Some(DVector::from_vec(pairs.map(|(&x, y)| (self.row)(self.values, x).0 - y).collect()))
    }

    fn jacobian(&self) -> Option<OMatrix<f64, Dyn, Const<N>>> {
        let mut jacobian = OMatrix::<f64, Dyn, Const<N>>::zeros(self.x.len());
        for (at, &x) in self.x.iter().enumerate() {
            (self.row)(self.values, x)
                .1
                .into_iter()
                .enumerate()
                .for_each(|(by, slope)| jacobian[(at, by)] = slope);
        }
        Some(jacobian)
    }
}
