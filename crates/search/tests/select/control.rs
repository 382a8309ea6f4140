//! Threads, progress, cancellation, panics and refusals.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use search::Cancel;
use search::select::{Fold, LossFloor, Rule, Select, SelectError};

use crate::{RULES, folds_of};

#[test]
fn every_thread_works_even_with_few_settings() {
    for rule in RULES {
        let (arrived, all_here) = (Mutex::new(0), Condvar::new());
        let folds = folds_of(&[1; 6]);
        let select = Select::new(&[1, 2], &folds, LossFloor::ZERO).rule(rule).threads(4);
        let choice = select.run(|&loss, _| {
            let mut count = arrived.lock().unwrap();
            *count += 1;
            all_here.notify_all();
            let waited = all_here.wait_timeout_while(count, Duration::from_secs(20), |n| *n < 4);
            if waited.unwrap().1.timed_out() { Err("a thread stayed idle") } else { Ok(loss) }
        });
        assert_eq!(choice.unwrap().failures().count(), 0, "{rule:?}");
    }
}

#[test]
fn progress_reports_every_fold() {
    let mut seen = Vec::new();
    let folds = folds_of(&[1; 5]);
    let select = Select::new(&[3, 1, 2], &folds, LossFloor::ZERO).threads(3);
    let choice = select.observer(|progress| seen.push(*progress)).run(|&loss, _| loss).unwrap();
    assert!(seen.iter().map(|progress| progress.folds_run).eq(1..=choice.folds_run));
    assert_eq!(seen.last().unwrap().best, Some((1, 1.0)));
    assert_eq!(choice.time(), seen.iter().map(|progress| progress.run.time).sum());
}

#[test]
fn cancelling_returns_the_best_so_far() {
    let cancel_after = |folds_run| {
        let (cancel, folds) = (Cancel::new(), folds_of(&[1; 4]));
        let select = Select::new(&[2, 1], &folds, LossFloor::ZERO).rule(Rule::FullGrid).threads(1);
        let select = select.cancel(&cancel).observer(|progress| {
            if progress.folds_run == folds_run {
                cancel.cancel();
            }
        });
        select.run(|&loss, _| loss).map(|c| (c.best, c.folds_run, c.cancelled, c.exact))
    };
    assert_eq!(cancel_after(3), Err(SelectError::Cancelled));
    assert_eq!(cancel_after(5), Ok((0, 5, true, false)));
    assert_eq!(cancel_after(8), Ok((1, 8, false, true)));
}

#[test]
fn a_panic_reaches_the_caller() {
    let folds = folds_of(&[1; 3]);
    for (rule, threads) in RULES.into_iter().flat_map(|rule| [(rule, 1), (rule, 7)]) {
        let select =
            || Select::new(&[1, 2, 3], &folds, LossFloor::ZERO).rule(rule).threads(threads);
        let in_loss = catch_unwind(AssertUnwindSafe(|| {
            select()
                .run(|&loss, fold| if (loss, fold.index) == (1, 2) { panic!("ours") } else { loss })
        }));
        let in_observer = catch_unwind(AssertUnwindSafe(|| {
            select().observer(|_| panic!("ours")).run(|&loss, _| loss)
        }));
        for result in [in_loss, in_observer] {
            assert_eq!(result.unwrap_err().downcast_ref::<&str>(), Some(&"ours"));
        }
    }
}

#[test]
fn senseless_requests_are_refused() {
    let refusal = |settings: usize, folds: &[Fold], floor| {
        Select::new(&vec![(); settings], folds, LossFloor(floor)).run(|_, _| 1.0).unwrap_err()
    };
    let folds = folds_of(&[2, 2]);
    assert_eq!(refusal(0, &folds, 0.0), SelectError::NoSettings);
    assert_eq!(refusal(1, &[], 0.0), SelectError::TooFewFolds { folds: 0, least: 1 });
    assert_eq!(refusal(1, &folds_of(&[1, 0]), 0.0), SelectError::EmptyFold { fold: 1 });
    assert!(matches!(refusal(1, &folds, f64::NAN), SelectError::BadFloor { .. }));
    assert!(matches!(refusal(usize::MAX, &folds, 0.0), SelectError::TooManyTrials { .. }));
}

#[test]
fn a_fold_that_gives_up_on_cancellation_has_not_failed() {
    let (folds, cancel) = (folds_of(&[1; 3]), Cancel::new());
    let select = Select::new(&[1, 2], &folds, LossFloor::ZERO)
        .rule(Rule::FullGrid)
        .threads(1)
        .cancel(&cancel);
    let choice = select
        .run(|&loss, _| {
            if loss == 1 {
                Ok(loss)
            } else {
                cancel.cancel();
                Err("cancelled")
            }
        })
        .unwrap();
    assert_eq!(
        (choice.best, choice.cancelled, choice.failures().count(), choice.folds_run),
        (0, true, 0, 3)
    );
}
