//! Names, objectives, batches, threads and allocation.

use metrics_core::*;

use crate::{narrowed, noise, target};

#[test]
fn names_round_trip_and_r2_is_refused() {
    for metric in Metric::ALL {
        assert_eq!(metric.name().to_uppercase().parse(), Ok(metric));
    }
    let refusal = "R2".parse::<Metric>().unwrap_err().to_string();
    assert!(refusal.contains("r_squared") && refusal.contains("nse"), "{refusal}");
    assert!("rms".parse::<Metric>().unwrap_err().to_string().contains("mse, rmse"));
}

#[test]
fn wrong_lengths_and_empty_series_are_refused() {
    let mismatch = |series| Error::LengthMismatch { series, found: 1, expected: 2 };
    assert_eq!(mse(&[1.0], &[1.0, 2.0]), Err(mismatch(Series::Model)));
    assert_eq!(Target::weighted(&[1.0, 2.0], &[1.0]).unwrap_err(), mismatch(Series::Weights));
    let target = Target::new(&[1.0, 2.0]).unwrap();
    assert_eq!(target.score(&[1.0], Metric::Cc), Err(mismatch(Series::Model)));
    for metric in Metric::ALL {
        assert_eq!(Pairs::<f64>::new(&[], &[]).score(metric), Err(Error::Empty));
    }
    assert_eq!(Target::<f32>::new(&[]).unwrap_err(), Error::Empty);
}

#[test]
fn a_metric_has_the_same_bits_alone_as_among_others() {
    for len in [8, 100, 5000] {
        let (x, y) = (noise(1, len), noise(2, len));
        let (pairs, target) = (Pairs::new(&x, &y), Target::new(&y).unwrap());
        // Alone, the cosine has a cheaper kernel of its own.
        let metrics = MetricSet::ALL.without(Metric::Cosine.into());
        for (metric, value) in pairs.scores(metrics).unwrap().iter() {
            assert_eq!(pairs.score(metric), Ok(value.unwrap()), "{metric}");
        }
        for (metric, value) in target.scores(&x, MetricSet::ALL).unwrap().iter() {
            assert_eq!(target.score(&x, metric), Ok(value.unwrap()), "{metric}");
        }
        let only_mse = pairs.scores(Metric::Mse).unwrap();
        assert_eq!(only_mse.get(Metric::Cc), Err(Undefined::NotRequested(Metric::Cc)));
    }
}

#[test]
fn objectives_know_their_direction_and_needs() {
    let scores =
        Pairs::new(&[12.0, 16.0, 14.0, 22.0], &[1.0, 3.0, 2.0, 6.0]).scores(MetricSet::ALL);
    let scores = scores.unwrap();
    let cc = Objective::new(Metric::Cc).unwrap();
    assert_eq!((cc.value(&scores), cc.cost(&scores)), (Ok(1.0), Ok(-1.0)));
    assert_eq!(Objective::new(Metric::Slope).unwrap_err(), Error::NoDirection(Metric::Slope));

    let slope = Term::squared_distance(Metric::Slope, 1.0).times(4.0);
    let line = Objective::sum([slope, Term::squared_distance(Metric::Intercept, 0.0)]).unwrap();
    assert_eq!(line.to_string(), "4*(slope-1)^2 + intercept^2");
    assert_eq!((line.needs(), line.metric()), (Metric::Slope | Metric::Intercept, None));
    assert_eq!(line.cost(&scores), Ok(26.0));
    assert_eq!(Objective::sum([]).unwrap_err(), Error::BadTerms);

    let root = Objective::custom("root", Metric::Nse.into(), |s| Ok(s.get(Metric::Nse)?.sqrt()));
    assert_eq!(root.cost(&scores), Err(Undefined::NotFinite));
}

