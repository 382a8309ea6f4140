//! Threads, budgets, cancellation, resuming and failing models.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use search::{
    Cancel, Checkpoint, Error, Failure, Fatal, Fit, Metric, Plan, Progress, Search, Stop, Warning,
};

use crate::{TRUTH, assert_near, observed, planned, plans, wave, wave_model, wave_parameters};

fn bits(fit: &Fit) -> String {
    let stages = Vec::from_iter(
        fit.account.stages.iter().map(|stage| (stage.evaluations, stage.best, stage.stop)),
    );
    format!("{:?} {} {stages:?}", fit.parameters, fit.account.evaluations)
}

#[test]
fn every_plan_gives_the_same_bits_on_any_number_of_threads() {
    let (model, observed) = (wave_model(), observed());
    for plan in plans() {
        for budget in [700, 20_000] {
            let search = planned(Search::new(&model, &observed), &plan).seed(3).evaluations(budget);
            let [one, two, seven] =
                [1, 2, 7].map(|threads| bits(&search.clone().threads(threads).run().unwrap()));
            assert!(one == two && one == seven, "{plan:?}");
        }
    }
}

#[test]
fn a_budget_is_a_hard_limit_and_every_run_is_counted() {
    let (runs, observed) = (AtomicU64::new(0), observed());
    let model = search::from_fn(wave_parameters(10.0), |p, out| {
        runs.fetch_add(1, Relaxed);
        wave(p, out);
    });
    for plan in plans() {
        for budget in [2, 3, 17, 100, 333, 2500] {
            let fit = planned(Search::new(&model, &observed), &plan)
                .evaluations(budget)
                .threads(3)
                .run()
                .unwrap();
            assert_eq!(runs.swap(0, Relaxed), fit.account.evaluations, "{plan:?}");
            assert!(fit.account.evaluations <= budget, "{plan:?}");
        }
    }
}

#[test]
fn a_resumed_run_equals_an_unbroken_one() {
    let observed = observed();
    for plan in plans() {
        let unbroken = planned(Search::new(&wave_model(), &observed), &plan).run().unwrap();
        for share in [0.002, 0.3, 0.8] {
            let (runs, cancel) = (AtomicU64::new(0), Cancel::new());
            let model = search::from_fn(wave_parameters(10.0), |p, out| {
                if runs.fetch_add(1, Relaxed) as f64 >= share * unbroken.account.evaluations as f64
                {
                    cancel.cancel();
                }
                wave(p, out);
            });
            let cut = planned(Search::new(&model, &observed), &plan).cancel(&cancel).run().unwrap();
            assert_eq!(cut.warnings[0], Warning::CutShort(Stop::Cancelled));
            let saved = serde_json::to_string(&cut.account.checkpoint.unwrap()).unwrap();
            let checkpoint: Checkpoint = serde_json::from_str(&saved).unwrap();
            let search = planned(Search::new(&model, &observed), &plan).resume(&checkpoint);
            assert_eq!(bits(&search.run().unwrap()), bits(&unbroken), "{plan:?} cut at {share}");
            assert_eq!(search.seed(1).run().unwrap_err(), Error::Checkpoint);
        }
    }
}

#[test]
fn a_search_with_no_time_still_returns_a_point() {
    let (model, observed) = (wave_model(), observed());
    for plan in plans() {
        let fit =
            planned(Search::new(&model, &observed), &plan).time(Duration::ZERO).run().unwrap();
        assert_eq!(
            (fit.account.evaluations, &fit.warnings[0]),
            (2, &Warning::CutShort(Stop::Time)),
            "{plan:?}"
        );
    }
    let scouted = Search::new(&model, &observed)
        .plan(Plan::emc_then_cc().scout_time(Duration::ZERO))
        .run()
        .unwrap();
    assert_eq!(
        (scouted.account.stages[0].stop, scouted.account.stages[0].evaluations),
        (Stop::Time, 32)
    );
}

#[test]
fn the_observer_sees_every_stage_in_order() {
    let (model, observed, seen) = (wave_model(), observed(), Mutex::new(Vec::new()));
    let observer = |progress: &Progress| {
        seen.lock().unwrap().push((progress.stage, progress.objective.clone()))
    };
    Search::new(&model, &observed).plan(Plan::emc_then_cc()).observer(&observer).run().unwrap();
    let mut seen = seen.into_inner().unwrap();
    seen.dedup();
    assert_eq!(seen, [(0, "emc_centred".into()), (1, "cc".into()), (2, "rmse".into())]);
}

