//! Output files, plots and Ctrl-C.

use crate::support::*;

const ROWS: &str = "x,y\n1,2\n2,4.1\n3,6\n";

#[test]
fn outputs_are_checked_before_the_work() {
    let folder = Folder::new();
    let (input, model) = (folder.file("in.csv", ROWS), folder.file("model.txt", "a*x\r\n"));
    std::fs::hard_link(&input, folder.path("link.csv")).unwrap();
    let run = |flags: &[&str], cause| {
        assert_fails(
            &[&["fit", &input, "--model", &format!("@{model}")], flags].concat(),
            "",
            cause,
        )
    };
    for name in ["in.csv", "./in.csv", "link.csv", "model.txt"] {
        run(&["--out", &folder.path(name)], "it is an input");
    }
    run(&["--out", &folder.path("no/fit.json")], "its folder");
    run(&["--out", &folder.path("")], "it is a folder");
    run(&["--out", &folder.path("a.svg"), "--plot", &folder.path("a.svg")], "two outputs");
    run(&["--plot", &folder.path("a.png")], ".svg");
    assert_eq!((folder.read("in.csv").as_str(), folder.count()), (ROWS, 3));
}

#[test]
fn a_failed_fit_leaves_the_earlier_output() {
    let folder = Folder::new();
    assert_fit_fails("a*log(-x)", &["--out", &folder.file("fit.json", "earlier")], ROWS, "finite");
    assert_eq!((folder.read("fit.json").as_str(), folder.count()), ("earlier", 1));
}

/// A limit on file size fails a write just as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_earlier_output_and_still_reports() {
    let folder = Folder::new();
    let (input, plot) = (folder.file("in.csv", ROWS), folder.file("fit.svg", "earlier"));
    let output = std::process::Command::new("sh")
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 1; exec \"$@\"",
            "sh",
            env!("CARGO_BIN_EXE_stagefit"),
        ])
        .args(["fit", &input, "--model", "a*x", "--plot", &plot])
        .output()
        .unwrap();
    assert!(
        !output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("cannot write")
    );
    assert!(String::from_utf8_lossy(&output.stdout).contains("Parameters"));
    assert_eq!((folder.read("fit.svg").as_str(), folder.count()), ("earlier", 2));
}

/// Presses Ctrl-C once the command is well into its work.
#[cfg(target_os = "linux")]
fn interrupted(arguments: &[&str]) -> std::process::Output {
    let child = command(arguments).spawn().unwrap();
    // Waits on the process's own clock, so that a busy machine cannot send the signal too soon.
    let ticks = || {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
        assert!(!status.contains(") Z "), "the fit ended by itself");
        status.split(' ').nth(13).unwrap().parse::<u64>().unwrap()
    };
    while ticks() < 50 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    output
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_ends_a_selection_within_its_fold() {
    // Searches of a network never agree, so one fold would outlast the test.
    let (rows, model) = (data("nino34.csv"), "c + net(40, x)");
    let output =
        interrupted(&["select", &rows, "--model", model, "--time", "1h", "--threads", "1"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("cancelled before any"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_reports_and_saves_the_best_so_far() {
    let folder = Folder::new();
    let fit = ["fit", &data("nino34.csv"), "--model", "c + sines(x, 9)"];
    let flags =
        ["--stages", "cc", "--starts", "50000", "--json", "--out", &folder.path("fit.json")];
    let output = interrupted(&[&fit[..], &flags].concat());
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_warns(&report, "cancelled");
    let saved: serde_json::Value = serde_json::from_str(&folder.read("fit.json")).unwrap();
    assert_eq!(saved["parameters"]["c"]["value"], report["parameters"]["c"]["value"]);
}

#[test]
fn plots_keep_names_as_text_and_stay_small() {
    let folder = Folder::new();
    let rows = noise(100_000, 0.0, 10)
        .into_iter()
        .enumerate()
        .map(|(i, e)| format!("{i},{}", i as f64 / 1e4 + e));
    fit(
        "a*x",
        &["--plot", &folder.path("fit.svg"), "--holdout", "10%"],
        &table("x,<b>&\u{1}", rows),
    );
    let svg = folder.read("fit.svg");
    assert!(svg.contains("&lt;b&gt;&amp;") && !svg.contains(['\u{1}']) && !svg.contains("<b>"));
    assert!(svg.len() < 600_000, "{} bytes", svg.len());
}

#[test]
fn extreme_values_can_be_plotted() {
    let folder = Folder::new();
    for rows in [
        "x,y\n1,0\n2,0\n",
        "x,y\n1,5\n",
        "x,y\n1,1e150\n2,-1e150\n",
        "x,y\n1e-200,1e-200\n2e-200,3e-200\n",
        "x,y\n1e15,1\n1000000000000001,1\n",
    ] {
        fit("a*x", &["--plot", &folder.path("fit.svg"), "--missing", "none"], rows);
        assert!(folder.read("fit.svg").trim_end().ends_with("</svg>"));
    }
}

#[cfg(unix)]
#[test]
fn a_log_that_is_open_keeps_its_lines() {
    let folder = Folder::new();
    folder.file("in.csv", ROWS);
    for (redirection, keeps_lines, has_report) in [
        ("/dev/stdout >> log", true, true),
        ("log >> log", true, true),
        ("/dev/stdout > log", false, true),
        ("/dev/stderr 2>> log", true, false),
        ("/dev/fd/3 3>> log", true, false),
        ("log 3< log", false, false),
    ] {
        folder.file("log", "earlier\n");
        let script = format!("\"$0\" fit in.csv --model 'a*x' --out {redirection}");
        let output = std::process::Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_stagefit")])
            .current_dir(folder.path(""))
            .output();
        assert!(output.unwrap().status.success());
        let log = folder.read("log");
        assert!(log.starts_with(if keeps_lines { "earlier\n{" } else { "{" }), "{redirection}");
        assert!(log.contains("stagefit-fit") && log.contains("Parameters") == has_report);
    }
}
