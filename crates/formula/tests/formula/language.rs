//! What formulas mean, against plain Rust, and what is refused.

use std::f64::consts::{PI, TAU};

use formula::{Error, Formula, objective};
use proptest::prelude::*;
use search::{Coefficient, Metric, Model, Parameter};

use crate::{assert_near, model, steps};

fn predict(text: &str, x: &[f64], values: &[f64]) -> Vec<f64> {
    model(text, x, x).predict(values).unwrap()
}

#[test]
fn emulated_arithmetic_matches_plain_rust() {
    type Plain = fn(f64, f64, f64) -> f64;
    let cases: [(&str, Plain); 12] = [
        ("a - x - b/x/2*x", |x, a, b| a - x - b / x / 2.0 * x),
        ("-x^2*a + 2**-x*b^x^0.5", |x, a, b| -(x * x) * a + 2f64.powf(-x) * b.powf(x.sqrt())),
        ("a*sin(x + b) - COS(2*pi*(x - b)) + tan(a*x)", |x, a, b| {
            a * (x + b).sin() - (TAU * (x - b)).cos() + (a * x).tan()
        }),
        ("ln(a*x) + log(b) + log10(x/a)", |x, a, b| (a * x).ln() + b.ln() + (x / a).log10()),
        ("atan(a/x)*tanh(b - x)/pi", |x, a, b| (a / x).atan() * (b - x).tanh() / PI),
        ("min(a, x, 1)*max(x, b) + abs(a - x)", |x, a, b| {
            a.min(x).min(1.0) * x.max(b) + (a - x).abs()
        }),
        ("(a + x)^-3 + sqrt(x*b)^5 + (x - 9)^3", |x, a, b| {
            (a + x).powi(-3) + (x * b).sqrt().powi(5) + (x - 9.0).powi(3)
        }),
        ("u = a*x # scaled\nunused = z\nv = u +\n u*b; y ~ (v\n + 1e-1)*.5", |x, a, b| {
            (a * x + a * x * b + 0.1) * 0.5
        }),
        ("pulse(x, a, b)", |x, a, b| (b * ((TAU * (x - a)).cos() - 1.0)).exp()),
        ("waves(x, 1.5)", |x, a, b| a * (TAU * x / 1.5 + b).sin()),
        ("exp(-a*`x`)/(b + x)", |x, a, b| (-a * x).exp() / (b + x)),
        ("a + b", |_, a, b| a + b),
    ];
    let x = steps(0.1, 0.13, 21);
    for (text, plain) in cases {
        for (&x, found) in x.iter().zip(predict(text, &x, &[0.4, 1.7])) {
            let expected = plain(x, 0.4, 1.7);
            assert!(
                (found - expected).abs() < 1e-13 * (1.0 + expected.abs()),
                "{text} at {x}: {found}, not {expected}"
            );
        }
    }
}

#[test]
fn row_operators_match_their_definitions() {
    let x = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
    let shown = |text: &str| format!("{:?}", predict(text, &x, &[]));
    assert_eq!(shown("leaky(x, 0.5)"), "[1.0, 2.5, 5.25, 10.625, 21.3125, 42.65625]");
    assert_eq!(shown("leaky(1, x)"), "[1.0, 3.0, 13.0, 105.0, 1681.0, 53793.0]");
    assert_eq!(shown("lag(x, 2)"), "[NaN, NaN, 1.0, 2.0, 4.0, 8.0]");
    assert_eq!(shown("lag(x, -1)"), "[2.0, 4.0, 8.0, 16.0, 32.0, NaN]");
    assert_eq!(shown("leaky(lag(x, 1), 1)"), "[NaN, 1.0, 3.0, 7.0, 15.0, 31.0]");
    assert_eq!(shown("3*smooth(x, 3)"), "[4.5, 7.0, 14.0, 28.0, 56.0, 72.0]");
    assert_eq!(shown("smooth(3*x, 2)"), "[4.0, 6.75, 13.5, 27.0, 54.0, 80.0]");
    assert_eq!(shown("smooth(lag(x, 1), 3)*3"), "[NaN, NaN, 7.0, 14.0, 28.0, 36.0]");
    assert_eq!(predict("smooth(x, 1000)", &x, &[]), [10.5; 6]);
}

