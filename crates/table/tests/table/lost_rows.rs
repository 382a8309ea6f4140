//! No row is lost in silence, and no other line passes for one.

use table::{Note, Options};

use crate::support::{assert_refused, notes, read, read_with, values};

#[test]
fn a_label_may_begin_with_a_hash() {
    for text in [
        "id,y\na,1\n#2,2\nb,3\n",
        "id,y\n#1,1\nb,2\n#3,3\n",
        "id,y\n#1,1\n#2,2\n#3,3\n",
        "#ff0000;1\nred;2\nblue;3\n",
        "id y\na 1\n#2 2\n#then it rained\nb 3\n",
        "#id,y\na,1\n#2,2\n#paused,\nb,3\n",
    ] {
        let table = read(text);
        assert_eq!(values(&table, "2"), [1.0, 2.0, 3.0].map(Some), "{text}");
        assert!(notes(&table).contains("part of a row's label"), "{text}");
    }
    assert_eq!(values(&read("id,y\na,1\n#2,NA\nb,3\n"), "y"), [Some(1.0), None, Some(3.0)]);
    assert_refused("id,x,y\na,1,2\n#2,oops,3\nb,3,4\n", "x", "`oops` on line 3");
}

#[test]
fn a_commented_row_is_left_out_and_named() {
    for text in ["x,y\n1,2\n# 3,4\n5,6\n", "x,y\n1,2\n#3,4\n5,6\n", "id,y\na,2\n# b,4\nc,6\n"] {
        let table = read(text);
        assert_eq!(values(&table, "y"), [Some(2.0), Some(6.0)]);
        assert_eq!(table.notes(&[]), [Note::CommentedRows { lines: vec![3] }]);
    }
    assert_eq!(notes(&read("x y\n1 2\n# run 2\n# ---- ----\n#\n5 6\n")), "");
}

#[test]
fn comments_are_judged_alike_all_through_a_long_file() {
    let mark = |n| match n {
        250 | 200_000 => "#",
        300_000 => "# ",
        _ => "",
    };
    let rows = String::from_iter((0..400_000).map(|n| format!("{}a,{n},1\n", mark(n))));
    let table = read(format!("id,n,y\n{rows}"));
    let kept = (0..400_000).filter(|&n| n != 300_000).map(|n| Some(f64::from(n)));
    assert!(values(&table, "n").into_iter().eq(kept));
    let (labelled, commented) = (vec![252, 200_002], vec![300_002]);
    assert_eq!(
        table.notes(&[]),
        [Note::HashLabels { lines: labelled }, Note::CommentedRows { lines: commented }]
    );
    assert_refused(format!("id,n,y\n{rows}# id,n,y\n{rows}"), "n", "line 400002 names the columns");
}

#[test]
fn a_quoted_empty_row_is_a_missing_value() {
    assert_eq!(values(&read("y\n1\n\"\"\n\n4\n"), "y"), [Some(1.0), None, Some(4.0)]);
    assert_eq!(values(&read("\"y\"\r\n\"\"\r\n\"1\"\r\n\" \"\r\n"), "y"), [None, Some(1.0), None]);
    assert_eq!(values(&read("\"\"\n1\n"), "1"), [None, Some(1.0)]);
    assert_eq!(read(format!("y\n{}", "1\n\"\"\n".repeat(200_000))).columns()[0].missing(), 200_000);
}

#[test]
fn a_header_of_numbers_is_the_users_to_settle() {
    let years = "site,2019,2020\nA,1.0,2.1\nB,2.0,4.2\nC,3.0,5.9\n";
    for text in [
        years,
        "2020;2010\n1,5;2,5\n",
        "site,2019,2020\nA,1850,2250\nB,2100,1700\n",
        "site,2019\nA,1\nB,2\nC,4\n",
        "sample,400,450,500\nA,0.1,0.2,0.4\nB,0.2,0.3,0.1\nC,0.5,0.1,0.2\n",
    ] {
        assert_refused(text, "2", "give `header = 1` if it names them, or `header = 0`");
    }
    let header = |line| read_with(years, &Options { header: Some(line), ..Options::default() });
    assert_eq!(values(&header(1), "2020"), [2.1, 4.2, 5.9].map(Some));
    assert_eq!(header(0).rows(), 4);
    for text in ["A,2019,2020\nB,2015,2018\n", "2000\n2100\n2101\n2102\n", "2019,1\n2020,2\n"] {
        assert_eq!(read(text).rows(), text.lines().count());
    }
}

#[test]
fn totals_are_known_by_their_sums() {
    for text in [
        "id,a,b\nA,1,1.5\nB,2,1.7\nC,3,3.4\nD,4,3.5\nSumme,10,10.1\n",
        "id,a,b\nA,12,0\nB,30,0\nC,NA,0\nD,25,0\n合計,67,0\n",
        "a,id\n12,A\n30,B\n11,C\n25,D\n78,Итого\n",
        "id,a\nA,1\nB,2\nC,3\nD,4\n,10\n",
        "day,a\n2020-01-01,12\n2020-01-02,30\n2020-01-03,11\n2020-01-04,25\nAnnée 2020,78\n",
        "a,b\n1.1,12\n2.3,30\n3.2,11\n4.1,25\n10.7,78\n",
    ] {
        let table = read(text);
        assert_eq!(values(&table, "a").len(), 4, "{text}");
        assert_eq!(notes(&table), "line 6 is not data, and was left out");
        assert_eq!(table.columns()[0].missing(), 0);
        assert!(table.time().is_none_or(|time| time.fault().is_none()));
    }
}

#[test]
fn a_row_that_adds_up_by_chance_is_kept() {
    for text in [
        "y\n1\n2\n3\n6\n",
        "id,n,mean\nA,12,1.5\nB,30,2.5\nC,25,2\nAlle,67,2.1\n",
        "id,y\nA,10\nB,20\nC,30\nD,60\n",
        "id,x,y\nA,1,1.1\nB,2,2.1\nC,3,2.9\nD,6,6.1\n",
        "x,y\n0.1,3.14\n0.2,6.28\n0.3,9.43\n0.6,18.85\n",
    ] {
        assert_eq!(read(text).rows(), 4);
        assert_eq!(read(text).notes(&[]), [Note::PossibleTotals { line: 5 }]);
    }
    for text in ["x,y\n1,2\n2,4\n3,6\n", "y\n0\n0\n0\n0\n", "x,y\n1,12\n2,30\n3,25\n4,67\n"] {
        assert_eq!(notes(&read(text)), "");
    }
}

#[test]
fn two_tables_with_comments_between_are_refused() {
    let two = "# Region: first\n# e n\n100 12\n101 15\n\n# Region: second\n# e n\n200 31\n201 35\n";
    assert_refused(two, "n", "line 7 names the columns again");
    let second = read_with(two, &Options { header: Some(7), ..Options::default() });
    assert_eq!(values(&second, "n"), [Some(31.0), Some(35.0)]);
    assert_refused("x,y\n1,5\n2,6\n# second run\n1,7\n2,8\n", "y", "comment on line 4");
    for text in [
        "x,y\n1,5\n2,6\n\n# a pause\n3,7\n4,8\n# x,y\n",
        "x,y\n1,5\n5,6\n# in no order\n2,7\n4,8\n",
        "x,y\n1,5\n2,6\n# measured twice\n2,7\n3,8\n",
    ] {
        assert_eq!(read(text).rows(), 4);
    }
}
