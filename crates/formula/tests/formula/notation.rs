//! Conditions, own functions, lags, peaks, derived values and the habits of other tools.

use formula::{Error, Formula};
use search::{Model, Parameter};

use crate::{assert_near, bounded, fit, model, noisy, steps, value};

const X: [f64; 4] = [-1.5, 0.0, 1.0, 4.0];

fn shown(text: &str, values: &[f64]) -> String {
    let predicted = model(text, &X, &X).predict(values).unwrap();
    Vec::from_iter(predicted.iter().map(|value| (value + 0.0).to_string())).join(" ")
}

fn names(text: &str) -> String {
    Vec::from_iter(model(text, &X, &X).parameters().iter().map(Parameter::name)).join(" ")
}

#[test]
fn conditions_give_one_or_zero_and_spare_the_branch_not_taken() {
    for (text, expected) in [
        ("x < a", "1 1 0 0"),
        ("x <= a", "1 1 1 0"),
        ("x - 1 > a - 1", "0 0 0 1"),
        ("x ≥ a", "0 0 1 1"),
        ("(x == a) + 2*(x != 0)", "2 0 3 2"),
        ("-1 < x <= a", "0 1 1 0"),
        ("not x < 0 and x < a or\n x == 4", "0 1 0 1"),
        ("if(x >= 0, sqrt(a*x), 7)", "7 0 1 2"),
        ("x > 0 and ln(x) < a", "0 0 1 0"),
        ("sqrt(x) < a", "NaN 1 0 0"),
        ("floor(a*x) + 10*ceil(x)", "-12 0 11 44"),
        ("round(a*x)*sign(x)", "2 0 1 4"),
    ] {
        assert_eq!(shown(text, &[1.0]), expected, "{text}");
    }
    assert_eq!(model("if(x < m, a + b*x, c)", &X, &X).structure().unwrap().terms.len(), 3);
}

#[test]
fn a_name_that_is_not_called_is_still_a_parameter() {
    assert_eq!(
        names("gamma*gamma(x + 9) + sign*x + not - and*or + if"),
        "gamma sign not and or if"
    );
}

#[test]
fn e_is_eulers_number_where_it_is_only_raised() {
    assert_eq!(shown("a*e^(b*x)", &[2.0, 0.3]), shown("a*exp(b*x)", &[2.0, 0.3]));
    assert_eq!([names("(x/e)^b"), names("e^x + e")], ["e b", "e"]);
    assert_eq!(bounded("e^x", &X, &X, [Parameter::free("e")]).parameters().len(), 1);
}

#[test]
fn own_functions_are_written_out_and_cannot_recurse_or_blow_up() {
    assert_eq!(shown("f(x, k) = k*x + c; g(u) = f(2*u, u); g(x)", &[1.0]), "5.5 1 3 33");
    // The `x` of `f` is the column, whatever its caller's argument is called.
    assert_eq!(shown("f(k) = k*x; g(x) = f(2) + x; g(10)", &[]), "7 10 12 18");
    assert_eq!(names("sq(u) = u*u; sq(sines(x, 1))"), "amp1 freq1 phase1");
    for text in ["f(u) = f(u); f(x)", "f(u) = g(u); g(u) = f(u); f(x)", "f(u, u) = u; f(x, x)"] {
        assert!(matches!(Formula::parse(text), Err(Error::Text { .. })), "{text}");
    }
    for body in ["F(u) + F(u)", "F(F(u))"] {
        let line = |n| format!("f{}(u) = {};", n + 1, body.replace('F', &format!("f{n}")));
        let text = format!("f0(u) = sin(u); {} f60(x)", String::from_iter((0..60).map(line)));
        assert!(matches!(Formula::parse(&text), Err(Error::TooLarge(_))), "{body}");
    }
}

#[test]
fn a_lag_may_be_fractional_or_fitted() {
    assert_eq!(shown("lag(x, 1.25)", &[]), "NaN NaN -0.375 0.75");
    assert_eq!(shown("lag(x, n)", &[1.25]), "0 -1.125 -0.375 0.75");
    assert_eq!(shown("lag(x, n)", &[-0.5]), "-0.75 0.5 2.5 2");
    let x = noisy(&[0.0; 300], 1.0, 1, |_| 0.0);
    let y = model("a*lag(x, n)", &x, &x).predict(&[2.0, 17.3]).unwrap();
    assert_near(value(&fit("a*lag(x, n)", &x, &y), "n"), 17.3, 1e-8);
    let formula = Formula::parse("lag(x, n)").unwrap();
    let gapped = formula.bind().column("x", &[1.0, f64::NAN, 2.0]).build_without_response();
    assert_eq!(gapped.unwrap_err(), Error::LagGap { row: 1 });
}

#[test]
fn peaks_are_found_and_their_areas_are_their_integrals() {
    let x = steps(0.0, 0.1, 200);
    let bell = |x: f64, centre: f64, sigma: f64| (-0.5 * ((x - centre) / sigma).powi(2)).exp();
    let y = noisy(&x, 0.01, 2, |x| 1.0 + 3.0 * bell(x, 6.0, 0.5) + bell(x, 13.0, 1.0));
    let found = fit("c + gaussians(x, 2)", &x, &y);
    assert_near(value(&found, "centre1"), 6.0, 0.01);
    assert_near(value(&found, "fwhm2"), 2.3548, 0.03);

    let wide = steps(-2000.0, 0.05, 80_001);
    for text in ["gaussians(x, 1)", "lorentzians(x, 1)", "voigts(x, 1)"] {
        let peak = model(text, &x, &y);
        let found = peak.search().run().unwrap();
        let integral =
            0.05 * model(text, &wide, &wide).predict(&found.values()).unwrap().iter().sum::<f64>();
        assert_near(peak.derived(&found)[0].value / integral, 1.0, 0.01);
    }
}

