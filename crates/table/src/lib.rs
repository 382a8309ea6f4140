//! Typed columns, from arrays or from text as agencies publish it and as people save or type it.
//!
//! ```
//! use table::{Options, Table};
//!
//! let table = Table::read("Month;Flow\n2020-01;1,5\n2020-02;NA\n".as_bytes(), &Options::default())?;
//! assert_eq!(table.column("flow")?.values()?[0], 1.5);
//! assert_eq!(table.x(None)?.name(), "Month");
//!
//! let table = Table::read("site,level\nBrest,1\nCádiz,2\nBrest,3\n".as_bytes(), &Options::default())?;
//! let sites = table.column("site")?.labels().unwrap();
//! assert_eq!((sites.levels().len(), sites.code(2), sites.get(1)), (2, Some(0), Some("Cádiz")));
//!
//! let table = Table::from_columns([("dose", [1.0, 2.0]), ("response", [0.3, f64::NAN])])?;
//! assert_eq!(table.column("response")?.missing(), 1);
//! # Ok::<(), table::Error>(())
//! ```
//!
//! Text goes through these steps in one pass:
//!
//! 1. `text` cuts the input into lines and the lines into fields.
//! 2. `layout` looks at the first lines for the separator, the header and the columns' kinds.
//! 3. `body` streams the rows into columns, reading each cell with `cell`.
//! 4. `time` unfolds year-by-month tables and finds the time axis; `sentinel` finds fill values.
//!
//! A fault in the table's shape fails the read. A fault in one column is kept with that column,
//! and is an error only for a caller who asks for its values.

// Each group of modules imports only from itself and from the groups above it.

// Words.
mod choice;
mod dialect;
mod error;
mod kind;
mod limits;
mod note;
mod place;
mod spelling;

// Cells and lines.
mod cell;
mod options;
mod scale;
mod text;

// The table.
mod column;
mod labels;
mod lookup;
mod table;

// The steps of reading.
mod body;
mod layout;
mod sentinel;
mod time;

// The ways in.
mod arrays;
mod read;
mod reshape;

pub use choice::{DateOrder, DecimalMark, Separator, TimeUnit, UnknownChoice};
pub use column::Column;
pub use dialect::Dialect;
pub use error::{Advice, Error, Fault};
pub use kind::Kind;
pub use labels::Labels;
pub use limits::{MAX_CELLS, MAX_COLUMNS, MAX_LINE_BYTES};
pub use note::Note;
pub use options::Options;
pub use place::Place;
pub use scale::{DayScale, TimeScale, median_step};
pub use table::{Format, Table};
