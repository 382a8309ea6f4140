//! Turns a formula into a model.
