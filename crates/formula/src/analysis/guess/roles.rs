//! The nodes that set a parameter's scale, and the values that they are likely to take.

use std::f64::consts::PI;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{EITHER, Guess, Measure, Spread, Want};
use crate::graph::{Binary, Function, Id, Node, Role};

// Ranges are in powers of ten. Each is wide enough that a descent from one of a few dozen draws
// reaches the usual values, and signs lean the way that people write formulas.

/// A varying term over the other terms of its sum. Further out, one of them would not show.
const TERM: Spread = Spread(-1.5, 1.5, 0.7);
/// The same for a scalar term, with the chance of a positive sign where a negative one makes a pole.
const OFFSET: (Spread, f64) = (Spread(-1.2, 1.2, 0.6), 0.85);
/// The radians that an angle gains over the record: from a bend, to this far past one for each row.
const ANGLE: Spread = Spread(-0.5, 0.3, 0.7);
/// An exponent, from 0.15 to 6.
const EXPONENT: Spread = Spread(-0.8, 0.8, 0.6);
/// The argument of a function that does all that it does near 1.
const ORDER_ONE: (f64, f64) = (-1.0, 0.7);
/// The chance that such an argument is far larger, as at a sharp edge, and its size then.
const SHARP: (f64, (f64, f64)) = (0.12, (0.7, 2.2));
/// The chance that such an argument is set by its change between two rows and not by its level:
/// with a free offset, which can cancel the level, and with none.
const BY_CHANGE: [f64; 2] = [0.8, 0.2];
/// The chance that an exponential grows. Most decay.
const GROWS: f64 = 0.25;
/// The root mean square of one of several waves or inputs in an argument, whose sum is near 1.
const MIXED: Spread = Spread(-1.3, 0.3, EITHER);
/// The argument of a logarithm.
const LOGARITHM: (f64, f64) = (-1.0, 1.5);
/// The most that `leaky` forgets in a row. The least is one part in the number of rows.
const FASTEST_LEAK: f64 = -0.1;
/// A lag in rows: from a third of one to half of the record, and most often into the past.
const LAG: Spread = Spread(-0.5, -0.3, 0.85);
/// The chances that a location falls among the rows, and either there or just beyond them: in
/// general, and under a function that is singular there.
const PLACES: [[f64; 2]; 2] = [[0.85, 0.92], [0.1, 0.45]];
/// The chance that a second location may lie near the first, as the two edges of a box do.
const PAIRED: f64 = 0.5;
/// How far beyond the rows such a location lies, in spans, and the chance that it keeps the sum positive.
const BEYOND: ((f64, f64), f64) = ((-2.0, 0.7), 0.65);
/// The chance that an offset in an exponent stands for the data's size, as in `exp(a + b*x)`.
const LOG_LEVEL: f64 = 0.4;
/// The chance that the base of a power is taken to be near 1, and how near.
const UNIT_BASE: (f64, (f64, f64)) = (0.6, (-0.5, 0.5));
/// A wave's size over the data's spread.
const WAVE: Spread = Spread(-1.3, 0.0, EITHER);
/// The chance that a term matches an observation and not a difference of two, and how closely.
const LEVEL: (f64, (f64, f64)) = (0.7, (-0.3, 0.3));

impl Guess<'_, '_> {
    /// A random path up from a parameter to a node whose scale is set, and its value; or to the root.
    pub(super) fn climb(&mut self, leaf: Id) -> (Vec<Id>, Option<Want>) {
        let (mut path, mut child) = (vec![leaf], leaf);
        while let Some(&parent) = self.guide.parents[child].choose(self.rng) {
            if let Some(want) = self.scale_set_by(parent, child, &path) {
                return (path, Some(want));
            }
            path.push(parent);
            child = parent;
        }
        (path, None)
    }

