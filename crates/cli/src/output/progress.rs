//! What a long run shows on a terminal, and how Ctrl-C ends it.

use std::io::{self, IsTerminal};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use stagefit::{Cancel, Job, Progress};

/// The exit status by which shells know that Ctrl-C ended a command.
pub const INTERRUPTED: u8 = 130;
/// A run that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(300);
const STEPS: u64 = 1000;

static CANCEL: LazyLock<Cancel> = LazyLock::new(Cancel::new);

pub fn was_interrupted() -> bool {
    CANCEL.is_cancelled()
}

type Observer = Box<dyn Fn(&Progress) + Sync>;

/// Lets the first Ctrl-C cancel a job and the second end the process. If standard error is a
/// terminal, it shows a bar there until it is dropped.
pub struct Watch(Option<Observer>);

impl Watch {
    pub fn start() -> anyhow::Result<Self> {
        let handler = || {
            if was_interrupted() { std::process::exit(INTERRUPTED.into()) } else { CANCEL.cancel() }
        };
        ctrlc::set_handler(handler).context("cannot listen for Ctrl-C")?;
        if !io::stderr().is_terminal() {
            return Ok(Self(None));
        }
        let style =
            ProgressStyle::with_template("[{bar:20}] {elapsed} {wide_msg}")?.progress_chars("=> ");
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self(Some(Box::new(move |progress| {
            if bar.elapsed() > DELAY {
                bar.set_position((progress.share * STEPS as f64) as u64);
                bar.set_message(progress.to_string());
            }
        }))))
    }

    pub fn over<'a, Task>(&'a self, job: Job<'a, Task>) -> Job<'a, Task> {
        self.0.as_deref().into_iter().fold(job.cancel(&CANCEL), Job::observer)
    }
}
