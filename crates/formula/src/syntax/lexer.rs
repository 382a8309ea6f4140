//! Text to tokens.

use std::ops::Range;

use super::Subscript;
use super::habits::is_called_with_brackets;
use crate::Error;
use crate::graph::Comparison;

/// The longer of two alike comes first.
#[rustfmt::skip]
const COMPARISONS: [(&str, Comparison); 9] = [
    ("<=", Comparison::AtMost), ("≤", Comparison::AtMost), ("<", Comparison::Less),
    (">=", Comparison::AtLeast), ("≥", Comparison::AtLeast), (">", Comparison::Greater),
    ("!=", Comparison::Unequal), ("≠", Comparison::Unequal), ("==", Comparison::Equal),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Name(String),
    /// A name, and what stands in square brackets after it.
    Subscripted(String, Subscript),
    Text(String),
    /// An operator, bracket or comma. `**` becomes `^`, and a line's end becomes `;`.
    Symbol(char),
    Compare(Comparison),
    End,
}

impl Token {
    pub fn begins_operand(&self) -> bool {
        matches!(
            self,
            Self::Number(_)
                | Self::Name(_)
                | Self::Subscripted(..)
                | Self::Text(_)
                | Self::Symbol('(')
        )
    }
}

pub(super) fn tokens(text: &str) -> Result<Vec<(Token, Range<usize>)>, Error> {
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    let (mut at, mut depth) = (0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let run = |belongs: fn(char) -> bool| rest.find(|c| !belongs(c)).unwrap_or(rest.len());
        let refuse = |len: usize, problem: &str| Err(Error::at(text, at..at + len, problem));
        // A line goes on inside brackets, and after an operator.
        let unfinished = depth > 0 || ends_with_operator(text, &tokens);
        let comparison = COMPARISONS.iter().find(|(symbol, _)| rest.starts_with(symbol));
        if let Some(&(symbol, comparison)) = comparison {
            tokens.push((Token::Compare(comparison), at..at + symbol.len()));
            at += symbol.len();
            continue;
        }
        let (token, len) = match first {
            '\n' | '\r' if !unfinished => (Some(Token::Symbol(';')), 1),
            '#' => (None, run(|c| c != '\n' && c != '\r')),
            _ if first.is_whitespace() || first == '\u{feff}' => (None, first.len_utf8()),
            '0'..='9' | '.' => {
                let len = number_length(rest);
                match rest[..len].parse::<f64>() {
                    Ok(number) if number.is_finite() => (Some(Token::Number(number)), len),
                    Ok(_) => return refuse(len, "this number is too large"),
                    Err(_) => return refuse(len, "this is not a number"),
                }
            }
            '`' => match rest[1..].find('`') {
                Some(len @ 1..) => (Some(Token::Name(rest[1..=len].into())), len + 2),
                _ => return refuse(1, "this backtick needs a name and a closing backtick"),
            },
            '"' => match quoted_length(rest) {
                Some(len) => (Some(Token::Text(rest[1..len - 1].replace("\"\"", "\""))), len),
                None => return refuse(1, "this quote is never closed"),
            },
            _ if first.is_alphabetic() || first == '_' => {
                let (name, after) = rest.split_at(name_length(rest));
                match subscript(name, after) {
                    Some((subscript, len)) => {
                        (Some(Token::Subscripted(name.into(), subscript)), name.len() + len)
                    }
                    None => (Some(Token::Name(name.into())), name.len()),
                }
            }
            '*' if rest.starts_with("**") => (Some(Token::Symbol('^')), 2),
            '−' => (Some(Token::Symbol('-')), first.len_utf8()),
            '+' | '-' | '*' | '/' | '^' | '(' | ')' | ',' | '=' | '~' | ';' => {
                (Some(Token::Symbol(first)), 1)
            }
            '[' => {
                return refuse(
                    1,
                    "square brackets give a parameter groups, as in a[COLUMN] or a[\"text\"]; put odd column names in backticks",
                );
            }
            _ => {
                return refuse(
                    first.len_utf8(),
                    "this character cannot be used here; put odd column names in backticks",
                );
            }
        };
        depth += i32::from(first == '(') - i32::from(first == ')');
        tokens.extend(token.map(|token| (token, at..at + len)));
        at += len;
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// The `[column]` or `["text"]` that comes right `after` a `name`, and its length.
pub(super) fn subscript(name: &str, after: &str) -> Option<(Subscript, usize)> {
    let inside = after.strip_prefix('[').filter(|_| !is_called_with_brackets(name))?.trim_start();
    let (subscript, len) = match inside.chars().next()? {
        '"' => {
            let len = quoted_length(inside)?;
            (Subscript::Level(inside[1..len - 1].replace("\"\"", "\"")), len)
        }
        '`' => {
            let len = inside[1..].find('`').filter(|&len| len > 0)?;
            (Subscript::Column(inside[1..=len].into()), len + 2)
        }
        first if first.is_alphabetic() || first == '_' => {
            (Subscript::Column(inside[..name_length(inside)].into()), name_length(inside))
        }
        _ => return None,
    };
    Some((subscript, after.len() - inside[len..].trim_start().strip_prefix(']')?.len()))
}

/// `and` and `or` are operators only after an operand, and elsewhere they are names.
fn ends_with_operator(text: &str, tokens: &[(Token, Range<usize>)]) -> bool {
    let is_operand = |token: &Token| {
        matches!(
            token,
            Token::Number(_)
                | Token::Name(_)
                | Token::Subscripted(..)
                | Token::Text(_)
                | Token::Symbol(')')
        )
    };
    match tokens {
        [.., (before, _), (Token::Name(_), span)] => {
            is_operand(before) && matches!(&text[span.clone()], "and" | "or")
        }
        [.., (last, _)] => !is_operand(last),
        [] => false,
    }
}

/// The length of the quoted text that `text` begins with, in which a quote is written twice.
fn quoted_length(text: &str) -> Option<usize> {
    let mut length = 0;
    while text[length..].starts_with('"') {
        length += text[length + 1..].find('"')? + 2;
    }
    Some(length)
}

pub(super) fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(text.len())
}

pub(super) fn number_length(text: &str) -> usize {
    let digits = |from: usize, point: bool| {
        from + text[from..]
            .bytes()
            .take_while(|&b| b.is_ascii_digit() || point && b == b'.')
            .count()
    };
    let mantissa = digits(0, true);
    match text.as_bytes()[mantissa..] {
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(mantissa + 2, false),
        [b'e' | b'E', b'0'..=b'9', ..] => digits(mantissa + 1, false),
        _ => mantissa,
    }
}
