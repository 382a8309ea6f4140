//! What a Rust program gets that the command's tests cannot see.

use std::sync::Mutex;

use stagefit::table::{Options, Place};
use stagefit::{
    Cancel, Dialect, Error, Holdout, Metric, Note, Parameter, Progress, SavedFit, Table, Warning,
    search,
};

fn decay() -> Table {
    let x = Vec::from_iter((0..40).map(f64::from));
    let y = x.iter().map(|x| 1.0 + 4.0 * (-0.2 * x).exp() + 0.01 * (x * x).sin()).collect();
    Table::from_columns([("x", x), ("y", y)]).unwrap()
}

fn text(rows: &str) -> Table {
    Table::read(rows.as_bytes(), &Options::default()).unwrap()
}

#[test]
fn arrays_go_through_every_job() {
    let table = decay();
    let fit =
        stagefit::fit(&table, "c + a*exp(-k*x)").holdout(Holdout::Range(30.0..99.0)).run().unwrap();
    assert!((fit.parameter("k").unwrap().value - 0.2).abs() < 0.002);
    assert_eq!((fit.train.rows, fit.holdout.as_ref().unwrap().rows), (30, 10));
    assert!(fit.plot().unwrap().contains("<svg"));

    let mut file = Vec::new();
    fit.saved().write(&mut file).unwrap();
    let predicted = SavedFit::read(&file[..]).unwrap().predict(&table, None).unwrap().values;
    assert_eq!(predicted, fit.predict(&table).unwrap().values);
    let observed = table.column("y").unwrap().values().unwrap();
    let both =
        Table::from_columns([("seen", &observed[..30]), ("model", &predicted[..30])]).unwrap();
    let scored = stagefit::score(&both, "seen", "model").run().unwrap();
    assert!(
        (scored.scores.get(Metric::Mae).unwrap() - fit.train.get(Metric::Mae).unwrap()).abs()
            < 1e-15
    );

    let selection = stagefit::select(&table, ["c + a*x", "c + a*exp(-k*x)"]).run().unwrap();
    assert_eq!(selection.best.model, fit.model);
    let comparison =
        stagefit::compare(&table, &fit.model).stages("cc", [Metric::Cc]).seeds(2).run().unwrap();
    assert_eq!(comparison.plans[0].reached, 2);
    assert!(stagefit::inspect(&table, Dialect::PLAIN).to_string().starts_with("40 rows\n"));

    fn is_result<T: Send + Sync + 'static + serde::Serialize + std::fmt::Display>(_: T) {}
    is_result(fit);
    is_result(scored);
    is_result(selection);
    is_result(comparison);
}

#[test]
fn errors_and_advice_are_typed_and_name_no_flag() {
    let table =
        Table::from_columns([("x", [3.0, 1.0, 2.0, 4.0]), ("y", [1.0, -4.0, 2.0, 3.0])]).unwrap();
    let error = |formula| stagefit::fit(&table, formula).run().unwrap_err();
    assert!(matches!(error("ln(y) ~ a*x"), Error::Response { place: Place::Row(1), .. }));
    assert!(matches!(error("a*ln(x - 1)"), Error::NoValue { place: Place::Row(1), .. }));
    assert!(matches!(error("a*X"), Error::Slip { .. }));
    assert!(error("a*X").to_string().ends_with("`param = X=..`"));

    let fit = stagefit::fit(&table, "a*x").parameter(Parameter::new("a", 5.0..=6.0)).run().unwrap();
    assert_eq!(fit.notes[..], [Note::Sorted { by: "x".into() }]);
    assert!(
        fit.warnings
            .contains(&Warning::Search(search::Warning::OnBound { name: "a".into(), bound: 5.0 }))
    );
    assert!(!fit.to_string().contains("--"));
}

#[test]
fn new_dates_are_put_on_the_fits_scale() {
    let fitted = text("day,y\n2024-01-01,0\n2024-01-02,2\n2024-01-03,4\n");
    let fit = stagefit::fit(&fitted, "a*x").run().unwrap();
    let later = text("day\n2024-01-11T00:00\n2024-01-11T12:00\n");
    let predicted = fit.predict(&later).unwrap().values;
    assert!(
        (predicted[0] - 20.0).abs() < 1e-9 && (predicted[1] - 21.0).abs() < 1e-9,
        "{predicted:?}"
    );
}

#[test]
fn times_of_day_on_their_own_scale_are_refused() {
    let night = text("time,y\n23:00,23\n23:30,23.5\n00:00,24\n00:30,24.5\n");
    let fit = stagefit::fit(&night, "a*x").run().unwrap();
    assert!(fit.predict(&night).is_ok());
    for rows in ["time\n00:15\n00:45\n", "time\n00:45\n23:10\n00:15\n23:40\n"] {
        assert!(matches!(fit.predict(&text(rows)), Err(Error::Scale { .. })), "{rows}");
        let options = fit.saved().reading(&Options::default()).unwrap();
        let table = Table::read(rows.as_bytes(), &options).unwrap();
        assert!(fit.predict(&table).unwrap().values[0] > 24.0);
    }
}

#[test]
fn a_cancelled_selection_returns_the_best_that_had_finished() {
    let (table, cancel, steps) = (decay(), Cancel::new(), Mutex::new(0));
    let observer = |progress: &Progress| {
        *steps.lock().unwrap() = progress.step;
        if progress.step == 14 {
            cancel.cancel();
        }
    };
    let formulas = ["c + a*exp(-k*x)", "c + a*exp(-k*x) + b*x"];
    let job = stagefit::select(&table, formulas).threads(1).cancel(&cancel).observer(&observer);
    let selection = job.run().unwrap();
    assert_eq!(
        (*steps.lock().unwrap(), &selection.warnings[..]),
        (14, &[Warning::SelectionCancelled][..])
    );
    assert!((selection.fit.parameter("k").unwrap().value - 0.2).abs() < 0.005);
}

#[test]
fn a_cancelled_run_keeps_the_groups_that_are_done() {
    // The second count takes the way through the lanes.
    for count in [20, 3000] {
        let column = |of: fn(f64, f64) -> f64| {
            Vec::from_iter((0..6 * count).map(|row| of((row / 6) as f64, (row % 6) as f64)))
        };
        let table = Table::from_columns([
            ("g", column(|group, _| group)),
            ("x", column(|_, x| x)),
            ("y", column(|group, x| (1.0 + group) * (-0.5 * x).exp())),
        ])
        .unwrap();
        let cancel = Cancel::default();
        let stop = |_: &Progress| cancel.cancel();
        let job =
            stagefit::fit(&table, "y ~ a*exp(-k*x)").threads(1).cancel(&cancel).observer(&stop);
        let groups = job.run_by(["g"]).unwrap();

        let rates = Vec::from_iter(groups.iter().filter_map(|group| group.estimate("k")));
        assert!(
            (1..count).contains(&rates.len()) && rates.iter().all(|own| (own.0 - 0.5).abs() < 1e-9)
        );
        assert_eq!(groups.warnings[..], [Warning::GroupsCancelled { left: count - rates.len() }]);
    }
}