fn check_batch<T: Float>(candidates: &[Vec<T>], y: &[T], weights: Option<&[T]>) {
    for backend in Backend::available() {
        let target = target(y, weights).unwrap().backend(backend);
        for metrics in
            [MetricSet::ALL, Metric::Composite | Metric::Emc, Metric::Hybrid | Metric::Mape]
        {
            let separate = candidates.iter().map(|x| format!("{:?}", target.scores(x, metrics)));
            let mut batch = Vec::new();
            target.batch(candidates, metrics, |i, scores| batch.push((i, format!("{scores:?}"))));
            assert_eq!(batch, separate.enumerate().collect::<Vec<_>>(), "{backend}");
        }
        for metric in [Metric::Mse, Metric::Emc, Metric::Cc] {
            let separate = candidates.iter().map(|x| target.score(x, metric));
            let mut batch = Vec::new();
            target.score_batch(candidates, metric, |i, score| batch.push((i, score)));
            assert_eq!(batch, separate.enumerate().collect::<Vec<_>>(), "{backend}");
        }
    }
}

#[test]
fn a_batch_equals_separate_calls() {
    for len in [1500, 4096, 12_301] {
        let mut candidates: Vec<Vec<f64>> = (1..20).map(|seed| noise(seed, len)).collect();
        candidates[2][1400] = f64::NAN;
        candidates[5][3] = 1e250;
        candidates[6][1024] = 1e9;
        candidates[8].fill(0.0);
        candidates[10].fill(0.7);
        candidates[13].pop();
        let narrow: Vec<_> = candidates.iter().map(|x| narrowed(x)).collect();
        let y = noise(0, len);
        // Leaves a block of five rows between two gaps.
        let counts = |row| !(200..400).contains(&row) && !(405..600).contains(&row);
        let weights: Vec<f64> =
            (0..len).map(|row| f64::from(counts(row)) * (row % 3) as f64).collect();
        for weights in [None, Some(&weights[..])] {
            check_batch(&candidates, &y, weights);
            check_batch(&narrow, &narrowed(&y), weights.map(narrowed).as_deref());
        }
    }
}

#[test]
fn threads_do_not_change_the_bits() {
    let (x, y) = (noise(1, 600_001), noise(2, 600_001));
    let pairs = Pairs::new(&x, &y);
    let one = format!("{:?}", pairs.scores(MetricSet::ALL).unwrap());
    assert_eq!(format!("{:?}", pairs.parallel().scores(MetricSet::ALL).unwrap()), one);
}

#[test]
fn an_accumulator_survives_a_bad_chunk_and_counts_rows_across_chunks() {
    assert_eq!(Accumulator::new(Metric::Hybrid).unwrap_err(), Error::TwoPass(Metric::Hybrid));
    let mut sums = Accumulator::new(Metric::Mae | Metric::Mape).unwrap();
    assert_eq!(sums.scores().unwrap_err(), Error::Empty);
    sums.add(Pairs::new(&[1.0, f64::NAN], &[2.0, 2.0]).skip_missing()).unwrap();
    sums.add(Pairs::new(&[1.0, f64::NAN], &[9.0, 9.0])).unwrap_err();
    sums.add(Pairs::new(&[3.0], &[0.0])).unwrap();
    let scores = sums.scores().unwrap();
    assert_eq!((scores.rows(), scores.skipped(), scores.get(Metric::Mae)), (2, 1, Ok(2.0)));
    assert_eq!(scores.get(Metric::Mape), Err(Undefined::ZeroObservation { row: 2 }));
}

#[test]
fn scoring_does_not_allocate() {
    let y = noise(0, 5000);
    let candidates = [noise(1, 5000), noise(2, 5000), vec![1e200; 5000], vec![f64::NAN; 5000]];
    let (target, mut sums) = (Target::new(&y).unwrap(), Accumulator::new(Metric::Cc).unwrap());
    let allocations = allocation_counter::measure(|| {
        for x in &candidates {
            let pairs = Pairs::new(x, &y).skip_missing();
            let _ = std::hint::black_box((pairs.scores(MetricSet::ALL), sums.add(pairs)));
        }
        for metrics in [MetricSet::ALL, Metric::Cc.into()] {
            target.batch(&candidates, metrics, |i, scores| assert_eq!(scores.is_ok(), i < 3));
        }
        Backend::detect().gram(&[&y, &y], &mut [0.0; 4]);
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn buffers_start_on_a_cache_line() {
    let buffer = AlignedVec::from(&[1.0, 2.0, 3.0][..]);
    for buffer in [&buffer, &buffer.clone(), &AlignedVec::zeroed(100)] {
        assert_eq!(buffer.as_ptr().addr() % 64, 0);
    }
}
