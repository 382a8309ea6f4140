//! What users of release 0.1.0 typed and saved still works. That release made the fixtures.

use std::path::Path;

use crate::support::*;

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/released/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn its_saved_fits_predict_the_same() {
    for (rows, fits) in [
        ("decay.csv", &["decay", "log", "euler", "chosen"][..]),
        ("later-flows.csv", &["waves", "leaky", "lag", "net"]),
        ("night.csv", &["clock"]),
    ] {
        for name in fits {
            let now = stdout(&["predict", &fixture(&format!("{name}.json")), &fixture(rows)], "");
            let then = std::fs::read_to_string(fixture(&format!("{name}.predicted.csv"))).unwrap();
            assert_eq!(now.lines().count(), then.lines().count(), "{name}");
            for (now, then) in now.split([',', '\n']).zip(then.split([',', '\n'])) {
                // Another type of CPU may differ in the last digits.
                let numbers = now.parse::<f64>().ok().zip(then.parse::<f64>().ok());
                let is_close = numbers.is_some_and(|(now, then)| (now / then - 1.0).abs() < 1e-11);
                assert!(now == then || is_close, "{name}: {now} was {then}");
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn the_commands_in_its_manual_run() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(data(""), folder.path("data")).unwrap();
    std::fs::copy(fixture("decay.csv"), folder.path("decay.csv")).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_stagefit")).parent().unwrap().display();
    let output = std::process::Command::new("sh")
        .args(["-ex", &fixture("commands.sh")])
        .env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()))
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let has_predicted = String::from_utf8_lossy(&output.stdout).contains(",predicted");
    assert!(output.status.success() && has_predicted, "{log}");
}
