//! Values in bands that each have one variance: rows of a like size, or waves of a like rate.
//!
//! A band is kept as its columns' dot products, so what follows costs nothing more on a long series.

use metrics_core::Backend;
use nalgebra::{DMatrix, DVector};

/// Rows that are copied together for their dot products, which keeps the copy in cache.
const CHUNK: usize = 512;
/// A run of this many is not worth copying.
const LONG_RUN: usize = 64;

/// The band of each value.
pub(super) struct Bands {
    keys: Vec<u8>,
    /// The mean place of each band's values, ascending.
    pub places: Vec<f64>,
    /// How many independent values each holds. A last band with no place stands apart from the rest.
    pub counts: Vec<f64>,
}

/// What the residuals hold in one band.
#[derive(Clone, Copy)]
pub(super) struct Power {
    pub squares: f64,
    /// The band's values, less the part of them that the fit takes up.
    pub freedom: f64,
}

/// The residuals of a fit that weighs each band by a given variance.
pub(super) struct Split {
    pub powers: Vec<Power>,
    /// What the restricted (REML) deviance holds beyond that of the powers alone.
    pub offset: f64,
    /// The multiples of the design's columns that this fit takes from the residuals.
    pub correction: DVector<f64>,
}

impl Bands {
    /// From each value's key and place. Keys must rise with the places.
    pub fn new(values: impl Iterator<Item = (u8, f64)>) -> Self {
        let (keys, places): (_, Vec<f64>) = values.unzip();
        Self::keyed(keys, places.into_iter())
    }

    /// The same, from the `keys` and the `places` apart.
    pub fn keyed(mut keys: Vec<u8>, mut places: impl Iterator<Item = f64>) -> Self {
        let mut sums = [(0.0, 0.0); 256];
        for run in keys.chunk_by(|a, b| a == b) {
            let (count, total) = &mut sums[usize::from(run[0])];
            *count += run.len() as f64;
            *total += places.by_ref().take(run.len()).sum::<f64>();
        }
        let (mut renamed, mut places, mut counts) = ([0; 256], Vec::new(), Vec::new());
        for (key, &(count, total)) in sums.iter().enumerate().filter(|(_, sum)| sum.0 > 0.0) {
            renamed[key] = places.len() as u8;
            places.push(total / count);
            counts.push(count);
        }
        keys.iter_mut().for_each(|key| *key = renamed[usize::from(*key)]);
        Self { keys, places, counts }
    }

    /// Adds a band that stands apart, of so many `values` of which `independent` are.
    pub fn add_apart(&mut self, values: usize, independent: usize) {
        self.keys.extend(std::iter::repeat_n(self.counts.len() as u8, values));
        self.counts.push(independent as f64);
    }

    /// For each value, its band's figure.
    pub fn spread<'s>(&'s self, figures: &'s [f64]) -> impl Iterator<Item = f64> + 's {
        self.keys.iter().map(|&key| figures[usize::from(key)])
    }

    /// The dot products of the `columns` within each band.
    pub fn grams(&self, backend: Backend, columns: &[&[f64]]) -> Vec<DMatrix<f64>> {
        let mut part = DMatrix::zeros(columns.len(), columns.len());
        let mut totals = vec![part.clone(); self.counts.len()];
        let mut add = |band: usize, pieces: &[&[f64]]| {
            backend.gram(pieces, part.as_mut_slice());
            totals[band] += &part;
        };
        // Long runs of one band are used where they lie, and the other values are copied together.
        let (mut strays, mut copy, mut first) =
            (vec![Vec::new(); self.counts.len()], Vec::new(), 0);
        for run in self.keys.chunk_by(|a, b| a == b) {
            let (band, places) = (usize::from(run[0]), first..first + run.len());
            first = places.end;
            if run.len() >= LONG_RUN {
                add(band, &Vec::from_iter(columns.iter().map(|column| &column[places.clone()])));
            } else {
                strays[band].extend(places);
            }
        }
        for (band, strays) in strays.iter().enumerate() {
            for chunk in strays.chunks(CHUNK) {
                copy.clear();
                columns.iter().for_each(|column| copy.extend(chunk.iter().map(|&at| column[at])));
                add(band, &Vec::from_iter(copy.chunks(chunk.len())));
            }
        }
        totals
    }

    /// `grams` are those of the design's columns and, last, the residual.
    pub fn split(&self, grams: &[DMatrix<f64>], variances: &[f64]) -> Option<Split> {
        let rank = grams.first()?.ncols() - 1;
        let total = weighted_sum(grams, variances.iter().map(|variance| variance.recip()));
        let factor = total.view((0, 0), (rank, rank)).into_owned().cholesky()?;
        let correction = factor.solve(&total.column(rank).rows(0, rank));
        let (inverse, residual) = (factor.inverse(), (-&correction).push(1.0));
        let mut offset = factor.ln_determinant();
        let power = |((gram, variance), count): ((&DMatrix<f64>, &f64), &f64)| {
            let leverage = gram.view((0, 0), (rank, rank)).dot(&inverse) / variance;
            offset += leverage * variance.ln();
            let squares = (gram * &residual).dot(&residual);
            Power { squares: squares.max(0.0), freedom: (count - leverage).max(0.0) }
        };
        let powers = grams.iter().zip(variances).zip(&self.counts).map(power).collect();
        Some(Split { powers, offset, correction })
    }
}

pub(super) fn weighted_sum(
    grams: &[DMatrix<f64>],
    weights: impl Iterator<Item = f64>,
) -> DMatrix<f64> {
    let mut total = DMatrix::zeros(grams[0].nrows(), grams[0].ncols());
    for (gram, weight) in grams.iter().zip(weights) {
        total.zip_apply(gram, |total, part| *total += weight * part);
    }
    total
}
