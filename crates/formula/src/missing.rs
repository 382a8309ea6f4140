//! Works out the rows on which a node has no value because data are missing, whatever the
//! parameters are. Those rows are left out of a fit, while a NaN from arithmetic fails a candidate.

use std::rc::Rc;

use fixedbitset::FixedBitSet;

use crate::evaluate::rows;
use crate::graph::{Graph, Id, Node};

pub(crate) struct Missing<'a> {
    columns: &'a [&'a [f64]],
    rows: usize,
    /// The missing rows of each node so far. Most nodes share an operand's.
    masks: Vec<Rc<FixedBitSet>>,
    none: Rc<FixedBitSet>,
}

impl<'a> Missing<'a> {
    pub fn new(columns: &'a [&'a [f64]], rows: usize) -> Self {
        Self { columns, rows, masks: Vec::new(), none: Rc::default() }
    }

    /// A node's missing rows, ascending.
    pub fn rows(&mut self, graph: &Graph, id: Id) -> impl Iterator<Item = usize> {
        while self.masks.len() <= id {
            self.masks.push(self.mask(&graph.nodes[self.masks.len()]));
        }
        self.masks[id].ones()
    }

    fn mask(&self, node: &Node) -> Rc<FixedBitSet> {
        let mut inherited = self.none.clone();
        for operand in node.operands().map(|operand| &self.masks[operand]) {
            if inherited.is_empty() {
                inherited = operand.clone();
            } else if !Rc::ptr_eq(&inherited, operand) && !operand.is_subset(&inherited) {
                Rc::make_mut(&mut inherited).union_with(operand);
            }
        }
        let where_nan = |values: &[f64]| {
            Rc::new((0..values.len()).filter(|&row| values[row].is_nan()).collect())
        };
        // The row operators spread NaN just as they spread missing rows.
        let through = |operator: &dyn Fn(&[f64], &mut [f64])| {
            let input = Vec::from_iter(
                (0..self.rows).map(|row| if inherited.contains(row) { f64::NAN } else { 0.0 }),
            );
            let mut out = vec![0.0; self.rows];
            operator(&input, &mut out);
            where_nan(&out)
        };
        match *node {
            Node::Column(index) => where_nan(self.columns[index]),
            Node::Lag(_, lag) => through(&|input, out| rows::lag(input, lag, f64::NAN, out)),
            _ if inherited.is_empty() => inherited,
            Node::Smooth(_, width) => through(&|input, out| rows::smooth(input, width, out)),
            Node::Leaky { start, .. } => Rc::new(
                (0..start)
                    .chain(
                        inherited.ones().find(|&row| row >= start).unwrap_or(self.rows)..self.rows,
                    )
                    .collect(),
            ),
            _ => inherited,
        }
    }
}
