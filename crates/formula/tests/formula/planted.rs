//! Reads problems with planted answers from a table.

use formula::{Formula, FormulaModel};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use search::{Metric, Parameter, Plan};

pub struct Planted {
    pub name: String,
    pub formula: Formula,
    pub values: Vec<(String, f64)>,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

pub fn problems(table: &str, seed: u64) -> Vec<Planted> {
    table
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| Planted::new(line, seed))
        .collect()
}

impl Planted {
    pub fn new(line: &str, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let fields = Vec::from_iter(line.split('|').map(str::trim));
        let number = |text: &str| text.parse::<f64>().unwrap();
        let pairs = fields[2].split(' ').map(|pair| pair.split_once('=').unwrap());
        let values = Vec::from_iter(pairs.map(|(name, value)| (name.to_string(), number(value))));
        let sampling = Vec::from_iter(fields[3].split(' '));
        let [first, last, rows] = [1, 2, 3].map(|at| number(sampling[at]));
        let mut x =
            Vec::from_iter((0..rows as usize).map(|row| row as f64 / (rows - 1.0)).map(|share| {
                match sampling[0] {
                    "even" => first + (last - first) * share,
                    "log" => first * (last / first).powf(share),
                    _ => first + (last - first) * rng.random::<f64>(),
                }
            }));
        x.sort_by(f64::total_cmp);

        let formula = Formula::parse(fields[1]).unwrap();
        let fixed = values.iter().fold(formula.bind().column("x", &x), |bound, (name, value)| {
            bound.parameter(Parameter::fixed(name, *value))
        });
        let mut y =
            fixed.build_without_response().unwrap().predict(&vec![0.0; values.len()]).unwrap();
        let mean = y.iter().sum::<f64>() / rows;
        let noise = number(fields[4]) * metrics_core::rmse(&y, &vec![mean; y.len()]).unwrap();
        y.iter_mut().for_each(|y| *y += noise * rng.sample::<f64, _>(StandardNormal));
        Self { name: fields[0].into(), formula, values, x, y }
    }

    /// The model with no starts and no bounds.
    pub fn model(&self) -> FormulaModel {
        self.formula.bind().column("x", &self.x).column("y", &self.y).build().unwrap()
    }

    /// The RMSE of the minimum next to the planted values.
    pub fn best_rmse(&self) -> f64 {
        let bound = self.formula.bind().column("x", &self.x).column("y", &self.y);
        let started = self.values.iter().fold(bound, |bound, (name, value)| {
            bound.parameter(Parameter::free(name).start(*value))
        });
        started
            .build()
            .unwrap()
            .search()
            .plan(Plan::local())
            .run()
            .unwrap()
            .train
            .get(Metric::Rmse)
            .unwrap()
    }
}
