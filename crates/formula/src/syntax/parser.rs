//! Tokens to a syntax tree, by recursive descent.

use std::ops::Range;

use super::lexer::{Token, tokens};
use super::{Builtin, Expr, Kind, MAX_NESTING, Meaning, Statement};
use crate::Error;

pub(super) fn statements(text: &str) -> Result<Vec<Statement>, Error> {
    let mut parser = Parser { text, tokens: tokens(text)?, next: 0, depth: 0 };
    let mut statements = Vec::new();
    loop {
        while parser.eat(';') {}
        if *parser.peek() == Token::End {
            return Ok(statements);
        }
        let first = parser.sum()?;
        statements.push(if parser.eat('~') {
            Statement::Model { response: Some(first), prediction: parser.sum()? }
        } else if !parser.eat('=') {
            Statement::Model { response: None, prediction: first }
        } else if let Kind::Name(name) = first.kind {
            Statement::Definition { name, span: first.span, value: parser.sum()? }
        } else {
            return Err(Error::at(
                text,
                first.span,
                "only a name can be defined; write `~` between a response and its model",
            ));
        });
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

    /// An expression from `start` to the last token taken.
    fn finish(&self, start: usize, kind: Kind) -> Expr {
        Expr { kind, span: start..self.tokens[self.next - 1].1.end }
    }

    fn unexpected(&self, expected: &str) -> Error {
        let (token, span) = &self.tokens[self.next];
        let problem = match token {
            Token::End => format!("expected {expected}, but the formula ends"),
            Token::Symbol(';') => format!("expected {expected}, but the statement ends"),
            Token::Number(_) | Token::Name(_) | Token::Symbol('(') => {
                format!("expected {expected} here; write `*` to multiply")
            }
            Token::Symbol(symbol) => format!("expected {expected}, not `{symbol}`"),
        };
        Error::at(self.text, span.clone(), problem)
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

    /// A power with any signs before it: `-x^2` is `-(x^2)`, and `a^b^c` is `a^(b^c)`.
    fn signed(&mut self) -> Result<Expr, Error> {
        let start = self.start();
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(Error::at(
                self.text,
                start..start,
                format!("the formula nests more than {MAX_NESTING} deep"),
            ));
        }
        let expr = if self.eat('-') {
            let negated = self.signed()?;
            self.finish(start, Kind::Sum(vec![(true, negated)]))
        } else if self.eat('+') {
            self.signed()?
        } else {
            let base = self.atom()?;
            if self.eat('^') {
                let exponent = self.signed()?;
                self.finish(start, Kind::Call(Meaning::Power, vec![base, exponent]))
            } else {
                base
            }
        };
        self.depth -= 1;
        Ok(expr)
    }

    fn atom(&mut self) -> Result<Expr, Error> {
        let (token, span) = self.tokens[self.next].clone();
        if !matches!(token, Token::Number(_) | Token::Name(_) | Token::Symbol('(')) {
            return Err(self.unexpected("a number, a name or `(`"));
        }
        self.next += 1;
        let kind = match token {
            Token::Number(number) => Kind::Number(number),
            Token::Name(name) if self.eat('(') => self.call(&name, span.clone())?,
            Token::Name(_) if matches!(&self.text[span.clone()], "pi" | "π") => {
                Kind::Number(std::f64::consts::PI)
            }
            Token::Name(name) => Kind::Name(name),
            _ => {
                let inner = self.sum()?;
                return if self.eat(')') { Ok(inner) } else { Err(self.unexpected("`)`")) };
            }
        };
        Ok(self.finish(span.start, kind))
    }

    fn call(&mut self, name: &str, span: Range<usize>) -> Result<Kind, Error> {
        let Some(known) = Builtin::all().find(|known| known.name.eq_ignore_ascii_case(name)) else {
            let all = Vec::from_iter(Builtin::all().map(|known| known.name)).join(" ");
            return Err(Error::at(
                self.text,
                span,
                format!(
                    "there is no function `{name}`; write `*` to multiply, or use one of: {all}"
                ),
            ));
        };
        let mut arguments = vec![self.sum()?];
        while self.eat(',') {
            arguments.push(self.sum()?);
        }
        if !self.eat(')') {
            return Err(self.unexpected("`,` or `)`"));
        }
        if !known.takes(arguments.len()) {
            return Err(Error::at(
                self.text,
                span,
                format!("wrong number of arguments; write {known}"),
            ));
        }
        Ok(Kind::Call(known.meaning, arguments))
    }
}