#[test]
fn a_network_keeps_the_standardization_of_its_fit() {
    let (formula, x) = (Formula::parse("net(1, x)").unwrap(), [1.0, 3.0, 50.0]);
    let fitted = formula.bind().column("x", &x).column("y", &x).holdout([2]).build().unwrap();
    let values = [2.0, 0.1, 0.5];
    assert_near(fitted.predict(&values).unwrap()[1], 2.0 * 0.6f64.tanh(), 1e-15);
    let later = formula
        .bind()
        .column("x", &x[1..2])
        .standardizations(fitted.standardizations())
        .build_without_response()
        .unwrap();
    assert_eq!(later.predict(&values).unwrap()[0], fitted.predict(&values).unwrap()[1]);
}

#[test]
fn linear_terms_and_phases_are_found() {
    let terms = |text: &str| {
        let model = model(text, &[1.0, 2.0], &[1.0, 2.0]);
        let name = |index: usize| model.parameters()[index].name().to_string();
        let terms = model.structure().unwrap().terms.iter().map(|term| match term.coefficient {
            Coefficient::Linear(index) => name(index),
            Coefficient::Sinusoid { amplitude, phase } => {
                format!("{}@{}", name(amplitude), name(phase))
            }
        });
        Vec::from_iter(terms).join(" ")
    };
    assert_eq!(terms("d + (a - d)/(1 + (x/c)^b)"), "d a");
    assert_eq!(terms("k*(a + b*x)"), "a b");
    assert_eq!(terms("a*exp(-k*x)*cos(w*x - p*pi/180) + c"), "a@p c");
    assert_eq!(terms("a*sin(x + p) + b*sin(2*x + p)"), "a b");
    assert_eq!(terms("a*leaky(sin(w*x + p), d)"), "a@p");
    assert_eq!(terms("max(a*x, b)"), "");
}

#[test]
fn errors_point_at_their_place() {
    let x = [1.0, f64::NAN, -3.0];
    let refusal = |text: &str| {
        Formula::parse(text)
            .and_then(|f| f.bind().column("x", &x).column("y", &[1.0, 2.0, -1.0]).build())
            .unwrap_err()
    };
    assert_eq!(
        refusal("a*exp(-k x)").to_string(),
        "expected `,` or `)` here; write `*` to multiply\n  a*exp(-k x)\n           ^\nwrite it as: a*exp(-k*x)"
    );
    let cases = [
        ("a*(x + 1", "", "the formula ends"),
        ("a*expo(x)", "expo", "no function"),
        ("a*x + [b]", "[", "backticks"),
        ("y = a*x", "y", "write `y ~ ...`"),
        ("x = 2; a*x", "x", "is a column"),
        ("u = u + 1; a*u", "u", "already in use"),
        ("a*x\n+ b", "b", "a model already"),
        ("sines(x, 2.5)", "2.5", "whole number"),
        ("sines(t, 2)", "t", "must be a column"),
        ("lag(x)", "lag", "lag(u, rows)"),
        ("net(2, a*x)", "a*x", "no parameters"),
        ("é*µ + 1e999", "1e999", "too large"),
    ];
    for (text, at_fault, message) in cases {
        let Error::Text { problem, place } = refusal(text) else { panic!("{text}") };
        assert!(
            problem.contains(message) && &text[place.span.clone()] == at_fault,
            "{text}: {problem} at {:?}",
            place.span
        );
    }
    assert_eq!(refusal("ln(y) ~ a"), Error::Response { row: 2 });
    assert_eq!(refusal("z ~ a*x"), Error::NoColumn("z".into()));
    assert_eq!(refusal("a*leaky(x, d)"), Error::LeakyGap { row: 1 });
    let formula = Formula::parse("a*x").unwrap();
    let bound = formula.bind().column("x", &x).column("y", &x);
    assert!(matches!(
        bound.clone().parameter(Parameter::fixed("x", 1.0)).build(),
        Err(Error::NotAParameter { what: "a column", .. })
    ));
    assert!(matches!(
        bound.column("z", &[1.0]).build(),
        Err(Error::Length { found: 1, expected: 3, .. })
    ));
}

#[test]
fn objectives_are_bare_metrics_or_minimized_expressions() {
    assert_eq!(objective(" cc ").unwrap().metric(), Some(Metric::Cc));
    let weighted = objective("100*rmse + (slope - 1)^2").unwrap();
    assert_eq!(Vec::from_iter(weighted.needs().iter()), [Metric::Rmse, Metric::Slope]);
    for (text, message) in [
        ("slope", "no direction"),
        ("1 - r2", "r_squared"),
        ("rmse + lag(mae, 1)", "arithmetic on metrics"),
        ("3", "arithmetic"),
    ] {
        assert!(objective(text).unwrap_err().to_string().contains(message), "{text}");
    }
}

