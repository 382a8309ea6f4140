//! Conditions on columns of text.

use crate::support::*;

/// Exact lines of slope 2, from 1 at Brest, 4 at Cádiz and 9 at Le Havre. The rows are out of order.
fn sites() -> String {
    let sites = [("Brest", 1), ("Cádiz", 4), ("\"Le \"\"Havre\"\"; #1\"", 9)];
    let row = |x: usize| format!("{x},{},{}", sites[x % 3].0, sites[x % 3].1 + 2 * x);
    table("x,site,y", (0..30).rev().map(row).chain(["30,,0".into()]))
}

const LINES: &str = r#"y ~ a + b*x + c*(site == "Cádiz") + if("Le ""Havre""; #1" != site, 0, d)"#;

#[test]
fn a_formula_tests_text() {
    let report = fit(LINES, &[], &sites());
    for (name, value) in [("a", 1.0), ("b", 2.0), ("c", 3.0), ("d", 8.0)] {
        assert_near(&report["parameters"][name]["value"], value, 1e-9);
    }
    assert_eq!(report["train"]["rows"], 30);
    let means = fit(r#"at(s) = site == s; y ~ a + b*at("Brest")"#, &[], &sites());
    assert_near(&means["parameters"]["b"]["value"], 28.0 - 36.5, 1e-9);
}

#[test]
fn options_test_text() {
    let intercept = |flags| fit("y ~ a + 2*x", flags, &sites())["parameters"]["a"]["value"].clone();
    assert_near(&intercept(&["--where", r#"site == "Cádiz" and x > 3"#]), 4.0, 1e-9);
    assert_near(&intercept(&["--weights", r#"site != "Cádiz""#]), 5.0, 1e-9);
    assert_near(&intercept(&["--sigma", r#"if(site == "Brest", 1, 2)"#]), 17.0 / 6.0, 1e-9);
}

#[test]
fn text_and_dates_share_a_condition() {
    let row = |day: usize| format!("2024-02-{day:02},{},{day}", ["run 2024-01", "b"][day % 2]);
    let flags = ["--where", r#"date > "2024-02-20" and batch == "run 2024-01""#];
    let days = table("date,batch,y", (1..=28).map(row));
    assert_eq!(fit("y ~ c", &flags, &days)["train"]["rows"], 4);
    assert_fit_fails(r#"y ~ a*(date > "2024-02-20")"#, &[], &days, "write 19 for");
}

#[test]
fn slips_with_text_are_refused() {
    for (test, cause) in [
        (r#"site == "brest""#, r#"has "brest" on no row; did you mean "Brest"?"#),
        (r#"site != "Oslo""#, r#"has "Oslo" on no row"#),
        (r#"sight == "Brest""#, "`sight`"),
        ("site == Brest", "compare it with text in double quotes"),
        ("site == 'Brest'", r#"site == "Brest""#),
        (r#"x == "3""#, r#"write 3 for "3""#),
        (r#"site == "Brest" and site > 0"#, "can only be compared with text"),
        (r#"site > "Brest""#, "text has no order"),
        (r#"site == "Brest"#, "never closed"),
    ] {
        assert_fit_fails(&format!("y ~ a*({test})"), &[], &sites(), cause);
        assert_fit_fails("y ~ a", &["--where", test], &sites(), cause);
    }
    assert_fit_fails("y ~ a", &["--where", r#"site = "Brest""#], &sites(), r#"site == "Brest""#);
}

#[test]
fn a_saved_fit_finds_its_texts_in_another_table() {
    let folder = Folder::new();
    let path = folder.path("fit.json");
    let predicted = |model, fitted: &str, rows| {
        fit(model, &["--out", &path], fitted);
        let csv = stdout(&["predict", &path, "-"], rows);
        let cells = csv.lines().skip(1).map(|line| line.rsplit_once(',').unwrap());
        let rounded = |value: &str| value.parse().map_or(f64::NAN, f64::round);
        Vec::from_iter(cells.map(|(inputs, value)| format!("{inputs} {}", rounded(value))))
    };
    let rows = "site,x\nCádiz,1\n,2\nBrest,3\n";
    assert_eq!(predicted(LINES, &sites(), rows), ["Cádiz,1.0 6", ",2.0 NaN", "Brest,3.0 7"]);

    // The first new row reads the last fitted one, though the two tables list their texts apart.
    let row = |x: usize| format!("{x},{},{}", ["dry", "wet"][x % 2], 5 * (1 - x % 2));
    let (model, fitted) = (r#"y ~ a*lag(sky == "wet", 1)"#, table("x,sky,y", (0..10).map(row)));
    let rows = "x,sky\n10,fog\n11,wet\n12,dry\n";
    assert_eq!(predicted(model, &fitted, rows), ["10.0,fog 5", "11.0,wet 0", "12.0,dry 5"]);
}
