//! Runs other libraries' benchmarks, each on one thread. A peer reads one JSON value from its
//! standard input and prints one to its standard output.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::workspace_root;

const THREAD_LIMITS: [&str; 4] =
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"];

/// Runs `script`, a file in `benches/peers/python`.
pub fn python<T: DeserializeOwned>(script: &str, input: &impl Serialize) -> Result<T> {
    exchange(&mut python_command(script)?, input)
}

/// The command that runs `script`, for a caller that adds arguments or times the whole process.
pub fn python_command(script: &str) -> Result<Command> {
    let mut command = Command::new(interpreter()?);
    command.arg(workspace_root().join("benches/peers/python").join(script));
    command.envs(THREAD_LIMITS.map(|name| (name, "1")));
    Ok(command)
}

/// Builds and runs `binary`, of the package in `benches/peers`.
pub fn rust<T: DeserializeOwned>(binary: &str, input: &impl Serialize) -> Result<T> {
    let target = workspace_root().join("target/peers");
    run(cargo()
        .args(["build", "--quiet", "--release", "--bin", binary, "--target-dir"])
        .arg(&target)
        .current_dir(workspace_root().join("benches/peers")))?;
    let mut command = Command::new(target.join("release").join(binary));
    exchange(command.envs(THREAD_LIMITS.map(|name| (name, "1"))), input)
}

/// The cargo that is running this suite, in the root of the repository.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(workspace_root());
    cargo
}

/// Runs `command` to a successful end.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}

/// Sends `input` to `command`, and reads its reply.
pub fn exchange<T: DeserializeOwned>(command: &mut Command, input: &impl Serialize) -> Result<T> {
    let input = serde_json::to_vec(input)?;
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("cannot start {command:?}"))?;
    let mut stdin = child.stdin.take().context("no pipe to the peer")?;
    // A peer may ignore its input, so a failed write is not an error by itself.
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    serde_json::from_slice(&output.stdout).with_context(|| format!("bad reply from {command:?}"))
}

/// `STAGEFIT_PYTHON`, or else an environment under `target` that holds the listed requirements.
fn interpreter() -> Result<PathBuf> {
    if let Some(python) = env::var_os("STAGEFIT_PYTHON") {
        return Ok(python.into());
    }
    let wanted = workspace_root().join("benches/peers/python/requirements.txt");
    let venv = workspace_root().join("target/peers-venv");
    let python = venv.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    let installed = venv.join("requirements.txt");
    if fs::read(&installed).ok() != Some(fs::read(&wanted)?) {
        eprintln!("Installing the Python peers in {}", venv.display());
        run(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
        run(Command::new(&python).args(["-m", "pip", "install", "--quiet", "-r"]).arg(&wanted))?;
        fs::copy(&wanted, &installed)?;
    }
    Ok(python)
}

/// Builds the `stagefit` command, which lands beside the running suite.
pub fn build_command() -> Result<PathBuf> {
    run(cargo().args(["build", "--quiet", "--release", "--package", "stagefit-cli"]))?;
    Ok(env::current_exe()?.with_file_name(format!("stagefit{}", env::consts::EXE_SUFFIX)))
}
