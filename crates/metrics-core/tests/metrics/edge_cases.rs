//! The `metric` cases of `data/edge-cases.json`, and others of their kinds.

use metrics_core::{Backend, Error, Metric, MetricSet, Pairs, Series, Undefined};
use serde_json::Value;

use crate::{every_way, noise, pairs};

fn numbers(list: &Value) -> Option<Vec<f64>> {
    Some(list.as_array()?.iter().map(|value| value.as_f64().unwrap_or(f64::NAN)).collect())
}

#[test]
fn every_listed_case_on_every_backend() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../../data/edge-cases.json")).unwrap();
    let cases: Vec<_> = cases.iter().filter(|case| case["job"] == "metric").collect();
    assert_eq!(cases.len(), 15);
    for case in cases {
        let (id, input, expected) = (&case["id"], &case["input"], &case["expected"]);
        let metric: Metric = input["metric"].as_str().unwrap().parse().unwrap();
        let weights = numbers(&input["weights"]);
        let on_each_backend = |score: &dyn Fn(Backend) -> _| {
            Backend::available().into_iter().map(|b| (b.to_string(), score(b))).collect()
        };
        let ways: Vec<_> = match (numbers(&input["model"]), numbers(&input["data"])) {
            (Some(x), Some(y)) if input["nan_policy"] == "skip" => on_each_backend(&|backend| {
                Pairs::new(&x, &y).skip_missing().backend(backend).scores(MetricSet::ALL)
            }),
            (Some(x), Some(y)) => every_way(&x, &y, weights.as_deref(), MetricSet::ALL),
            _ => {
                assert_eq!(input["generate"], "n=20000003; model[i]=1.3f32; data[i]=0.2f32");
                let (x, y) = (vec![1.3f32; 20_000_003], vec![0.2f32; 20_000_003]);
                on_each_backend(&|backend| Pairs::new(&x, &y).backend(backend).scores(metric))
            }
        };
        for (way, scores) in ways {
            let get = |metric| scores.clone().and_then(|scores| Ok(scores.get(metric)?));
            if let Some(reason) = expected["undefined"].as_str().or(expected["error"].as_str()) {
                let error = get(metric).unwrap_err();
                assert!(error.to_string().contains(reason), "{id}, {way}: {error}");
                assert_eq!(matches!(error, Error::Undefined(_)), expected["error"].is_null());
                continue;
            }
            let also = expected["also"].as_object().into_iter().flatten();
            let also = also.map(|(name, value)| (name.parse().unwrap(), value));
            for (metric, value) in also.chain([(metric, &expected["value"])]) {
                let found = get(metric).unwrap();
                let error = (found / value.as_f64().unwrap() - 1.0).abs();
                assert!(error <= expected["rel_tol"].as_f64().unwrap(), "{id}, {way}: {found}");
                assert!(expected["max"].as_f64().is_none_or(|max| found <= max), "{id}, {way}");
            }
        }
    }
}

#[test]
fn constants_and_zeros_are_named_at_every_length() {
    for len in (2..70).chain([2047, 2049, 5000]) {
        let (varied, constant, zero) = (noise(1, len), vec![0.7; len], vec![0.0; len]);
        let weights: Vec<f64> = noise(2, len).iter().map(|noise| noise + 1.1).collect();
        for (x, y, metric, reason) in [
            (&constant, &varied, Metric::Cc, Undefined::ConstantModel),
            (&constant, &varied, Metric::EmcCentred, Undefined::ConstantModel),
            (&constant, &varied, Metric::Slope, Undefined::ConstantModel),
            (&varied, &constant, Metric::Nse, Undefined::ConstantData),
            (&constant, &constant, Metric::Kge, Undefined::BothConstant),
            (&zero, &varied, Metric::Emc, Undefined::ZeroModel),
            (&varied, &zero, Metric::Emc, Undefined::ZeroData),
            (&varied, &zero, Metric::Cosine, Undefined::ZeroData),
        ] {
            for weights in [None, Some(&weights[..])] {
                for (way, scores) in every_way(x, y, weights, metric.into()) {
                    assert_eq!(scores.unwrap().get(metric), Err(reason), "{way}, {len} rows");
                }
            }
        }
    }
}

#[test]
fn other_undefined_cases_are_named() {
    let undefined = |reason| Err(Error::Undefined(reason));
    assert_eq!(
        metrics_core::emc(&[1.0, 0.0], &[0.0, 1.0]),
        undefined(Undefined::NoSharedExcursion)
    );
    assert_eq!(metrics_core::mse(&[1e200], &[0.0]), undefined(Undefined::Overflow));
    let balanced = [0.1, -0.1, 0.3, -0.3, 0.7, -0.7];
    assert_eq!(metrics_core::kge(&noise(1, 6), &balanced), undefined(Undefined::ZeroMean));
}

#[test]
fn rounded_means_make_no_excursions() {
    for len in 6..120 {
        let (mut x, mut y) = (vec![5.0; len], vec![7.0; len]);
        (x[0], x[len / 2], y[1], y[2]) = (4.0, 6.0, 4.0, 10.0);
        for (way, scores) in every_way(&x, &y, None, Metric::EmcCentred.into()) {
            let found = scores.unwrap().get(Metric::EmcCentred);
            assert_eq!(found, Err(Undefined::NoSharedExcursion), "{way}, {len} rows");
        }
    }
}

