//! Tells which terms had their rate or place searched for. A trend or a decay has neither.

use crate::evaluation::{Evaluator, Halt};
use crate::problem::{Order, Problem};

/// A curve that has been moved matches itself to within this share of its range.
const MATCH: f64 = 1e-3;
/// A curve has settled if it varies by under the first share of its range, over the second share
/// of the rows at each end.
const SETTLED: (f64, f64) = (0.05, 0.1);
/// A size is shrunk by this factor, to see whether its feature shrinks in proportion.
const SHRINK: f64 = 0.01;
/// It does if the slope by the feature's rate or place then keeps its shape to within this share.
const PROPORTIONAL: f64 = 0.15;

/// A wave, peak or step.
pub(super) struct Finding {
    /// The parameters that it is proportional to. There is at least one.
    pub sizes: Vec<usize>,
    /// How many those are, with their phases.
    pub directions: usize,
    /// The parameters that would go if it did.
    pub own: Vec<usize>,
    /// How many parameters shape it.
    pub shape: usize,
    pub sought: Sought,
}

#[derive(Clone, Copy)]
pub(super) enum Sought {
    /// The frequency at this place in the structure.
    Rate(usize),
    /// The position of one jump.
    Step,
    /// A place among so many rows.
    Place { rows: f64 },
}

/// The findings of the fit at `values`.
pub(super) fn all(evaluator: &mut Evaluator, values: &[f64]) -> Result<Vec<Finding>, Halt> {
    let problem = evaluator.problem;
    let (structure, space) = (&problem.structure, &problem.space);
    let is_free = |index: &usize| space.free.binary_search(index).is_ok();
    let (mut findings, mut probe) = (Vec::<Finding>::new(), Probe { evaluator, values });
    let shapes = structure.terms.iter().map(|term| &term.shape).chain(&structure.remainder);
    for (first, written) in shapes.clone().enumerate() {
        let shape = Vec::from_iter(written.iter().copied().filter(is_free));
        if shape.is_empty() || shapes.clone().take(first).any(|earlier| earlier == written) {
            continue;
        }
        // Terms of one shape, such as a sine and a cosine, are one finding.
        let terms = structure.terms.iter().filter(|term| term.shape == *written);
        let sizes = Vec::from_iter(terms.map(|term| term.size()).filter(is_free));
        let mut features = probe.features(sizes.first().copied(), &shape)?;
        let mut rest = shape.clone();
        // In `c*(1 - d*peak)` the finding is `d`, and `c` stands out whatever the peak is.
        for (anchor, sought) in std::mem::take(&mut features) {
            let inner =
                anchor.map(|anchor| probe.inner_size(anchor, &shape)).transpose()?.flatten();
            let Some(size) = inner else {
                features.push((anchor, sought));
                continue;
            };
            let mut own = match sought {
                Sought::Rate(_) => Vec::from_iter(anchor),
                _ => Vec::from_iter(shape.iter().copied().filter(|&index| index != size)),
            };
            if findings.iter().all(|known| known.sizes != [size]) {
                let finding =
                    Finding::new(problem, vec![size], own.len(), std::mem::take(&mut own), sought);
                rest.retain(|index| !finding.own.contains(index));
                findings.push(finding);
            }
        }
        // In `g + (1 - g)*sigmoid`, the sigmoid would be there without the term of `g`.
        let is_given =
            structure.remainder.as_ref().is_some_and(|own| shape.iter().all(|at| own.contains(at)));
        if let Some(&(_, sought)) = features.first().filter(|_| !sizes.is_empty() && !is_given) {
            let count = rest.len();
            rest.retain(|index| {
                shapes.clone().all(|other| other == written || !other.contains(index))
            });
            findings.push(Finding::new(problem, sizes, count, rest, sought));
        }
    }
    Ok(findings)
}

impl Finding {
    fn new(
        problem: &Problem,
        sizes: Vec<usize>,
        shape: usize,
        mut own: Vec<usize>,
        sought: Sought,
    ) -> Self {
        let phases = sizes.iter().filter_map(|&size| problem.space.ranges[size].phase);
        let directions = sizes.len() + phases.clone().count();
        own.extend(sizes.iter().copied().chain(phases));
        Self { sizes, directions, own, shape, sought }
    }
}

/// Learns what parameters do by moving them, so that it does not matter how a model is written.
struct Probe<'p, 'e, 'a> {
    evaluator: &'p mut Evaluator<'e, 'a>,
    values: &'p [f64],
}

