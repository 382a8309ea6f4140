//! Requests that make no sense get an error that names the cause.

use search::{Goal, Metric, Optimizer, Parameter, Plan, Search, Stage, Structure, Term};

use crate::{ROWS, observed, wave, wave_model, wave_parameters};

#[track_caller]
fn assert_refused(search: Search, cause: &str) {
    let message = search.run().unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn bad_parameters_are_named() {
    let cases = [
        (Parameter::new("k", 2.0..=1.0), "`k`: the bounds 2..1 are reversed"),
        (Parameter::new("k", f64::NAN..=1.0), "no finite number"),
        (Parameter::new("k", 0.0..=1.0).log(), "positive bounds"),
        (Parameter::free("k").periodic(), "finite bounds"),
        (Parameter::new("k", 0.2..=0.8).integer(), "no whole number"),
        (Parameter::new("k", 0.0..=1.0).start(3.0), "outside the bounds"),
        (Parameter::free("a"), "used twice"),
    ];
    for (parameter, cause) in cases {
        let model = search::from_fn([Parameter::free("a"), parameter], |p, out| out.fill(p[0]));
        assert_refused(Search::new(&model, &[1.0]), cause);
    }
    let partial = Structure { terms: vec![Term::linear(0, [])], ..Structure::default() };
    assert_refused(
        Search::new(&search::from_fn(wave_parameters(1.0), wave).with_structure(partial), &[1.0]),
        "`amplitude` is in no term",
    );
}

#[test]
fn bad_data_are_named() {
    let (model, observed) = (wave_model(), observed());
    let search = || Search::new(&model, &observed);
    assert_refused(Search::new(&model, &[]), "no rows");
    let short = search::from_fn(wave_parameters(10.0), |p, out| wave(p, &mut out[..ROWS - 1]));
    assert_refused(Search::new(&short, &observed), "model[119] is not a finite number");
    assert_refused(Search::new(&model, &[1.0, f64::INFINITY]), "observed[1] is inf");
    assert_refused(search().weights(&[1.0]), "weights has 1 rows");
    assert_refused(search().weights(&[-1.0; ROWS]), "weights[0] is -1");
    assert_refused(search().sigma(&[0.0; ROWS]), "sigma[0] is 0");
    assert_refused(search().holdout(0..ROWS), "no rows");
    assert_refused(search().holdout(0..0), "no held-out row");
    assert_refused(search().holdout(100..200), "row 120 is held out");
    assert_refused(Search::new(&model, &[2.0; 9]).objective(Metric::Cc), "constant");
}

#[test]
fn plans_that_cannot_work_are_refused() {
    let (model, observed) = (wave_model(), observed());
    let with = |stage: Stage| Search::new(&model, &observed).plan(Plan::new([stage]));
    assert_refused(with(Stage::new(Metric::Emc, Optimizer::RandomDescent)), "use emc_centred");
    assert_refused(
        with(Stage::new(Metric::EmcCentred, Optimizer::LeastSquares)),
        "cannot optimize emc_centred",
    );
    assert_refused(with(Stage::new(Metric::Bias, Optimizer::CmaEs)), "no direction");
    assert_refused(with(Stage::new(Metric::Cc, Optimizer::CmaEs).starts(0)), "starts");
    assert_refused(with(Stage::new(Goal::cost(), Optimizer::CmaEs)), "needs a metric");
    assert_refused(
        with(Stage::new(Goal::from(Metric::Cc).rows(0..999), Optimizer::CmaEs)),
        "0..999",
    );
    assert_refused(Search::new(&model, &observed).plan(Plan::new([])), "at least one stage");
    assert_refused(Search::new(&model, &observed).threads(5000), "limit of 1024");
    assert_refused(Search::new(&model, &observed).evaluations(1), "at least 2");
}
