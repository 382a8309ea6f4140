//! The main metrics from 8 pairs to 16 million.

use std::hint::black_box;

use anyhow::{Context, Result};
use metrics_core::Metric::{self, *};
use metrics_core::{AlignedVec, Backend, Error, MetricSet, Pairs, Target};
use serde_json::json;
use stagefit_benches::series::{pair, plain_loop};
use stagefit_benches::{Flags, Table, Targets, duration, peers};

use crate::race::{Race, Timing};

const SIZES: [(&str, usize); 6] =
    [("8", 8), ("64", 64), ("1,800", 1800), ("16k", 1 << 14), ("256k", 1 << 18), ("16M", 1 << 24)];
const BATCH: usize = 8;
const ALL_BUT_RELATIVE: MetricSet =
    MetricSet::ONE_PASS.without(MetricSet::of(&[RelativeError, Mape]));

pub fn run(flags: &Flags, targets: &mut Targets) -> Result<()> {
    let mut columns = Vec::new();
    for (size, rows) in SIZES {
        let timings = measure(rows, flags.peers)?;
        judge(size, &timings, targets);
        columns.push(timings);
    }
    let mut table = Table::new(["Pairs"].into_iter().chain(SIZES.map(|(size, _)| size)));
    for (row, timing) in columns[0].iter().enumerate() {
        let cells = columns.iter().map(|timings| duration(timings[row].seconds));
        table.row([timing.name.clone()].into_iter().chain(cells));
    }
    println!("Time a call, on one thread and aligned f64 unless stated.\n\n{table}");
    Ok(())
}

fn or_nan(value: Result<f64, Error>) -> f64 {
    value.unwrap_or(f64::NAN)
}

fn batch_names(metric: Metric) -> [String; 2] {
    ["separately", "as a batch"].map(|way| format!("{BATCH} {metric}, {way}"))
}

fn measure(rows: usize, with_peers: bool) -> Result<Vec<Timing>> {
    let (x, y) = pair(rows, 0);
    let narrow = |values: &[f64]| values.iter().map(|&v| v as f32).collect::<AlignedVec<f32>>();
    let pad = |values: &[f64]| [0.0; 2].iter().chain(values).copied().collect::<AlignedVec>();
    let (x32, y32, padded_x, padded_y) = (narrow(&x), narrow(&y), pad(&x), pad(&y));
    let weights: AlignedVec = std::iter::repeat_n(0.5, rows).collect();
    let (target, weighted_target) = (Target::new(&y)?, Target::weighted(&y, &weights)?);
    let candidates: Vec<AlignedVec> = (0..BATCH).map(|variant| pair(rows, variant).0).collect();

    let truth = |metric| plain_loop(metric, &x, &y);
    let dot: f64 = x.iter().zip(y.iter()).map(|(x, y)| x * y).sum();
    let (x, y, x32, y32) = (&x[..], &y[..], &x32[..], &y32[..]);
    let aligned = move || Pairs::new(black_box(x), black_box(y));
    let narrow = move || Pairs::new(black_box(x32), black_box(y32));
    let unaligned = || Pairs::new(black_box(&padded_x[2..]), black_box(&padded_y[2..]));
    let every = |metrics: MetricSet| -> Result<f64, Error> {
        let scores = aligned().scores(metrics)?;
        Ok(scores.iter().map(|(_, value)| value).sum::<Result<f64, _>>()?)
    };

    let mut race = Race::default();
    race.enter("dot", dot, || Backend::detect().dot(black_box(x), black_box(y)))?;
    // A macro keeps each metric a constant, as it is in a caller's code.
    macro_rules! enter {
        ($suffix:literal, [$($metric:ident),*], $work:expr) => {$({
            const METRIC: Metric = $metric;
            race.enter(format!("{METRIC}{}", $suffix), truth(METRIC), || $work(METRIC))?;
        })*};
    }
    enter!("", [Mse, Mae, Emc, Cc, Cosine, EmcCentred, Mape], |m| or_nan(aligned().score(m)));
    enter!(", prepared", [Cc, EmcCentred], |m| or_nan(target.score(black_box(x), m)));
    for (name, metrics) in [("one-pass scores", ALL_BUT_RELATIVE), ("all scores", MetricSet::ALL)] {
        race.enter(name, metrics.iter().map(truth).sum(), move || or_nan(every(metrics)))?;
    }
    macro_rules! enter_batch {
        ($($metric:ident),*) => {$({
            let truth: f64 = candidates.iter().map(|x| plain_loop($metric, x, y)).sum();
            let [separately, together] = batch_names($metric);
            race.enter(separately, truth, || {
                black_box(&candidates).iter().map(|x| or_nan(target.score(x, $metric))).sum()
            })?;
            race.enter(together, truth, || {
                let mut total = 0.0;
                target.score_batch(black_box(&candidates), $metric, |_, x| total += or_nan(x));
                total
            })?;
        })*};
    }
    enter_batch!(Mse, Emc, Cc);
    enter!(", f32", [Mse, Mae, Emc, Cc], |m| or_nan(narrow().score(m)));
    enter!(", unaligned", [Mse, Cc], |m| or_nan(unaligned().score(m)));
    enter!(", weighted", [Mse, Cc], |m| or_nan(aligned().weights(&weights).score(m)));
    enter!(", weighted, prepared", [Cc], |m| or_nan(weighted_target.score(black_box(x), m)));
    enter!(", all threads", [Mse, Cc], |m| or_nan(aligned().parallel().score(m)));
    enter!(", plain loop", [Mse, Emc, Cc], |m| plain_loop(m, black_box(x), black_box(y)));
    let mut timings = race.run();

    if with_peers {
        let request = json!({ "rows": rows });
        let mut theirs: Vec<Timing> = peers::rust("kernels", &request)?;
        theirs.extend(peers::python::<Vec<Timing>>("kernels.py", &request)?);
        for timing in &theirs {
            let (_, quantity) = timing.name.rsplit_once(' ').context("a peer has no quantity")?;
            timing.check(if quantity == "dot" { dot } else { truth(quantity.parse()?) }, 1e-6)?;
        }
        timings.extend(theirs);
    }
    Ok(timings)
}