impl Probe<'_, '_, '_> {
    /// What was sought for a term with this `size` and `shape`, and by which parameter if that is
    /// known. Its own rate comes first.
    fn features(
        &mut self,
        size: Option<usize>,
        shape: &[usize],
    ) -> Result<Vec<(Option<usize>, Sought)>, Halt> {
        let problem = self.evaluator.problem;
        let (frequencies, rows) = (&problem.structure.frequencies, problem.rows() as f64);
        let mut rates = Vec::from_iter(problem.frequencies_among(shape));
        rates.sort_by_key(|&at| Some(at) != problem.leading_frequency(shape));
        if !rates.is_empty() {
            return Ok(rates
                .into_iter()
                .map(|at| (Some(frequencies[at].parameter), Sought::Rate(at)))
                .collect());
        }
        if problem.model.step_positions().iter().any(|step| shape.contains(step)) {
            return Ok(vec![(
                None,
                if shape.len() == 1 { Sought::Step } else { Sought::Place { rows } },
            )]);
        }
        let Some(size) = size.filter(|_| problem.model.has_derivatives()) else {
            // A black box does not say what its parameters do, so any shape may hold a place.
            return Ok(Vec::from_iter(problem.probed.then_some((None, Sought::Place { rows }))));
        };
        let curve = self.slope(size, None)?;
        for input in problem.orders().iter().filter_map(|order| order.input) {
            let input = problem.model.inputs()[input];
            let position = |row: usize| input[problem.data().rows.at(row)];
            for &index in shape {
                if self.slides(size, &curve, index, position)? {
                    let range = &problem.space.ranges[index];
                    let rows =
                        (0..curve.len()).filter(|&row| range.contains(position(row))).count();
                    return Ok(vec![(Some(index), Sought::Place { rows: rows.max(1) as f64 })]);
                }
            }
        }
        // A place on another scale, such as a logarithm's, shows in the curve alone.
        let is_placed =
            shape.len() > 1 && problem.orders().iter().any(|order| settles(problem, &curve, order));
        Ok(Vec::from_iter(is_placed.then_some((None, Sought::Place { rows }))))
    }

    /// Whether adding to a parameter moves the `curve` of `size` as far along the rows' positions.
    fn slides(
        &mut self,
        size: usize,
        curve: &[f64],
        index: usize,
        position: impl Fn(usize) -> f64,
    ) -> Result<bool, Halt> {
        let rows = 0..curve.len();
        let by_value = |a: &usize, b: &usize| curve[*a].total_cmp(&curve[*b]);
        let (Some(low), Some(high)) = (rows.clone().min_by(by_value), rows.max_by(by_value)) else {
            return Ok(false);
        };
        for (from, to) in [(high, low), (low, high)] {
            let moved = self
                .slope(size, Some((index, self.values[index] + (position(to) - position(from)))))?;
            let is_same = (moved[to] - curve[from]).abs() < MATCH * (curve[high] - curve[low]);
            if !is_same {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The parameter in `shape` that the feature of `anchor` is proportional to, if there is one.
    fn inner_size(&mut self, anchor: usize, shape: &[usize]) -> Result<Option<usize>, Halt> {
        let problem = self.evaluator.problem;
        // Beside a size, a wave has a rate and a phase, and a peak has a place and a width.
        if shape.len() < 3 || !problem.model.has_derivatives() {
            return Ok(None);
        }
        let slope = self.slope(anchor, None)?;
        let allowed = PROPORTIONAL.powi(2) * problem.backend.dot(&slope, &slope);
        for &size in shape.iter().filter(|&&index| index != anchor) {
            let shrunk = self.slope(anchor, Some((size, SHRINK * self.values[size])))?;
            let change: f64 =
                slope.iter().zip(shrunk).map(|(own, shrunk)| (own - shrunk / SHRINK).powi(2)).sum();
            if change < allowed {
                return Ok(Some(size));
            }
        }
        Ok(None)
    }

    /// The derivative by a parameter, with at most one value changed.
    fn slope(&mut self, by: usize, change: Option<(usize, f64)>) -> Result<Vec<f64>, Halt> {
        let (mut values, mut slope) =
            (self.values.to_vec(), vec![0.0; self.evaluator.problem.rows()]);
        change.into_iter().for_each(|(index, value)| values[index] = value);
        self.evaluator.meter.charge()?;
        self.evaluator.derivative(&values, by, &mut slope);
        Ok(slope)
    }
}

/// Whether a curve is level at both ends of an order, and so does all that it does between them.
fn settles(problem: &Problem, curve: &[f64], order: &Order) -> bool {
    let range = |rows: &mut dyn Iterator<Item = usize>| {
        let (low, high) = rows.fold((f64::MAX, f64::MIN), |(low, high), row| {
            (low.min(curve[row]), high.max(curve[row]))
        });
        high - low
    };
    let input = order.input.map(|input| problem.model.inputs()[input]);
    let position =
        |row: usize| input.map_or(row as f64, |input| input[problem.data().rows.at(row)]);
    let (last, allowed) = (curve.len() - 1, SETTLED.0 * range(&mut (0..curve.len())));
    [0, last].into_iter().all(|end| {
        let row = |inward: usize| order.row(end.abs_diff(inward));
        // Repeats of the end row are level whatever the curve.
        let repeats =
            (0..last).take_while(|&inward| position(row(inward)) == position(row(0))).count();
        range(&mut (0..=repeats.max((SETTLED.1 * last as f64) as usize)).map(row)) < allowed
    })
}
