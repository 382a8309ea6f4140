//! Tables from text and from arrays.

mod any_input;
mod api;
mod clock;
mod columns;
mod labels;
mod layouts;
mod lost_rows;
mod support;
mod time;
