//! `name[COL]`: parameters for each group, beside shared ones.

use crate::support::*;

const ROWS: usize = 8;
const SHARED_RATE: &str = "y ~ a[g]*exp(-k*x) + c";

fn rows(count: usize, y: impl Fn(usize, f64, f64) -> f64) -> String {
    let row = |(row, noise): (usize, f64)| {
        let (group, x) = (row / ROWS, (row % ROWS) as f64);
        format!("g{group},{x},{}", y(group, x, noise))
    };
    table("g,x,y", noise(count * ROWS, 0.0, 5).into_iter().enumerate().map(row))
}

fn height(group: usize) -> f64 {
    2.0 + 3.0 * (group as f64 * 0.618).fract()
}

fn decays(count: usize, scatter: f64) -> String {
    rows(count, |group, x, noise| height(group) * (-0.4 * x).exp() + 1.0 + scatter * noise)
}

#[test]
fn parallel_lines_have_the_textbook_values_and_errors() {
    // The errors of the first come from dense algebra, and those of the second from the blocks.
    for count in [4, 1500] {
        let input = rows(count, |group, x, noise| height(group) + 0.7 * x + noise);
        let y = Vec::from_iter(
            input
                .lines()
                .skip(1)
                .map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap()),
        );
        let means = Vec::from_iter(y.chunks(ROWS).map(|own| own.iter().sum::<f64>() / ROWS as f64));
        let centred = || {
            y.iter().enumerate().map(|(row, y)| ((row % ROWS) as f64 - 3.5, y - means[row / ROWS]))
        };
        let spread: f64 = centred().map(|(x, _)| x * x).sum();
        let slope = centred().map(|(x, y)| x * y).sum::<f64>() / spread;
        let variance = centred().map(|(x, y)| (y - slope * x).powi(2)).sum::<f64>()
            / (y.len() - count - 1) as f64;

        let found = &fit("y ~ a[g] + b*x", &["--errors", "independent"], &input)["parameters"];
        assert_near(&found["b"]["value"], slope, 1e-7);
        assert_near(&found["b"]["stderr"], (variance / spread).sqrt(), 1e-8);
        assert_near(&found["a[g2]"]["value"], means[2] - 3.5 * slope, 1e-7);
        assert_near(
            &found["a[g2]"]["stderr"],
            (variance * (1.0 / ROWS as f64 + 3.5 * 3.5 / spread)).sqrt(),
            1e-8,
        );
    }
}

#[test]
fn shared_and_own_shapes_are_found_with_no_starts() {
    for count in [3, 200] {
        let input = rows(count, |group, x, _| 40.0 / (1.0 + (1.3 * (height(group) - x)).exp()));
        let found = &fit("y ~ top/(1 + exp(r*(mid[g] - x)))", &[], &input)["parameters"];
        assert_near(&found["r"]["value"], 1.3, 1e-6);
        (0..count).for_each(|group| {
            assert_near(&found[format!("mid[g{group}]")]["value"], height(group), 1e-6)
        });
    }
}

#[test]
fn a_derived_value_may_pick_groups() {
    let report = fit(&format!("ratio = a[\"g1\"]/a[\"g0\"]; {SHARED_RATE}"), &[], &decays(3, 0.0));
    assert_near(&report["derived"]["ratio"]["value"], height(1) / height(0), 1e-8);
}

#[test]
fn a_bound_holds_for_all_groups_or_for_one() {
    let input = decays(3, 0.0);
    for name in ["a[g1]", "a[\"g1\"]"] {
        let found = &fit(SHARED_RATE, &["--param", &format!("{name}=7")], &input)["parameters"];
        assert_near(&found["a[g1]"]["value"], 7.0, 0.0);
        assert!(found["a[g0]"]["stderr"].is_number());
    }
    for name in ["a", "a[g]"] {
        let found =
            &fit(SHARED_RATE, &["--param", &format!("{name}=0..2.5")], &input)["parameters"];
        assert_near(&found["a[g1]"]["value"], 2.5, 1e-12);
    }
    assert_fit_fails(SHARED_RATE, &["--param", "a[g9]=1"], &input, "not of a group");
}

#[test]
fn a_quiet_group_does_not_take_a_noisy_ones_errors() {
    let input =
        rows(80, |group, x, noise| height(group) + 0.7 * x + [0.01, 1.0][group % 2] * noise);
    let found = &fit("y ~ a[g] + b[g]*x", &[], &input)["parameters"];
    let error = |name: &str| found[name]["stderr"].as_f64().unwrap();
    assert!(error("b[g1]") > 20.0 * error("b[g0]"), "{} and {}", error("b[g1]"), error("b[g0]"));
}

#[test]
fn a_saved_fit_predicts_the_groups_that_it_has_fitted() {
    for count in [3, 100] {
        let (folder, input) = (Folder::new(), decays(count, 0.0) + "empty,0,\nempty,1,\n");
        let saved = folder.path("fit.json");
        assert_warns(&fit(SHARED_RATE, &["--out", &saved], &input), "a[empty]");
        let predicted = stdout(&["predict", &saved, "-"], "g,x\ng2,0\nempty,0\ng1,0\n");
        let cells = Vec::from_iter(
            predicted
                .lines()
                .skip(1)
                .map(|line| line.rsplit(',').next().unwrap().parse::<f64>().ok()),
        );
        assert!(
            (cells[0].unwrap() - height(2) - 1.0).abs() < 1e-7 && cells[1].is_none(),
            "{predicted}"
        );
        assert!((cells[2].unwrap() - height(1) - 1.0).abs() < 1e-7, "{predicted}");
        assert_fails(&["predict", &saved, "-"], "g,x\nother,0\n", "other");
    }
}

#[test]
fn select_tells_shared_from_separate() {
    let separate = "y ~ a[g]*exp(-k[g]*x) + c";
    let select =
        |input: &str| json(&["select", "-", "--model", SHARED_RATE, "--model", separate], input);
    let same = select(&decays(6, 0.02));
    let different =
        select(&rows(6, |group, x, noise| 4.0 * (-0.15 * height(group) * x).exp() + 0.02 * noise));
    assert!(same["f_tests"][0]["p_value"].as_f64().unwrap() > 0.01, "{same}");
    assert!(different["f_tests"][0]["p_value"].as_f64().unwrap() < 1e-9, "{different}");
}

#[test]
fn fits_of_groups_that_were_saved_as_version_2_predict_the_same() {
    for name in ["apart", "shared"] {
        let saved = format!("{}/tests/fixtures/version-2-{name}.json", env!("CARGO_MANIFEST_DIR"));
        let predicted = stdout(&["predict", &saved, "-"], "g,x\nb,1\na,2\n");
        let values = predicted
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap());
        assert_eq!(
            Vec::from_iter(values.map(|value| (1e6 * value).round())),
            [12e6, 2e6],
            "{name}"
        );
    }
}

#[test]
fn each_groups_step_is_at_the_middle_of_its_gap() {
    let input =
        rows(40, |group, x, noise| 0.01 * noise + if x < height(group) { 1.0 } else { 3.0 });
    let report = fit("y ~ if(x < t[g], a[g], b)", &[], &input);
    for group in 1..40 {
        assert_near(
            &report["parameters"][format!("t[g{group}]")]["value"],
            height(group).floor() + 0.5,
            1e-6,
        );
    }
    assert!(!report["warnings"].to_string().contains("cannot determine"), "{}", report["warnings"]);
}

#[test]
fn too_many_groups_for_the_general_search_are_refused() {
    assert_fit_fails(SHARED_RATE, &["--noise", "robust"], &decays(1100, 0.1), "1102 values in all");
}
