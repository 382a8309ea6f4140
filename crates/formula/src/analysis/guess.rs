//! Draws likely values for parameters that have no bounds, from their role and the data.
//!
//! From the parameter, climb the graph to the first node that sets a scale: a sum in which it must
//! cancel or match the other terms, a function whose argument is of order one, an exponent, or the
//! root, which must match the data. Draw a value for that node at some row, and solve back down.
//! Other parameters that the solving needs are drawn first, so a peak's width suits its position.

use std::f64::consts::PI;
use std::sync::Arc;

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::evaluate::Tape;
use crate::graph::{Binary, Function, Graph, Id, Node};

/// How many parameters may wait on each other before the rest count as unknown.
const MAX_WAITING: usize = 8;

/// What guessing needs to know of a formula.
pub(crate) struct Guide {
    graph: Arc<Graph>,
    parents: Vec<Vec<Id>>,
    /// Each parameter's node, unless it is fixed or cancels out.
    leaves: Vec<Option<Id>>,
}

/// One guess in the making.
struct Guess<'g, 't> {
    guide: &'g Guide,
    graph: &'g Graph,
    tape: &'g mut Tape<'t>,
    values: &'g mut [f64],
    rng: &'g mut dyn Rng,
    /// The rows that are fitted, and the observations of all rows.
    rows: &'g [usize],
    observed: &'g [f64],
    /// Where, among `rows`, the latest location was put, and whether one has been.
    focus: usize,
    placed: bool,
    pending: Vec<usize>,
    waiting: Vec<usize>,
}

/// A value that a node should take, and in which sense.
#[derive(Clone, Copy)]
struct Want {
    value: f64,
    measure: Measure,
}

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    At(usize),
    Between(usize, usize),
    RootMeanSquare,
}

impl Guide {
    pub fn new(graph: Arc<Graph>, root: Id, parameters: usize) -> Self {
        let mut leaves = vec![None; parameters];
        for id in graph.reachable([root]) {
            if let Node::Parameter(index) = graph.nodes[id] {
                leaves[index] = Some(id);
            }
        }
        Self { parents: graph.parents(root), graph, leaves }
    }

    /// Redraws `which` in `values`. `rows` must not be empty.
    pub fn guess(
        &self,
        tape: &mut Tape,
        (rows, observed): (&[usize], &[f64]),
        values: &mut [f64],
        which: &[usize],
        row: usize,
        rng: &mut dyn Rng,
    ) {
        tape.set_all(values);
        let focus = rows.partition_point(|&usable| usable < row).min(rows.len() - 1);
        let pending = which.iter().rev().copied().collect();
        let mut guess = Guess {
            guide: self,
            graph: &self.graph,
            tape,
            values,
            rng,
            rows,
            observed,
            focus,
            placed: false,
            pending,
            waiting: Vec::new(),
        };
        while let Some(&parameter) = guess.pending.last() {
            guess.draw(parameter);
        }
    }
}

impl Guess<'_, '_> {
    fn draw(&mut self, parameter: usize) {
        self.pending.retain(|&other| other != parameter);
        let Some(leaf) = self.guide.leaves[parameter] else { return };
        self.waiting.push(parameter);
        // A parameter that is used twice is better placed by a function than by the data's size.
        let (mut path, mut want) = self.climb(leaf);
        if want.is_none() {
            (path, want) = self.climb(leaf);
        }
        let mut want = want.unwrap_or_else(|| self.match_data(&path));
        for pair in path.windows(2).rev() {
            want = self.descend(pair[1], pair[0], want);
        }
        self.waiting.pop();
        if want.value.is_finite() {
            self.values[parameter] = want.value;
            self.tape.set(parameter, want.value);
        }
    }

