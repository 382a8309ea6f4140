//! The built command.

mod advice;
mod bands;
mod compare;
mod errors;
mod expressions;
mod fit;
mod groups;
mod inspect;
mod likelihoods;
mod names;
mod outputs;
mod predict;
mod readme;
mod released;
mod rows;
mod score;
mod select;
mod shared;
mod significance;
mod support;
mod text;
mod times_of_day;
mod trust;
