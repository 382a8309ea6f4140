//! The calls that a search makes millions of times, for telling whether a change slowed them:
//! run `cargo bench -p stagefit-benches -- --save-baseline before`, make the change, and run it
//! again with `--baseline before`.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};
use metrics_core::Metric::{Cc, EmcCentred, Mse};
use metrics_core::{AlignedVec, Backend, MetricSet, Target};
use stagefit_benches::series::pair;

fn scores(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scores");
    for rows in [14, 250, 1800, 100_000] {
        let (x, y) = pair(rows, 0);
        let held_out: Vec<f64> = (0..rows).map(|row| f64::from(row * 5 / rows != 3)).collect();
        let mut failed = x.clone();
        failed[rows / 3..].fill(f64::NAN);
        let all_rows = Target::new(&y).expect("the data is finite");
        let some_rows = Target::weighted(&y, &held_out).expect("the weights are valid");
        group.throughput(Throughput::Elements(rows as u64));
        for (name, target, x, metrics) in [
            ("mse", &all_rows, &x, MetricSet::from(Mse)),
            ("cc", &all_rows, &x, Cc.into()),
            ("cc with a holdout", &some_rows, &x, Cc.into()),
            ("cc of NaN", &all_rows, &failed, Cc.into()),
            ("scouting", &all_rows, &x, EmcCentred | Cc | Mse),
        ] {
            group.bench_function(BenchmarkId::new(name, rows), |bencher| {
                bencher.iter(|| target.scores(black_box(x), metrics));
            });
        }
    }
}

fn gram(criterion: &mut Criterion) {
    for (rows, count) in [(14, 3), (250, 8), (1800, 13), (9000, 35)] {
        let owned: Vec<AlignedVec> = (0..count).map(|variant| pair(rows, variant).0).collect();
        let columns: Vec<&[f64]> = owned.iter().map(|column| &column[..]).collect();
        let mut out = vec![0.0; count * count];
        criterion.bench_function(&format!("gram/{rows}x{count}"), |bencher| {
            bencher.iter(|| Backend::detect().gram(black_box(&columns), &mut out));
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    scores(&mut criterion);
    gram(&mut criterion);
    criterion.final_summary();
}