    /// A random path up from a parameter to a node whose scale is set, and its value; or to the root.
    fn climb(&mut self, leaf: Id) -> (Vec<Id>, Option<Want>) {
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
                let value = size * self.decades(-1.5, 1.5) * self.sign(0.7);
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
                let value =
                    self.decades(-0.5, (self.rows.len() as f64).log10() + 0.3) * self.sign(0.7);
                Some(Want {
                    value,
                    measure: Measure::Between(self.rows[self.rows.len() - 1], self.rows[0]),
                })
            }
            Node::Call(function, _)
                if varying && is_saturating(function) || function.invert(1.0).is_none() =>
            {
                Some(self.order_one(path, if function == Function::Exp { 0.25 } else { 0.5 }))
            }
            Node::Call(Function::Ln | Function::Log10, _) if varying => at(self.decades(-1.0, 1.5)),
            Node::Binary(Binary::Pow, [_, exponent]) if exponent == child && varying => {
                Some(self.order_one(path, 0.5))
            }
            Node::Binary(Binary::Pow, [_, exponent]) if exponent == child => {
                at(self.decades(-0.8, 0.8) * self.sign(0.6))
            }
            Node::Binary(Binary::Pow, [_, exponent]) if self.graph.is_varying(exponent) => {
                let size = self.known(exponent, Measure::At(row));
                at((self.decades(-1.0, 0.7) * self.sign(0.5) / size).exp())
            }
            Node::Binary(Binary::Min | Binary::Max, [a, b]) if !varying => {
                at(self.known(a + b - child, Measure::At(row)))
            }
            Node::Leaky { operands: [_, decay], .. } if decay == child => {
                at(1.0 - self.decades(-(self.rows.len() as f64).log10().max(1.0), -0.1))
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
            return Want {
                value: self.decades(-1.3, 0.3) * self.sign(0.5),
                measure: Measure::RootMeanSquare,
            };
        }
        let size = if self.rng.random_bool(0.12) {
            self.decades(0.7, 2.2)
        } else {
            self.decades(-1.0, 0.7)
        };
        // A free offset can cancel the argument's level, which leaves only its change to matter.
        let relative = self.rng.random_bool(if free().next().is_some() { 0.8 } else { 0.2 });
        let row = self.some_row();
        let measure =
            if relative { Measure::Between(row, self.rows[self.focus]) } else { Measure::At(row) };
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
        let singular = matches!(
            enclosing,
            Some(Function::Recip | Function::Ln | Function::Log10 | Function::Sqrt)
        );
        let [cancel, edge] = if singular { [0.1, 0.45] } else { [0.85, 0.92] };
        let choice = if is_location { self.rng.random() } else { 1.0 };
        let value = if choice < cancel {
            if std::mem::replace(&mut self.placed, true) {
                self.focus = self.rng.random_range(0..self.rows.len());
            }
            let [here, next] = [0, 1].map(|step| {
                self.total(&others, self.rows[(self.focus + step).min(self.rows.len() - 1)])
            });
            let direct = self.guide.parents[sum]
                .first()
                .is_some_and(|&parent| self.graph.nodes[parent] == Node::Call(Function::Exp, sum));
            let level = if direct && self.rng.random_bool(0.4) {
                self.observed[self.rows[self.focus]].abs().ln()
            } else {
                0.0
            };
            level - here + (here - next) * self.rng.random_range(-0.5..0.5)
        } else if choice < edge {
            let levels = Vec::from_iter(self.spread_rows().map(|row| self.total(&others, row)));
            let (least, most) =
                levels.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &level| {
                    (least.min(level), most.max(level))
                });
            let distance = (most - least) * self.decades(-2.0, 0.7);
            if self.rng.random_bool(0.65) { distance - least } else { -distance - most }
        } else if self.graph.is_varying(sum) || self.rng.random_bool(0.5) {
            self.total(&others, row)
                * self.decades(-1.2, 1.2)
                * self.sign(if singular { 0.85 } else { 0.6 })
        } else {
            return None;
        };
        Some(Want { value, measure: Measure::At(row) })
    }

    fn match_data(&mut self, path: &[Id]) -> Want {
        let (row, other) = (self.some_row(), self.some_row());
        if path.iter().any(|&id| self.graph.facts[id].wavy && self.graph.split(id).1 != id) {
            let spread = Vec::from_iter(
                self.spread_rows().map(|row| (self.observed[row] - self.observed[other]).powi(2)),
            );
            let value = (spread.iter().sum::<f64>() / spread.len() as f64).sqrt()
                * self.decades(-1.3, 0.0)
                * self.sign(0.5);
            return Want { value, measure: Measure::RootMeanSquare };
        }
        let value = if self.rng.random_bool(0.7) {
            self.observed[row]
        } else {
            self.observed[row] - self.observed[other]
        };
        Want { value: value * self.decades(-0.3, 0.3), measure: Measure::At(row) }
    }

    /// What `child` must be for `parent` to be as wanted.
    fn descend(&mut self, parent: Id, child: Id, want: Want) -> Want {
        // Only the factor that varies carries a change between rows.
        let measure = match want.measure {
            Measure::Between(row, _) if self.graph.is_varying(child) => Measure::At(row),
            measure => measure,
        };
        let value = match self.graph.nodes[parent] {
            Node::Mul([a, b]) => want.value / self.known(a + b - child, measure),
            Node::Binary(Binary::Div, [a, b]) if a == child => want.value * self.known(b, measure),
            Node::Binary(Binary::Div, [a, _]) => self.known(a, measure) / want.value,
            Node::Binary(Binary::Pow, [_, exponent]) => {
                want.value.abs().powf(self.known(exponent, measure).recip())
            }
            Node::Call(function, _) => function.invert(want.value).unwrap_or(want.value),
            Node::Leaky { operands: [_, decay], .. } => {
                want.value * (1.0 - self.known(decay, measure).powi(2)).clamp(1e-4, 1.0).sqrt()
            }
            _ => want.value,
        };
        Want { value, ..want }
    }

    /// A node's size, once its own parameters are drawn. One stands in if it is unknown or zero.
    fn known(&mut self, id: Id, measure: Measure) -> f64 {
        if !self.resolve(id) {
            return 1.0;
        }
        let value = match measure {
            _ if !self.graph.is_varying(id) => self.tape.scalar(id),
            Measure::At(row) => self.tape.at(id, row),
            Measure::Between(row, other) => self.tape.at(id, row) - self.tape.at(id, other),
            Measure::RootMeanSquare => {
                let squares =
                    Vec::from_iter(self.spread_rows().map(|row| self.tape.at(id, row).powi(2)));
                (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
            }
        };
        match measure {
            _ if value.is_normal() => value,
            Measure::RootMeanSquare => 1.0,
            _ => self.known(id, Measure::RootMeanSquare),
        }
    }

    /// Draws the parameters that a node needs, unless it waits on the one being drawn.
    fn resolve(&mut self, id: Id) -> bool {
        if self.waiting.len() > MAX_WAITING
            || self.waiting.iter().any(|&parameter| self.graph.depends_on(id, parameter))
        {
            return false;
        }
        while let Some(&parameter) =
            self.pending.iter().rev().find(|&&parameter| self.graph.depends_on(id, parameter))
        {
            self.draw(parameter);
        }
        true
    }

    /// The other terms of a sum that can be known, or only its constant ones. `None` if there are none.
    fn others(&mut self, sum: Id, child: Id, only_constant: bool) -> Option<Vec<Id>> {
        let graph = self.graph;
        let terms = graph.nodes[sum]
            .operands()
            .filter(|&term| term != child && (graph.is_constant(term) || !only_constant));
        Some(Vec::from_iter(terms.filter(|&term| self.resolve(term))))
            .filter(|others| !others.is_empty())
    }

    fn total(&mut self, terms: &[Id], row: usize) -> f64 {
        terms.iter().map(|&term| self.tape.at(term, row)).sum()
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

    /// Any fitted row, or as often one near the focus, at a distance of any order of magnitude.
    fn some_row(&mut self) -> usize {
        let count = self.rows.len();
        let near = self.focus as f64
            + (self.decades(0.0, (count as f64).log10()) * self.sign(0.5)).trunc();
        let within = (0.0..count as f64).contains(&near) && self.rng.random_bool(0.6);
        self.rows[if within { near as usize } else { self.rng.random_range(0..count) }]
    }

    /// Up to 64 fitted rows from first to last, spaced so as not to fall in step with a cycle.
    fn spread_rows(&self) -> impl Iterator<Item = usize> + use<> {
        let (count, last) = (self.rows.len().min(64), self.rows.len() - 1);
        let place = |step: usize| {
            if count > last {
                step
            } else if step == 1 {
                last
            } else {
                ((step as f64 * 0.618_034).fract() * last as f64) as usize
            }
        };
        Vec::from_iter((0..count).map(|step| self.rows[place(step)])).into_iter()
    }

    fn decades(&mut self, from: f64, to: f64) -> f64 {
        (std::f64::consts::LN_10 * (from + (to - from) * self.rng.random::<f64>())).exp()
    }

    fn sign(&mut self, positive: f64) -> f64 {
        if self.rng.random_bool(positive) { 1.0 } else { -1.0 }
    }
}

/// Whether a function does all that it does over arguments of order one.
fn is_saturating(function: Function) -> bool {
    matches!(
        function,
        Function::Exp | Function::Tanh | Function::Atan | Function::Sin | Function::Cos
    )
}
