//! Names, objectives, batches, threads and allocation.

use metrics_core::*;

use crate::noise;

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

#[test]
fn a_batch_equals_separate_calls() {
    let target = Target::new(&noise(0, 5000)).unwrap();
    let mut candidates: Vec<Vec<f64>> = (1..20).map(|seed| noise(seed, 5000)).collect();
    candidates[2][4000] = f64::NAN;
    candidates[9].pop();
    candidates[10].fill(0.7);
    candidates[5][3] = 1e250;
    candidates[6][1024] = 1e9;
    candidates[13].fill(0.0);
    let separate: Vec<_> = candidates.iter().map(|x| target.scores(x, MetricSet::ALL)).collect();
    let batch: Vec<_> = target.batch(&candidates, MetricSet::ALL).collect();
    assert_eq!(format!("{batch:?}"), format!("{separate:?}"));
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
    let candidates = [noise(1, 5000), vec![1e200; 5000], vec![f64::NAN; 5000]];
    let (target, mut sums) = (Target::new(&y).unwrap(), Accumulator::new(Metric::Cc).unwrap());
    let allocations = allocation_counter::measure(|| {
        for x in &candidates {
            let pairs = Pairs::new(x, &y).skip_missing();
            let _ = std::hint::black_box((pairs.scores(MetricSet::ALL), sums.add(pairs)));
        }
        assert_eq!(target.batch(&candidates, MetricSet::ALL).flatten().count(), 2);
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
