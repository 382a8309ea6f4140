//! Tables of many planted curves, one for each group.

use std::f64::consts::TAU;
use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Serialize;

/// A formula in `x`, and how its groups are planted.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// What the peers know it by.
    pub name: &'static str,
    /// The model of `y`.
    pub formula: &'static str,
    /// Each parameter's name, and the range that its values are drawn from, evenly in their logarithm.
    pub parameters: &'static [(&'static str, f64, f64)],
    /// The rows of a group.
    pub rows: usize,
    /// `x` at a share of the way along them.
    pub x: fn(f64) -> f64,
    /// The curve at these values and this `x`.
    pub curve: fn(&[f64], f64) -> f64,
    /// The size of the noise.
    pub noise: f64,
}

/// The two that the speed was tuned on.
#[rustfmt::skip]
pub const TUNED: [Family; 2] = [
    Family {
        name: "logistic", formula: "bottom + (top - bottom)/(1 + (x/ec50)^hill)", rows: 12, noise: 3.0,
        parameters: &[("bottom", 2.0, 20.0), ("top", 80.0, 120.0), ("ec50", 0.1, 10.0), ("hill", 0.7, 2.5)],
        x: |share| 10f64.powf(4.0 * share - 2.0), curve: |p, x| p[0] + (p[1] - p[0]) / (1.0 + (x / p[2]).powf(p[3])),
    },
    Family {
        name: "decay", formula: "a*exp(-k*x) + c", rows: 32, noise: 0.1,
        parameters: &[("a", 2.0, 10.0), ("k", 0.2, 2.0), ("c", 0.1, 2.0)],
        x: |share| 10.0 * share, curve: |p, x| p[0] * (-p[1] * x).exp() + p[2],
    },
];

/// Three that were first run once the tuning was over.
#[rustfmt::skip]
pub const ASIDE: [Family; 3] = [
    Family {
        name: "saturation", formula: "vmax*x/(km + x)", rows: 8, noise: 0.5,
        parameters: &[("vmax", 10.0, 100.0), ("km", 0.5, 20.0)],
        x: |share| 0.25 * 256f64.powf(share), curve: |p, x| p[0] * x / (p[1] + x),
    },
    Family {
        name: "gompertz", formula: "top*exp(-exp(-rate*(x - middle)))", rows: 24, noise: 0.02,
        parameters: &[("top", 0.6, 1.5), ("rate", 0.2, 0.8), ("middle", 5.0, 14.0)],
        x: |share| 24.0 * share, curve: |p, x| p[0] * (-(-p[1] * (x - p[2])).exp()).exp(),
    },
    Family {
        name: "peak", formula: "c + a*exp(-((x - m)/w)^2)", rows: 64, noise: 0.2,
        parameters: &[("c", 0.5, 2.0), ("a", 3.0, 10.0), ("m", 520.0, 580.0), ("w", 4.0, 15.0)],
        x: |share| 500.0 + 100.0 * share, curve: |p, x| p[0] + p[1] * (-((x - p[2]) / p[3]).powi(2)).exp(),
    },
];

