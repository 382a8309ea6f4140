//! The table reader, and the built command.

mod any_input;
mod columns;
mod inspect;
mod layouts;
mod score;
mod support;
mod time;
