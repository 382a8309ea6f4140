//! The special functions and their slopes, against mpmath, and the limits at holes.

use search::Model;

use crate::{assert_near, data, model};

/// A formula's values and its slopes by its first parameter.
fn with_slopes(text: &str, x: &[f64], values: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (model, mut slopes) = (model(text, x, x), vec![0.0; x.len()]);
    model.instance().derivative(values, 0, &mut slopes).unwrap();
    (model.predict(values).unwrap(), slopes)
}

#[test]
fn values_and_slopes_match_mpmath() {
    let (table, mut misses) = (data("functions/reference.csv"), Vec::new());
    for row in csv::Reader::from_reader(table.as_bytes()).deserialize() {
        let (call, u, value, slope): (String, f64, f64, f64) = row.unwrap();
        // Near a zero of a wave, its local size is that of its slope.
        let size =
            if call.starts_with("besselj") { value.hypot(slope * u.min(1.0)) } else { value };
        for argument in ["a", "a*x"] {
            let (found, slopes) = with_slopes(&format!("u = {argument}; {call}"), &[1.0], &[u]);
            let value_error = (found[0] - value).abs() - 1e-13 * size.abs();
            let slope_error = (slopes[0] - slope).abs() - 1e-9 * slope.abs() - 1e-14 * value.abs();
            if !(value_error <= 0.0 && slope_error <= 0.0) {
                misses
                    .push(format!("{call} at {u}: {found:?} {slopes:?}, not {value:?} {slope:?}"));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn a_tail_times_a_huge_exponential_is_finite_however_it_is_written() {
    // exp(900)·erfc(30), from mpmath.
    let expected = 0.018_795_888_861_416_75;
    for text in [
        "exp(a*x)*erfc(x)",
        "exp(a*x/2)/x*erfc(x)*exp(a*15)*x",
        "(1 - erf(x))*exp(a*x)",
        "exp(a*x)*(1 + erf(-x))",
    ] {
        let (values, slopes) = with_slopes(text, &[30.0], &[30.0]);
        assert_near(values[0], expected, 1e-15);
        assert_near(slopes[0], 30.0 * expected, 1e-13);
    }
    assert_near(
        with_slopes("a*exp(x^2)*erfc(x)", &[1e9], &[1e9]).0[0],
        0.564_189_583_547_756,
        1e-15,
    );
    assert!(with_slopes("exp(a*x)*erfc(x)", &[1e9], &[1e9]).0[0].is_nan());
}

#[test]
fn a_hole_takes_its_limit_and_the_slope_of_that() {
    let b = 1.7f64;
    for (text, x, limit, slope) in [
        ("(sin(b*x)/(b*x))^2", 0.0, 1.0, 0.0),
        ("sin(b*(x - 3))/(x - 3)", 3.0, b, 1.0),
        ("(1 - cos(b*x))/x^2", 0.0, b * b / 2.0, b),
        ("x/(exp(x/b) - 1)", 0.0, b, 1.0),
        ("(1/tanh(b*x) - 1/(b*x))/x", 0.0, b / 3.0, 1.0 / 3.0),
        ("3*(sin(b*x) - b*x*cos(b*x))/(b*x)^3", 0.0, 1.0, 0.0),
        ("2*besselj(1, b*x)/x", 0.0, b, 1.0),
        ("(b^x - 1)/x", 0.0, b.ln(), 1.0 / b),
        ("b + x*ln(b*x)", 0.0, b, 1.0),
    ] {
        let (values, slopes) = with_slopes(text, &[x, 0.5], &[b]);
        assert!((values[0] - limit).abs() < 1e-14, "{text}: {values:?}");
        assert!((slopes[0] - slope).abs() < 1e-14, "{text}: {slopes:?}");
        assert_near(values[1], with_slopes(text, &[0.5], &[b]).0[0], 1e-14);
    }
}

#[test]
fn a_row_with_no_value_keeps_none_and_names_its_operation() {
    for (text, x, fault) in [
        ("sin(b*x)/x^2", 0.0, "divides by zero"),
        ("b*ln(x)", 0.0, "takes `ln` of 0"),
        ("b + sqrt(x - 1)", -2.0, "takes `sqrt` of -3"),
        ("x^b", -2.0, "takes a power of -2"),
    ] {
        let model = model(text, &[2.0, x], &[1.0, 1.0]);
        assert!(!model.predict(&[1.7]).unwrap()[1].is_finite(), "{text}");
        assert_eq!([model.fault(0), model.fault(1)], [None, Some(fault.into())]);
    }
    // A jump is no hole, unless all of the rows lie on one side of it.
    let at_jump = |x: &[f64]| model("b*sqrt(x^2)/x", x, x).predict(&[1.7]).unwrap()[0];
    assert!(at_jump(&[0.0, -1.0, 1.0]).is_nan());
    assert_eq!([at_jump(&[0.0, 1.0]), at_jump(&[0.0, -1.0])], [1.7, -1.7]);
    // This one tends to a different value from each direction.
    assert!(model("b*x/(x + y)", &[0.0], &[0.0]).predict(&[1.7]).unwrap()[0].is_nan());
}
