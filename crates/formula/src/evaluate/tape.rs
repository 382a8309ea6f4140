//! One thread's values of a program's nodes, computed on demand and kept while they hold.

use std::ops::Range;

use metrics_core::{AlignedVec, Backend};

use super::{Program, rows};
use crate::graph::{Binary, Function, Graph, Id, Node};
use crate::math::faddeeva::{BY_X, BY_Y, VALUE, voigts};
use crate::math::{self, each, zip};

/// The rows that are computed for the sake of one. They take hardly longer than it would alone.
const NEAR_ROWS: usize = 32;

pub(crate) struct Tape<'a> {
    program: &'a Program,
    graph: &'a Graph,
    values: Vec<f64>,
    slots: Vec<Slot>,
    /// The rows that the columns hold.
    rows: Range<usize>,
}

#[derive(Clone, Default)]
struct Slot {
    fresh: bool,
    scalar: f64,
    /// A varying node's values, or a scalar's value repeated for an operation that needs a column.
    column: Option<AlignedVec>,
}

impl<'a> Tape<'a> {
    pub fn new(program: &'a Program) -> Self {
        let code = &*program.code;
        Self {
            program,
            graph: &code.graph,
            values: vec![f64::NAN; code.dependents.len()],
            slots: vec![Slot::default(); code.uses.len()],
            rows: 0..program.rows,
        }
    }

    /// Makes columns hold only these `rows`, which must be all unless the program has windows.
    pub fn window(&mut self, rows: Range<usize>) {
        if rows != self.rows {
            self.rows = rows;
            self.program.code.varying.iter().for_each(|&id| self.slots[id].fresh = false);
        }
    }

    pub fn set_all(&mut self, values: &[f64]) {
        values.iter().enumerate().for_each(|(parameter, &value)| self.set(parameter, value));
    }

    #[inline]
    pub fn set(&mut self, parameter: usize, value: f64) {
        if self.values[parameter].to_bits() != value.to_bits() {
            self.values[parameter] = value;
            self.program.code.dependents[parameter]
                .iter()
                .for_each(|&id| self.slots[id].fresh = false);
        }
    }

    #[inline]
    pub fn scalar(&mut self, id: Id) -> f64 {
        if self.slots[id].fresh { self.slots[id].scalar } else { self.refresh_scalar(id) }
    }

    fn refresh_scalar(&mut self, id: Id) -> f64 {
        let scalar = match self.graph.nodes[id] {
            Node::Parameter(index) => self.values[index],
            ref node => node.scalar(|_| f64::NAN, |operand| self.scalar(operand)),
        };
        (self.slots[id].scalar, self.slots[id].fresh) = (scalar, true);
        scalar
    }

    /// A node's value at one row.
    pub fn at(&mut self, id: Id, row: usize) -> f64 {
        if !self.graph.is_varying(id) {
            return self.scalar(id);
        } else if self.program.has_windows() {
            let first = row - row % NEAR_ROWS;
            self.window(first..self.program.rows.min(first + NEAR_ROWS));
        }
        let ((factor, rest), place) = (self.graph.split(id), row - self.rows.start);
        self.scalar(factor) * self.column(rest)[place]
    }

    pub fn column(&mut self, id: Id) -> &[f64] {
        self.prepare(id);
        self.prepared(id)
    }

    /// Writes a node's value on every row into `out`.
    pub fn write(&mut self, id: Id, out: &mut [f64]) {
        for rows in self.program.windows() {
            self.write_rows(id, rows.clone(), &mut out[rows]);
        }
    }

    /// The same for one window. The values are kept as well only if other nodes read them.
    pub fn write_rows(&mut self, id: Id, rows: Range<usize>, out: &mut [f64]) {
        self.window(rows);
        if !self.graph.is_varying(id) {
            out.fill(self.scalar(id));
        } else if self.graph.split(id).1 == id
            && (self.program.code.uses[id] > 0 || self.program.code.partners[id].is_some())
        {
            out.copy_from_slice(self.column(id));
        } else {
            self.compute(id, out);
        }
    }

    fn prepare(&mut self, id: Id) {
        let varying = self.graph.is_varying(id);
        if varying && (self.slots[id].fresh || matches!(self.graph.nodes[id], Node::Column(_))) {
            return;
        }
        let mut column = self.take(id);
        if varying {
            self.compute(id, &mut column)
        } else {
            column.fill(self.scalar(id))
        }
        (self.slots[id].column, self.slots[id].fresh) = (Some(column), true);
    }

    fn take(&mut self, id: Id) -> AlignedVec {
        let used = self.slots[id].column.take().or_else(|| self.program.spare.lock().ok()?.pop());
        let mut column = used.unwrap_or_default();
        column.resize(self.rows.len());
        column
    }

