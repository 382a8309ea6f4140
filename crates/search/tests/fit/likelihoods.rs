//! Likelihoods on a black box, and under limits.

use search::{Cancel, Error, Likelihood, Model, Parameter, Progress, Search, Stop};

/// Counts that fade, with some scatter.
fn counts() -> Vec<f64> {
    (0..40)
        .map(|row| (60.0 * (-0.08 * f64::from(row)).exp() + f64::from(row * 7 % 5)).round())
        .collect()
}

fn decay() -> impl Model {
    let parameters = [Parameter::new("a", 0.0..=500.0), Parameter::new("k", 0.001..=2.0)];
    search::from_fn(parameters, |p, out| {
        out.iter_mut().zip(0..).for_each(|(out, row)| *out = p[0] * (-p[1] * f64::from(row)).exp());
    })
}

#[test]
fn a_black_box_meets_the_poisson_score_equations() {
    let (model, observed) = (decay(), counts());
    let fit = Search::new(&model, &observed).likelihood(Likelihood::Poisson).run().unwrap();
    for power in 0..2 {
        let misses = observed.iter().zip(&fit.predicted).zip(0..);
        let score: f64 = misses.map(|((y, own), row)| (y - own) * f64::from(row).powi(power)).sum();
        assert!(score.abs() < 1e-2, "{score}");
    }
}

#[test]
fn each_likelihood_keeps_to_a_budget_and_says_when_it_ran_out() {
    let (model, observed) = (decay(), counts());
    for likelihood in [Likelihood::Poisson, Likelihood::Proportional, Likelihood::Robust] {
        let search = Search::new(&model, &observed).likelihood(likelihood);
        let whole = search.run().unwrap();
        for budget in [12, 30, 60, 150, 400, 2000] {
            let fit = search.clone().evaluations(budget).run().unwrap();
            assert!(fit.account.evaluations <= budget, "{likelihood}: {fit}");
            let is_same = (fit.values()[1] / whole.values()[1] - 1.0).abs() < 1e-2;
            assert!(is_same || !fit.warnings.is_empty(), "{likelihood}, {budget}: {fit}");
        }
    }
}

#[test]
fn a_cancelled_likelihood_fit_says_so_and_resumes_to_the_same_answer() -> Result<(), Error> {
    let (model, observed) = (decay(), counts());
    let search = Search::new(&model, &observed).likelihood(Likelihood::Poisson).threads(1);
    let (whole, mut resumed) = (search.run()?, 0);
    for rounds in 1..8 {
        let (cancel, calls) = (Cancel::new(), std::sync::atomic::AtomicUsize::new(0));
        let observer = |_: &Progress| {
            if calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == rounds {
                cancel.cancel();
            }
        };
        let so_far = search.clone().cancel(&cancel).observer(&observer).run()?;
        let is_marked = so_far.account.interruption() == Some(Stop::Cancelled);
        assert!(is_marked || (so_far.values()[1] / whole.values()[1] - 1.0).abs() < 1e-6);
        if let Some(checkpoint) = &so_far.account.checkpoint {
            assert_eq!(search.clone().resume(checkpoint).run()?.values(), whole.values());
            resumed += 1;
        }
    }
    assert!(resumed > 2);
    Ok(())
}
