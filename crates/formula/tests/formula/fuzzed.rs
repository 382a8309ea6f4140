//! Inputs on which `fuzz/run formula` found a fault.

use search::Plan;

use crate::model;

const SPREAD: [f64; 10] = [0.0, 1e-9, 2e-9, 3e-9, 4e-9, 5e-9, 6e-9, 1e9, 1e15, 1e150];
const EXTREME: [f64; 10] = [f64::MAX, f64::MIN, 1e300, 0.0, -0.0, 5e-324, 1.0, -1e154, 1e-300, 2.0];

#[test]
fn a_jacobian_near_underflow_leaves_parameters_without_errors() {
    let model = model("e^a*e*b + c + d*f + g*x*h*w", &SPREAD, &EXTREME);
    let fit = model.search().plan(Plan::emc_then_cc()).evaluations(200).run().unwrap();
    assert!(fit.parameters.iter().all(|p| p.value.is_finite() && p.stderr.is_none()));
}

#[test]
fn a_filled_hole_leaves_derived_values_alone() {
    let model = model("a*sin(x)/x; twice = 2*a", &[0.0, 1.0], &[3.0, 3.0 * 1f64.sin()]);
    crate::assert_near(model.derived(&model.search().run().unwrap())[0].value, 6.0, 1e-12);
}