    fn scale_set_by(&mut self, parent: Id, child: Id, path: &[Id]) -> Option<Want> {
        let (varying, row) = (self.graph.is_varying(child), self.some_row());
        let at = |value: f64| Some(Want { value, measure: Measure::At(row) });
        match self.graph.nodes[parent] {
            Node::Sum(_) if self.guide.parents[parent].is_empty() => None,
            Node::Sum(_) if !varying => self.offset(parent, child, path),
            Node::Sum(_) if self.enclosing(parent).is_some_and(is_saturating) => None,
            Node::Sum(_) => {
                let size = self
                    .others(parent, child, true)
                    .or_else(|| self.others(parent, child, false))?;
                let size = self.total(&size, row);
                let value = size * self.spread(TERM);
                Some(Want {
                    value,
                    measure: if self.graph.facts[child].wavy {
                        Measure::RootMeanSquare
                    } else {
                        Measure::At(row)
                    },
                })
            }
            Node::Call(Function::Sin | Function::Cos, _) if !varying => {
                at(self.rng.random_range(-PI..PI))
            }
            Node::Call(Function::Sin | Function::Cos, _) if !self.graph.facts[child].wavy => {
                let value = self.spread(Spread(
                    ANGLE.0,
                    (self.rows.len() as f64).log10() + ANGLE.1,
                    ANGLE.2,
                ));
                Some(Want {
                    value,
                    measure: Measure::Between(self.rows.at(self.rows.len() - 1), self.rows.at(0)),
                })
            }
            Node::Call(function, _)
                if varying && is_saturating(function) || function.invert(1.0).is_none() =>
            {
                Some(
                    self.order_one(
                        path,
                        if function.role() == Role::Growth { GROWS } else { EITHER },
                    ),
                )
            }
            Node::Call(function, _) if varying && function.role() == Role::Logarithm => {
                at(self.decades(LOGARITHM))
            }
            Node::Binary(Binary::Pow, [_, exponent]) if exponent == child && varying => {
                Some(self.order_one(path, EITHER))
            }
            Node::Binary(Binary::Pow, [_, exponent]) if exponent == child => {
                at(self.spread(EXPONENT))
            }
            Node::Binary(Binary::Pow, [_, exponent]) if self.graph.is_varying(exponent) => {
                let size = self.known(exponent, Measure::At(row));
                at((self.decades(ORDER_ONE) * self.sign(EITHER) / size).exp())
            }
            Node::Binary(Binary::Voigt, _) => Some(self.order_one(path, 1.0)),
            Node::Delay { operands: [_, rows], .. } if rows == child => {
                at(self.spread(Spread(LAG.0, (self.rows.len() as f64).log10() + LAG.1, LAG.2)))
            }
            Node::Binary(Binary::Min | Binary::Max | Binary::Mod | Binary::Atan2, [a, b])
                if !varying =>
            {
                at(self.known(a + b - child, Measure::At(row)))
            }
            Node::Leaky { operands: [_, decay], .. } if decay == child => {
                at(1.0 - self.decades((-(self.rows.len() as f64).log10().max(1.0), FASTEST_LEAK)))
            }
            _ => None,
        }
    }

    /// An argument of order one, at a row or as a change between two rows.
    fn order_one(&mut self, path: &[Id], positive: f64) -> Want {
        let graph = self.graph;
        let siblings = || {
            path.windows(2).filter(|pair| matches!(graph.nodes[pair[1]], Node::Sum(_))).flat_map(
                |pair| graph.nodes[pair[1]].operands().filter(move |&term| term != pair[0]),
            )
        };
        let free = || siblings().filter(|&term| !graph.is_constant(term));
        if path.last().is_some_and(|&top| graph.facts[top].wavy)
            || free().filter(|&term| graph.is_varying(term)).count() > 1
        {
            return Want { value: self.spread(MIXED), measure: Measure::RootMeanSquare };
        }
        let sizes = if self.rng.random_bool(SHARP.0) { SHARP.1 } else { ORDER_ONE };
        let size = self.decades(sizes);
        let relative = self.rng.random_bool(BY_CHANGE[usize::from(free().next().is_none())]);
        let row = self.some_row();
        let measure = if relative {
            Measure::Between(row, self.rows.at(self.focus))
        } else {
            Measure::At(row)
        };
        Want { value: size * self.sign(positive), measure }
    }

