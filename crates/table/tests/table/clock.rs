//! Times of day.

use table::{Options, Table, TimeUnit};

use crate::support::{notes, read, read_with};

fn log(times: &str) -> String {
    format!("time,y\n{}", String::from_iter(times.split(' ').map(|time| format!("{time},1\n"))))
}

fn times(table: &Table) -> &[f64] {
    table.column("time").unwrap().values().unwrap()
}

#[test]
fn a_clock_runs_on_past_midnight() {
    for (written, hours) in [
        ("23:00 23:30 00:00 00:30", &[23.0, 23.5, 24.0, 24.5][..]),
        ("23:00 24:00 01:00", &[23.0, 24.0, 25.0]),
        ("01:00 00:00 23:00", &[25.0, 24.0, 23.0]),
        ("08:00 20:00 08:00 20:00 08:00", &[8.0, 20.0, 32.0, 44.0, 56.0]),
        ("20:00 20:30 21:00 23:00 04:00 12:00", &[20.0, 20.5, 21.0, 23.0, 28.0, 36.0]),
    ] {
        let table = read(log(written));
        assert_eq!(times(&table), hours);
        assert!(notes(&table).contains("past midnight"));
    }
    assert_eq!(times(&read(log("23:00 NA 01:00")))[2], 25.0);
}

#[test]
fn times_that_are_data_stay_as_written() {
    let shuffled = read(log("14:00 23:00 02:00 21:00 08:00"));
    assert_eq!(times(&shuffled), [14.0, 23.0, 2.0, 21.0, 8.0]);
    assert!(notes(&shuffled).contains("line 4"));
    assert_eq!(times(&read(log("00:00 00:30 23:00"))), [0.0, 0.5, 23.0]);
    assert_eq!(times(&read(log("06:30 06:15 06:00"))), [6.5, 6.25, 6.0]);
    for text in
        ["day,moonrise\n1,23:30\n2,00:15\n", "day,moonrise\n2024-01-01,23:30\n2024-01-02,00:15\n"]
    {
        assert_eq!(read(text).columns()[1].values().unwrap(), [23.5, 0.25]);
    }
}

#[test]
fn the_unit_applies_to_the_column_and_to_typed_times() {
    let seconds = Options { time_unit: Some(TimeUnit::Seconds), ..Options::default() };
    let table = read_with(log("23:59:31 00:00:01 00:00:31"), &seconds);
    assert_eq!(times(&table), [86_371.0, 86_401.0, 86_431.0]);
    assert_eq!(table.columns()[0].parse("00:00:01").unwrap(), 86_401.0);

    let long = read(log("08:00 16:00 00:00 08:00 16:00"));
    assert_eq!(long.columns()[0].parse("00:00").unwrap(), 24.0);
    assert!(
        long.columns()[0].parse("12:00").unwrap_err().to_string().contains("several of its days")
    );
}

#[test]
fn new_rows_go_on_an_earlier_scale() {
    let after = |earlier, later| {
        let day_scale = read(log(earlier)).columns()[0].day_scale();
        let table = read_with(log(later), &Options { day_scale, ..Options::default() });
        table.columns()[0].values().map(Vec::from).ok()
    };
    let night = "22:00 23:00 00:00 01:00";
    assert_eq!(after(night, "00:30").unwrap(), [24.5]);
    assert_eq!(after(night, "02:00 03:00").unwrap(), [26.0, 27.0]);
    assert_eq!(after(night, "00:30 21:00 02:00 23:00").unwrap(), [24.5, 21.0, 26.0, 23.0]);
    assert_eq!(after("22:00 23:00", "00:00").unwrap(), [24.0]);
    assert_eq!(after("00:00 00:30", "18:00").unwrap(), [18.0]);
    let long = "08:00 20:00 08:00 20:00";
    assert_eq!(after(long, long).unwrap(), [8.0, 20.0, 32.0, 44.0]);
    assert_eq!(after(long, "09:00"), None);
}