/// The limits lie about a fifth beyond what is measured, which is how much times vary between runs.
fn judge(size: &str, timings: &[Timing], targets: &mut Targets) {
    let find = |name: &str| timings.iter().find(|timing| timing.name == name).map(|t| t.seconds);
    let seconds = |name: &str| find(name).unwrap_or(f64::NAN);
    let dot = if find("OpenBLAS dot").is_some() { "OpenBLAS dot" } else { "dot" };
    let limited = ["mse", "mae", "emc", "cc, prepared", "cc", "one-pass scores"];
    let limits: &[f64] = match size {
        "1,800" => &[1.25, 1.25, 1.3, 1.7, 2.5, 6.8],
        "16k" => &[1.3, 1.3, 1.3, 1.35, 1.4, 3.0],
        "256k" => &[1.55, 1.55, 1.55, 1.55, 1.6, 2.5],
        "16M" => &[],
        _ => return,
    };
    let ratio = |a: &str, b: &str| (format!("{size}: {a} ÷ {b}"), seconds(a) / seconds(b));
    let mut at_most = |(name, ratio), limit| targets.at_most(name, ratio, limit);
    for (name, &limit) in limited.into_iter().zip(limits) {
        at_most(ratio(name, dot), limit);
    }
    for name in ["mse", "mae", "emc", "cc"] {
        at_most(ratio(&format!("{name}, f32"), name), 0.72);
    }
    let mut at_least = |(name, ratio), limit| targets.at_least(name, ratio, limit);
    if size == "1,800" {
        at_least(ratio("cc, plain loop", "cc"), 12.0);
        if find("simsimd mse").is_some() {
            at_least(ratio("simsimd mse", "mse"), 2.4);
        }
    } else if size != "16M" {
        for [separately, together] in [Mse, Emc, Cc].map(batch_names) {
            at_least(ratio(&separately, &together), 1.15);
        }
    }
}
