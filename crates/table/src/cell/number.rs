//! Numbers, with either decimal mark and with marks between thousands.

use crate::choice::DecimalMark;

/// Reads a finite number. With no `mark` known, a comma is refused, since it has two readings.
#[inline]
pub fn parse(text: &[u8], mark: Option<DecimalMark>) -> Option<f64> {
    if mark != Some(DecimalMark::Comma)
        && let Ok(value) = fast_float2::parse::<f64, _>(text)
    {
        return value.is_finite().then_some(value);
    }
    parse_styled(text, mark)
}

/// Rewrites `−1 234,5` or `1.5D+03` in the plain style, and reads that.
fn parse_styled(text: &[u8], mark: Option<DecimalMark>) -> Option<f64> {
    if !text.last()?.is_ascii_digit() {
        return None;
    }
    let (decimal, thousands) = match mark {
        Some(DecimalMark::Comma) => (',', '.'),
        Some(DecimalMark::Point) => ('.', ','),
        None => ('.', ' '),
    };
    let mut plain = [0; 64];
    let mut length = 0;
    let mut whole = WholePart::default();
    let mut in_whole = true;
    for character in str::from_utf8(text).ok()?.chars() {
        let byte = match character {
            '0'..='9' => {
                whole.digits += usize::from(in_whole);
                character as u8
            }
            '-' | '−' | '–' => b'-',
            '+' => b'+',
            'e' | 'E' | 'D' => b'e',
            _ if character == decimal => b'.',
            _ if character == thousands || " \u{a0}\u{202f}\u{2009}'’".contains(character) => {
                let leading_zero = matches!(plain[..length], [b'0', ..] | [b'-' | b'+', b'0', ..]);
                if !in_whole || leading_zero || !whole.start_group() {
                    return None;
                }
                continue;
            }
            _ => return None,
        };
        in_whole &= !matches!(byte, b'.' | b'e');
        *plain.get_mut(length)? = byte;
        length += 1;
    }
    let value: f64 = fast_float2::parse(&plain[..length]).ok()?;
    (value.is_finite() && (!whole.grouped || whole.digits == 3)).then_some(value)
}

/// Counts the digits before the decimal mark, to hold thousands marks to their places.
#[derive(Default)]
struct WholePart {
    digits: usize,
    grouped: bool,
}

impl WholePart {
    fn start_group(&mut self) -> bool {
        let in_place = if self.grouped { self.digits == 3 } else { (1..=3).contains(&self.digits) };
        *self = Self { digits: 0, grouped: true };
        in_place
    }
}
