//! `stagefit compare`.

use serde_json::json;

use crate::support::*;

#[test]
fn plans_share_seeds_and_a_target() {
    let folder = Folder::new();
    let rows = table("x,y", (0..60).map(|i| format!("{i},{}", (0.4 * f64::from(i)).sin())));
    let run = |flags: &[&str]| {
        let plans = [
            "compare",
            "-",
            "--model",
            "a*sin(w*x)",
            "--stages",
            "default",
            "--stages",
            "emc,cc",
            "--seeds",
            "3",
        ];
        json(&[&plans, flags].concat(), &rows)
    };
    let report = run(&["--target", "cc=0.99", "--plot", &folder.path("compare.svg")]);
    assert_eq!(report["target"], json!({ "metric": "cc", "value": 0.99 }));
    assert_eq!(json!([report["plans"][0]["reached"], report["plans"][1]["runs"]]), json!([3, 3]));
    assert!(folder.read("compare.svg").contains("emc,cc"));

    let hopeless = run(&["--target", "cc=0.99", "--param", "w=0.01..0.02"]);
    assert!(hopeless["plans"][0]["evaluations"]["median"].is_null());
    assert_warns(&hopeless, "no run reached");
}
