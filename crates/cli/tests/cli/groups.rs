//! `fit --by`: a fit for each group.

use serde_json::Value;

use crate::support::*;

const DECAY: &str = "y ~ a*exp(-k*x)";
const ROWS: usize = 12;

fn rate(group: usize) -> f64 {
    0.1 + 0.4 * (group as f64 * 0.618).fract()
}

/// The rows of one group, whose height is 5.
fn curve(label: &str, group: usize, scatter: f64) -> Vec<String> {
    let rows = noise(ROWS, 0.0, group as u64).into_iter().enumerate();
    let y = |x: usize, noise: f64| 5.0 * (-rate(group) * x as f64).exp() + scatter * noise;
    rows.map(|(x, noise)| format!("{label},{x},{}", y(x, noise))).collect()
}

fn labelled(labels: &[&str]) -> String {
    table("g,x,y", labels.iter().zip(0..).flat_map(|(label, group)| curve(label, group, 0.0)))
}

fn many(count: usize) -> String {
    table("g,x,y", (0..count).flat_map(|group| curve(&format!("w{group}"), group, 0.05)))
}

fn by(model: &str, flags: &[&str], input: &str) -> Vec<Value> {
    fit(model, &[&["--by", "g"], flags].concat(), input)["groups"].as_array().unwrap().clone()
}

fn labels(groups: &[Value]) -> Vec<&str> {
    groups.iter().map(|own| own["group"][0].as_str().unwrap()).collect()
}

#[test]
fn each_group_gets_the_fit_that_it_has_alone() {
    // The second count takes the way through the lanes.
    for count in [3, 150] {
        let groups = by(DECAY, &["--errors", "independent"], &many(count));
        assert_eq!(groups.len(), count);
        for group in (0..count).step_by(count / 3) {
            let alone =
                fit(DECAY, &["--errors", "independent"], &table("g,x,y", curve("w", group, 0.05)));
            for (name, figure) in [("a", "value"), ("k", "value"), ("a", "stderr"), ("k", "stderr")]
            {
                let expected = alone["parameters"][name][figure].as_f64().unwrap();
                assert_near(&groups[group]["parameters"][name][figure], expected, 1e-5 * expected);
            }
        }
    }
}

#[test]
fn the_rows_may_be_mixed_and_the_threads_change_nothing() {
    let input = many(1100);
    let run = |threads, input: &str| by(DECAY, &["--threads", threads], input);
    let mut mixed = Vec::from_iter(input.lines().skip(1).map(String::from).enumerate());
    mixed.sort_by_key(|(row, _)| row % ROWS);
    let once = run("1", &input);
    assert_eq!(once, run("3", &input));
    let again = run("2", &table("g,x,y", mixed.into_iter().map(|own| own.1)));
    assert!(once.iter().zip(&again).all(|(a, b)| a["parameters"] == b["parameters"]));
}

#[test]
fn every_group_takes_the_same_one_of_two_equal_fits() {
    let model = "y ~ d*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))";
    for count in [6, 120] {
        let rows = (0..count).flat_map(|group| {
            let (ka, ke) = (1.0 + 2.0 * rate(group), 0.3 * rate(group + 1));
            let times = [0.25, 0.5, 1.0, 2.0, 3.5, 5.0, 7.0, 9.0, 12.0, 24.0].into_iter();
            times.zip(noise(10, 0.0, group as u64)).map(move |(x, noise): (f64, f64)| {
                let y = 9.0 * ka / (ka - ke) * ((-ke * x).exp() - (-ka * x).exp());
                format!("{group},{x},{}", y + 0.1 * noise)
            })
        });
        let groups = by(model, &[], &table("g,x,y", rows));
        let is_first = |own: &Value| {
            own["parameters"]["ka"]["value"].as_f64() > own["parameters"]["ke"]["value"].as_f64()
        };
        assert!(groups.iter().all(|own| is_first(own) == is_first(&groups[0])), "{count}");
    }
}

#[test]
fn an_odd_group_among_many_gets_its_own_search_or_a_warning() {
    let flat = noise(ROWS, 0.0, 1)
        .into_iter()
        .enumerate()
        .map(|(x, noise)| format!("flat,{x},{}", 0.05 * noise));
    let growing = (0..ROWS).map(|x| format!("up,{x},{}", -1e-6 * (1.5 * x as f64).exp()));
    let groups = by(DECAY, &[], &(many(120) + &table("", flat.chain(growing))));
    assert!(!groups[120]["warnings"].as_array().unwrap().is_empty(), "{}", groups[120]);
    assert_near(&groups[121]["parameters"]["k"]["value"], -1.5, 1e-6);
}

#[test]
fn a_group_that_fails_gets_its_reason_and_stops_no_other() {
    let folder = Folder::new();
    let (input, saved) = (labelled(&["a", "b"]) + "c,1,\nc,2,\n", folder.path("fit.json"));
    let report =
        fit(DECAY, &["--by", "g", "--out", &saved, "--table", &folder.path("table.csv")], &input);
    assert_warns(&report, "1 of 3 groups could not be fitted");
    assert_near(&report["groups"][1]["parameters"]["k"]["value"], rate(1), 1e-8);
    let (reason, rows) =
        (report["groups"][2]["failure"].as_str().unwrap(), folder.read("table.csv"));
    assert!(rows.starts_with("g,a,a_stderr,a_lower,a_upper,k,"), "{rows}");
    assert!(rows.lines().nth(3).unwrap().contains(&reason[..12]), "{rows}");

    let predicted = stdout(&["predict", &saved, "-"], "g,x\nc,0\nb,0\n");
    let cells = Vec::from_iter(predicted.lines().map(|line| line.rsplit(',').next().unwrap()));
    assert!(
        cells[1].is_empty() && (cells[2].parse::<f64>().unwrap() - 5.0).abs() < 1e-8,
        "{predicted}"
    );
    assert_fails(&["predict", &saved, "-"], "g,x\nb,0\nnew,1\n", "new");
}

