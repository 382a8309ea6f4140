//! Corrects the habits of other tools, so that an error can show the formula that was meant.

use std::ops::Range;

use super::{Builtin, Expr, Formula, Kind, Meaning};

/// Spellings that have one meaning wherever they stand. The longer of two alike comes first.
#[rustfmt::skip]
const SYMBOLS: [(&str, &str); 21] = [
    (".*", "*"), ("./", "/"), (".^", "^"), ("·", "*"), ("⋅", "*"), ("∙", "*"), ("×", "*"),
    ("∗", "*"), ("÷", "/"), ("–", "-"), ("&&", " and "), ("&", " and "),
    ("||", " or "), ("~=", "!="), ("<>", "!="), (":=", "="), ("{", "("), ("}", ")"),
    ("\\left", ""), ("\\right", ""), ("\\cdot", "*"),
];
/// Other names of our functions and constant, in lower case.
#[rustfmt::skip]
const SYNONYMS: [(&str, &str); 20] = [
    ("arctan", "atan"), ("arcsin", "asin"), ("arccos", "acos"), ("arctan2", "atan2"),
    ("power", "pow"), ("fabs", "abs"), ("absolute", "abs"), ("maximum", "max"), ("minimum", "min"),
    ("pmax", "max"), ("pmin", "min"), ("where", "if"), ("ifelse", "if"), ("gammaln", "lgamma"),
    ("productlog", "lambertw"), ("sgn", "sign"), ("jv", "besselj"), ("iv", "besseli"),
    ("kv", "besselk"), ("voigt_profile", "voigt"),
];
/// Marks that open and close a name or a text, and ours for each.
const QUOTES: [(char, char, char); 5] =
    [('`', '`', '`'), ('"', '"', '"'), ('\'', '\'', '"'), ('“', '”', '"'), ('‘', '’', '"')];
const KEYWORDS: [&str; 4] = ["and", "or", "not", "else"];
/// The own function that stands in for NumPy's `sinc`.
const NORMALIZED_SINC: &str = "normalized_sinc";
const MODULES: [&str; 7] = ["np", "numpy", "math", "scipy", "special", "sp", "jnp"];
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";

