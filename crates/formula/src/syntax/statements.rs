//! Gathers statements into one model and its definitions.

use std::collections::HashSet;

use super::parser::{self, Statement};
use super::{Expr, Formula, MAX_LENGTH};
use crate::Error;

impl Formula {
    pub(super) fn read(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_LENGTH {
            return Err(Error::TooLarge(format!(
                "it has {} bytes, and the limit is {MAX_LENGTH}",
                text.len()
            )));
        }
        let (mut definitions, mut defined, mut model) = (Vec::new(), Vec::new(), None);
        let mut definition_spans = Vec::new();
        let mut seen: HashSet<String> = HashSet::new();
        let (statements, functions, subscripted) = parser::statements(text)?;
        for statement in statements {
            match statement {
                Statement::Model { prediction: Expr { span, .. }, .. } if model.is_some() => {
                    return Err(Error::at(
                        text,
                        span,
                        "there is a model already; to go on over a line, end that line with the operator",
                    ));
                }
                Statement::Definition { name, span, whole, value } => {
                    seen.extend(value.names().into_iter().map(|(name, _)| name.into()));
                    if !seen.insert(name.clone()) {
                        return Err(Error::at(
                            text,
                            span,
                            format!("`{name}` is already in use, so it cannot be defined here"),
                        ));
                    }
                    defined.push((name.clone(), span));
                    definitions.push((name, value));
                    definition_spans.push(whole);
                }
                Statement::Model { response, prediction } => {
                    let names = response.iter().chain([&prediction]).flat_map(Expr::names);
                    seen.extend(names.map(|(name, _)| name.into()));
                    model = Some((response, prediction));
                }
            }
        }
        let Some((response, prediction)) = model else {
            let (span, problem) = match defined.pop() {
                Some((name, span)) => (
                    span,
                    format!("`=` only defines a name; to fit `{name}`, write `{name} ~ ...`"),
                ),
                None if !functions.is_empty() => {
                    (0..0, "this only defines a function; the model is written `y ~ ...`".into())
                }
                None => (0..0, "the formula is empty".into()),
            };
            return Err(Error::at(text, span, problem));
        };
        let uncalled = functions.into_iter().filter(|own| !own.is_called).map(|own| own.name);
        let mut formula = Self {
            text: text.into(),
            every_definition: definitions.clone(),
            definitions,
            definition_spans,
            uncalled: uncalled.collect(),
            only_raises_e: false,
            defined,
            subscripted,
            response,
            prediction,
        };
        let used: HashSet<String> = formula
            .reach(formula.response.iter().chain([&formula.prediction]))
            .into_iter()
            .map(Into::into)
            .collect();
        formula.definitions.retain(|(name, _)| used.contains(name));
        formula.only_raises_e = formula.only_raises("e");
        Ok(formula)
    }
}
