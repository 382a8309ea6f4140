//! `stagefit inspect`, and the output that all commands share.

use std::io::Write;

use serde_json::json;

use crate::support::{assert_fails, command, json, stdout};

#[test]
fn reports_counts_means_and_time() {
    let report = json(&["inspect", "-"], "day,flow\n2020-01-01,1\n2020-01-02,-999\n2020-01-03,2\n");
    let flow = &report["columns"][1];
    assert_eq!(report["rows"], 3);
    assert_eq!(
        json!([flow["name"], flow["kind"], flow["present"], flow["missing"], flow["mean"]]),
        json!(["flow", "number", 2, 1, 1.5])
    );
    assert_eq!(report["time"]["unit"], "days");
    assert_eq!(report["notes"], json!(["-999 in `flow` was read as missing"]));
}

#[test]
fn reads_a_file_by_its_path() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/tide_mayport_2017.csv");
    let report = stdout(&["inspect", path, "--time-unit", "days"], "");
    assert!(report.contains("8784 rows") && report.contains("days since 2017-01-01"), "{report}");
    assert_fails(&["inspect", "absent.csv"], "", "cannot read absent.csv");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let name = "a\u{1b}[31m\u{9b}\u{202e}b";
    let input = format!("{name},v\n1,2\n");
    let escaped = r"a\u001b[31m\u009b\u202eb";
    assert!(stdout(&["inspect", "-"], &input).contains(escaped));
    assert!(stdout(&["inspect", "-", "--json"], &input).contains(escaped));
    assert_eq!(json(&["inspect", "-"], &input)["columns"][0]["name"], name);
    assert_fails(&["score", "-", "--observed", "w", "--predicted", "v"], &input, escaped);
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let mut child = command(&["inspect", "-"]).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"1,2\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn messages_name_flags() {
    let report = stdout(&["inspect", "-"], "d,v\n01/02/2024,1\n01/03/2024,x\n");
    assert!(report.contains("give --date-order day-first or --date-order month-first"));
    assert!(report.contains("name it with --missing if"));
    assert_fails(&["inspect", "-"], "x;y\n1.234;5\n", "give --decimal point or --decimal comma");
}