/// `text` in this language, if its habits are known.
pub(super) fn corrected(text: &str) -> Option<String> {
    // Square brackets become round ones here, which would turn a group's parameter into a product.
    let has_groups = |(at, _): (usize, &str)| {
        let name = text[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
        name.filter(|name| name.starts_with(char::is_alphabetic))
            .and_then(|name| super::lexer::subscript(name, &text[at..]))
            .is_some()
    };
    if text.match_indices('[').any(has_groups) {
        return None;
    }
    let text = with_response(text);
    let (mut out, mut rest) = (String::new(), text.as_str());
    // What stands in backticks or quotes stays as it is.
    while let Some((before, inside, after, mark)) = first_quoted(rest) {
        out += &format!("{}{mark}{inside}{mark}", respelled(before)?);
        rest = after;
    }
    out += &respelled(rest)?;
    if out.contains(NORMALIZED_SINC) && !text.contains(NORMALIZED_SINC) {
        out = format!("{NORMALIZED_SINC}(u) = sinc(pi*u); {out}");
    }
    let formula = Formula::read(&out).ok()?;
    // No table is known yet, but `x` stands for a column in any.
    let apart = formula.run_together(&formula.input_names(), |name| name == "x");
    Some(apart.map_or_else(|| formula.to_string(), |(_, text)| text))
}

/// What comes before, inside and after the first pair of [`QUOTES`], and our mark for those.
fn first_quoted(text: &str) -> Option<(&str, &str, &str, char)> {
    let pair = |(at, c)| Some((at, QUOTES.into_iter().find(|quotes| quotes.0 == c)?));
    let (at, (open, close, ours)) = text.char_indices().find_map(pair)?;
    let (inside, after) = text[at + open.len_utf8()..].split_once(close)?;
    Some((&text[..at], inside, after, ours))
}

/// `None` if it could be meant in two ways, as `a/2x` could.
fn respelled(text: &str) -> Option<String> {
    let mut text = SYMBOLS.iter().fold(raised(text), |text, (from, to)| text.replace(from, to));
    // Away from comparisons, bars are more likely those of an absolute value.
    if text.contains(['<', '>']) || text.contains("==") {
        text = text.replace(" | ", "|").replace('|', " or ");
    }
    let (mut out, mut rest) = (String::new(), text.as_str());
    let has_own_functions = text.replace(' ', "").contains(")=");
    // The last word, or `)`, while an operator is due after it.
    let mut operand: Option<String> = None;
    while !rest.is_empty() {
        let (word, after) = translated(rest, has_own_functions)?;
        let is_keyword = KEYWORDS.contains(&&*word);
        let is_operand = !is_keyword && word.starts_with(|c: char| c.is_alphanumeric() || c == '.');
        let is_factor = |last: &String| {
            !last.starts_with(char::is_alphabetic) || !has_own_functions && is_letter(last)
        };
        if let Some(last) =
            operand.as_ref().filter(|last| is_operand || word == "(" && is_factor(last))
        {
            let is_bound = out.strip_suffix(last).is_some_and(|head| {
                last != ")" && head.trim_end_matches('-').ends_with(['/', '^'])
            });
            // `gamma` is as often a parameter, but `ln x` is no product.
            if is_bound || last != "gamma" && function(last).is_some_and(|name| name != "pi") {
                return None;
            }
            out.truncate(out.trim_end().len());
            out.push('*');
        }
        out += &word;
        if !matches!(&*word, " " | "\t" | "") {
            operand = (is_operand || word == ")").then_some(word);
        }
        rest = after;
    }
    Some(out)
}

/// The first word or symbol of `text` in this language, and what follows it.
fn translated(text: &str, has_own_functions: bool) -> Option<(String, &str)> {
    let (word, after) = first_word(text)?;
    let is_subscripted = |_: &_| function(word).is_none() && word.starts_with(char::is_alphabetic);
    let round = || subscript(after, '(', ')').filter(|_| !has_own_functions);
    let (index, after) =
        subscript(after, '[', ']').or_else(round).filter(is_subscripted).unwrap_or(("", after));
    let is_called = after.trim_start().starts_with(['(', '[']);
    let word = match (word, function(word)) {
        ("[", _) => "(".into(),
        ("]", _) => ")".into(),
        ("\\", _) => String::new(),
        ("π", _) => "pi".into(),
        ("√", _) if is_called => "sqrt".into(),
        ("√", _) => {
            let (root, after) = first_word(after)?;
            let is_whole = !after.starts_with(|c: char| c.is_alphanumeric() || c == '(');
            return is_whole.then(|| (format!("sqrt({root})"), after));
        }
        ("AND" | "OR" | "NOT", _) => word.to_lowercase(),
        (_, Some(name)) if is_called || name == "pi" => name.into(),
        _ if is_normalized_sinc(word) => NORMALIZED_SINC.into(),
        _ => format!("{}{index}", unqualified(word)),
    };
    Some((word, after))
}

fn first_word(text: &str) -> Option<(&str, &str)> {
    let length = match text.chars().next()? {
        '0'..='9' | '.' => super::lexer::number_length(text),
        '#' => text.find('\n').unwrap_or(text.len()),
        first if first.is_alphabetic() && first != 'π' || first == '_' => {
            super::lexer::name_length(text)
        }
        first => first.len_utf8(),
    };
    Some(text.split_at(length))
}

/// Whether `name[x]` is more likely a call, as Mathematica writes one, than a parameter with groups.
/// `gamma`, `lag`, `max` and the like are as often parameters.
pub(super) fn is_called_with_brackets(name: &str) -> bool {
    let Some(known) = function(name).and_then(|own| Builtin::all().find(|known| known.name == own))
    else {
        return false;
    };
    let is_unary = matches!(known.meaning, Meaning::Unary(_) | Meaning::Tan);
    name.starts_with(char::is_uppercase) || is_unary && !["gamma", "floor", "ceil"].contains(&name)
}

/// NumPy's `sinc` is of π·u, so ours would be another model.
fn is_normalized_sinc(word: &str) -> bool {
    word != "sinc" && unqualified(word) == "sinc"
}

/// Whether a name before a bracket is a factor. `f`, `g` and `h` are more likely functions.
fn is_letter(name: &str) -> bool {
    name.chars().count() == 1 && !"fgh".contains(name)
}

/// The digits of a leading `[1]`, or one in other brackets, and what follows it.
fn subscript(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let (index, after) = text.strip_prefix(open)?.split_once(close)?;
    index.parse::<u32>().is_ok().then_some((index, after))
}

fn unqualified(word: &str) -> &str {
    let inner =
        word.split_once('.').filter(|(module, _)| MODULES.contains(&&*module.to_lowercase()));
    inner.map_or(word, |(_, name)| unqualified(name))
}

/// Our name for a function, or for `pi`.
fn function(word: &str) -> Option<&'static str> {
    let name = unqualified(word).to_lowercase();
    if is_normalized_sinc(word) {
        return None;
    }
    let own = Builtin::all().map(|known| known.name).chain(["pi"]).find(|known| *known == name);
    own.or(SYNONYMS.iter().find(|(other, _)| *other == name).map(|&(_, ours)| ours))
}

/// `x²` as `x^2`.
fn raised(text: &str) -> String {
    let (mut out, mut was_raised) = (String::new(), false);
    for c in text.chars() {
        let plain = SUPERSCRIPTS.chars().zip("0123456789-".chars()).find(|pair| pair.0 == c);
        out.extend((plain.is_some() && !was_raised).then_some('^'));
        out.push(plain.map_or(c, |pair| pair.1));
        was_raised = plain.is_some();
    }
    out
}