#[test]
fn names_stay_as_they_were_written() {
    for names in [
        &["1.1", "1.10", "1.2"][..],
        &["007", "7", "1e3", "1E3"],
        &["ctrl", "1", "2", "blank", "3"],
    ] {
        let groups = by(DECAY, &[], &labelled(names));
        assert_eq!(labels(&groups), names);
        (0..names.len())
            .for_each(|at| assert_near(&groups[at]["parameters"]["k"]["value"], rate(at), 1e-8));
    }
    assert_eq!(labels(&by(DECAY, &[], &labelled(&["1.0", "2.0"]))), ["1", "2"]);
    for (model, flags) in [(DECAY, &["--by", "g"][..]), ("y ~ a*exp(-k[g]*x)", &[])] {
        let notes = fit(model, flags, &labelled(&["0.5", "1", "0.50"]))["notes"].to_string();
        assert!(notes.contains("`0.5` and `0.50` in `g` name two groups"), "{notes}");
    }
    assert_eq!(labels(&by(DECAY, &["--missing", "none"], &labelled(&["EU", "NA"]))), ["EU", "NA"]);
    let report = fit(DECAY, &["--by", "g"], &labelled(&["EU", "NA"]));
    assert!(report["notes"].to_string().contains("12 rows had no group"), "{report}");
}

#[test]
fn names_stay_text_in_whatever_is_written() {
    let (folder, input) = (Folder::new(), labelled(&["=1+1", "<b>&", "a\u{1b}[2Jb"]));
    let (rows, plot) = (folder.path("table.csv"), folder.path("plot.svg"));
    let shown = stdout(
        &["fit", "-", "--model", DECAY, "--by", "g", "--table", &rows, "--plot", &plot],
        &input,
    );
    let (rows, plot) = (folder.read("table.csv"), folder.read("plot.svg"));
    assert!(shown.contains("=1+1") && !shown.contains('\u{1b}'), "{shown}");
    assert!(rows.contains("\n'=1+1,"), "{rows}");
    assert!(plot.contains("&lt;b&gt;&amp;") && !plot.contains("<b>") && !plot.contains('\u{1b}'));
}

#[test]
fn a_pooled_fit_says_that_the_times_repeat() {
    let notes = fit(DECAY, &[], &labelled(&["a", "b", "c"]))["notes"].to_string();
    assert!(notes.contains("--by g"), "{notes}");
}

#[test]
fn row_operators_stay_within_a_group() {
    let rain = |group: u64| noise(30, 0.0, group);
    let rows = (0..3).flat_map(|group| {
        let rain = rain(group);
        // A first row that looked into the group before would spoil the exact fit.
        (0..30).map(move |t| {
            format!(
                "s{group},{t},{},{}",
                rain[t],
                if t == 0 { 2.5 } else { (group + 1) as f64 * rain[t - 1] }
            )
        })
    });
    let input = table("g,time,rain,flow", rows);
    let groups = by("flow ~ a*lag(rain, 1)", &[], &input);
    let shared = fit("flow ~ a[g]*lag(rain, 1)", &[], &input);
    for (at, group) in groups.iter().enumerate() {
        assert_near(&group["parameters"]["a"]["value"], at as f64 + 1.0, 1e-9);
        assert_near(&shared["parameters"][format!("a[s{at}]")]["value"], at as f64 + 1.0, 1e-9);
    }
}

#[test]
fn the_columns_of_a_wide_table_are_repeats_or_groups() {
    let (folder, y) = (Folder::new(), |a: f64, x: usize| a * (-0.3 * x as f64).exp());
    let input = table(
        "x,A,B,C",
        (0..ROWS).map(|x| format!("{x},{},{},{}", y(1.0, x), y(2.0, x), y(6.0, x))),
    );
    for columns in ["A,B,C", "A..C", "2.."] {
        assert_near(&fit(DECAY, &["--y", columns], &input)["parameters"]["a"]["value"], 3.0, 1e-6);
    }
    let saved = folder.path("fit.json");
    let report = fit(DECAY, &["--y", "A..C", "--by", "column", "--out", &saved], &input);
    assert_eq!(labels(report["groups"].as_array().unwrap()), ["A", "B", "C"]);
    assert_near(&report["groups"][2]["parameters"]["a"]["value"], 6.0, 1e-8);
    let shared = fit("y ~ a[column]*exp(-k*x)", &["--y", "A..C"], &input);
    assert_near(&shared["parameters"]["a[B]"]["value"], 2.0, 1e-8);

    let predicted = stdout(&["predict", &saved, "-"], &input);
    let last: f64 = predicted.trim_end().rsplit(',').next().unwrap().parse().unwrap();
    assert_eq!(predicted.lines().count(), 1 + 3 * ROWS);
    assert!((last - y(6.0, ROWS - 1)).abs() < 1e-8, "{predicted}");
}

#[test]
fn bad_requests_name_their_cause() {
    let input = labelled(&["a", "b"]);
    assert_fit_fails(DECAY, &["--by", "site"], &input, "site");
    assert_fit_fails(DECAY, &["--by"], &input, "needs a column");
    assert_fit_fails(DECAY, &["--table", "out.csv"], &input, "--by");
    assert_fit_fails("y ~ a[site]*x", &[], &input, "site");
    assert_fit_fails("r = a[\"c\"]; y ~ a[g]*x", &[], &input, "c");
}