#[test]
fn a_failure_costs_one_candidate() {
    let observed = observed();
    let model = search::from_fn(wave_parameters(10.0), |p, out| {
        wave(p, out);
        out[7] = if p[2] < 0.5 { f64::NAN } else { out[7] };
        if p[2] > 1.3 { Err("the solver diverged") } else { Ok(()) }
    });
    for plan in [None, Some(Plan::emc_then_cc())] {
        let fit = planned(Search::new(&model, &observed), &plan).run().unwrap();
        assert_near(&fit.values(), &TRUTH, 0.05);
    }
    let broken = search::from_fn(wave_parameters(10.0), |_, _| Err("the solver diverged"));
    for plan in plans() {
        let error = planned(Search::new(&broken, &observed), &plan).run().unwrap_err().to_string();
        assert!(
            error.starts_with("no finite objective value")
                && error.ends_with("the solver diverged"),
            "{error}"
        );
    }
}

#[test]
#[should_panic(expected = "index out of range in the simulator")]
fn a_panic_reaches_the_caller() {
    let runs = AtomicU64::new(0);
    let model = search::from_fn(wave_parameters(10.0), |p, out| {
        assert!(runs.fetch_add(1, Relaxed) < 500, "index out of range in the simulator");
        wave(p, out);
    });
    let _ = Search::new(&model, &observed()).plan(Plan::emc_then_cc()).threads(4).run();
}

#[test]
fn a_simulator_gets_one_instance_per_thread() {
    let (made, observed) = (AtomicU64::new(0), observed());
    let make = || {
        made.fetch_add(1, Relaxed);
        vec![0.0; observed.len()]
    };
    let model = search::from_simulator(wave_parameters(10.0), make, |state, p, out| {
        wave(p, state);
        out.copy_from_slice(state);
    });
    let found = Search::new(&model, &observed)
        .plan(Plan::emc_then_cc())
        .threads(3)
        .target(Metric::Rmse, 0.08)
        .run()
        .unwrap();
    assert!(found.account.reached_target);
    assert!(made.load(Relaxed) <= 3, "{made:?}");
}

#[test]
fn a_checkpoint_resumes_no_other_search() {
    let (model, observed, cancel) = (wave_model(), observed(), Cancel::new());
    cancel.cancel();
    let search = Search::new(&model, &observed);
    let checkpoint = search.clone().cancel(&cancel).run().unwrap().account.checkpoint.unwrap();
    assert!(search.clone().resume(&checkpoint).run().is_ok());
    let other_inputs = search::from_fn(wave_parameters(10.0), |p, out| {
        wave(p, out);
        out[3] += 1e-9;
    });
    for other in [
        Search::new(&other_inputs, &observed),
        search.clone().holdout(100..120),
        search.clone().evaluations(9000),
        search.clone().objective(Metric::Mae),
        search.clone().target(Metric::Cc, 0.5),
    ] {
        assert_eq!(other.resume(&checkpoint).run().unwrap_err(), Error::Checkpoint);
    }
}

#[test]
fn a_fatal_error_ends_the_search_at_once() {
    let observed = observed();
    for plan in plans() {
        let whole = planned(Search::new(&wave_model(), &observed), &plan)
            .run()
            .unwrap()
            .account
            .evaluations;
        for last in [1, 20, whole / 2, whole] {
            let runs = AtomicU64::new(0);
            let model = search::from_fn(wave_parameters(10.0), |p, out| {
                wave(p, out);
                let is_full = runs.fetch_add(1, Relaxed) + 1 == last;
                if is_full { Err(Fatal::new(std::io::Error::other("disk full"))) } else { Ok(()) }
            });
            let error =
                planned(Search::new(&model, &observed), &plan).threads(1).run().unwrap_err();
            assert!(
                matches!(&error, Error::Model(fatal) if fatal.cause().is::<std::io::Error>()),
                "{error}"
            );
            assert_eq!(runs.load(Relaxed), last, "{plan:?}");
        }
    }
}

#[test]
fn a_failure_names_the_models_own_row() {
    let mut observed = observed();
    observed[..5].fill(f64::NAN);
    let model = search::from_fn(wave_parameters(10.0), |p, out| {
        wave(p, out);
        out[7] = f64::NAN;
    });
    for plan in plans() {
        let error = planned(Search::new(&model, &observed), &plan).run().unwrap_err();
        assert!(
            matches!(
                error,
                Error::NoFiniteCost { reason: Some(Failure::NotFinite { row: 7 }), .. }
            ),
            "{error}"
        );
    }
}