#[test]
fn correlations_stay_within_one() {
    for seed in 0..300 {
        let x = noise(seed, 2 + seed as usize % 40);
        let y: Vec<f64> = x.iter().map(|x| x * (seed as f64 - 149.3)).collect();
        for (way, scores) in every_way(&x, &y, None, MetricSet::ALL) {
            for metric in
                [Metric::Cc, Metric::Cosine, Metric::Emc, Metric::EmcCentred, Metric::RSquared]
            {
                let size = scores.as_ref().unwrap().get(metric).unwrap().abs();
                assert!((1.0 - 1e-13..=1.0).contains(&size), "{way}: {metric} is {size}");
            }
        }
    }
}

#[test]
fn a_bad_value_in_any_lane_is_refused_unless_its_weight_is_zero() {
    let len = 43;
    let (good, other) = (noise(1, len), noise(2, len));
    for row in 0..len {
        let value = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY][row % 3];
        let (mut bad, mut weights) = (good.clone(), vec![1.0; len]);
        (bad[row], weights[row]) = (value, 0.0);
        for metric in Metric::ALL {
            for (x, y, series) in [(&bad, &other, Series::Model), (&other, &bad, Series::Data)] {
                let refusal = Error::NotFinite { series, row };
                assert_eq!(Pairs::new(x, y).score(metric), Err(refusal.clone()));
                for (way, scores) in every_way(x, y, None, metric.into()) {
                    assert_eq!(scores.unwrap_err(), refusal, "{way}");
                }
                let deleted = |values: &[f64]| [&values[..row], &values[row + 1..]].concat();
                let expected = Pairs::new(&deleted(x), &deleted(y)).score(metric).unwrap();
                for (way, scores) in every_way(x, y, Some(&weights), metric.into()) {
                    let scores = scores.unwrap();
                    assert!((scores.get(metric).unwrap() / expected - 1.0).abs() < 1e-10, "{way}");
                    assert_eq!((scores.rows(), scores.skipped()), (len - 1, 0));
                }
            }
        }
    }
}

#[test]
fn bad_weights_are_refused_in_any_block() {
    let (x, y) = (noise(1, 5000), noise(2, 5000));
    for row in [0, 17, 2048, 4999] {
        for (weight, refusal) in [
            (-1e-300, Error::NegativeWeight { row }),
            (f64::NAN, Error::NotFinite { series: Series::Weights, row }),
            (f64::INFINITY, Error::NotFinite { series: Series::Weights, row }),
        ] {
            let mut weights = vec![1.0; 5000];
            weights[row] = weight;
            for (way, scores) in every_way(&x, &y, Some(&weights), MetricSet::ALL) {
                assert_eq!(scores.unwrap_err(), refusal, "{way}");
            }
        }
    }
}

#[test]
fn skipping_equals_deleting_and_reports_the_count() {
    for scale in [1.0, 1e200] {
        let series = |seed| noise(seed, 7000).iter().map(|v| (v + 2.0) * scale).collect::<Vec<_>>();
        let (mut x, mut y, mut weights) = (series(1), series(2), series(3));
        x[2000..4200].fill(f64::NAN);
        y.iter_mut().step_by(5).for_each(|y| *y = f64::NAN);
        weights[6001] = f64::NAN;
        let kept: Vec<usize> =
            (0..7000).filter(|&i| !(x[i] + y[i] + weights[i]).is_nan()).collect();
        let keep = |values: &[f64]| kept.iter().map(|&i| values[i]).collect::<Vec<_>>();
        let expected = pairs(&keep(&x), &keep(&y), Some(&keep(&weights))).scores(MetricSet::ALL);

        let found = pairs(&x, &y, Some(&weights)).skip_missing().scores(MetricSet::ALL).unwrap();
        assert_eq!((found.rows(), found.skipped()), (kept.len(), 7000 - kept.len()));
        for (metric, expected) in expected.unwrap().iter() {
            match (found.get(metric), expected) {
                (Ok(found), Ok(expected)) => assert!((found / expected - 1.0).abs() < 1e-10),
                (found, expected) => assert_eq!(found, expected),
            }
        }
    }
}

#[test]
fn skipping_hides_no_other_fault() {
    let skip = |x: &[f64], y: &[f64]| Pairs::new(x, y).skip_missing().score(Metric::Mse);
    let infinite = Error::NotFinite { series: Series::Model, row: 1 };
    assert_eq!(skip(&[f64::NAN, f64::INFINITY], &[1.0, 2.0]), Err(infinite));
    assert_eq!(skip(&[f64::NAN, 1.0], &[1.0, f64::NAN]), Err(Error::AllSkipped { skipped: 2 }));
}

#[test]
fn zero_observations_can_be_skipped() {
    let pairs = Pairs::new(&[2.5, 0.5, 3.0], &[2.0, 0.0, 4.0]).skip_zero_observations();
    let scores = pairs.scores(Metric::RelativeError | Metric::Mape).unwrap();
    assert_eq!((scores.get(Metric::RelativeError), scores.get(Metric::Mape)), (Ok(0.5), Ok(0.25)));
    assert_eq!((scores.rows(), scores.skipped()), (2, 1));
}