/// Harder and odder ones, on which only the answers are checked.
#[rustfmt::skip]
pub const VARIED: [Family; 9] = [
    Family { name: "noisy logistic", noise: 12.0, ..TUNED[0] },
    Family {
        name: "steep logistic",
        parameters: &[("bottom", 2.0, 20.0), ("top", 80.0, 120.0), ("ec50", 0.02, 50.0), ("hill", 0.5, 5.0)], ..TUNED[0]
    },
    Family {
        name: "two decays", formula: "a*exp(-k*x) + b*exp(-j*x)", rows: 40, noise: 0.03,
        parameters: &[("a", 1.0, 5.0), ("k", 0.05, 0.3), ("b", 1.0, 5.0), ("j", 0.8, 4.0)],
        x: |share| 20.0 * share * share, curve: |p, x| p[0] * (-p[1] * x).exp() + p[2] * (-p[3] * x).exp(),
    },
    Family {
        name: "absorption", formula: "ka/(v*(ka - ke))*(exp(-ke*x) - exp(-ka*x))", rows: 11, noise: 0.08,
        parameters: &[("ka", 0.6, 4.0), ("v", 0.3, 0.6), ("ke", 0.05, 0.12)],
        x: |share| 24.0 * share.powf(2.2), curve: |p, x| p[0] / (p[1] * (p[0] - p[2])) * ((-p[2] * x).exp() - (-p[0] * x).exp()),
    },
    Family {
        name: "season", formula: "c + b*x + a*sin(2*pi*x/12 + p)", rows: 36, noise: 1.0,
        parameters: &[("c", 5.0, 20.0), ("b", 0.01, 0.1), ("a", 1.0, 10.0), ("p", 0.1, 6.0)],
        x: |share| 35.0 * share, curve: |p, x| p[0] + p[1] * x + p[2] * (TAU * x / 12.0 + p[3]).sin(),
    },
    Family {
        name: "two lines", formula: "a/(1 + ((x - m)/w)^2) + b/(1 + ((x - n)/v)^2)", rows: 100, noise: 0.1,
        parameters: &[("a", 2.0, 6.0), ("m", 2.0, 4.5), ("w", 0.15, 0.6), ("b", 1.0, 6.0), ("n", 5.5, 8.5), ("v", 0.15, 0.6)],
        x: |share| 10.0 * share,
        curve: |p, x| p[0] / (1.0 + ((x - p[1]) / p[2]).powi(2)) + p[3] / (1.0 + ((x - p[4]) / p[5]).powi(2)),
    },
    Family {
        name: "hinge", formula: "c + b*max(x - t, 0)", rows: 20, noise: 0.3,
        parameters: &[("c", 1.0, 5.0), ("b", 0.5, 3.0), ("t", 2.0, 8.0)],
        x: |share| 10.0 * share, curve: |p, x| p[0] + p[1] * (x - p[2]).max(0.0),
    },
    Family {
        name: "power law", formula: "a*x^b + c", rows: 10, noise: 0.2,
        parameters: &[("a", 0.5, 5.0), ("b", 0.3, 2.0), ("c", 0.5, 5.0)],
        x: |share| 9.0 * share, curve: |p, x| p[0] * x.powf(p[1]) + p[2],
    },
    Family {
        name: "stretched decay", formula: "a*exp(-(x/tau)^beta)", rows: 16, noise: 0.01,
        parameters: &[("a", 0.5, 2.0), ("tau", 1e-6, 1e-3), ("beta", 0.4, 1.0)],
        x: |share| 10f64.powf(5.0 * share - 7.0), curve: |p, x| p[0] * (-(x / p[1]).powf(p[2])).exp(),
    },
];

/// How the groups differ, besides their values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Design {
    /// In nothing.
    Common,
    /// Each has its own `x` values, and from two thirds to four thirds of the usual rows.
    Own,
    /// Every third is flat noise.
    ThirdFlat,
}

/// Groups that stand one below another.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Planted {
    /// The family's name.
    pub name: &'static str,
    /// The input on every row.
    pub x: Vec<f64>,
    /// The response.
    pub y: Vec<f64>,
    /// Each group's rows.
    pub groups: Vec<Range<usize>>,
    /// Each group's true values, end to end.
    #[serde(skip)]
    pub truths: Vec<f64>,
}

impl Family {
    /// So many groups. Those parameters that are `shared` have one value in all.
    pub fn plant(&self, count: usize, design: Design, shared: &[&str], seed: u64) -> Planted {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut planted, mut values) =
            (Planted { name: self.name, ..Planted::default() }, vec![0.0; self.parameters.len()]);
        for group in 0..count {
            for (value, (name, least, most)) in values.iter_mut().zip(self.parameters) {
                if group == 0 || !shared.contains(name) {
                    *value = least * (most / least).powf(rng.random());
                }
            }
            let rows = if design == Design::Own {
                rng.random_range(2 * self.rows / 3..=4 * self.rows / 3)
            } else {
                self.rows
            };
            planted.groups.push(planted.x.len()..planted.x.len() + rows);
            planted.truths.extend(&values);
            for row in 0..rows {
                let x = (self.x)(match design {
                    Design::Own => (row as f64 + rng.random::<f64>()) / rows as f64,
                    _ => row as f64 / (rows - 1) as f64,
                });
                let is_flat = design == Design::ThirdFlat && group % 3 == 2;
                let curve = (self.curve)(&values, if is_flat { (self.x)(0.0) } else { x });
                planted.x.push(x);
                planted.y.push(curve + self.noise * rng.sample::<f64, _>(StandardNormal));
            }
        }
        planted
    }
}

impl Planted {
    /// The columns `group`, `x` and `y`.
    pub fn table(&self) -> stagefit::Table {
        let numbers = self
            .groups
            .iter()
            .zip(0u32..)
            .flat_map(|(rows, group)| rows.clone().map(move |_| f64::from(group)));
        let columns = [("group", numbers.collect()), ("x", self.x.clone()), ("y", self.y.clone())];
        stagefit::Table::from_columns(columns).expect("the columns are finite, and of one length")
    }

    /// The columns `x` and `y` of one `group`.
    pub fn part(&self, group: usize) -> stagefit::Table {
        let rows = self.groups[group].clone();
        let columns = [("x", &self.x[rows.clone()]), ("y", &self.y[rows])];
        stagefit::Table::from_columns(columns).expect("the columns are finite, and of one length")
    }
}
