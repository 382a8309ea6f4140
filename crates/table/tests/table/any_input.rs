//! No input makes the reader panic, and written numbers are read back exactly.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use table::{Options, Table};

const CELLS: &str = "||1|2|12|31|-99.99|1,5|1.234|1e308|-1e308|2020|2021|202001|9999-12-31 24:00|\
    0000-01|1/2/2020|13.1.2020|23:59|Jan|DJF|year|month|day|hour|doy|date|x|NA|-|Total|#|\"|\"a\nb\"|é| ";

fn config(cases: u32) -> ProptestConfig {
    let cases = cases * std::env::var("STAGEFIT_EFFORT").map_or(1, |times| times.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

fn check_whole(bytes: &[u8], header: Option<usize>) {
    let Ok(table) = Table::read(bytes, &Options { header, ..Options::default() }) else { return };
    assert!(table.line(table.rows() - 1) >= table.line(0));
    for column in table.columns() {
        assert!(column.missing() <= table.rows());
        let Ok(values) = column.values() else { continue };
        assert_eq!(values.len(), table.rows());
        assert_eq!(values.iter().filter(|value| !value.is_finite()).count(), column.missing());
        let _ = (column.display(values[0]), column.parse("9999"));
    }
}

proptest! {
    #![proptest_config(config(5000))]

    #[test]
    fn any_table_is_refused_or_whole(
        cells in prop::collection::vec(select(CELLS.split('|').collect::<Vec<_>>()), 0..30),
        width in 1..14_usize,
        separator in select(&[",", ";", "\t", " ", "|"][..]),
        header in prop::option::weighted(0.2, 0..3_usize),
    ) {
        let lines: Vec<String> = cells.chunks(width).map(|row| row.join(separator)).collect();
        check_whole(lines.join("\n").as_bytes(), header);
    }

    #[test]
    fn any_bytes_are_refused_or_whole(
        bytes in prop::collection::vec(select(&b"0129,;\t |\"\n\r.-:#ae\xff\xfe\xef\xbb\xbf"[..]), 0..40),
    ) {
        check_whole(&bytes, None);
    }

    #[test]
    fn written_numbers_read_back(
        rows in prop::collection::vec(prop::array::uniform2(-500.0..500.0_f64), 1..6),
        (separator, mark) in select(&[(",", "."), (" , ", "."), (";", ","), ("\t", ","), ("  ", ".")][..]),
        header in any::<bool>(),
    ) {
        let line = |row: &[f64; 2]| row.map(|v| v.to_string().replace('.', mark)).join(separator) + "\n";
        let header = if header { format!("a{separator}b\n") } else { String::new() };
        let table = crate::support::read(header + &rows.iter().map(line).collect::<String>());
        for (index, column) in table.columns().iter().enumerate() {
            prop_assert_eq!(column.values()?, rows.iter().map(|row| row[index]).collect::<Vec<_>>());
        }
        prop_assert_eq!(table.columns().len(), 2);
    }
}
