//! The seed, the threads and the limits of a search.

use std::time::Duration;

use anyhow::Context;
use clap::{Args, value_parser};
use jiff::SignedDuration;
use search::Search;

/// `--seed`, `--threads`, `--time` and `--evaluations`.
#[derive(Debug, Args)]
#[command(next_help_heading = "Limits")]
pub struct Budget {
    /// Seeds every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Threads to use; they never change the answer [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Stop each search after this long, such as 500ms, 10s or 2m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,

    /// Stop each search after this many runs of the model
    #[arg(long, value_name = "N")]
    evaluations: Option<u64>,
}

impl Budget {
    /// Sizes the pool of threads. Call it before any work.
    pub fn start_threads(&self) -> anyhow::Result<()> {
        let Some(threads) = self.threads() else { return Ok(()) };
        rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().context("--threads")
    }

    /// The value of `--threads`.
    pub fn threads(&self) -> Option<usize> {
        self.threads.map(usize::from)
    }

    /// Gives `search` the seed and the limits.
    pub fn limit<'a>(&self, mut search: Search<'a>) -> Search<'a> {
        if let Some(time) = self.time {
            search = search.time(time);
        }
        if let Some(evaluations) = self.evaluations {
            search = search.evaluations(evaluations);
        }
        if self.threads == Some(1) {
            search = search.threads(1);
        }
        search.seed(self.seed)
    }

    /// How far a search has got, from 0 to 1, by its stages or its nearest limit.
    pub fn share_done(&self, progress: &search::Progress) -> f64 {
        let time = self.time.map(|limit| progress.elapsed.div_duration_f64(limit));
        let evaluations = self.evaluations.map(|limit| progress.evaluations as f64 / limit as f64);
        let stages = progress.stage as f64 / progress.stages as f64;
        time.into_iter().chain(evaluations).fold(stages, f64::max).min(1.0)
    }
}

/// Reads a time such as `2s` or `1m 30s`. A bare number is seconds.
pub(super) fn duration(text: &str) -> anyhow::Result<Duration> {
    const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);
    let time = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<SignedDuration>().ok().and_then(|time| time.try_into().ok()),
    };
    time.filter(|time| !time.is_zero() && *time <= LONGEST)
        .context("write a time above zero and within a year, such as 500ms, 10s, 2m or 1h")
}
