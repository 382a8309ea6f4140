//! Long series, which are fitted in windows, and crowds of terms.

use formula::FormulaModel;
use search::{Errors, Fit, Instance, Likelihood, Metric, Model, Optimizer, Parameter, Pattern};
use search::{Plan, Search, Stage, Structure};

use crate::{assert_near, bounded, model, noisy, steps, value};

const ROWS: u32 = 70_001;

/// A formula that offers no windows and no sample, and so is fitted by whole columns.
struct Whole<'m>(&'m FormulaModel);

impl Model for Whole<'_> {
    fn parameters(&self) -> &[Parameter] {
        self.0.parameters()
    }

    fn instance(&self) -> Box<dyn Instance + '_> {
        self.0.instance()
    }

    fn has_derivatives(&self) -> bool {
        true
    }

    fn structure(&self) -> Option<&Structure> {
        self.0.structure()
    }
}

/// Refits by whole columns, and expects the same values and errors.
#[track_caller]
fn assert_as_by_whole_columns(model: &FormulaModel, with: impl Fn(Search) -> Search) -> Fit {
    assert!(model.has_windows());
    let fit = with(model.search()).errors(Errors::Independent).run().unwrap();
    let whole = Whole(model);
    let search = with(Search::new(&whole, model.observed())).errors(Errors::Independent);
    for (own, other) in fit.parameters.iter().zip(search.refit(&fit.values()).unwrap().parameters) {
        let error = other.stderr.unwrap();
        assert_near(own.value, other.value, 1e-4 * error);
        assert_near(own.stderr.unwrap(), error, 1e-5 * error);
    }
    fit
}

#[test]
fn windows_give_the_values_and_errors_of_whole_columns() {
    let x = steps(0.0, 1e-4, ROWS);
    type Curve = fn(f64) -> f64;
    let cases: [(&str, Curve); 5] = [
        ("c + a*exp(-x/tau)*sin(w*x + p)", |x| 2.0 + (-x / 3.0).exp() * (9.0 * x + 1.0).sin()),
        // Its slope by the exponent has no value on the first row.
        ("x^n/(k^n + x^n)", |x| x * x / (4.0 + x * x)),
        // These columns are too nearly dependent for their dot products.
        ("a + b*(x + 300) + c*(x + 300)^2 + d*(x + 300)^3", |x| 1.0 + 0.02 * (x - 3.0).powi(3)),
        ("1e6 + x + waves(x, 1, 0.3)", |x| 1e6 + x + (std::f64::consts::TAU * x).sin()),
        // This one is too small for them.
        ("c + a*1e-120*exp(-k*x)", |x| 1.0 + 2.0 * (-x).exp()),
    ];
    for (text, curve) in cases {
        let mut y = noisy(&x, 0.05, 1, curve);
        assert_as_by_whole_columns(&model(text, &x, &y), |search| search);
        y.iter_mut().step_by(7).for_each(|y| *y = f64::NAN);
        y[20_000..25_000].fill(f64::NAN);
        let weights = &*steps(1.0, 1e-4, ROWS).leak();
        assert_as_by_whole_columns(&model(text, &x, &y), |search| search.weights(weights));
    }
}

#[test]
fn windows_serve_likelihoods() {
    let x = steps(0.0, 1e-4, ROWS);
    let ratios = noisy(&x, 0.1, 2, |_| 1.0);
    let y = Vec::from_iter(x.iter().zip(ratios).map(|(x, by)| by * (3.0 + 80.0 * (-x).exp())));
    for likelihood in [Likelihood::Proportional, Likelihood::Poisson] {
        let model = model("c + a*exp(-k*x)", &x, &y);
        let fit = assert_as_by_whole_columns(&model, |search| search.likelihood(likelihood));
        assert_near(value(&fit, "k"), 1.0, 0.01);
    }
}

#[test]
fn a_long_fit_keeps_its_bounds_and_its_last_digits() {
    let x = steps(0.0, 1e-4, ROWS);
    let y = Vec::from_iter(x.iter().map(|x| -0.5 + 4.0 * (-0.7 * x).exp()));
    let exact = model("c + a*exp(-k*x)", &x, &y).search().run().unwrap();
    assert_near(value(&exact, "k"), 0.7, 1e-13);
    let floor = [Parameter::new("c", 0.0..=9.0)];
    let held = bounded("c + a*exp(-k*x)", &x, &y, floor).search().run().unwrap();
    let without = model("a*exp(-k*x)", &x, &y).search().run().unwrap();
    assert_eq!(value(&held, "c"), 0.0);
    assert_near(value(&held, "k"), value(&without, "k"), 1e-7);
}

