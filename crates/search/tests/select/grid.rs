use search::select::{SelectError, grid};

#[test]
fn ranges_hit_round_numbers() {
    assert_eq!(grid::linear(0.0..=1.0, 11).unwrap()[3], 0.3);
    assert_eq!(grid::linear(4.0..=-2.0, 3).unwrap(), [4.0, 1.0, -2.0]);
    assert_eq!(grid::linear(4.0..=9.0, 1).unwrap(), [4.0]);
    assert_eq!(grid::logarithmic(0.001..=10.0, 5).unwrap(), [0.001, 0.01, 0.1, 1.0, 10.0]);
    assert_eq!(grid::logarithmic(0.125..=8.0, 4).unwrap(), [0.125, 0.5, 2.0, 8.0]);
    assert_eq!(grid::integers(-1..=2).unwrap(), [-1, 0, 1, 2]);
}

#[test]
fn the_last_list_varies_fastest() {
    let product = grid::product(&[vec![1, 2], vec![3], vec![4, 5]]).unwrap();
    assert_eq!(product, [[1, 3, 4], [1, 3, 5], [2, 3, 4], [2, 3, 5]]);
    assert_eq!(grid::pairs(&[1, 2], &['a']).unwrap(), [(1, 'a'), (2, 'a')]);
}

#[test]
fn oversized_empty_and_undefined_grids_are_refused() {
    use SelectError::*;
    assert_eq!(grid::product(&[[0, 1]; 64]), Err(GridTooLarge));
    assert_eq!(grid::pairs(&[0; 1001], &[0; 1000]), Err(GridTooLarge));
    assert_eq!(grid::linear(0.0..=1.0, usize::MAX), Err(GridTooLarge));
    assert_eq!(grid::integers(i64::MIN..=i64::MAX), Err(GridTooLarge));
    assert_eq!(grid::size([1000, 1000]), Ok(grid::MAX_SETTINGS));
    assert_eq!(grid::product(&[vec![1], vec![]]), Err(NoSettings));
    assert!(matches!(grid::logarithmic(0.0..=1.0, 3), Err(BadRange { .. })));
    assert!(matches!(grid::linear(0.0..=f64::NAN, 3), Err(BadRange { .. })));
}
