//! Tokens to a syntax tree, by recursive descent.

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::Range;

use super::lexer::{Token, tokens};
use super::own::{Copier, OwnFunction};
use super::{Builtin, Expr, Kind, MAX_NESTING, Meaning, Subscripted, subscripts};
use crate::Error;

pub(super) enum Statement {
    /// `span` is that of the name, and `whole` that of the statement.
    Definition {
        name: String,
        span: Range<usize>,
        whole: Range<usize>,
        value: Expr,
    },
    Model {
        response: Option<Expr>,
        prediction: Expr,
    },
}

/// A formula's statements, its own functions, whose calls are already written out, and its subscripts.
pub(super) type Parsed = (Vec<Statement>, Vec<OwnFunction>, Vec<Subscripted>);

pub(super) fn statements(text: &str) -> Result<Parsed, Error> {
    let (functions, arguments, copier, subscripted, plain) = Default::default();
    let mut parser = Parser {
        text,
        tokens: tokens(text)?,
        next: 0,
        depth: 0,
        functions,
        arguments,
        copier,
        subscripted,
        plain,
    };
    let mut statements = Vec::new();
    loop {
        while parser.eat(';') {}
        if *parser.peek() == Token::End {
            subscripts::check(text, &parser.subscripted, &parser.plain)?;
            return Ok((statements, parser.functions, parser.subscripted));
        }
        match parser.function_head() {
            Some(names) => parser.function(names)?,
            None => statements.push(parser.statement()?),
        }
        if !matches!(parser.peek(), Token::End | Token::Symbol(';')) {
            return Err(parser.unexpected("an operator"));
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    depth: usize,
    functions: Vec<OwnFunction>,
    /// The arguments of the function whose body is being read.
    arguments: Vec<String>,
    copier: Copier,
    subscripted: Vec<Subscripted>,
    /// The names that have stood without square brackets.
    plain: HashSet<String>,
}

impl Parser<'_> {
    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn eat(&mut self, symbol: char) -> bool {
        let found = *self.peek() == Token::Symbol(symbol);
        self.next += usize::from(found);
        found
    }

    fn start(&self) -> usize {
        self.tokens[self.next].1.start
    }

    /// From `start` to the last token taken.
    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.next - 1].1.end
    }

    fn finish(&self, start: usize, kind: Kind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    fn unexpected(&self, expected: &str) -> Error {
        let (token, span) = &self.tokens[self.next];
        let problem = match token {
            Token::End => format!("expected {expected}, but the formula ends"),
            Token::Symbol(';') => format!("expected {expected}, but the statement ends"),
            Token::Number(_) | Token::Name(_) | Token::Subscripted(..) | Token::Symbol('(') => {
                format!("expected {expected} here; write `*` to multiply")
            }
            _ => format!("expected {expected}, not `{}`", &self.text[span.clone()]),
        };
        Error::at(self.text, span.clone(), problem)
    }

    fn statement(&mut self) -> Result<Statement, Error> {
        let (start, first) = (self.start(), self.expression()?);
        Ok(if self.eat('~') {
            Statement::Model { response: Some(first), prediction: self.expression()? }
        } else if !self.eat('=') {
            Statement::Model { response: None, prediction: first }
        } else if self.subscripted.last().is_some_and(|own| own.span == first.span) {
            let problem = "define it without brackets; a value made of a group's parameters is reported for each group";
            return Err(Error::at(self.text, first.span, problem));
        } else if let Kind::Name(name) = first.kind {
            let value = self.expression()?;
            Statement::Definition { name, span: first.span, whole: self.since(start), value }
        } else {
            return Err(Error::at(
                self.text,
                first.span,
                "only a name can be defined; write `~` between a response and its model",
            ));
        })
    }

    /// Takes `name(argument, ...) =` if that comes next, and gives its names.
    fn function_head(&mut self) -> Option<Vec<(String, Range<usize>)>> {
        let (mut names, mut rest) = (Vec::new(), &self.tokens[self.next..]);
        while let [(Token::Name(name), span), (Token::Symbol(after), _), more @ ..] = rest {
            names.push((name.clone(), span.clone()));
            match (names.len(), after, &more.first()?.0) {
                (1, '(', _) | (2.., ',', _) => rest = more,
                (2.., ')', Token::Symbol('=')) => {
                    self.next += 2 * names.len() + 1;
                    return Some(names);
                }
                _ => break,
            }
        }
        None
    }

    fn function(&mut self, names: Vec<(String, Range<usize>)>) -> Result<(), Error> {
        let mut seen = HashSet::new();
        let repeated = names[1..].iter().find(|(name, _)| !seen.insert(name) || is_pi(name));
        let redefined = self.functions.iter().any(|known| known.name == names[0].0);
        if let Some((name, span)) = repeated.or(redefined.then_some(&names[0])) {
            return Err(Error::at(self.text, span.clone(), format!("`{name}` is already in use")));
        }
        self.arguments = Vec::from_iter(names.into_iter().map(|(name, _)| name));
        let (name, body) = (self.arguments.remove(0), self.expression()?);
        let arguments = std::mem::take(&mut self.arguments);
        self.functions.push(OwnFunction { name, arguments, body, is_called: false });
        Ok(())
    }

    fn is_word(&self, word: &str) -> bool {
        self.text[self.tokens[self.next].1.clone()] == *word
    }

    fn expression(&mut self) -> Result<Expr, Error> {
        self.joined("or", Meaning::Or, |parser| parser.joined("and", Meaning::And, Self::negated))
    }

    /// Operands with a `word` between them.
    fn joined(
        &mut self,
        word: &str,
        meaning: Meaning,
        operand: fn(&mut Self) -> Result<Expr, Error>,
    ) -> Result<Expr, Error> {
        let start = self.start();
        let mut operands = vec![operand(self)?];
        while self.is_word(word) {
            self.next += 1;
            operands.push(operand(self)?);
        }
        Ok(self.all_of(start, meaning, operands))
    }

    fn all_of(&self, start: usize, meaning: Meaning, mut operands: Vec<Expr>) -> Expr {
        match operands.len() {
            1 => operands.remove(0),
            _ => self.finish(start, Kind::Call(meaning, operands)),
        }
    }

    /// `not` is an operator only before an operand, and elsewhere it is a name.
    fn negated(&mut self) -> Result<Expr, Error> {
        let start = self.start();
        if !self.is_word("not") || !self.tokens[self.next + 1].0.begins_operand() {
            return self.comparison();
        }
        self.next += 1;
        let test = self.nested(Self::negated)?;
        Ok(self.finish(start, Kind::Call(Meaning::Not, vec![test])))
    }

    /// `a < x < b` is `a < x and x < b`.
    fn comparison(&mut self) -> Result<Expr, Error> {
        let (start, mut left, mut tests) = (self.start(), self.sum()?, Vec::new());
        while let Token::Compare(comparison) = *self.peek() {
            self.next += 1;
            let right = self.sum()?;
            let copy = self.copier.copy(&right, &[]).ok_or_else(too_large)?;
            let sides = vec![std::mem::replace(&mut left, right), copy];
            tests.push(self.finish(start, Kind::Call(Meaning::Compare(comparison), sides)));
        }
        Ok(if tests.is_empty() { left } else { self.all_of(start, Meaning::And, tests) })
    }

    fn sum(&mut self) -> Result<Expr, Error> {
        self.chain(['+', '-'], Kind::Sum, |parser| {
            parser.chain(['*', '/'], Kind::Product, Self::signed)
        })
    }

    /// Operands joined by an operator or its inverse, as one flat list.
    fn chain(
        &mut self,
        [plain, inverse]: [char; 2],
        kind: fn(Vec<(bool, Expr)>) -> Kind,
        operand: fn(&mut Self) -> Result<Expr, Error>,
    ) -> Result<Expr, Error> {
        let start = self.start();
        let mut operands = vec![(false, operand(self)?)];
        while let Some(inverted) =
            self.eat(plain).then_some(false).or_else(|| self.eat(inverse).then_some(true))
        {
            operands.push((inverted, operand(self)?));
        }
        Ok(if operands.len() == 1 {
            operands.remove(0).1
        } else {
            self.finish(start, kind(operands))
        })
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Expr, Error>) -> Result<Expr, Error> {
        if self.depth == MAX_NESTING {
            let problem = format!("the formula nests more than {MAX_NESTING} deep");
            return Err(Error::at(self.text, self.start()..self.start(), problem));
        }
        self.depth += 1;
        let expr = parse(self);
        self.depth -= 1;
        expr
    }

    /// A power with any signs before it: `-x^2` is `-(x^2)`, and `a^b^c` is `a^(b^c)`.
    fn signed(&mut self) -> Result<Expr, Error> {
        self.nested(|parser| {
            let start = parser.start();
            if parser.eat('-') {
                let negated = parser.signed()?;
                return Ok(parser.finish(start, Kind::Sum(vec![(true, negated)])));
            } else if parser.eat('+') {
                return parser.signed();
            }
            let base = parser.atom()?;
            if !parser.eat('^') {
                return Ok(base);
            }
            let exponent = parser.signed()?;
            Ok(parser.finish(start, Kind::Call(Meaning::Power, vec![base, exponent])))
        })
    }

    fn atom(&mut self) -> Result<Expr, Error> {
        let (token, span) = self.tokens[self.next].clone();
        if !token.begins_operand() {
            return Err(self.unexpected("a number, a name or `(`"));
        }
        self.next += 1;
        let kind = match token {
            Token::Number(number) => Kind::Number(number),
            Token::Name(name) if self.eat('(') => self.call(&name, span.clone())?,
            Token::Name(_) if is_pi(&self.text[span.clone()]) => Kind::Number(std::f64::consts::PI),
            Token::Name(name) => match self.arguments.iter().position(|own| *own == name) {
                Some(at) => Kind::Argument(at),
                None => {
                    self.plain.insert(name.clone());
                    Kind::Name(name)
                }
            },
            Token::Subscripted(name, _) if self.arguments.contains(&name) => {
                let problem = format!(
                    "`{name}` is an argument; give the groups in the call, as in f({name}[COLUMN])"
                );
                return Err(Error::at(self.text, span, problem));
            }
            Token::Subscripted(name, subscript) => {
                let own = Subscripted { name, subscript, span: span.clone() };
                let kind = Kind::Name(own.written());
                self.subscripted.push(own);
                kind
            }
            Token::Text(text) => Kind::Text(text),
            _ => {
                let inner = self.expression()?;
                return if self.eat(')') { Ok(inner) } else { Err(self.unexpected("`)`")) };
            }
        };
        Ok(self.finish(span.start, kind))
    }

    /// A formula's own function comes first, so that no later built-in can change its meaning.
    fn call(&mut self, name: &str, span: Range<usize>) -> Result<Kind, Error> {
        let text = self.text;
        let miscounted = |usage: &dyn Display| {
            Error::at(text, span.clone(), format!("wrong number of arguments; write {usage}"))
        };
        if let Some(at) = self.functions.iter().position(|own| own.name == name) {
            let values = self.arguments()?;
            let OwnFunction { arguments, body, is_called, .. } = &mut self.functions[at];
            if values.len() != arguments.len() {
                return Err(miscounted(&format!("{name}({})", arguments.join(", "))));
            }
            *is_called = true;
            return Ok(self.copier.copy(body, &values).ok_or_else(too_large)?.kind);
        }
        let Some(known) = Builtin::all().find(|known| known.name.eq_ignore_ascii_case(name)) else {
            let all = Vec::from_iter(Builtin::all().map(|known| known.name)).join(" ");
            let problem = format!(
                "there is no function `{name}` at this point; write `*` to multiply, define it \
                 in an earlier statement, or use one of: {all}"
            );
            return Err(Error::at(text, span, problem));
        };
        let arguments = self.arguments()?;
        if !known.takes(arguments.len()) {
            return Err(miscounted(&known));
        }
        Ok(Kind::Call(known.meaning, arguments))
    }

    fn arguments(&mut self) -> Result<Vec<Expr>, Error> {
        let mut arguments = vec![self.expression()?];
        while self.eat(',') {
            arguments.push(self.expression()?);
        }
        if self.eat(')') { Ok(arguments) } else { Err(self.unexpected("`,` or `)`")) }
    }
}

fn is_pi(word: &str) -> bool {
    matches!(word, "pi" | "π")
}

fn too_large() -> Error {
    Error::TooLarge("it is too long or too deep once its own functions are written out".into())
}