    fn prepared(&self, id: Id) -> &[f64] {
        match self.graph.nodes[id] {
            Node::Column(index) => &self.program.columns[index][self.rows.clone()],
            _ => self.slots[id].column.as_deref().unwrap_or_default(),
        }
    }

    fn columns<const N: usize>(&mut self, ids: [Id; N]) -> [&[f64]; N] {
        ids.iter().for_each(|&id| self.prepare(id));
        ids.map(|id| self.prepared(id))
    }

    /// Computes a varying node.
    fn compute(&mut self, id: Id, out: &mut [f64]) {
        let (graph, backend) = (self.graph, self.program.backend);
        match graph.nodes[id] {
            Node::Number(_) | Node::Parameter(_) | Node::Column(_) => {
                out.copy_from_slice(self.column(id))
            }
            Node::Sum(ref terms) => {
                let mut constant = 0.0;
                for &term in terms {
                    let (factor, rest) = graph.split(term);
                    let factor = self.scalar(factor);
                    if graph.is_varying(term) { self.prepare(rest) } else { constant += factor }
                }
                let varying = terms
                    .iter()
                    .filter(|&&term| graph.is_varying(term))
                    .map(|&term| graph.split(term));
                backend.combine(
                    constant,
                    varying.map(|(factor, rest)| (self.slots[factor].scalar, self.prepared(rest))),
                    out,
                );
            }
            Node::Mul(_) => {
                let (factor, rest) = graph.split(id);
                let factor = self.scalar(factor);
                match graph.nodes[rest] {
                    Node::Mul(operands) if rest == id || self.program.code.uses[rest] == 1 => {
                        zip(backend, self.columns(operands), out, move |a, b| factor * (a * b));
                    }
                    _ => each(backend, self.column(rest), out, move |a| factor * a),
                }
            }
            Node::Binary(binary, operands) => {
                binary_columns(backend, binary, self.columns(operands), out)
            }
            Node::Call(function, operand) => match self.program.code.partners[id] {
                Some(partner) => {
                    let mut other = self.take(partner);
                    let (sin, cos) = if function == Function::Sin {
                        (out, &mut other[..])
                    } else {
                        (&mut other[..], out)
                    };
                    math::sin_cos(backend, self.column(operand), sin, cos);
                    (self.slots[partner].column, self.slots[partner].fresh) = (Some(other), true);
                }
                None => function.apply_to_column(backend, self.column(operand), out),
            },
            Node::Leaky { operands: [input, decay], start } => {
                out[..start].fill(0.0);
                if graph.is_varying(decay) {
                    let [input, decay] = self.columns([input, decay]);
                    rows::leaky_varying(&input[start..], &decay[start..], &mut out[start..]);
                } else {
                    let decay = self.scalar(decay);
                    rows::leaky(&self.column(input)[start..], decay, &mut out[start..]);
                }
            }
            Node::Delay { operands: [input, lag], start } => {
                let lag = self.scalar(lag);
                out[..start].fill(0.0);
                rows::delay(&self.column(input)[start..], lag, &mut out[start..]);
            }
            Node::Lag(input, lag) => rows::lag(self.column(input), lag, 0.0, out),
            Node::Smooth(input, width) => rows::smooth(self.column(input), width, out),
        }
    }
}

impl Drop for Tape<'_> {
    fn drop(&mut self) {
        if let Ok(mut spare) = self.program.spare.lock() {
            spare.extend(self.slots.iter_mut().filter_map(|slot| slot.column.take()));
        }
    }
}

/// Each cheap operation is named in its arm, so that its loop is compiled for that one alone.
pub(super) fn binary_columns(
    backend: Backend,
    binary: Binary,
    operands: [&[f64]; 2],
    out: &mut [f64],
) {
    match binary {
        Binary::Pow => math::pow(backend, operands[0], operands[1], out),
        Binary::Voigt => voigts::<VALUE>(backend, operands, out),
        Binary::VoigtByReal => voigts::<BY_X>(backend, operands, out),
        Binary::VoigtByImaginary => voigts::<BY_Y>(backend, operands, out),
        Binary::Div => zip(backend, operands, out, |a, b| Binary::Div.apply(a, b)),
        Binary::Min => zip(backend, operands, out, |a, b| Binary::Min.apply(a, b)),
        Binary::Max => zip(backend, operands, out, |a, b| Binary::Max.apply(a, b)),
        Binary::Less => zip(backend, operands, out, |a, b| Binary::Less.apply(a, b)),
        Binary::Equal => zip(backend, operands, out, |a, b| Binary::Equal.apply(a, b)),
        Binary::Gate => zip(backend, operands, out, |a, b| Binary::Gate.apply(a, b)),
        _ => zip(backend, operands, out, |a, b| binary.apply(a, b)),
    }
}
