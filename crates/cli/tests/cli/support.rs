//! Short ways to run the command.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stagefit"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs the command with `input` on its standard input.
pub fn run(arguments: &[&str], input: &str) -> Output {
    let mut child = command(arguments).spawn().unwrap();
    // The command may fail before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// The standard output of a run that succeeds.
#[track_caller]
pub fn stdout(arguments: &[&str], input: &str) -> String {
    let output = run(arguments, input);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The report of a run with `--json` that succeeds.
#[track_caller]
pub fn json(arguments: &[&str], input: &str) -> Value {
    serde_json::from_str(&stdout(&[arguments, &["--json"]].concat(), input)).unwrap()
}

/// Asserts that the run fails, prints no result, and has `cause` in its message.
#[track_caller]
pub fn assert_fails(arguments: &[&str], input: &str, cause: &str) {
    let output = run(arguments, input);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && output.stdout.is_empty());
    assert!(
        message.starts_with("error: ") && message.contains(cause),
        "`{message}` lacks `{cause}`"
    );
}

/// A folder that is removed afterwards, for the command's input and output files.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    /// Writes a file, and returns its path.
    pub fn file(&self, name: &str, text: &str) -> String {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn count(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }
}

/// A header, and a line for each of `rows`.
pub fn table(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    [header.into()].into_iter().chain(rows).map(|line| line + "\n").collect()
}

/// Seeded noise of unit variance, in which neighbours have correlation `memory`.
pub fn noise(count: usize, memory: f64, seed: u64) -> Vec<f64> {
    let (mut random, mut last) = (Xoshiro256PlusPlus::seed_from_u64(seed), 0.0);
    let next = |_| {
        last = memory * last
            + (1.0 - memory * memory).sqrt() * random.sample::<f64, _>(StandardNormal);
        last
    };
    (0..count).map(next).collect()
}

/// The report of `fit` on standard input.
#[track_caller]
pub fn fit(model: &str, flags: &[&str], input: &str) -> Value {
    json(&[&["fit", "-", "--model", model], flags].concat(), input)
}

#[track_caller]
pub fn assert_fit_fails(model: &str, flags: &[&str], input: &str, cause: &str) {
    assert_fails(&[&["fit", "-", "--model", model], flags].concat(), input, cause);
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= tolerance, "{value} is not {expected}");
}

#[track_caller]
pub fn assert_warns(report: &Value, words: &str) {
    assert!(
        report["warnings"].to_string().contains(words),
        "{} lacks `{words}`",
        report["warnings"]
    );
}

/// The path of a file in the repository's `data`.
pub fn data(name: &str) -> String {
    format!("{}/../../data/{name}", env!("CARGO_MANIFEST_DIR"))
}