/// Turns a last statement such as `y = ...`, `f(x) = ...` or `lambda x, a: ...` into a model.
fn with_response(text: &str) -> String {
    let text = text.trim().trim_end_matches(';');
    let (before, last) = text.split_at(text.rfind([';', '\n']).map_or(0, |at| at + 1));
    let is_assignment = |&at: &usize| {
        !last[..at].ends_with(['<', '>', '!', '=']) && !last[at + 1..].starts_with('=')
    };
    let split = match last.trim_start() {
        _ if text.contains('~') => None,
        head if head.starts_with("lambda") => last.find(':'),
        head if head.starts_with("@(") => last.find(')'),
        _ => last.match_indices('=').map(|(at, _)| at).find(is_assignment),
    };
    let Some(at) = split else { return text.into() };
    let (left, right) = (last[..at].trim_end_matches(':').trim(), last[at + 1..].trim());
    let is_head = left.starts_with("lambda")
        || left
            .split_once(['(', '['])
            .is_some_and(|(name, _)| !name.is_empty() && function(name).is_none());
    let space = if before.ends_with(';') { " " } else { "" };
    format!("{before}{space}{} ~ {right}", if is_head { "y" } else { left })
}

impl Formula {
    /// A name that seems to be a column run together with something else, as in `exp(bx)`, `x²` or
    /// `x.^2`, and the formula with all such names taken apart. Only `suspects` are considered.
    ///
    /// A name that acts on a column, as in `(x - cx)/dx`, is a parameter and is left alone.
    pub fn run_together<'n>(
        &self,
        suspects: &[&'n str],
        is_column: impl Fn(&str) -> bool,
    ) -> Option<(&'n str, String)> {
        let (mut first, mut edits) = (None, Vec::<(Range<usize>, String)>::new());
        let mut acting = Vec::new();
        self.statements().for_each(|expr| self.find_acting(expr, false, &is_column, &mut acting));
        for &name in suspects {
            let base = name.trim_end_matches(|c| c == '.' || SUPERSCRIPTS.contains(c));
            let power = raised(name[base.len()..].trim_end_matches('.'));
            let digits = |c: char| c.is_ascii_digit();
            let column = base.get(1..).unwrap_or_default().trim_start_matches(digits);
            let parts = if base != name && is_column(base) {
                format!("{base}{power}")
            } else if is_column(column) && !acting.contains(&name) {
                format!("{}*{column}{power}", &base[..base.len() - column.len()])
            } else {
                continue;
            };
            // A name in backticks is meant as it is.
            let uses = self.statements().flat_map(Expr::names);
            for (_, span) in uses.filter(|(_, span)| self.text[(*span).clone()] == *name) {
                let before = self.text[..span.start].trim_end_matches([' ', '-']);
                let is_bound = before.ends_with(['^', '/']) || before.ends_with("**");
                let bracketed = (is_bound && parts.contains('*')).then(|| format!("({parts})"));
                edits.push((span.clone(), bracketed.unwrap_or_else(|| parts.clone())));
                first.get_or_insert(name);
            }
        }
        edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        edits.dedup();
        let mut text = self.text.clone();
        edits.into_iter().for_each(|(span, parts)| text.replace_range(span, &parts));
        Some((first?, text))
    }

    /// Adds the names that divide, that share a product with a column, or that shift a bare one.
    fn find_acting<'a>(
        &self,
        expr: &'a Expr,
        acts: bool,
        is_column: &dyn Fn(&str) -> bool,
        acting: &mut Vec<&'a str>,
    ) {
        let is_data = |name: &str| is_column(name) || self.defined.iter().any(|d| d.0 == name);
        let has_data = || expr.names().iter().any(|(name, _)| is_data(name));
        let inner: Vec<(bool, &Expr)> = match &expr.kind {
            Kind::Number(_) | Kind::Text(_) | Kind::Argument(_) => return,
            Kind::Name(name) => return acting.extend(acts.then_some(name.as_str())),
            Kind::Sum(terms) => {
                let shifts = terms.iter().any(|(_, term)| term.name().is_some_and(is_data));
                terms.iter().map(|(_, term)| (shifts || acts && terms.len() == 1, term)).collect()
            }
            Kind::Product(factors) => {
                let acts = acts || has_data();
                factors.iter().map(|(divides, factor)| (acts || *divides, factor)).collect()
            }
            Kind::Call(meaning, all) => {
                let acts = all.len() > 1 && has_data() || acts && *meaning == Meaning::Power;
                all.iter().map(|argument| (acts, argument)).collect()
            }
        };
        inner.into_iter().for_each(|(acts, expr)| self.find_acting(expr, acts, is_column, acting));
    }
}
