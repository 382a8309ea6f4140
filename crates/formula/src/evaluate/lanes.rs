//! Evaluates a graph for several groups at once, each in its own lane with its own parameters.
//!
//! A column holds the first row of every lane, then the second, and so on. So a dozen rows fill whole
//! vectors, and each step of the formula is started once for all lanes.

use metrics_core::{AlignedVec, Backend};
use search::{LANES, Lanes, row_by_row};

use super::tape::binary_columns;
use crate::graph::{Binary, Function, Graph, Id, Node, ONE};
use crate::model::Analysed;

type Row = [f64; LANES];

/// For a graph that has no row operators.
pub(crate) struct LaneTape<'a> {
    graph: &'a Graph,
    analysed: &'a Analysed,
    inputs: &'a [&'a [f64]],
    backend: Backend,
    /// The nodes that the curve and its derivatives need, and those that each parameter reaches.
    live: Vec<Id>,
    dependents: Vec<Vec<Id>>,
    /// For a power whose base's logarithm is among those, that node, and otherwise `ONE`.
    logarithms: Vec<Id>,
    values: Vec<Row>,
    /// Each node's values, of which a scalar has one row, and whether they hold.
    slots: Vec<AlignedVec>,
    fresh: Vec<bool>,
    /// A scalar on every row, for an operation that needs a column.
    repeated: AlignedVec,
    rows: usize,
}

impl<'a> LaneTape<'a> {
    pub fn new(analysed: &'a Analysed, inputs: &'a [&'a [f64]], backend: Backend) -> Self {
        let (graph, count) = (&*analysed.guide.graph, analysed.parameters.len());
        let live =
            graph.reachable(analysed.derivatives.iter().copied().chain([analysed.root, ONE]));
        let reached =
            |index| live.iter().copied().filter(|&id| graph.depends_on(id, index)).collect();
        let logarithm = |node: &Node| match *node {
            Node::Binary(Binary::Pow, [base, exponent]) if !graph.is_constant(exponent) => {
                live.iter().copied().find(|&id| graph.nodes[id] == Node::Call(Function::Ln, base))
            }
            _ => None,
        };
        Self {
            logarithms: graph.nodes.iter().map(|node| logarithm(node).unwrap_or(ONE)).collect(),
            graph,
            analysed,
            inputs,
            backend,
            dependents: (0..count).map(reached).collect(),
            live,
            values: vec![[f64::NAN; LANES]; count],
            slots: vec![AlignedVec::default(); graph.nodes.len()],
            fresh: vec![false; graph.nodes.len()],
            repeated: AlignedVec::default(),
            rows: 0,
        }
    }

    fn rows_of(&self, id: Id) -> &[Row] {
        self.slots[id].as_chunks().0
    }

    fn repeat(&mut self, scalar: Id) {
        self.repeated.resize(self.rows * LANES);
        self.repeated.as_chunks_mut().0.fill(self.slots[scalar].as_chunks::<LANES>().0[0]);
    }

    #[inline]
    fn prepare(&mut self, id: Id) {
        if !self.fresh[id] {
            self.compute(id);
        }
    }

    fn compute(&mut self, id: Id) {
        let (graph, backend, mut out) =
            (self.graph, self.backend, std::mem::take(&mut self.slots[id]));
        out.resize(LANES * if graph.is_varying(id) { self.rows } else { 1 });
        match graph.nodes[id] {
            Node::Number(bits) => out.fill(f64::from_bits(bits)),
            Node::Parameter(index) => out.copy_from_slice(&self.values[index]),
            Node::Sum(ref terms) => {
                for (at, &term) in terms.iter().enumerate() {
                    self.multiply(graph.split(term).into(), at > 0, &mut out);
                }
            }
            Node::Mul(operands) => self.multiply(operands, false, &mut out),
            // The slope by the exponent needs the logarithm too, and `exp` takes a third as long as `pow`.
            Node::Binary(Binary::Pow, [_, exponent]) if self.logarithms[id] != ONE => {
                self.multiply([exponent, self.logarithms[id]], false, &mut out);
                self.repeated.resize(out.len());
                Function::Exp.apply_to_column(backend, &out, &mut self.repeated);
                std::mem::swap(&mut out, &mut self.repeated);
            }
            Node::Binary(binary, operands) => {
                operands.iter().for_each(|&operand| self.prepare(operand));
                let scalar = operands.into_iter().find(|&own| self.slots[own].len() < out.len());
                scalar.into_iter().for_each(|scalar| self.repeat(scalar));
                let column =
                    |own| if Some(own) == scalar { &self.repeated[..] } else { &self.slots[own] };
                binary_columns(backend, binary, operands.map(column), &mut out);
            }
            Node::Call(function, operand) => {
                self.prepare(operand);
                function.apply_to_column(backend, &self.slots[operand], &mut out);
            }
            // Columns are loaded, and row operators never come here.
            _ => out.fill(f64::NAN),
        }
        (self.slots[id], self.fresh[id]) = (out, true);
    }

    /// Puts the product of two nodes in `out`, or `adds` it to that.
    fn multiply(&mut self, operands: [Id; 2], adds: bool, out: &mut [f64]) {
        operands.iter().for_each(|&operand| self.prepare(operand));
        let (mut operands, out) = (operands.map(|id| self.rows_of(id)), out.as_chunks_mut().0);
        operands.sort_unstable_by_key(|rows| rows.len());
        self.backend.vectorize(
            #[inline(always)]
            || match operands {
                [[a], [b]] => products(std::iter::repeat((a, b)), adds, out),
                [[a], b] => products(b.iter().map(|b| (a, b)), adds, out),
                [a, b] => products(a.iter().zip(b), adds, out),
            },
        );
    }
}

#[inline(always)]
fn products<'r>(pairs: impl Iterator<Item = (&'r Row, &'r Row)>, adds: bool, out: &mut [Row]) {
    for (out, (&a, &b)) in row_by_row(out.iter_mut().zip(pairs)) {
        // Adding −0 changes nothing.
        let mut row = if adds { *out } else { [-0.0; LANES] };
        for lane in 0..LANES {
            row[lane] += a[lane] * b[lane];
        }
        *out = row;
    }
}

impl Lanes for LaneTape<'_> {
    fn load(&mut self, _: &[usize; LANES], rows: &[[usize; LANES]]) {
        self.rows = rows.len();
        for &id in self.live.iter().filter(|&&id| self.graph.is_varying(id)) {
            self.fresh[id] = false;
            if let Node::Column(index) = self.graph.nodes[id] {
                let (slot, input) = (&mut self.slots[id], self.inputs[index]);
                slot.resize(rows.len() * LANES);
                slot.iter_mut().zip(rows.as_flattened()).for_each(|(own, &row)| *own = input[row]);
                self.fresh[id] = true;
            }
        }
    }

    fn set(&mut self, parameter: usize, values: &Row) {
        let known = &mut self.values[parameter];
        if known.iter().zip(values).fold(0, |bits, (a, b)| bits | a.to_bits() ^ b.to_bits()) != 0 {
            *known = *values;
            self.dependents[parameter].iter().for_each(|&id| self.fresh[id] = false);
        }
    }

    fn column(&mut self, by: Option<usize>) -> &[Row] {
        let id = by.map_or(self.analysed.root, |index| self.analysed.derivatives[index]);
        self.prepare(id);
        if self.graph.is_varying(id) {
            return self.rows_of(id);
        }
        self.repeat(id);
        self.repeated.as_chunks().0
    }
}
