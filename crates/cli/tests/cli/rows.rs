//! The order of the rows.

use jiff::ToSpan;
use jiff::civil::date;

use crate::support::*;

fn lines(time: impl Fn(usize) -> String) -> Vec<String> {
    let errors = noise(500, 0.8, 5);
    (0..500).map(|i| format!("{},{}", time(i), (i as f64 / 9.0).sin() + 0.3 * errors[i])).collect()
}

#[test]
fn shuffled_and_reversed_series_fit_as_sorted_ones() {
    let days = lines(|i| (date(2020, 1, 1) + (i as i64).days()).to_string());
    let years = lines(|i| (1900.0 + i as f64 / 12.0).to_string());
    let uneven = lines(|i| (i as f64 + 0.45 * (i as f64).powi(2).sin()).to_string());
    for (header, sorted, model, flags) in [
        ("date,y", &days, "c + sines(x, 1)", &["--holdout", "20%"][..]),
        ("date,y", &days, "c + a*lag(y, 1)", &[]),
        ("time,y", &years, "c + sines(x, 1)", &["--holdout", "20%"]),
        ("x,y", &lines(|i| i.to_string()), "c + a*leaky(sin(x/9), 0.5)", &[]),
        ("x,y", &uneven, "c + sines(x, 1)", &[]),
    ] {
        let run = |place: fn(usize) -> usize| {
            fit(model, flags, &table(header, (0..500).map(|i| sorted[place(i)].clone())))["parameters"].take()
        };
        let expected = run(|i| i);
        assert_eq!(run(|i| 499 - i), expected, "{header}, {model}");
        assert_eq!(run(|i| i * 213 % 500), expected, "{header}, {model}");
    }
}

#[test]
fn row_operators_refuse_gaps_and_repeats() {
    let months = |months: &[u8]| {
        table("date,u,y", months.iter().map(|m| format!("2023-{m:02}-01,{m},{}", m * m)))
    };
    let model = "a*leaky(u, 0.5)";
    assert_fit_fails(
        model,
        &[],
        &months(&[1, 2, 3, 5]),
        "line 5 goes from 2023-03-01 to 2023-05-01",
    );
    assert_fit_fails(model, &[], &months(&[1, 2, 2, 3]), "remove repeats");
    assert_fit_fails(
        model,
        &[],
        "n,u,y\n1,3,1\n2,1,2\n3,4,2\n4,1,3\n5,5,2\n6,9,1\n7,2,4\n9,6,1\n",
        "from 7 to 9",
    );
    assert_fit_fails(model, &[], "t,u,y\n1,1,1\n2,,2\n3,1,2\n", "missing on line 3");
    assert_eq!(fit(model, &["--order", "none"], &months(&[1, 2, 3, 5]))["train"]["rows"], 4);
}

#[test]
fn an_input_signal_is_not_taken_for_the_time() {
    let mut state = 0.0;
    let row = |rain: f64| {
        state = 0.7 * state + rain;
        format!("{rain},{state}")
    };
    let report =
        fit("a*leaky(x, d)", &[], &table("rain,flow", noise(80, 0.0, 6).into_iter().map(row)));
    assert_near(&report["parameters"]["d"]["value"], 0.7, 1e-9);
}
