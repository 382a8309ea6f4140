//! The first byte chooses the reading flags, and the rest is a file.

#![no_main]

use std::hint::black_box;

use table::{DateOrder, DecimalMark, Error, Options, Table, TimeUnit};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [flags, file @ ..] = input else { return };
    let mut options = Options::default();
    match flags % 16 {
        header @ 1..=3 => options.header = Some(usize::from(header - 1)),
        4 => options.decimal = Some(DecimalMark::Comma),
        5 => options.date_order = Some(DateOrder::DayFirst),
        6 => options.time_unit = Some(TimeUnit::Seconds),
        7 => options.time_unit = Some(TimeUnit::Years),
        8 => options.missing = vec!["1".into(), "x".into()],
        _ => {}
    }
    if let Some(table) = shown(Table::read(file, &options)) {
        check(&table);
    }
});

fn check(table: &Table) {
    assert!(table.line(0) <= table.line(table.rows() - 1));
    shown(table.y(None, shown(table.x(None))));
    shown(table.column("flow"));
    for column in table.columns() {
        if let Some(labels) = column.labels() {
            let missing = (0..table.rows()).filter(|&row| labels.get(row).is_none());
            assert_eq!(missing.count(), column.missing());
        }
        let Some(values) = shown(column.values()) else { continue };
        assert_eq!(values.len(), table.rows());
        assert_eq!(values.iter().filter(|value| value.is_nan()).count(), column.missing());
        assert!(!values.iter().any(|value| value.is_infinite()));
        shown(column.parse(&column.display(values[0])));
    }
}

/// Writing an error's message must not panic either.
fn shown<T>(result: Result<T, Error>) -> Option<T> {
    result.map_err(|error| black_box(error.to_string())).ok()
}
