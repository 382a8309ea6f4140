//! A saved fit, then a form feed, then the table to predict on.

#![no_main]

use stagefit::saved::SavedFit;
use table::{Options, Table};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == b'\x0c');
    let Some(Ok(saved)) = parts.next().map(SavedFit::read) else { return };
    let mut written = Vec::new();
    saved.write(&mut written).unwrap();
    SavedFit::read(&written[..]).unwrap();

    let Ok(options) = saved.reading(&Options::default()) else { return };
    let Some(Ok(table)) = parts.next().map(|file| Table::read(file, &options)) else { return };
    let Ok(prediction) = saved.predict(&table, None) else { return };
    assert_eq!(prediction.values.len(), table.rows());
    assert!(!prediction.values.iter().any(|value| value.is_infinite()));
    if let Ok(banded) = saved.bands(&table, None, None) {
        assert_eq!(banded.interval.unwrap().lower.len(), table.rows());
    }
    if let Ok(solved) = saved.solve(&table, "x", None, None) {
        assert_eq!(solved.values.len(), table.rows());
    }
});
