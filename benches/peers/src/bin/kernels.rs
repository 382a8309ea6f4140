//! The Rust and C peers of the `kernels` suite. Needs OpenBLAS (Debian's `libopenblas-dev`).
//!
//! Reads `{"rows": N}`, or `{"rows": N, "columns": K}` for matrix products, and prints a list of
//! `{name, seconds, value}`.

#[allow(dead_code)]
#[path = "../../../src/series.rs"]
mod series;
#[allow(dead_code)]
#[path = "../../../src/timing.rs"]
mod timing;

use std::hint::black_box;

use cblas_sys::CBLAS_LAYOUT::CblasColMajor;
use cblas_sys::CBLAS_TRANSPOSE::{CblasNoTrans, CblasTrans};
use cblas_sys::CBLAS_UPLO::CblasUpper;
use metrics_core::AlignedVec;
use ndarray::{ArrayView1, ArrayView2, stack};
use ndarray_stats::{CorrelationExt, DeviationExt};
use serde_json::{Value, json};
use simsimd::SpatialSimilarity;

#[link(name = "openblas")]
unsafe extern "C" {}

fn main() -> serde_json::Result<()> {
    let request: Value = serde_json::from_reader(std::io::stdin())?;
    let rows = serde_json::from_value(request["rows"].clone())?;
    let timings = match request["columns"].as_u64() {
        Some(columns) => products(rows, columns as usize),
        None => metrics(rows),
    };
    serde_json::to_writer(std::io::stdout(), &timings)
}

fn measure(name: &str, mut work: impl FnMut() -> f64) -> Value {
    json!({ "name": name, "value": work(), "seconds": timing::time(work) })
}

fn metrics(rows: usize) -> Vec<Value> {
    let (x, y) = series::pair(rows, 0);
    let inputs = || black_box((&x[..], &y[..]));
    let views = || (ArrayView1::from(inputs().0), ArrayView1::from(inputs().1));
    let both = stack![ndarray::Axis(0), views().0, views().1];
    vec![
        measure("OpenBLAS dot", || {
            let (x, y) = inputs();
            // SAFETY: both slices hold `rows` values.
            unsafe { cblas_sys::cblas_ddot(rows as i32, x.as_ptr(), 1, y.as_ptr(), 1) }
        }),
        measure("simsimd mse", || {
            let (x, y) = inputs();
            f64::sqeuclidean(x, y).unwrap() / rows as f64
        }),
        measure("simsimd cosine", || {
            let (x, y) = inputs();
            1.0 - f64::cosine(x, y).unwrap()
        }),
        measure("ndarray-stats mse", || {
            let (x, y) = views();
            x.mean_sq_err(&y).unwrap()
        }),
        measure("ndarray-stats cc", || {
            ArrayView2::from(black_box(&both)).pearson_correlation().unwrap()[[0, 1]]
        }),
    ]
}

/// Each value is the dot product of the first column and the last.
fn products(rows: usize, columns: usize) -> Vec<Value> {
    let matrix: AlignedVec = (0..columns).flat_map(|j| series::pair(rows, j).0.to_vec()).collect();
    let mut out = vec![0.0; columns * columns];
    let (a, n, k, corner) = (matrix.as_ptr(), columns as i32, rows as i32, columns * (columns - 1));
    let syrk = measure("OpenBLAS dsyrk", || {
        let c = out.as_mut_ptr();
        // SAFETY: `a` holds k by n values and `c` holds n by n.
        unsafe {
            cblas_sys::cblas_dsyrk(
                CblasColMajor,
                CblasUpper,
                CblasTrans,
                n,
                k,
                1.0,
                a,
                k,
                0.0,
                c,
                n,
            );
        }
        out[corner]
    });
    let gemm = measure("OpenBLAS dgemm", || {
        let (c, order) = (out.as_mut_ptr(), CblasColMajor);
        // SAFETY: as above.
        unsafe {
            cblas_sys::cblas_dgemm(
                order,
                CblasTrans,
                CblasNoTrans,
                n,
                n,
                k,
                1.0,
                a,
                k,
                a,
                k,
                0.0,
                c,
                n,
            );
        }
        out[corner]
    });
    vec![syrk, gemm]
}
