use std::ops::Deref;
use std::sync::OnceLock;

/// Some rows, ascending. The first so many, as most fits use, take no memory until they are read as a
/// slice.
#[derive(Clone, Debug, Default)]
pub struct RowList {
    len: usize,
    are_first: bool,
    listed: OnceLock<Vec<usize>>,
}

impl RowList {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The row at a `place` in the list.
    #[inline]
    pub fn at(&self, place: usize) -> usize {
        if self.are_first { place } else { self[place] }
    }

    /// How many come before `row`.
    pub fn before(&self, row: usize) -> usize {
        if self.are_first { row.min(self.len) } else { self.partition_point(|&own| own < row) }
    }

    /// Whether `row` is one of them.
    pub fn has(&self, row: usize) -> bool {
        self.before(row + 1) > self.before(row)
    }
}

impl Deref for RowList {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        self.listed.get_or_init(|| (0..self.len).collect())
    }
}

impl FromIterator<usize> for RowList {
    fn from_iter<I: IntoIterator<Item = usize>>(rows: I) -> Self {
        let (mut rows, mut len) = (rows.into_iter(), 0);
        while let Some(row) = rows.next() {
            if row != len {
                let listed = Vec::from_iter((0..len).chain([row]).chain(rows));
                return Self { len: listed.len(), are_first: false, listed: listed.into() };
            }
            len += 1;
        }
        Self { len, are_first: true, listed: OnceLock::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_list() {
        for rows in [vec![], vec![0, 1, 2], vec![0, 1, 4], vec![2, 3]] {
            let list = RowList::from_iter(rows.iter().copied());
            assert_eq!(Vec::from_iter((0..list.len()).map(|place| list.at(place))), rows);
            assert_eq!(Vec::from_iter((0..6).filter(|&row| list.has(row))), rows);
            assert_eq!(*list, rows);
        }
    }
}