#[test]
fn a_voigt_peak_is_a_true_voigt_profile_of_the_stated_width() {
    let x = [0.0, 1.0, 0.3, 4.0, 50.0];
    let peak = |share| {
        let model = model("voigts(x, 1)", &x, &x);
        model.predict(&[1.0, 0.0, 2.0, share]).unwrap()
    };
    for share in [0.0, 0.3, 0.7, 1.0] {
        assert_near(peak(share)[0], 1.0, 1e-12);
        assert_near(peak(share)[1], 0.5, 2e-4);
    }
    // A Lorentzian of width 1 within a whole width of 2 leaves a Gaussian of this deviation.
    let profile = model("voigt(x, 0.59008*s, 0.5)", &x, &x).predict(&[1.0]).unwrap();
    for (ours, theirs) in peak(0.5).into_iter().zip(&profile) {
        assert_near(ours * profile[0] / theirs, 1.0, 1e-5);
    }
}

#[test]
fn a_derived_value_has_the_error_that_it_would_have_as_a_parameter() {
    let x = steps(0.0, 0.2, 40);
    let y = noisy(&x, 0.05, 3, |x| 3.0 * (-0.4 * x).exp());
    let text = "two = 2; idle = 3*x; slip = 1/kk; f(u) = u; a*exp(-k*x); total = two*a/k/2";
    let decay = model(text, &x, &y);
    let [total] = &decay.derived(&decay.search().run().unwrap())[..] else { panic!() };
    let direct = fit("total*k*exp(-k*x)", &x, &y);
    let expected = direct.parameter(&total.name).unwrap();
    assert_near(total.value, expected.value, 1e-6);
    assert_near(total.stderr.unwrap(), expected.stderr.unwrap(), 1e-6);
    assert_eq!(decay.unused(), ["idle", "slip", "f"]);
}

fn corrected(typed: &str) -> Option<Box<str>> {
    let Err(Error::Text { place, .. }) = Formula::parse(typed) else { panic!("{typed}") };
    place.corrected
}

#[test]
fn the_habits_of_other_tools_are_corrected() {
    for (typed, meant) in [
        ("y ~ a*np.exp(b*x)", "y ~ a*exp(b*x)"),
        ("f(x) = a*exp(b*x)", "y ~ a*exp(b*x)"),
        ("y = mx + c", "y ~ m*x + c"),
        ("ln(y) = a + 2x", "ln(y) ~ a + 2*x"),
        ("y ~ a·Exp[-(x - m)²]", "y ~ a*exp(-(x - m)^2)"),
        ("y = p[1]*exp(p[2]*x)", "y ~ p1*exp(p2*x)"),
        ("@(b,x) a.*(x - 1).^2", "y ~ a*(x - 1)^2"),
        ("lambda x, a: a*numpy.arctan(np.pi*x)", "y ~ a*atan(pi*x)"),
        ("y = a(x - 1)(x - b)", "y ~ a*(x - 1)*(x - b)"),
        ("y = a e^{-k x} + `b [m]`", "y ~ a*e^(-k*x) + `b [m]`"),
        ("y = a*e^-bx", "y ~ a*e^-(b*x)"),
        ("y = b(1)*exp(b(2)*x)", "y ~ b1*exp(b2*x)"),
        ("y = a√x + sin(2πx)/√(2π)", "y ~ a*sqrt(x) + sin(2*pi*x)/sqrt(2*pi)"),
        ("y = a*np.sinc(x)", "normalized_sinc(u) = sinc(pi*u); y ~ a*normalized_sinc(x)"),
        ("y ~ np.where((x < 1) | (x > 2), a, b)", "y ~ if((x < 1) or (x > 2), a, b)"),
        ("x > 1 AND site == 'A·B'", "x > 1 and site == \"A·B\""),
    ] {
        assert_eq!(corrected(typed).as_deref(), Some(meant));
    }
    // A guess at these could be another model than was meant.
    for typed in ["exp(-x²/2s²)", "a*e^2x", "a*ln x", "a*sin²(x)", "a*√2x", "a*|x - m|"] {
        assert_eq!(corrected(typed), None, "{typed}");
    }
}

#[test]
fn a_column_run_together_with_a_name_is_told_from_a_parameter() {
    let apart = |text: &str| {
        let formula = Formula::parse(text).unwrap();
        formula.run_together(&formula.input_names(), |name| name == "x").map(|found| found.1)
    };
    assert_eq!(apart("a*exp(-bx) + c*x").unwrap(), "a*exp(-b*x) + c*x");
    assert_eq!(apart("ax² + b1x + c*x.^3").unwrap(), "a*x^2 + b1*x + c*x^3");
    for text in ["a/(1 + exp((x - cx)/dx))", "kx*x + max", "exp(-x^2/(2*sx^2))/sx", "x + `bx`"] {
        assert_eq!(apart(text), None, "{text}");
    }
}
