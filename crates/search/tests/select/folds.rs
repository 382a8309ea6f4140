use search::select::{Fold, SelectError, folds};

/// Each row is tested once, and trained on in every other fold.
fn assert_partition(folds: &[Fold], rows: usize) {
    let is_every_row = |mut list: Vec<usize>| {
        list.sort_unstable();
        list.into_iter().eq(0..rows)
    };
    assert!(is_every_row(folds.iter().flat_map(|fold| fold.test.clone()).collect()));
    assert!(folds.iter().all(|fold| is_every_row([&fold.train[..], &fold.test].concat())));
}

fn spread(folds: &[Fold], counted: impl Fn(usize) -> bool) -> usize {
    let counts = folds.iter().map(|fold| fold.test.iter().filter(|&&row| counted(row)).count());
    counts.clone().max().unwrap() - counts.min().unwrap()
}

#[test]
fn folds_divide_the_rows_evenly() {
    for (rows, count) in (2..40).flat_map(|rows| (2..=rows).map(move |count| (rows, count))) {
        let labels: Vec<_> = (0..rows).map(|row| row * row % 7).collect();
        let stratified = folds::stratified(&labels, count, 1).unwrap();
        assert!((0..7).all(|label| spread(&stratified, |row| labels[row] == label) <= 1));
        let others = [folds::shuffled(rows, count, 1), folds::blocks(rows, count, 0)];
        for folds in others.map(Result::unwrap).into_iter().chain([stratified]) {
            assert_partition(&folds, rows);
            assert!(folds.len() == count && spread(&folds, |_| true) <= 1);
        }
    }
}

#[test]
fn the_seed_decides_the_shuffle() {
    let labels: Vec<_> = (0..50).map(|row| row % 9).collect();
    assert_eq!(folds::stratified(&labels, 5, 1), folds::stratified(&labels, 5, 1));
    assert_ne!(folds::shuffled(50, 5, 1), folds::shuffled(50, 5, 2));
}

#[test]
fn groups_stay_together() {
    let folds = folds::grouped(b"abacabdaec", 2).unwrap();
    assert_partition(&folds, 10);
    assert_eq!(folds[0].test, [0, 2, 4, 6, 7]);
}

#[test]
fn gaps_separate_training_from_testing() {
    let fold = |train: &[usize], test: &[usize]| Fold { train: train.into(), test: test.into() };
    let blocks = [
        fold(&[5, 6, 7, 8], &[0, 1, 2]),
        fold(&[0, 8], &[3, 4, 5]),
        fold(&[0, 1, 2, 3], &[6, 7, 8]),
    ];
    assert_eq!(folds::blocks(9, 3, 2).unwrap(), blocks);
    let forward = [fold(&[0, 1], &[3, 4, 5]), fold(&[0, 1, 2, 3, 4], &[6, 7, 8])];
    assert_eq!(folds::forward(9, 2, 1).unwrap(), forward);
}

#[test]
fn impossible_folds_are_refused() {
    use SelectError::*;
    assert_eq!(folds::shuffled(9, 1, 0), Err(TooFewFolds { folds: 1, least: 2 }));
    assert_eq!(folds::shuffled(3, 4, 0), Err(TooFewRows { rows: 3, folds: 4 }));
    assert_eq!(folds::forward(3, 3, 0), Err(TooFewRows { rows: 3, folds: 3 }));
    assert_eq!(folds::grouped(b"aabb", 3), Err(TooFewGroups { groups: 2, folds: 3 }));
    assert_eq!(folds::blocks(9, 3, usize::MAX), Err(GapTooWide { gap: usize::MAX }));
    assert_eq!(folds::forward(9, 2, 3), Err(GapTooWide { gap: 3 }));
    assert!(matches!(folds::blocks(usize::MAX, usize::MAX, 0), Err(FoldsTooLarge { .. })));
}

#[test]
fn inner_blocks_always_train_on_the_ends() {
    let folds = folds::inner_blocks(10, 2, 1, 2).unwrap();
    assert_eq!(
        (&folds[0].test[..], &folds[0].train[..]),
        (&[2, 3, 4][..], &[0, 1, 6, 7, 8, 9][..])
    );
    assert_eq!(
        (&folds[1].test[..], &folds[1].train[..]),
        (&[5, 6, 7][..], &[0, 1, 2, 3, 8, 9][..])
    );
    assert!(folds::inner_blocks(10, 2, 1, usize::MAX).is_err());
}
