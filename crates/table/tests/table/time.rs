//! Dates, and the scale that they are put on.

use table::{DateOrder, Options, Table, TimeScale, TimeUnit};

use crate::support::{assert_refused, read, read_with, values};

#[track_caller]
fn dates(table: &Table) -> Vec<String> {
    let time = table.time().expect("a time axis");
    time.values().unwrap().iter().map(|&value| time.display(value)).collect()
}

#[test]
fn spellings_of_days() {
    for rows in [
        "2024-02-03,1\n2024-02-29,2",
        "2024/2/3,1\n2024/2/29,2",
        "03/02/2024,1\n29/02/2024,2",
        "2/3/2024,1\n2/29/2024,2",
        "03.02.2024,1\n29.02.2024,2",
        "3-Feb-2024,1\n29 february 2024,2",
        "\"Feb 3, 2024\",1\n\"February 29, 2024\",2",
        "20240203,1\n20240229,2",
        "45325,1\n45351,2",
    ] {
        let table = read(format!("date,v\n{rows}"));
        assert_eq!(dates(&table), ["2024-02-03", "2024-02-29"], "{rows}");
        assert_eq!(values(&table, "date"), [Some(0.0), Some(26.0)], "{rows}");
    }
}

#[test]
fn spellings_of_times() {
    for text in [
        "t,v\n2024-02-28T23:30:00Z,1\n2024-02-29T00:30:00.000,2",
        "t,v\n2024-02-29 01:30+02:00,1\n2024-02-28 19:30-0500,2",
        "t,v\n2/28/2024 11:30 PM,1\n2/29/2024 12:30 AM,2",
        "Date,Time (GMT),v\n2024/02/28,23:30,1\n2024/02/29,00:30,2",
        "t v\n2024-02-28 23:30 1\n2024-02-29 00:30 2",
        "YY MM DD hh mm v\n2024 2 28 23 30 1\n2024 2 29 0 30 2",
        "year,doy,hour,minute,v\n2024,59,23,30,1\n2024,60,0,30,2",
        "time,v\n202402282330,1\n202402290030,2",
    ] {
        let table = read(text);
        assert_eq!(table.time().unwrap().values().unwrap(), [23.5, 24.5], "{text}");
        assert_eq!(dates(&table), ["2024-02-28T23:30:00", "2024-02-29T00:30:00"]);
        assert_eq!(table.y(None, table.time()).unwrap().name(), "v");
    }
}

#[test]
fn a_bare_month_is_its_middle() {
    for text in [
        "t,v\n1950-01,1\n1950-02,2",
        "t,v\nJan 1950,1\n02/1950,2",
        "month,v\n195001,1\n195002,2",
        "YR MON v\n1950 1 1\n1950 2 2",
        "year,month,v\n1950,January,1\n1950,February,2",
        "SEAS YR v\nDJF 1950 1\nJFM 1950 2",
        "1950;01;1\n1950;02;2",
    ] {
        let table = read(text);
        assert_eq!(dates(&table), ["1950-01-16T12:00:00", "1950-02-15"], "{text}");
        // 1950 began 18,262 days before 2000.
        let first = table.time().unwrap().values().unwrap()[0];
        assert!((first - (2000.0 - (18262.0 - 15.5) / 365.2422)).abs() < 1e-12);
    }
}

#[test]
fn years_by_months_become_one_series() {
    let year = "1 2 3 4 5 6 7 8 9 10 11 12";
    let names = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";
    for text in [
        format!("2000 2001\n2000 {year}\n2001 13 14{}\n-99.99\nAn index\n", " -99.99".repeat(10)),
        format!("Year {names} Sum\n2000 {year} 78\n2001 13 14{}", " ***".repeat(11)),
        format!("Year {year}\n2000 {year}\n2001 13 14\n"),
    ] {
        let table = read(&text);
        let expected: Vec<_> = (1..=24).map(|n| (n <= 14).then_some(f64::from(n))).collect();
        assert_eq!(values(&table, "value"), expected, "{text}");
        assert_eq!(dates(&table)[12], "2001-01-16T12:00:00");
        assert_eq!([11, 12].map(|row| table.line(row)), [2, 3]);
    }
}

#[test]
fn unclear_dates_are_refused() {
    let either = "d,v\n01/02/2024,1\n01/03/2024,2\n";
    assert_refused(either, "d", "`date_order = day-first`");
    let options = Options { date_order: Some(DateOrder::MonthFirst), ..Options::default() };
    assert_eq!(dates(&read_with(either, &options)), ["2024-01-02", "2024-01-03"]);
    assert_refused("d,v\n13/02/2024,1\n02/14/2024,2\n", "d", "other order");
    assert_refused("d,v\n1/31/24,1\n2/1/24,2\n", "d", "four-digit year");
    assert_refused("d,v\n2023-02-28,1\n2023-02-29,2\n", "d", "line 3");
    assert_refused("year,month,day,v\n2023,2,28,1\n2023,2,29,2\n", "time", "line 3");
}

#[test]
fn a_saved_scale_holds_for_later_rows() {
    let hours = Options { time_unit: Some(TimeUnit::Hours), ..Options::default() };
    let first = read_with("d,v\n2019-12-31,1\n2020-01-01,2\n", &hours);
    let saved = serde_json::to_string(&first.time().unwrap().time_scale()).unwrap();
    assert_eq!(saved, r#"{"unit":"hours","origin":"2019-12-31"}"#);
    let options =
        Options { time_scale: serde_json::from_str(&saved).unwrap(), ..Options::default() };
    assert_eq!(values(&read_with("d\n2021-01-01\n", &options), "d"), [Some(367.0 * 24.0)]);
}

#[test]
fn decimal_years_keep_their_values() {
    let table = read("year,v\n1870.041667,1\n1870.125,2\n");
    assert_eq!(values(&table, "year"), [Some(1870.041667), Some(1870.125)]);
    assert_eq!(table.time().unwrap().time_scale(), Some(TimeScale::YEARS));
    assert_eq!(table.time().unwrap().parse("1940").unwrap(), 1940.0);
}

#[test]
fn typed_values_land_on_the_columns_scale() {
    let table = read("d,v\n2019-06-01,1\n2019-06-02,2\n");
    let parse = |text| table.time().unwrap().parse(text).ok();
    let typed = ["2019-06-20", "2019-07", "2020", "12.5", "2019-06-01T12:00"];
    assert_eq!(typed.map(parse), [19.0, 30.0, 214.0, 12.5, 0.5].map(Some));
    assert_eq!(["01/02/2020", "soon"].map(parse), [None; 2]);

    let table = read("d,v\n1939-12-01,1\n1940-01-01,2\n");
    let time = table.time().unwrap();
    assert_eq!(time.parse("1940").unwrap(), time.values().unwrap()[1]);

    let long = read("d\n2010-01-01\n2010-01-02\n2010-01-03\n2020-01-01\n");
    assert!(long.time().unwrap().parse("2015").unwrap_err().to_string().contains("2015-01-01"));
}
