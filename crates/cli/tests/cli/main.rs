//! The table reader, and the built command.

mod advice;
mod any_input;
mod columns;
mod compare;
mod fit;
mod inspect;
mod layouts;
mod names;
mod outputs;
mod predict;
mod readme;
mod rows;
mod score;
mod select;
mod support;
mod time;
