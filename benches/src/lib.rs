//! What the benchmark suites share. Each suite is a binary in `src/bin`, run by
//! `cargo xtask bench SUITE`.
//!
//! ```no_run
//! use stagefit_benches::{Flags, Table, Targets, duration, print_header, time};
//!
//! fn main() -> anyhow::Result<()> {
//!     let flags = Flags::from_command_line();
//!     print_header("Square roots");
//!     let seconds = time(|| std::hint::black_box(2.0f64).sqrt());
//!
//!     let mut table = Table::new(["Input", "Time"]);
//!     table.row(["2".to_owned(), duration(seconds)]);
//!     println!("{table}");
//!
//!     let mut targets = Targets::default();
//!     targets.at_most("nanoseconds a root", seconds * 1e9, 10.0);
//!     targets.finish(&flags)
//! }
//! ```

pub mod contest;
mod header;
pub mod isolated;
pub mod peers;
pub mod problems;
pub mod reference;
pub mod series;
mod table;
mod targets;
mod timing;

use std::path::{Path, PathBuf};

pub use header::print_header;
pub use table::Table;
pub use targets::Targets;
pub use timing::{Stopwatch, duration, time, time_once};

/// The flags of every suite. One with more of its own can `#[command(flatten)]` these.
#[derive(Clone, Debug, clap::Parser)]
#[command(about = "A stagefit benchmark suite", long_about = None)]
pub struct Flags {
    /// Also time other libraries.
    #[arg(long)]
    pub peers: bool,

    /// Exit with an error if a target is missed.
    #[arg(long)]
    pub check: bool,

    /// The folder of benchmark problems and data that are not in the repository.
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
}

impl Flags {
    /// Parses the command line, and exits with a message if it is wrong.
    pub fn from_command_line() -> Self {
        clap::Parser::parse()
    }
}

/// The root of the repository.
pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("benches is inside the workspace")
}

/// The manual's Rust examples run as doctests here, where every crate is at hand.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../README.md"), include_str!("../../docs/fitting.md"), include_str!("../../docs/library.md"))]
struct Manual;