    /// A scalar in a sum: a location that cancels the other terms at some row, a pole or an edge
    /// beyond the rows, or a term of the others' size.
    fn offset(&mut self, sum: Id, child: Id, path: &[Id]) -> Option<Want> {
        let others = self.others(sum, child, false)?;
        let (row, enclosing) = (self.some_row(), self.enclosing(sum));
        let one_signed = path.iter().any(|&id| {
            matches!(
                self.graph.nodes[id],
                Node::Call(Function::Power(2) | Function::Abs | Function::Exp, _)
                    | Node::Binary(Binary::Pow, _)
            )
        });
        let is_location = !one_signed && others.iter().any(|&term| self.graph.is_varying(term));
        let singular =
            matches!(enclosing.map(Function::role), Some(Role::Singular | Role::Logarithm));
        let [cancel, edge] = PLACES[usize::from(singular)];
        let choice = if is_location { self.rng.random() } else { 1.0 };
        let value = if choice < cancel {
            if std::mem::replace(&mut self.placed, true) {
                let anywhere = self.rows.at(self.rng.random_range(0..self.rows.len()));
                let row = if self.rng.random_bool(PAIRED) { row } else { anywhere };
                self.focus = self.rows.partition_point(|&usable| usable < row);
            }
            let [here, next] = [0, 1].map(|step| {
                self.total(&others, self.rows.at((self.focus + step).min(self.rows.len() - 1)))
            });
            let direct = self.guide.parents[sum]
                .first()
                .is_some_and(|&parent| self.graph.nodes[parent] == Node::Call(Function::Exp, sum));
            let level = if direct && self.rng.random_bool(LOG_LEVEL) {
                self.observed[self.rows.at(self.focus)].abs().ln()
            } else {
                0.0
            };
            // The next row of a wave may be any number of cycles away.
            let is_angle = enclosing.is_some_and(|function| function.role() == Role::Wave);
            let between = if is_angle { 0.0 } else { self.rng.random_range(-0.5..0.5) };
            level - here + (here - next) * between
        } else if choice < edge {
            let levels = Vec::from_iter(self.spread_rows().map(|row| self.total(&others, row)));
            let (least, most) =
                levels.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &level| {
                    (least.min(level), most.max(level))
                });
            let distance = (most - least) * self.decades(BEYOND.0);
            if self.rng.random_bool(BEYOND.1) { distance - least } else { -distance - most }
        } else if self.graph.is_varying(sum) || self.rng.random_bool(0.5) {
            let (Spread(from, to, positive), off_pole) = OFFSET;
            self.total(&others, row)
                * self.spread(Spread(from, to, if singular { off_pole } else { positive }))
        } else {
            return None;
        };
        Some(Want { value, measure: Measure::At(row) })
    }

    /// Sometimes cuts the path at the base of a power, and wants that to be near one, as `σ/r` is in
    /// `(σ/r)^6`. The data's size says nothing there if a coefficient multiplies the power.
    pub(super) fn unit_ratio(&mut self, path: &mut Vec<Id>) -> Option<Want> {
        let is_power = |id: Id| {
            matches!(
                self.graph.nodes[id],
                Node::Call(Function::Power(_) | Function::Sqrt, _) | Node::Binary(Binary::Pow, _)
            )
        };
        let power = path.iter().position(|&id| self.graph.is_varying(id) && is_power(id))?;
        self.rng.random_bool(UNIT_BASE.0).then(|| {
            path.truncate(power);
            Want { value: self.decades(UNIT_BASE.1), measure: Measure::At(self.some_row()) }
        })
    }

    pub(super) fn match_data(&mut self, path: &[Id]) -> Want {
        let (row, other) = (self.some_row(), self.some_row());
        if path.iter().any(|&id| self.graph.facts[id].wavy && self.graph.split(id).1 != id) {
            let spread = Vec::from_iter(
                self.spread_rows().map(|row| (self.observed[row] - self.observed[other]).powi(2)),
            );
            let value =
                (spread.iter().sum::<f64>() / spread.len() as f64).sqrt() * self.spread(WAVE);
            return Want { value, measure: Measure::RootMeanSquare };
        }
        let value = if self.rng.random_bool(LEVEL.0) {
            self.observed[row]
        } else {
            self.observed[row] - self.observed[other]
        };
        Want { value: value * self.decades(LEVEL.1), measure: Measure::At(row) }
    }

    /// The nearest function around a node, looking through sums and products. A denominator counts
    /// as a reciprocal, and the base of a power as a root.
    fn enclosing(&self, mut id: Id) -> Option<Function> {
        loop {
            let parent = *self.guide.parents[id].first()?;
            match self.graph.nodes[parent] {
                Node::Call(function, _) => return Some(function),
                Node::Binary(Binary::Div, [_, denominator]) if denominator == id => {
                    return Some(Function::Recip);
                }
                Node::Binary(Binary::Pow, [base, _]) => {
                    return Some(if base == id { Function::Sqrt } else { Function::Exp });
                }
                _ => id = parent,
            }
        }
    }
}

/// Whether a function does all that it does over arguments of order one.
fn is_saturating(function: Function) -> bool {
    matches!(function.role(), Role::Wave | Role::Step | Role::Growth)
}