#[test]
fn threads_change_no_digit_of_a_long_fit() {
    let x = steps(0.0, 1e-4, ROWS);
    let y = noisy(&x, 0.3, 3, |x| (40.0 * x).sin() + 0.5 * (7.0 * x + 1.0).sin());
    let model = model("c + sines(x, 2)", &x, &y);
    let [one, three] = [1, 3].map(|threads| model.search().threads(threads).run().unwrap());
    assert_eq!(one.parameters, three.parameters);
    assert_eq!(one.predicted, model.predict(&one.values()).unwrap());
}

#[test]
fn a_fast_wave_is_found_beside_a_slow_one_however_faint() {
    let x = steps(0.0, 1.0, ROWS);
    for size in [1.0, 0.05] {
        let y = noisy(&x, 1.0, 4, |x| 9.0 * (0.001 * x).sin() + size * (2.3 * x).sin());
        let fit = model("c + sines(x, 2)", &x, &y).search().run().unwrap();
        assert_near(std::f64::consts::TAU * value(&fit, "freq2"), 2.3, 1e-4);
    }
}

#[test]
fn a_glance_sees_slow_and_fast_waves_that_are_left() {
    let x = steps(0.0, 1.0, ROWS);
    for (size, rate) in [(0.06, 0.05), (0.15, 1.9)] {
        let y = noisy(&x, 1.0, 5, |x| 50.0 * (-x / 2e4).exp() + size * (rate * x).sin());
        let fit = model("c + a*exp(-k*x)", &x, &y).search().run().unwrap();
        let Some(Pattern::Wave { period }) = fit.leftover.and_then(|left| left.pattern) else {
            panic!("{:?}", fit.leftover)
        };
        assert_near(std::f64::consts::TAU / period, rate, 1e-3);
    }
}

#[test]
fn newton_ends_where_cma_es_does_in_far_fewer_evaluations() {
    let x = steps(0.0, 1e-4, 33_000);
    let skewed = noisy(&x, 1.0, 6, |_| 0.0).into_iter().map(|noise| 0.1 * noise.exp());
    let y = Vec::from_iter(x.iter().zip(skewed).map(|(x, noise)| 1.0 + 3.0 * (-x).exp() + noise));
    let model = model("c + a*exp(-k*x)", &x, &y);
    for metric in [Metric::Mae, Metric::Mape, Metric::Kge, Metric::Composite, Metric::Hybrid] {
        let [newton, cma] = [Optimizer::Newton, Optimizer::CmaEs].map(|optimizer| {
            let stages =
                [Stage::new(Metric::Rmse, Optimizer::Redraw), Stage::new(metric, optimizer)];
            model.search().plan(Plan::new(stages)).solve().unwrap()
        });
        assert_near(newton.value, cma.value, 1e-5 * cma.value.abs());
        let spent = [newton, cma].map(|fit| fit.account.stages[1].evaluations);
        assert!(4 * spent[0] < spent[1], "{metric}: {spent:?}");
    }
}

#[test]
fn a_crowd_of_peaks_is_found_with_a_known_baseline_and_weights() {
    let x = steps(0.0, 0.2, 900);
    let centre = |k: f64| 8.0 + 11.0 * k + 3.5 * (3.1 * k).sin();
    let peak = |x: f64, k: f64| (4.0 + 3.0 * k.cos()) * (-((x - centre(k)) / 2.2).powi(2)).exp();
    let y = noisy(&x, 0.05, 7, |x| 0.01 * x + (0..15).map(|k| peak(x, f64::from(k))).sum::<f64>());
    let (model, weights) = (model("0.01*x + gaussians(x, 15)", &x, &y), steps(1.0, 1e-3, 900));
    let fit = model.search().weights(&weights).run().unwrap();
    for k in 0..15 {
        assert_near(value(&fit, &format!("centre{}", k + 1)), centre(f64::from(k)), 0.2);
    }
    assert!(fit.warnings.is_empty(), "{:?}", fit.warnings);
}
