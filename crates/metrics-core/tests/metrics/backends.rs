//! Every backend against the scalar reference, and the fused ones against each other.

use metrics_core::{AlignedVec, Backend, Float, MetricSet, Scores, Vectorized};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{every_way, narrowed, noise, pairs};

/// `values` at `offset` from a cache line, among NaNs that would show any read past either end.
fn among_nans<T: Float>(values: &[T], offset: usize, nan: T) -> AlignedVec<T> {
    let mut buffer: AlignedVec<T> = std::iter::repeat_n(nan, values.len() + 32).collect();
    buffer[offset..][..values.len()].copy_from_slice(values);
    buffer
}

fn bits(scores: &Scores) -> Vec<Option<u64>> {
    scores.iter().map(|(_, value)| value.ok().map(f64::to_bits)).collect()
}

fn is_fused(backend: Backend) -> bool {
    ![Backend::SCALAR, Backend::PORTABLE].contains(&backend)
}

/// Checks one set of series, with and without its weights, at each of `offsets`.
fn agree<T: Float>(series: [&[T]; 3], offsets: usize, nan: T, tolerance: f64) {
    let len = series[0].len();
    for weighted in [false, true] {
        let score = |backend, [x, y, weights]: [&[T]; 3]| {
            pairs(x, y, weighted.then_some(weights)).backend(backend).scores(MetricSet::ALL)
        };
        let reference = score(Backend::SCALAR, series);
        for backend in Backend::available() {
            let (found, reference) = match (score(backend, series), &reference) {
                (Ok(found), Ok(reference)) => (found, reference),
                (found, reference) => {
                    assert_eq!(found.err(), reference.clone().err());
                    continue;
                }
            };
            for (metric, expected) in reference.iter() {
                let close = match (found.get(metric), expected) {
                    (Ok(a), Ok(b)) => (a - b).abs() <= tolerance * (1.0 + b.abs()),
                    (a, b) => a == b,
                };
                assert!(close, "{metric} on {backend}, {len} rows: {found:?}, not {reference:?}");
            }
            for offset in 0..offsets {
                let buffers = series.map(|values| among_nans(values, offset, nan));
                let moved = score(backend, buffers.each_ref().map(|b| &b[offset..][..len]));
                assert_eq!(
                    bits(&moved.unwrap()),
                    bits(&found),
                    "{backend}, {len} rows at {offset}"
                );
            }
        }
    }
}

fn sample(seed: u64, len: usize) -> [Vec<f64>; 3] {
    let shifted = |seed| noise(seed, len).iter().map(|noise| noise + 0.5).collect::<Vec<_>>();
    let weights = shifted(seed + 2).iter().map(|weight| weight.max(0.0)).collect();
    [shifted(seed), shifted(seed + 1), weights]
}

fn agree_in_both_types(series: &[Vec<f64>; 3], every_offset: bool) {
    let offsets = |count| if every_offset { count } else { 0 };
    agree(series.each_ref().map(Vec::as_slice), offsets(8), f64::NAN, 1e-12);
    let narrow = series.each_ref().map(|values| narrowed(values));
    agree(narrow.each_ref().map(Vec::as_slice), offsets(16), f32::NAN, 1e-4);
}

#[test]
fn every_length_and_offset() {
    for len in 0..=300 {
        agree_in_both_types(&sample(len as u64, len), true);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arbitrary_rows(rows in prop::collection::vec((-1.0..4.0, -1.0..4.0, 0..4u8), 0..=300)) {
        let (x, y, weights) = rows.into_iter().map(|(x, y, w)| (x, y, f64::from(w))).collect();
        agree_in_both_types(&[x, y, weights], false);
    }

    #[test]
    fn a_whole_weight_equals_repeating_the_row(
        rows in prop::collection::vec((-1.0..4.0, 1.0..4.0, 1..4usize), 3..=300),
    ) {
        let (x, y, weights): (Vec<f64>, Vec<f64>, Vec<f64>) =
            rows.iter().map(|&(x, y, w)| (x, y, w as f64)).collect();
        let (long_x, long_y): (Vec<f64>, Vec<f64>) =
            rows.iter().flat_map(|&(x, y, w)| std::iter::repeat_n((x, y), w)).unzip();
        let repeated = pairs(&long_x, &long_y, None).scores(MetricSet::ALL)?;
        for (way, scores) in every_way(&x, &y, Some(&weights), MetricSet::ALL) {
            for (metric, value) in scores?.iter() {
                let expected = repeated.get(metric)?;
                prop_assert!((value? - expected).abs() <= 1e-11 * (1.0 + expected.abs()), "{way}");
            }
        }
    }
}

/// No machine has AVX and NEON both, so each is held to one recorded digest of its results.
/// A deliberate change to the order of additions changes the digest; record it from any of them.
#[test]
fn fused_backends_give_identical_bits() {
    fn results<T: Float>(backend: Backend, [x, y, weights]: &[Vec<T>; 3]) -> Vec<Option<u64>> {
        let ways =
            [None, Some(&weights[..])].map(|weights| every_way(x, y, weights, MetricSet::ALL));
        let ours = ways.iter().flatten().filter(|(way, _)| way.ends_with(backend.name()));
        ours.flat_map(|(_, scores)| bits(scores.as_ref().unwrap())).collect()
    }
    for backend in Backend::available().into_iter().filter(|&backend| is_fused(backend)) {
        let mut all = Vec::new();
        for len in [7, 16, 29, 64, 131, 1800, 9001] {
            let series = sample(len as u64, len);
            all.extend(results(backend, &series));
            all.extend(results(backend, &series.each_ref().map(|values| narrowed(values))));
            let columns: Vec<&[f64]> = series.iter().cycle().take(7).map(Vec::as_slice).collect();
            let mut products = [0.0; 50];
            backend.gram(&columns, &mut products);
            products[49] = backend.dot(columns[0], columns[1]);
            all.extend(products.map(|product| Some(product.to_bits())));
        }
        let mix =
            |digest: u64, bits: &u64| (digest.rotate_left(7) ^ bits).wrapping_mul(0x100000001b3);
        assert_eq!(all.iter().flatten().fold(0, mix), 0x73782d466dcb7e32, "{backend}");
    }
}

#[test]
fn dispatch_says_whether_it_fuses() {
    struct Fuses;
    impl Vectorized for Fuses {
        type Output = bool;
        fn run<const FMA: bool>(self) -> bool {
            FMA
        }
    }
    for backend in Backend::available() {
        assert_eq!(backend.dispatch(Fuses), is_fused(backend));
        assert_eq!(backend.to_string().parse(), Ok(backend));
    }
    assert!("mmx".parse::<Backend>().unwrap_err().to_string().contains("scalar, portable"));
}

/// `cargo xtask cross-test` names the backend that each emulated CPU must choose.
#[test]
fn the_best_backend_is_detected() {
    assert_eq!(Backend::available().last(), Some(&Backend::detect()));
    if let Ok(expected) = std::env::var("STAGEFIT_EXPECTED_BACKEND") {
        assert_eq!(Backend::detect().name(), expected);
    }
}
