//! Where and from what a set of figures came.

use std::process::Command;

use metrics_core::Backend;

use crate::workspace_root;

/// Prints `title` as a markdown heading, then the commit, CPU, backend and thread count.
pub fn print_header(title: &str) {
    let commit = commit().unwrap_or_else(|| "unknown".into());
    let cpu = cpu().unwrap_or_else(|| std::env::consts::ARCH.into());
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let backend = Backend::detect();
    println!("## {title}\n\nCommit {commit}; {cpu}; {threads} hardware threads; {backend}.\n");
}

fn commit() -> Option<String> {
    let mut git = Command::new("git");
    let output =
        git.args(["describe", "--always", "--dirty"]).current_dir(workspace_root()).output();
    let output = output.ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn cpu() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    Some(format!("{}, family {}", field("model name")?, field("cpu family")?))
}
