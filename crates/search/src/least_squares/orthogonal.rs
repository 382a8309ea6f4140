//! The `R` of a QR decomposition, for columns too nearly dependent for one Cholesky factorization.

use metrics_core::{AlignedVec, Backend};
use nalgebra::DMatrix;

/// Rows taken at a time, to stay in cache.
const BLOCK: usize = 512;

/// The square `R` of the columns. It may be singular.
pub(crate) fn orthogonal_factor(backend: Backend, columns: &[&[f64]]) -> DMatrix<f64> {
    let is_large = columns.len() * columns[0].len() > 1000;
    is_large
        .then(|| in_two_passes(backend, columns))
        .flatten()
        .unwrap_or_else(|| by_reflections(columns))
}

/// Shifted Cholesky QR (Fukaya and others, 2020), which runs on the SIMD kernels and is about ten
/// times quicker than reflections. A first, rough factor makes the columns nearly orthogonal, and a
/// second factors what is left.
fn in_two_passes(backend: Backend, columns: &[&[f64]]) -> Option<DMatrix<f64>> {
    let (count, rows) = (columns.len(), columns[0].len());
    let mut gram = DMatrix::zeros(count, count);
    backend.gram(columns, gram.as_mut_slice());
    let is_empty = gram.diagonal().map(|square| square == 0.0);
    let factor = |mut gram: DMatrix<f64>, shift: f64| {
        gram.set_partial_diagonal(
            gram.diagonal()
                .iter()
                .map(|&square| if square > 0.0 { square * (1.0 + shift) } else { 1.0 }),
        );
        Some(gram.cholesky()?.unpack().transpose())
    };
    let rough = factor(gram, 1e-13)?;

    let mut block = vec![AlignedVec::zeroed(BLOCK.min(rows)); count];
    let (mut gram, mut part) = (DMatrix::zeros(count, count), DMatrix::zeros(count, count));
    for start in (0..rows).step_by(BLOCK) {
        let len = BLOCK.min(rows - start);
        for j in 0..count {
            let (earlier, rest) = block.split_at_mut(j);
            let (out, inverse) = (&mut rest[0][..len], rough[(j, j)].recip());
            let overlaps =
                earlier.iter().enumerate().map(|(i, q)| (-rough[(i, j)] * inverse, &q[..len]));
            backend.combine(
                0.0,
                std::iter::once((inverse, &columns[j][start..start + len])).chain(overlaps),
                out,
            );
        }
        backend.gram(&Vec::from_iter(block.iter().map(|q| &q[..len])), part.as_mut_slice());
        gram += &part;
    }
    let mut r = factor(gram, 1e-15)? * rough;
    (0..count).filter(|&j| is_empty[j]).for_each(|j| r[(j, j)] = 0.0);
    Some(r)
}

fn by_reflections(columns: &[&[f64]]) -> DMatrix<f64> {
    let (count, rows) = (columns.len(), columns[0].len());
    let block = BLOCK.max(4 * count);
    (0..rows).step_by(block).fold(DMatrix::zeros(0, count), |r, start| {
        let (above, len) = (r.nrows(), block.min(rows - start));
        let entry = |i: usize, j: usize| {
            if i < above {
                r[(i, j)]
            } else {
                columns[j].get(start + i - above).copied().unwrap_or(0.0)
            }
        };
        DMatrix::from_fn((above + len).max(count), count, entry).qr().unpack_r()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_passes_match_reflections_on_powers_of_years() {
        let power = |power: i32| {
            Vec::from_iter((0..1500).map(|row| (1990.0 + 0.02 * f64::from(row)).powi(power)))
        };
        let columns = [power(0), power(1), vec![0.0; 1500], power(2), power(3), power(4), power(1)];
        let columns = columns.each_ref().map(Vec::as_slice);
        let (quick, slow) = (
            in_two_passes(Backend::detect(), &columns).unwrap(),
            by_reflections(&[0, 1, 3, 4, 5].map(|at| columns[at])),
        );
        for (reference, at) in [0, 1, 3, 4, 5].into_iter().enumerate() {
            assert!(
                (quick[(at, at)] / slow[(reference, reference)].abs() - 1.0).abs() < 1e-4,
                "column {at}"
            );
        }
        assert_eq!(quick[(2, 2)], 0.0);
        assert!(quick[(6, 6)] < 1e-14 * quick.column(6).norm());
    }
}
