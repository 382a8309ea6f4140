//! Parameters that have a value for each level of a column.
//!
//! Those of the block's column stay single parameters here, and each of its groups gets a copy later.
//! Any other is written out as a sum over its levels.

use search::{Parameter, Scale};

use super::Lowering;
use crate::Error;
use crate::graph::{Binary, Id, Node};
use crate::syntax::{Expr, at_level};

/// A column that puts the rows in groups.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Index<'a> {
    pub name: &'a str,
    /// Each row's place among the levels, or NaN.
    pub codes: &'a [f64],
    pub levels: &'a [String],
}

/// One level's parameter, of this `name`. It has the bounds that are `given` for it, or else those of `all`.
pub(crate) fn for_level(all: &Parameter, name: &str, given: Option<&Parameter>) -> Parameter {
    let (least, most) = all.bounds().into_inner();
    match given {
        Some(own)
            if own.bounds() != (f64::NEG_INFINITY..=f64::INFINITY)
                || own.scale() != Scale::Linear =>
        {
            own.clone()
        }
        _ => match given.and_then(Parameter::start_value) {
            Some(start) if all.scale() == Scale::Periodic => all.renamed(name).start(start),
            Some(start) => all.renamed(name).start(start.max(least).min(most)),
            None => all.renamed(name),
        },
    }
}

impl Lowering<'_> {
    /// `name[COLUMN]`.
    pub(super) fn grouped(&mut self, name: &str, expr: &Expr) -> Result<Id, Error> {
        if self.names.contains(&name) {
            return Err(self.refuse(
                expr,
                format!("`{name}` is a column, and only a parameter can have groups"),
            ));
        } else if self.known.contains_key(name) || self.indexes.is_empty() {
            return self.parameter(name, expr);
        }
        let (formula, all) = (self.formula, self.declared(name));
        let Some(at) =
            self.indexes.iter().position(|own| Some(own.name) == formula.column_of(name))
        else {
            return Err(self.refuse(expr, "the levels of this column are not given"));
        };
        let in_model = formula.reach([&formula.prediction]);
        let is_picked = formula
            .picks()
            .any(|(pick, _)| pick.name == name && in_model.contains(&&*pick.written()));
        if self.block == Some(at) && !is_picked {
            let prefix = format!("{name}[");
            if all.is_fixed() && !self.given.iter().any(|given| given.name().starts_with(&prefix)) {
                return self.add(all, expr);
            }
            self.own.push(self.parameters.len());
            return self.add(if all.is_fixed() { Parameter::free(name) } else { all }, expr);
        }
        let (column, mut terms) =
            (self.graph.insert(Node::Column(self.names.len() + at)), Vec::new());
        for (code, level) in self.indexes[at].levels.iter().enumerate() {
            let own = at_level(name, level);
            let value = match self.known.get(&own) {
                Some(&id) => id,
                None => self.add(for_level(&all, &own, self.given(&own)), expr)?,
            };
            let code = self.graph.number(code as f64);
            let is_there = self.graph.binary(Binary::Equal, column, code);
            terms.push(self.graph.mul(value, is_there));
        }
        let id = self.graph.sum(terms);
        self.known.insert(name.into(), id);
        Ok(id)
    }

    /// The parameter of one level, if `name` picks one.
    pub(super) fn picked(&self, name: &str) -> Option<Parameter> {
        let (pick, _) = self.formula.picks().find(|(pick, _)| pick.written() == name)?;
        Some(for_level(&self.declared(&pick.name), name, self.given(name)))
    }
}
