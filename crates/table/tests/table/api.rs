//! Arrays, paths, options and messages.

use table::{DateOrder, DecimalMark, Dialect, Options, Place, Separator, Table, TimeUnit};

use crate::support::{notes, read, read_with, values};

#[test]
fn arrays_are_taken_as_given() {
    let table = Table::from_columns([
        ("date", [202401.0, 202402.0, 202403.0, f64::NAN]),
        ("v", [12.5, -9999.0, 30.0, -9956.5]),
    ])
    .unwrap();
    assert_eq!(values(&table, "date"), [Some(202401.0), Some(202402.0), Some(202403.0), None]);
    assert_eq!(values(&table, "v"), [12.5, -9999.0, 30.0, -9956.5].map(Some));
    assert!(table.time().is_none() && table.format().is_none() && notes(&table).is_empty());
}

#[test]
fn misshapen_arrays_are_refused() {
    for (arrays, cause) in [
        (vec![], "at least one column"),
        (vec![("a", vec![])], "one row"),
        (vec![("a", vec![1.0]), ("b", vec![1.0, 2.0])], "`b` has length 2"),
        (vec![("a", vec![1.0]), ("a", vec![2.0])], "two columns are called `a`"),
        (vec![("a", vec![1.0, f64::INFINITY])], "`a` is infinite on row 1"),
    ] {
        let message = Table::from_columns(arrays).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_place_is_a_line_or_an_index() {
    assert_eq!(read("a\n\n1\n2\n").place(1).to_string(), "line 4");
    assert_eq!(Table::from_columns([("a", [1.0, 2.0])]).unwrap().place(1).to_string(), "row 1");
    assert_eq!(serde_json::to_string(&Place::Line(4)).unwrap(), r#"{"line":4}"#);
}

#[test]
fn an_error_names_its_file() {
    let message = Table::open("absent.csv").unwrap_err().to_string();
    assert!(message.starts_with("cannot read absent.csv: "), "{message}");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/nino34.csv");
    assert_eq!(Table::open(path).unwrap().rows(), 732);
}

#[test]
fn a_message_names_options_in_the_callers_dialect() {
    let error = read("d\n01/02/2024\n").columns()[0].values().unwrap_err();
    let keywords = Dialect(|option, value| format!("{option}={value:?}"));
    assert!(error.message(keywords).ends_with(r#"or date_order="month-first""#));
    assert!(error.to_string().ends_with("or `date_order = month-first`"));
}

#[test]
fn choices_are_read_in_any_case() {
    assert_eq!(["TAB", "\t", "\\t"].map(|text| text.parse().ok()), [Some(Separator::Tab); 3]);
    assert_eq!(("MDY".parse(), ",".parse()), (Ok(DateOrder::MonthFirst), Ok(DecimalMark::Comma)));
    assert!(TimeUnit::ALL.iter().all(|&unit| unit.to_string().parse() == Ok(unit)));
    assert!("week".parse::<TimeUnit>().unwrap_err().to_string().contains("years, days"));
}

#[test]
fn a_table_remembers_its_missing_words() {
    let table =
        read_with("a,b\n1,7\n2,3\n", &Options { missing: vec!["7".into()], ..Options::default() });
    assert_eq!(table.missing_words(), ["7"]);
    assert_eq!(notes(&table), "7 in `b` was read as missing");
    assert_eq!(table.notes(&[&table.columns()[0]]), []);
}
