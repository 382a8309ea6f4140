//! Runs one measurement in a process of its own, so that it can be stopped, and its memory counted.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;

/// Runs this suite again with `arguments`, and reads the line of JSON that it prints.
/// Returns `None` if it had to be stopped at `limit`.
pub fn run<T: DeserializeOwned>(arguments: &[String], limit: Duration) -> Result<Option<T>> {
    let began = Instant::now();
    let mut command = Command::new(std::env::current_exe()?);
    let mut child = command.args(arguments).stdout(Stdio::piped()).spawn()?;
    while child.try_wait()?.is_none() {
        if began.elapsed() > limit {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(Some(serde_json::from_slice(&output.stdout)?))
}

/// The most bytes that this process has held, on systems that say.
pub fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(1024.0 * kibibytes.trim_end_matches("kB").trim().parse::<f64>().ok()?)
}
