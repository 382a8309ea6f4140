//! What a long run shows on a terminal, and how Ctrl-C ends it.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use search::Cancel;

use super::number;

/// A run that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(300);
const STEPS: u64 = 1000;

/// A flag that the first Ctrl-C raises. The second ends the process at once.
pub fn cancel_on_interrupt() -> anyhow::Result<Cancel> {
    const INTERRUPTED: i32 = 130;
    let cancel = Cancel::new();
    let flag = cancel.clone();
    let handler =
        move || if flag.is_cancelled() { std::process::exit(INTERRUPTED) } else { flag.cancel() };
    ctrlc::set_handler(handler).context("cannot listen for Ctrl-C")?;
    Ok(cancel)
}

/// A progress bar on standard error, which is cleared when it is dropped.
pub struct Bar {
    bar: ProgressBar,
    searches_begun: AtomicUsize,
}

impl Bar {
    /// A bar, if standard error is a terminal.
    pub fn on_terminal() -> Option<Self> {
        let template = io::stderr().is_terminal().then_some("[{bar:20}] {elapsed} {wide_msg}")?;
        let style = ProgressStyle::with_template(template).ok()?.progress_chars("=> ");
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        Some(Self { bar, searches_begun: AtomicUsize::new(0) })
    }

    /// Shows that `share` of the work, from 0 to 1, is done.
    pub fn show(&self, share: f64, message: impl FnOnce() -> String) {
        if self.bar.elapsed() > DELAY {
            self.bar.set_position((share * STEPS as f64) as u64);
            self.bar.set_message(message());
        }
    }

    /// Shows the state of one of `searches` that run in turn, which has done `share` of its work.
    pub fn show_search(&self, progress: &search::Progress, share: f64, searches: usize) {
        let search::Progress { stage, stages, objective, best, evaluations, .. } = progress;
        let is_new = usize::from(*stage == 0 && *evaluations == 0);
        let begun = (self.searches_begun.fetch_add(is_new, Relaxed) + is_new).clamp(1, searches);
        self.show((begun as f64 - 1.0 + share) / searches as f64, || {
            let run =
                if searches > 1 { format!("run {begun} of {searches}, ") } else { String::new() };
            let best = best.map_or(String::new(), |best| format!(" {}", number(best)));
            format!(
                "{run}stage {} of {stages}: {objective}{best}, {evaluations} evaluations",
                stage + 1
            )
        });
    }
}
