//! Turns a formula into a model.

mod math;
