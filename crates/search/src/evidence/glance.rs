//! Tells from two short views of a long series' residuals that they hold no wave worth a scan.
//!
//! Sums over blocks of rows keep all of a slow wave. One stretch of rows shows a fast one, if that
//! holds more than about a three-hundredth of the squares.

use super::residual::{PLAIN, Residual};
use super::spectrum::Scanner;

/// The rows in a view. Its tests take a millisecond or two.
const VIEW: usize = 16_384;
/// A series of fewer views than this is scanned whole in hardly more time.
const FEWEST_VIEWS: usize = 4;

impl Residual<'_, '_> {
    /// Whether the series is long, and neither view shows a wave or a burst.
    pub(super) fn is_calm_at_a_glance(&self, scanner: &mut Scanner) -> bool {
        let (rows, order) = (self.values.len(), &self.problem.orders()[0]);
        if rows < FEWEST_VIEWS * VIEW {
            return false;
        }
        let block = rows.div_ceil(VIEW).min(VIEW);
        let blocks = || (0..rows - block + 1).step_by(block);
        // Each entry of a view is a packed row, a weight and a residual.
        let (mut slow, mut squares) = (Vec::new(), Vec::new());
        let (values, factors) = (&mut Vec::new(), &mut Vec::new());
        let (data, backend, ones) = (self.problem.data(), self.problem.backend, vec![1.0; block]);
        for first in blocks() {
            let values = order.read(self.values, first..first + block, values);
            let factors = (data.factors.as_ref())
                .map_or(&ones[..], |all| order.read(all, first..first + block, factors));
            let norm = backend.dot(factors, factors).sqrt();
            let (row, sum) = (order.row(first + block / 2), backend.dot(values, factors));
            slow.push((row, (norm / data.unit).powi(2), sum / norm));
            squares.push(backend.dot(values, values));
        }
        // A burst lies where the residuals are largest.
        let stretches = squares.chunks(VIEW / block).map(|own| own.iter().sum::<f64>());
        let fullest =
            stretches.zip(blocks().step_by(VIEW / block)).max_by(|a, b| a.0.total_cmp(&b.0));
        let first = fullest.map_or(0, |(_, first)| first).min(rows - VIEW);
        let stretch = (first..first + VIEW).map(|place| order.row(place));
        let fast = stretch.map(|row| (row, data.weight(row), self.values[row])).collect();
        [slow, fast].into_iter().all(|view| self.is_calm(view, scanner))
    }

    fn is_calm(&self, mut view: Vec<(usize, f64, f64)>, scanner: &mut Scanner) -> bool {
        view.sort_unstable_by_key(|&(row, ..)| row);
        let (packed, weights, values): (Vec<_>, Vec<_>, Vec<_>) = view.into_iter().collect();
        let Some(excerpt) = self.problem.excerpt(&packed, weights) else { return false };
        let mut leads = Vec::new();
        Residual::new(&excerpt, &values).waves(scanner, false, &mut leads);
        leads.iter().all(|lead| lead.surprise < PLAIN)
    }
}
