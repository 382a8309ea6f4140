//! Fits from no starting values, on problems that are in no benchmark.

use metrics_core::rmse;
use search::{Metric, Parameter};

use crate::planted::{Planted, problems};
use crate::{assert_near, bounded, fit, model, noisy, steps, value};

#[test]
fn planted_answers_are_found_in_awkward_units() {
    let problems = problems(include_str!("problems.txt"), 1);
    assert!(problems.len() >= 20);
    for problem in problems {
        let found = problem.model().search().run().unwrap().train.get(Metric::Rmse).unwrap();
        assert!(found <= problem.best_rmse() * (1.0 + 1e-5), "{}", problem.name);
    }
}

#[test]
fn a_change_of_units_leaves_the_curve_as_it_is() {
    let lines = [
        "peaks | c + a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2) | c=1 a=3 m=4 s=0.6 b=2 n=5.5 t=1 | even 0 10 150 | 0.05",
        "step | c + a/(1 + exp(-r*(x - m))) | c=1 a=4 r=2 m=6 | random 0 10 60 | 0.05",
        "waves | c + b*x + sines(x, 2) | c=0 b=0.1 amp1=1 freq1=0.7 phase1=1 amp2=0.5 freq2=1.9 phase2=2 | even 0 10 200 | 0.3",
        "ringing | c + a*exp(-k*(x - x0))*sin(w*(x - x0)) | c=1 a=2 k=0.3 x0=0.2 w=5 | even 0 10 200 | 0.05",
    ];
    for problem in lines.map(|line| Planted::new(line, 2)) {
        let text = problem.formula.to_string();
        let plain = fit(&text, &problem.x, &problem.y).predicted;
        for [x_scale, x_shift, y_scale, y_shift] in [
            [1e-9, 0.0, 1e12, 0.0],
            [3600.0, 1.79e9, 1e-15, 0.0],
            [0.5, 1990.0, 1.8, 273.15],
            [1e6, -4e7, 1e-120, 0.0],
            [1.0, 0.0, -1e130, 1e133],
        ] {
            let x = Vec::from_iter(problem.x.iter().map(|x| x * x_scale + x_shift));
            let y = Vec::from_iter(problem.y.iter().map(|y| y * y_scale + y_shift));
            let back = Vec::from_iter(
                fit(&text, &x, &y).predicted.iter().map(|y| (y - y_shift) / y_scale),
            );
            assert!(
                rmse(&back, &plain).unwrap() < 1e-5,
                "{} in units {x_scale} {x_shift} {y_scale} {y_shift}",
                problem.name
            );
        }
    }
}

#[test]
fn a_long_series_is_searched_on_a_sample_and_fitted_on_every_row() {
    let x = steps(0.0, 0.01, 120_000);
    let curve = |x: f64| {
        2.0 + (3.0 * x).sin()
            + 0.03 * (41.0 * x + 1.0).sin()
            + 5.0 * (-((x - 700.0) / 0.4).powi(2)).exp()
    };
    let y = noisy(&x, 0.5, 3, curve);
    let fit = fit("c + sines(x, 2) + a*exp(-((x - m)/s)^2)", &x, &y);
    assert!(fit.train.get(Metric::Rmse).unwrap() <= rmse(&noisy(&x, 0.0, 0, curve), &y).unwrap());
    assert_near(value(&fit, "freq2"), 41.0 / std::f64::consts::TAU, 1e-3);
    assert_near(value(&fit, "m"), 700.0, 0.05);
}

#[test]
fn gaps_and_weights_are_honoured() {
    let x = steps(0.0, 1.0, 400);
    let mut y = noisy(&x, 0.05, 4, |x| 3.0 + (0.83 * x).sin());
    let mut weights = vec![1.0; 400];
    y[50..170].fill(f64::NAN);
    for row in (200..400).step_by(3) {
        (y[row], weights[row]) =
            (40.0 * (0.3 * x[row]).sin(), if row % 2 == 0 { 0.0 } else { 1e-9 });
    }
    let fit = model("c + a*sin(w*x + p)", &x, &y).search().weights(&weights).run().unwrap();
    assert_near(value(&fit, "w"), 0.83, 1e-3);
    assert_eq!(fit.train.rows(), 400 - 120 - 34);
}

#[test]
fn bounds_on_linear_terms_give_the_constrained_optimum() {
    // With the slope held at 1, the best intercept is the mean of y - x.
    let (x, y) = ([0.0, 1.0, 2.0, 3.0], [1.0, 3.0, 5.5, 7.0]);
    let fit = bounded(
        "a + b*x",
        &x,
        &y,
        [Parameter::new("a", 1.5..=9.0), Parameter::new("b", -1.0..=1.0)],
    )
    .search()
    .run()
    .unwrap();
    assert_near(value(&fit, "a"), 2.625, 1e-12);
    assert_eq!(value(&fit, "b"), 1.0);

    // A capped amplitude must match the fit with that amplitude fixed.
    let x = steps(0.0, 0.1, 37);
    let y = noisy(&x, 0.1, 5, |x| 1.0 + 3.0 * (2.0 * x + 0.5).sin());
    let [capped, fixed] = [0.0, 0.8].map(|lo| {
        bounded("c + a*sin(w*x + p)", &x, &y, [Parameter::new("a", lo..=0.8)])
            .search()
            .run()
            .unwrap()
    });
    assert!(rmse(&capped.predicted, &fixed.predicted).unwrap() < 1e-6);
}

#[test]
fn an_absolute_error_finds_the_curve_among_gross_outliers() {
    for (seed, problem) in problems(include_str!("problems.txt"), 2)
        .into_iter()
        .filter(|problem| (20..300).contains(&problem.x.len()))
        .enumerate()
    {
        let clean = problem.model().search().run().unwrap().predicted;
        let size = clean.iter().fold(0.0, |most: f64, y| most.max(y.abs()));
        let mut y = problem.y.clone();
        y.iter_mut()
            .skip(seed % 11)
            .step_by(13)
            .zip([9.0, -4.0, 20.0].iter().cycle())
            .for_each(|(y, factor)| *y += factor * size);
        let fit = model(&problem.formula.to_string(), &problem.x, &y)
            .search()
            .objective(Metric::Mae)
            .run()
            .unwrap();
        assert!(
            fit.train.get(Metric::Mae).unwrap() <= metrics_core::mae(&clean, &y).unwrap(),
            "{}",
            problem.name
        );
    }
}
