//! Which names in a formula are columns.

use crate::support::*;

fn rows(header: &str) -> String {
    let columns = header.split(',').count();
    let cell = |row: usize, column: usize| (row + column * ((row * row + column) % 7)).to_string();
    table(header, (1..20).map(|row| Vec::from_iter((0..columns).map(|c| cell(row, c))).join(",")))
}

#[test]
fn a_mistyped_column_is_refused_until_it_is_declared() {
    for (header, model, name, meant) in [
        ("Temp,rain,y", "a*temp + b*Temp^2", "temp", "Temp"),
        ("Temp,TEMP,u,y", "a*u + temp", "temp", "Temp"),
        ("Time,Rate", "rate*x", "rate", "Rate"),
        ("temperature,y", "a*temperature + temprature^2", "temprature", "temperature"),
        ("rain (mm),u,y", "a*u + rain", "rain", "rain (mm)"),
        ("V,u,y", "a*u + v", "v", "V"),
        ("x1,x2,y", "a*x1 + x3", "x3", "x2"),
    ] {
        assert_fit_fails(
            model,
            &[],
            &rows(header),
            &format!("`{name}` is not a column, but is much like the column `{meant}`"),
        );
        let report = fit(model, &["--start", &format!("{name}=1")], &rows(header));
        assert!(report["parameters"][name]["value"].is_f64());
    }
    assert_fit_fails("a*exp(-k*t)", &[], &rows("seconds,y"), "uses no column");
    assert_fit_fails("flw ~ a*x", &[], &rows("u,flow"), "there is no column `flw`");
}

#[test]
fn ordinary_names_are_parameters() {
    for (header, model, parameters) in [
        ("x,y,x1,t", "a*x + b1*x1 + k*(t - t0)^2 + c", 5),
        ("t,y", "a*sin(2*pi*t/T)", 2),
        ("date,y", "c + rate*x", 2),
        ("time,y", "a*(time - time0)", 2),
        ("x,y", "y ~ c", 1),
    ] {
        assert_eq!(
            fit(model, &[], &rows(header))["parameters"].as_object().unwrap().len(),
            parameters
        );
    }
}

#[test]
fn a_column_has_one_role() {
    assert_fit_fails("t = x - 1; a*t", &[], &rows("x,y,t"), "`t` is a column");
    assert_fit_fails("u ~ a*x", &["--y", "y"], &rows("x,y,u"), "--y names `y`");
    assert_fit_fails("flow ~ a*x", &[], &rows("flow,rain"), "give --x");
    assert_warns(
        &fit("c + a*smooth(y, 3)", &[], &rows("x,y")),
        "reads the values that it is fitted to",
    );
}

#[test]
fn too_many_names_are_refused_before_they_are_judged() {
    let names = Vec::from_iter((0..2000).map(|number| format!("a{number}")));
    assert_fit_fails(&names.join("+"), &[], &rows("x,y"), "limit of 1024 parameters");
}

#[test]
fn a_word_finds_its_column_in_another_letter_case() {
    let (other, same) = (rows("u,RAIN,y"), rows("u,rain,y"));
    let report = fit("a*rain + b*u", &[], &other);
    assert_eq!(report["columns"]["rain"], "RAIN");
    let expected = fit("a*rain + b*u", &[], &same)["parameters"]["a"]["value"].as_f64().unwrap();
    assert_near(&report["parameters"]["a"]["value"], expected, 1e-9);
    assert!(fit("rain*u", &["--start", "rain=1"], &other)["parameters"]["rain"].is_object());
}
