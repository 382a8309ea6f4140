//! Takes a least-squares fit to the one that most rows agree on.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use rand::SeedableRng;

use super::Search;

use crate::evaluation::{Evaluator, Meter};
use crate::noise::{Growth, RowLoss};
use crate::optimizer::{resist, settle_scale};
use crate::problem::{Data, Problem, Stream};

/// Outliers in a longer series are looked for among this many rows. They are drawn at random, since
/// evenly spaced ones would give a wave aliases.
const ROWS_TO_SIFT: usize = 2000;

/// How the noise grows is told from at most this many rows, in runs of so many.
const ROWS_FOR_GROWTH: usize = 16_384;
const NEIGHBOURS: usize = 16;

impl Search<'_> {
    /// Moves `values` and `loss` to the robust fit, as far as the `meter` allows. Returns how the noise
    /// grows, if it does, and the rows weighted for that.
    pub(super) fn resist_outliers(
        &self,
        plain: &Problem,
        values: &mut Vec<f64>,
        loss: &mut RowLoss,
        meter: &mut Meter,
    ) -> Option<(Growth, Arc<Data>)> {
        self.sift(plain, values, loss, meter);
        let growth = growth(plain, values, loss.scale, meter);
        if let Some((_, evened)) = &growth {
            self.sift(&plain.with_some_rows(evened.clone()), values, loss, meter);
        }
        growth
    }

    fn sift(&self, plain: &Problem, values: &mut Vec<f64>, loss: &mut RowLoss, meter: &mut Meter) {
        let (data, mut stream) = (plain.data(), Stream::seed_from_u64(self.seed));
        loss.scale =
            ((data.variation / data.len() as f64).sqrt() / data.unit).max(f64::MIN_POSITIVE);
        let mut packed =
            rand::seq::index::sample(&mut stream, data.len(), data.len().min(ROWS_TO_SIFT))
                .into_vec();
        packed.sort_unstable();
        let weights = packed.iter().map(|&at| data.weight(at)).collect();
        let whole = plain.with_data(plain.data.clone());
        let some = (packed.len() < data.len())
            .then(|| whole.restricted(self.model, &packed, weights, 1.0));
        let Some(some) = some.flatten() else {
            let _ = Evaluator::apart(plain, meter, |own| resist(own, values, loss, &mut stream));
            return;
        };
        let sifted = Evaluator::apart(&some, meter, |own| resist(own, values, loss, &mut stream));
        // A long series settles once, after its last search.
        if sifted.is_ok() && !plain.has_windows() {
            let _ = Evaluator::apart(plain, meter, |own| settle_scale(own, values, loss));
        }
    }
}

/// How the noise about the fit at `values` grows, if it does, and the rows weighted for that.
fn growth(
    plain: &Problem,
    values: &[f64],
    scale: f64,
    meter: &mut Meter,
) -> Option<(Growth, Arc<Data>)> {
    let predicted =
        Evaluator::apart(plain, meter, |evaluator| evaluator.prediction(values)).ok()?;
    let (data, inputs) = (plain.data(), plain.model.inputs());
    let place = |at: usize| inputs.first().map_or(at as f64, |input| input[data.rows.at(at)]);
    // Repeats go in an order that owes nothing to their size, or to the order that they came in.
    let jumbled = |at: usize| {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(data.observed[at].to_bits())
    };
    let stride = data.len().div_ceil(ROWS_FOR_GROWTH);
    let is_kept = |place: &usize| (place / NEIGHBOURS).is_multiple_of(stride);
    let mut order = Vec::from_iter(
        (0..data.len())
            .filter(is_kept)
            .map(|at| if stride > 1 { plain.orders()[0].row(at) } else { at }),
    );
    order.sort_by(|&a, &b| place(a).total_cmp(&place(b)).then_with(|| jumbled(a).cmp(&jumbled(b))));
    let row =
        |at: usize| (predicted[at], (data.observed[at] - predicted[at]) * data.weight(at).sqrt());
    let growth = Growth::find(order.into_iter().map(row).collect(), scale)?;
    let weight = |at: usize| data.weight(at) / growth.at(predicted[at]).powi(2);
    Some((growth, Arc::new(data.reweighed(Vec::from_iter((0..data.len()).map(weight)), false))))
}
