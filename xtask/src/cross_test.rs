//! Runs the tests that depend on the instruction set on emulated CPUs, from an x86-64 Linux host.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// Emulation is slow, so the crates above the kernels run only the tests with these in their names.
const CHOSEN_TESTS: [&str; 2] = ["emulated_", "math::"];

const ARM: &str = "aarch64-unknown-linux-gnu";
const ARM_LINKER: &str = "aarch64-linux-gnu-gcc";
const X86: &str = "x86_64-unknown-linux-gnu";

struct Cpu {
    name: &'static str,
    target: &'static str,
    emulator: &'static str,
    options: &'static str,
    /// The backend that must be chosen there, lest a test pass on the wrong one.
    backend: &'static str,
}

const CPUS: [Cpu; 3] = [
    Cpu {
        name: "aarch64",
        target: ARM,
        emulator: "qemu-aarch64",
        options: "-cpu cortex-a72 -L /usr/aarch64-linux-gnu",
        backend: "neon",
    },
    Cpu {
        name: "haswell",
        target: X86,
        emulator: "qemu-x86_64",
        // qemu warns, in every thread, of each feature that it cannot emulate.
        options: "-cpu Haswell-noTSX,-pcid,-x2apic,-tsc-deadline,-invpcid",
        backend: "avx2",
    },
    Cpu {
        name: "nehalem",
        target: X86,
        emulator: "qemu-x86_64",
        options: "-cpu Nehalem",
        backend: "portable",
    },
];

pub fn run(shell: &Shell, root: &Path, names: &[String]) -> Result<()> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "cross-test needs an x86-64 Linux host"
    );
    let named = |name: &String| {
        let cpu = CPUS.iter().find(|cpu| cpu.name == name);
        cpu.with_context(|| format!("there is no CPU `{name}`; try {:?}", CPUS.map(|cpu| cpu.name)))
    };
    let cpus: Vec<&Cpu> = match names {
        [] => CPUS.iter().collect(),
        _ => names.iter().map(named).collect::<Result<_>>()?,
    };
    shell.change_dir(root);
    cpus.iter().try_for_each(|cpu| cpu.require_tools(shell))?;
    cpus.iter().try_for_each(|cpu| cpu.test(shell))
}

impl Cpu {
    fn require_tools(&self, shell: &Shell) -> Result<()> {
        let require = |tool: &str, packages: &str| {
            let version = cmd!(shell, "{tool} --version").read();
            version.with_context(|| format!("{tool} is missing; on Debian, install {packages}"))
        };
        require(self.emulator, "qemu-user")?;
        if self.target == ARM {
            require(ARM_LINKER, "gcc-aarch64-linux-gnu and libc6-dev-arm64-cross")?;
            let library = cmd!(shell, "rustc --print target-libdir --target {ARM}").read()?;
            ensure!(
                shell.path_exists(library),
                "Rust's standard library for ARM is missing; run `rustup target add {ARM}`"
            );
        }
        Ok(())
    }

    fn test(&self, shell: &Shell) -> Result<()> {
        let Self { name, target, emulator, options, backend } = self;
        eprintln!("Testing on {name}, which must choose {backend}");
        let setting = format!("CARGO_TARGET_{}", target.to_uppercase().replace('-', "_"));
        let _runner = shell.push_env(format!("{setting}_RUNNER"), format!("{emulator} {options}"));
        let _linker = shell.push_env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", ARM_LINKER);
        let _backend = shell.push_env("STAGEFIT_EXPECTED_BACKEND", backend);

        // Without `--target`, the host's test binaries serve for its older CPUs too.
        let target: &[&str] = if *target == ARM { &["--target", ARM] } else { &[] };
        let test = || cmd!(shell, "cargo test --quiet --tests {target...}");
        test().args(["--package", "stagefit-metrics-core"]).run()?;
        let others = ["--package", "stagefit-search", "--package", "stagefit-formula", "--"];
        Ok(test().args(others).args(CHOSEN_TESTS).run()?)
    }
}
