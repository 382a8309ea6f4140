//! What `fit`, `select` and `compare` share: their flags, and the way that they run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use clap::{Args, value_parser};
use jiff::SignedDuration;
use stagefit::formula::Formula;
use stagefit::table::Options;
use stagefit::{Groups, Job, Order, SavedFit, Table};

use super::{Input, ParameterFlags};
use crate::output::{Destination, FLAGS, Outputs, Watch};

/// The flags of every command that searches. Flatten them last, since their help headings carry on.
#[derive(Debug, Args)]
pub struct SearchFlags {
    /// The column that `x` stands for [default: the time axis, or the first of two columns]
    #[arg(long, value_name = "COL")]
    x: Option<String>,

    /// The column that `y` stands for, or several as A,B,C or A..C, which are repeats of one curve
    /// [default: the only other column]
    #[arg(long, value_name = "COL")]
    y: Vec<String>,

    /// Take only the rows on which a condition holds, such as 'x > 0 and depth < 5'
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    filter: Option<String>,

    /// A column of weights, or an expression such as '1/y^2'; a weight of 0 leaves its row out
    #[arg(long, value_name = "EXPR")]
    weights: Option<String>,

    /// A column of known measurement errors, as standard deviations, or an expression such as 'sqrt(y)'
    #[arg(long, value_name = "EXPR")]
    sigma: Option<String>,

    /// The column that puts rows in order, or `none` for the file's order [default: time]
    #[arg(long, value_name = "COL")]
    order: Option<String>,

    #[command(flatten)]
    parameters: ParameterFlags,

    /// Draw the result as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    limits: Limits,

    #[command(flatten)]
    input: Input,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Limits")]
struct Limits {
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

/// The checked values of `--out`, `--plot` and `--table`.
pub struct Files {
    fit: Option<Destination>,
    plot: Option<Destination>,
    table: Option<Destination>,
}

impl SearchFlags {
    /// Checks the output files, none of which may be the table or one of the `formulas`' files.
    pub fn files<'a>(
        &'a self,
        formulas: impl IntoIterator<Item = &'a Path>,
        out: Option<&Path>,
        table: Option<&Path>,
    ) -> anyhow::Result<Files> {
        let mut outputs = Outputs::beside(formulas.into_iter().chain([&*self.input.file]));
        Ok(Files {
            fit: outputs.file(out)?,
            plot: outputs.plot(self.plot.as_deref())?,
            table: outputs.file(table)?,
        })
    }

    /// The saved fit that `--start` names. Only `fit` can begin from one, so it takes it out.
    pub fn take_saved_start(&mut self) -> anyhow::Result<Option<SavedFit>> {
        self.parameters.take_saved()
    }

    /// Starts the threads, and reads the table for these `formulas` and groups `by` these columns.
    pub fn table(&self, formulas: &[String], by: &[String]) -> anyhow::Result<Table> {
        if let Some(threads) = self.limits.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.into())
                .build_global()
                .context("--threads")?;
        }
        // The job reports a formula that cannot be read.
        let formulas = Vec::from_iter(formulas.iter().filter_map(|text| Formula::parse(text).ok()));
        let labels = formulas
            .iter()
            .flat_map(Formula::group_names)
            .map(String::from)
            .chain(by.iter().cloned());
        self.input.read_with(&Options { labels: labels.collect(), ..self.input.options() })
    }

    /// Gives `job` these flags, and lets `run` run it under a progress bar and Ctrl-C.
    pub fn run<Task, R>(
        &self,
        job: Job<Task>,
        run: impl FnOnce(Job<Task>) -> stagefit::Result<R>,
    ) -> anyhow::Result<R> {
        let Limits { seed, threads, time, evaluations } = self.limits;
        let job = self.parameters.combined()?.into_iter().fold(job, Job::parameter);
        let job = job.x(self.x.as_deref()).y_columns(&self.y).filter(self.filter.as_deref());
        let job = job.weights(self.weights.as_deref()).sigma(self.sigma.as_deref());
        let job = job.order(match &self.order {
            Some(name) if name.eq_ignore_ascii_case("none") => Order::AsGiven,
            Some(name) => Order::By(name.clone()),
            None => Order::Time,
        });
        let job =
            job.seed(seed).threads(threads.map(usize::from)).time(time).evaluations(evaluations);
        Ok(run(Watch::start()?.over(job.dialect(FLAGS)))?)
    }
}

impl Files {
    /// Tries both files, so that the failure of one does not lose the other.
    pub fn write(
        &self,
        fit: Option<&stagefit::Fit>,
        draw: impl FnOnce() -> stagefit::Result<String>,
    ) -> anyhow::Result<()> {
        let fit = self
            .fit
            .as_ref()
            .zip(fit)
            .map(|(file, fit)| file.write(|out| Ok(fit.saved().write(out)?)));
        let plot = self.plot.as_ref().map(|file| file.write_text(draw));
        fit.into_iter().chain(plot).collect()
    }

    /// The same for the fits of groups.
    pub fn write_groups(&self, groups: &Groups) -> anyhow::Result<()> {
        let table = self.table.as_ref().map(|file| file.write(|out| Ok(groups.write_csv(out)?)));
        let fit = self.fit.as_ref().map(|file| file.write(|out| Ok(groups.saved().write(out)?)));
        table.into_iter().chain(fit).chain([self.write(None, || groups.plot())]).collect()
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
