//! Dot products of columns, against integer arithmetic.

use metrics_core::Backend;

use crate::noise;

/// Whole numbers, so that every order of addition gives the exact answer.
fn columns(seed: u64, count: usize, rows: usize) -> Vec<Vec<f64>> {
    let column = |i| noise(seed + i as u64, rows).iter().map(|v| (v * 1000.0).round()).collect();
    (0..count).map(column).collect()
}

fn exact(left: &[&[f64]], right: &[&[f64]]) -> Vec<f64> {
    let dot =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(&a, &b)| a as i64 * b as i64).sum::<i64>();
    left.iter().flat_map(|a| right.iter().map(move |b| dot(a, b) as f64)).collect()
}

#[test]
fn every_tile_shape_and_tail() {
    for rows in (0..=25).chain([511, 512, 513, 519, 1100]) {
        let (left, right) = (columns(0, 9, rows), columns(100, 9, rows));
        let left: Vec<&[f64]> = left.iter().map(Vec::as_slice).collect();
        let right: Vec<&[f64]> = right.iter().map(Vec::as_slice).collect();
        for backend in Backend::available() {
            assert_eq!(backend.dot(left[0], right[0]), exact(&left[..1], &right[..1])[0]);
            for height in 0..=9 {
                let left = &left[..height];
                let mut out = vec![f64::NAN; height * height];
                backend.gram(left, &mut out);
                assert_eq!(out, exact(left, left), "{backend}, {height} by {rows}");
                for width in [0, 1, 2, 3, 4, 9] {
                    let mut out = vec![f64::NAN; height * width];
                    backend.cross_products(left, &right[..width], &mut out);
                    assert_eq!(out, exact(left, &right[..width]), "{backend}, {rows} rows");
                }
            }
        }
    }
}

#[test]
fn wrong_shapes_give_nan() {
    let backend = Backend::detect();
    assert!(backend.dot(&[1.0], &[1.0, 2.0]).is_nan());
    let mut out = [0.0; 4];
    backend.gram(&[&[1.0], &[1.0, 2.0]], &mut out);
    assert!(out.iter().all(|value| value.is_nan()));
    let mut short = [0.0; 3];
    backend.gram(&[&[1.0], &[2.0]], &mut short);
    assert!(short.iter().all(|value| value.is_nan()));
}
