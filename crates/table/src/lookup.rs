//! Finds columns by name or number, and picks the default x and y.

use crate::column::{Column, Role};
use crate::error::{Error, excerpt};
use crate::kind::Kind;
use crate::note::list;
use crate::spelling::{slips, words};
use crate::table::Table;

impl Table {
    /// The column called `name`, or numbered so from 1. An exact name comes first, then a number,
    /// then a name that differs in letter case, then one that differs in spaces and punctuation.
    pub fn column(&self, name: &str) -> Result<&Column, Error> {
        let name = name.trim();
        if let Some(column) = self.named(name)? {
            return Ok(column);
        }
        let index = name.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        if let Some(column) = index.and_then(|index| self.columns.get(index)) {
            return Ok(column);
        }
        for simplify in [str::to_lowercase, words] {
            if let Some(column) = self.only_match(name, simplify)? {
                return Ok(column);
            }
        }
        let guess = self.near_miss(name).map(|near| format!("did you mean `{}`? ", near.name()));
        let advice = match guess {
            Some(guess) => format!("{guess}The columns are {}", self.listing()),
            None => format!("the columns are {}", self.listing()),
        };
        Err(Error::NoColumn { name: name.into(), advice })
    }

    /// The column with exactly this name. It is an error if several have it.
    pub fn named(&self, name: &str) -> Result<Option<&Column>, Error> {
        self.only_match(name, str::to_owned)
    }

    /// The one column with this name in any letter case, if there is just one.
    pub fn named_in_any_case(&self, name: &str) -> Option<&Column> {
        self.only_match(name, str::to_lowercase).ok()?
    }

    /// The columns, without the unnamed row labels that a data frame writes before two or more.
    pub fn variables(&self) -> &[Column] {
        match &self.columns[..] {
            [first, rest @ ..]
                if rest.len() > 1
                    && ["", "Unnamed: 0"].contains(&first.heading.as_str())
                    && rest.iter().all(|column| !column.heading.is_empty())
                    && self.has_header()
                    && matches!(first.kind, Kind::Number | Kind::Text)
                    && *self
                        .has_row_labels
                        .get_or_init(|| first.values.iter().all(|value| value.fract() == 0.0)) =>
            {
                rest
            }
            all => all,
        }
    }

    /// The column that `name` is most likely a slip for: the same but for letter case or a
    /// typing error, or with its unit left off. Names under three letters match only the last way.
    pub fn near_miss(&self, name: &str) -> Option<&Column> {
        let typed = words(name);
        let length = typed.chars().count();
        let distance = |column: &Column| {
            let actual = words(&column.name());
            let has_unit = column
                .heading
                .strip_prefix(name)
                .is_some_and(|unit| !name.is_empty() && unit.trim_start().starts_with(['(', '[']));
            if has_unit || length >= 3 && actual.starts_with(&format!("{typed} ")) {
                return Some(1);
            }
            slips(name, &actual).filter(|_| length >= 3)
        };
        let candidates = self.columns.iter().filter_map(|column| Some((distance(column)?, column)));
        candidates.min_by_key(|&(slips, _)| slips).map(|(_, column)| column)
    }

    /// The column that is named, for x. The default is the column called `x`, else the time axis,
    /// else the first of two columns.
    pub fn x(&self, name: Option<&str>) -> Result<&Column, Error> {
        if let Some(name) = name {
            return self.column(name);
        }
        let first_of_two = || match self.variables() {
            [first, second] => Some(if first.keyword() == "y" { second } else { first }),
            _ => None,
        };
        let default = self.only_match("x", str::to_lowercase)?.or(self.time());
        default.or_else(first_of_two).ok_or_else(|| self.no_default("x"))
    }

    /// The column that is named, for y. The default is the column called `y`, else the only column
    /// of values that is neither time nor `x`.
    pub fn y(&self, name: Option<&str>, x: Option<&Column>) -> Result<&Column, Error> {
        if let Some(name) = name {
            return self.column(name);
        }
        let is_not_x = |column: &&Column| x.is_none_or(|x| x.number != column.number);
        if let Some(column) = self.only_match("y", str::to_lowercase)?.filter(is_not_x) {
            return Ok(column);
        }
        let others = || self.variables().iter().filter(is_not_x).filter(|c| c.role == Role::Other);
        // A lone column of text is the one meant, and its own fault says what is wrong with it.
        only(others().filter(|column| column.kind == Kind::Number))
            .or_else(|| only(others()))
            .ok_or_else(|| self.no_default("y"))
    }

    fn only_match(
        &self,
        name: &str,
        simplify: fn(&str) -> String,
    ) -> Result<Option<&Column>, Error> {
        let wanted = simplify(name);
        let is_match = |column: &&Column| !wanted.is_empty() && simplify(&column.name()) == wanted;
        let matches: Vec<_> = self.columns.iter().filter(is_match).collect();
        if matches.len() < 2 {
            return Ok(matches.first().copied());
        }
        let numbers = list(matches.iter().map(|column| column.number.to_string()));
        Err(Error::SeveralColumns { name: name.into(), numbers })
    }

    fn no_default(&self, role: &'static str) -> Error {
        Error::NoDefault { role, columns: self.listing() }
    }

    /// The columns' numbers and names, for a message.
    pub fn listing(&self) -> String {
        list(
            self.columns.iter().map(|c| format!("{} `{}`", c.number, excerpt(c.name().as_bytes()))),
        )
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