/// Smooth expressions that stay finite for positive parameters.
fn expression() -> impl Strategy<Value = String> {
    prop::sample::select(vec!["x", "a", "b", "c", "0.7"]).prop_map(String::from).prop_recursive(
        4,
        24,
        2,
        |inner| {
            let forms = vec![
                "(U + V)",
                "(U - V)",
                "U*V",
                "U/(2 + V^2)",
                "sin(U + V)",
                "cos(U*V)",
                "exp(tanh(U))",
                "atan(U)^3",
                "ln(1 + U^2)",
                "log10(2 + sin(U))",
                "sqrt(1 + U^2)",
                "(2 + sin(U))^tanh(V)",
                "abs(sin(U) - 2)",
                "max(sin(U), 2 + V^2)",
                "min(sin(U), 2 + V^2)",
                "leaky(U, tanh(V)/2)",
                "lag(U, 1)",
                "smooth(U, 4)",
                "pulse(U, V, 2)",
                "tan(sin(U))",
                "if(x < 0.7, U, V)",
                "lag(U, 1.5 + tanh(a)/4)",
            ];
            (prop::sample::select(forms), inner.clone(), inner)
                .prop_map(|(form, u, v)| format!("({})", form.replace('U', &u).replace('V', &v)))
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn derivatives_match_differences(text in expression(), values in prop::array::uniform3(0.3..1.2)) {
        let x = steps(0.1, 0.07, 19);
        let model = model(&text, &x, &x);
        let (values, mut instance) = (&values[..model.parameters().len()], model.instance());
        for parameter in 0..values.len() {
            let [ahead, behind] = [1e-6, -1e-6].map(|step| {
                let (mut moved, mut out) = (values.to_vec(), vec![0.0; x.len()]);
                moved[parameter] += step;
                instance.predict(&moved, &mut out).unwrap();
                // What the instance remembers must never show.
                assert_eq!(format!("{out:?}"), format!("{:?}", model.predict(&moved).unwrap()));
                out
            });
            let mut exact = vec![0.0; x.len()];
            instance.derivative(values, parameter, &mut exact).unwrap();
            for row in (0..x.len()).filter(|&row| !model.observed()[row].is_nan()) {
                let difference = (ahead[row] - behind[row]) / 2e-6;
                prop_assert!((exact[row] - difference).abs() < 1e-5 * (1.0 + difference.abs()), "{} and {difference} at row {row}", exact[row]);
            }
        }
    }

    #[test]
    fn the_search_and_the_model_agree_on_any_formula(text in expression()) {
        let x = steps(0.1, 0.07, 19);
        let model = model(&text, &x, &Vec::from_iter(x.iter().map(|x| (5.0 * x).sin() + x)));
        let fit = model.search().evaluations(400).threads(1).run().unwrap();
        let (searched, scored) = (fit.account.stages.last().unwrap().best.unwrap(), fit.train.get(Metric::Rmse).unwrap());
        // Coefficients that cancel lose digits, in the search and in the model alike.
        let size = fit.values().iter().fold(1.0, |most: f64, value| most.max(value.abs()));
        prop_assert!((searched - scored).abs() < 1e-6 + 1e-13 * size, "{searched} and {scored} at {:?}", fit.values());
    }
}

#[test]
fn a_column_bound_again_replaces_the_first() {
    let formula = Formula::parse("2*x").unwrap();
    let binding = formula.bind().column("x", &[1.0, 2.0]).column("x", &[3.0, 4.0]);
    assert_eq!(binding.build_without_response().unwrap().predict(&[]), Ok(vec![6.0, 8.0]));
}

#[test]
fn the_manual_lists_every_function() {
    let manual = crate::data("../docs/formulas.md");
    let listed = manual.lines().find_map(|line| line.strip_prefix("| Functions | `")).unwrap();
    let mut listed = Vec::from_iter(listed.split('`').next().unwrap().split(' '));
    listed.extend(
        manual.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once('(')?.0)),
    );
    listed.retain(|name| name.chars().all(char::is_alphanumeric));
    let mut known = Vec::from_iter(formula::Builtin::all().map(|function| function.name));
    listed.sort_unstable();
    known.sort_unstable();
    assert_eq!(listed, known);
}

#[test]
fn objectives_are_equal_by_what_they_compute() {
    let objective = |text| formula::objective(text).unwrap();
    assert_eq!(objective("rmse+bias^2"), objective("RMSE + (bias)**2"));
    assert_ne!(objective("rmse+bias^2"), objective("rmse+bias^4"));
    assert_ne!(objective("rmse+bias^2"), objective("mae+bias^2"));
}
