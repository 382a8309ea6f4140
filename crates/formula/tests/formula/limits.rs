//! Large formulas work up to the limits, and are refused past them.

use formula::{Error, Formula, MAX_LENGTH, MAX_NESTING};
use search::Model;

fn build(text: &str) -> Result<usize, Error> {
    let x = [1.0, 2.0, 3.0];
    let model = Formula::parse(text)?.bind().column("x", &x).column("y", &x).build()?;
    model.predict(&vec![0.5; model.parameters().len()]).map(|_| model.parameters().len())
}

fn chain(step: &str, lines: usize) -> String {
    let definitions = (1..=lines)
        .map(|line| format!("u{line} = {}\n", step.replace('U', &format!("u{}", line - 1))));
    format!("u0 = a*x + b\n{}u{lines}", String::from_iter(definitions))
}

#[test]
fn formulas_within_the_limits_are_accepted() {
    assert_eq!(build("sines(x, 341) + c"), Ok(1024));
    assert_eq!(
        build(&format!("{}a*x{}", "sin(".repeat(MAX_NESTING - 1), ")".repeat(MAX_NESTING - 1))),
        Ok(1)
    );
    assert_eq!(build(&format!("{}x", "a*x + ".repeat(10_000))), Ok(1));
    // Written out, each of these would have 2⁶⁰ terms.
    for step in ["U + U", "U*U", "sin(U + U*U)"] {
        assert_eq!(build(&chain(step, 60)), Ok(2), "{step}");
    }
}

#[test]
fn formulas_past_the_limits_are_refused() {
    let cases = [
        ("x+".repeat(MAX_LENGTH) + "a", "bytes"),
        ("(".repeat(10_000), "nests"),
        ("-".repeat(10_000) + "x", "nests"),
        ("x^".repeat(10_000) + "x", "nests"),
        ("sines(x, 342)".into(), "1024 parameters"),
        ("sines(x, 1e18)".into(), "whole number"),
        ("net(1000, x, x, x)".into(), "1024 parameters"),
        ("net(0, x) + ".repeat(1025) + "a", "1024 inputs"),
        (String::from_iter((0..390).map(|i| format!("(x + a{i})*"))) + "x", "10000000 ways"),
        (chain("sin(U)", 2000), "in a chain"),
        ("(a + x)*".repeat(5000) + "x", "in a chain"),
        (chain("sin(U)*cos(U)", 100).replace("a*x", "sines(x, 300)"), "operations"),
    ];
    for (text, message) in cases {
        let error = build(&text).unwrap_err().to_string();
        assert!(error.contains(message) && error.len() < 400, "{error}");
    }
}
