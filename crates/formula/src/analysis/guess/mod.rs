//! Draws likely values for parameters that have no bounds, from their role and the data.
//!
//! From the parameter, climb the graph to the first node that sets a scale: a sum in which it must
//! cancel or match the other terms, a function whose argument is of order one, an exponent, or the
//! root, which must match the data. Draw a value for that node at some row, and solve back down.
//! Other parameters that the solving needs are drawn first, so a peak's width suits its position.

mod roles;

use std::sync::Arc;

use rand::{Rng, RngExt};
use search::RowList;

use crate::evaluate::Tape;
use crate::graph::{Binary, Graph, Id, Node};

/// How many parameters may wait on each other before the rest count as unknown.
const MAX_WAITING: usize = 8;
/// The chance that a scale is taken near the latest location, so that a width suits a narrow feature.
const NEAR_FOCUS: f64 = 0.6;
/// Rows that stand for all in a node's size, which need only be right to a factor of two.
const SPREAD_ROWS: usize = 64;
/// Steps of this share of the record fall in step with no cycle.
const GOLDEN: f64 = 0.618_034;
/// `leaky` is taken to amplify its input's variance by at most the inverse of this.
const LEAST_LEAK: f64 = 1e-4;

/// A size between two powers of ten, evenly in its logarithm, and the chance that it is positive.
#[derive(Clone, Copy)]
struct Spread(f64, f64, f64);

/// The chance of a positive sign where nothing favours one.
const EITHER: f64 = 0.5;

/// What guessing needs to know of a formula.
pub(crate) struct Guide {
    pub graph: Arc<Graph>,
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
    rows: &'g RowList,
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
        (rows, observed): (&RowList, &[f64]),
        values: &mut [f64],
        which: &[usize],
        row: usize,
        rng: &mut dyn Rng,
    ) {
        tape.set_all(values);
        let focus = rows.before(row).min(rows.len() - 1);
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
        let mut want =
            want.or_else(|| self.unit_ratio(&mut path)).unwrap_or_else(|| self.match_data(&path));
        for pair in path.windows(2).rev() {
            want = self.descend(pair[1], pair[0], want);
        }
        self.waiting.pop();
        if want.value.is_finite() {
            self.values[parameter] = want.value;
            self.tape.set(parameter, want.value);
        }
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
                want.value
                    * (1.0 - self.known(decay, measure).powi(2)).clamp(LEAST_LEAK, 1.0).sqrt()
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

    /// Any fitted row, or as often one near the focus, at a distance of any order of magnitude.
    fn some_row(&mut self) -> usize {
        let count = self.rows.len();
        let near =
            self.focus as f64 + self.spread(Spread(0.0, (count as f64).log10(), EITHER)).trunc();
        let within = (0.0..count as f64).contains(&near) && self.rng.random_bool(NEAR_FOCUS);
        self.rows.at(if within { near as usize } else { self.rng.random_range(0..count) })
    }

    /// Some fitted rows, from first to last.
    fn spread_rows(&self) -> impl Iterator<Item = usize> + use<> {
        let (count, last) = (self.rows.len().min(SPREAD_ROWS), self.rows.len() - 1);
        let place = |step: usize| {
            if count > last {
                step
            } else if step == 1 {
                last
            } else {
                ((step as f64 * GOLDEN).fract() * last as f64) as usize
            }
        };
        Vec::from_iter((0..count).map(|step| self.rows.at(place(step)))).into_iter()
    }

    fn spread(&mut self, Spread(from, to, positive): Spread) -> f64 {
        self.decades((from, to)) * self.sign(positive)
    }

    fn decades(&mut self, (from, to): (f64, f64)) -> f64 {
        (std::f64::consts::LN_10 * (from + (to - from) * self.rng.random::<f64>())).exp()
    }

    fn sign(&mut self, positive: f64) -> f64 {
        if self.rng.random_bool(positive) { 1.0 } else { -1.0 }
    }
}
