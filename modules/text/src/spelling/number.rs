//! Numbers: with either decimal separator, grouped digits, and accountants' signs.

use tablesift::query::decimal::floor_scaled;

/// Every decimal of this many digits comes back from its nearest double.
const EXACT_DIGITS: usize = 15;
/// Programs print a double in up to this many.
const PRINTED_DIGITS: usize = 17;

/// An optional minus, then up to 18 digits without leading zeros: the quick, common case.
#[inline]
pub fn plain_integer(text: &[u8]) -> Option<i64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if matches!(digits, [] | [b'0', _, ..]) || digits.len() > 18 {
        return None;
    }
    let value = append_digits(0, digits)?;
    Some(if digits.len() < text.len() { -value } else { value })
}

/// As [`plain_integer`], with an optional fraction. Both operands of its division are exact, so
/// the result is correctly rounded.
#[inline]
pub fn plain_float(text: &[u8], separator: u8) -> Option<f64> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let (whole, fraction) = match digits.iter().position(|byte| *byte == separator) {
        Some(point) => (&digits[..point], &digits[point + 1..]),
        None => (digits, &[][..]),
    };
    if matches!(whole, [] | [b'0', _, ..]) || whole.len() + fraction.len() > EXACT_DIGITS {
        return None;
    }
    let value = append_digits(append_digits(0, whole)?, fraction)? as f64 / POWERS[fraction.len()];
    Some(if digits.len() < text.len() { -value } else { value })
}

#[inline]
fn append_digits(value: i64, digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(value, |value, byte| {
        byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0'))
    })
}

/// A number, and how it was written.
#[derive(Default)]
pub struct Number {
    /// As Rust spells it.
    canonical: String,
    pub whole_digits: usize,
    pub fraction_digits: usize,
    pub has_exponent: bool,
    pub has_plus: bool,
    /// As in `08001`, which is more likely a code.
    pub has_leading_zero: bool,
    /// What stands between its groups of three digits.
    pub group_mark: Option<char>,
    /// NaN or an infinity.
    pub is_special: bool,
}

fn take_digits<'a>(text: &mut &'a str) -> &'a str {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    *text = rest;
    digits
}

impl Number {
    pub fn parse(text: &str, separator: u8) -> Option<Self> {
        let mut number = Self { has_plus: text.starts_with('+'), ..Self::default() };
        let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
        // Without a fraction, `(1)` is as likely a footnote.
        let accounting = bracketed()
            .or(text.strip_suffix('-'))
            .filter(|text| text.contains(char::from(separator)));
        let negated = text.strip_prefix(['-', '−']).or(accounting);
        let mut rest = negated.or(text.strip_prefix('+')).unwrap_or(text);
        number.canonical.extend(negated.map(|_| '-'));
        // "Nan" is a name.
        if ["NaN", "nan", "inf", "Inf", "Infinity"].contains(&rest) {
            return Some(Self { canonical: number.canonical + rest, is_special: true, ..number });
        }

        number.read_whole_part(&mut rest, if separator == b'.' { ',' } else { '.' })?;
        if let Some(after) = rest.strip_prefix(char::from(separator)) {
            rest = after;
            let fraction = take_digits(&mut rest);
            number.fraction_digits = fraction.len();
            number.canonical.extend([".", fraction]);
        }
        if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
            exponent.parse::<i16>().ok()?;
            number.has_exponent = true;
            number.canonical += std::mem::take(&mut rest);
        }
        (rest.is_empty() && number.whole_digits + number.fraction_digits > 0).then_some(number)
    }

    fn read_whole_part(&mut self, rest: &mut &str, thousands: char) -> Option<()> {
        let first = take_digits(rest);
        self.canonical += first;
        self.whole_digits = first.len();
        self.has_leading_zero = first.len() > 1 && first.starts_with('0');
        let marks = [thousands, ' ', '\u{A0}', '\u{202F}', '\'', '’'];
        self.group_mark = rest.chars().next().filter(|mark| marks.contains(mark));
        while let Some(after) = self.group_mark.and_then(|mark| rest.strip_prefix(mark)) {
            *rest = after;
            let group = take_digits(rest);
            if group.len() != 3 || !matches!(first.len(), 1..=3) || first.starts_with('0') {
                return None;
            }
            self.canonical += group;
            self.whole_digits += 3;
        }
        Some(())
    }

    /// Whether it was written with neither a fraction nor an exponent.
    pub fn is_whole(&self) -> bool {
        self.fraction_digits == 0 && !self.has_exponent && !self.is_special
    }

    /// The number times ten to the `scale`, if that is an integer.
    pub fn scaled(&self, scale: i8) -> Option<i128> {
        floor_scaled(&self.canonical, scale).filter(|floor| floor.exact)?.value.to_i128()
    }

    /// The nearest float, unless the number is beyond the type's range.
    pub fn nearest<F: std::str::FromStr + Copy + Into<f64>>(&self) -> Option<F> {
        let value: F = self.canonical.parse().ok()?;
        (self.is_special || value.into().is_finite()).then_some(value)
    }

    /// The nearest double, if that loses nothing that was written.
    pub fn lossless_float(&self) -> Option<f64> {
        let value: f64 = self.nearest()?;
        if self.is_special {
            return Some(value);
        }
        let significant = |text: &str| {
            let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
            mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
        };
        let digits = significant(&self.canonical);
        let is_kept = match digits.len() {
            0 => true,
            _ if value == 0.0 => false,
            1..=EXACT_DIGITS => true,
            // Large whole parts are identifiers or money, in which the last digit counts.
            length if length <= PRINTED_DIGITS && self.whole_digits <= 12 => true,
            length => {
                significant(&format!("{value:.*e}", length - 1)) == digits
                    || !self.is_whole() && significant(&format!("{value:e}")) == digits
            }
        };
        is_kept.then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quick_paths_agree_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let whole = random.i64(..) >> random.u32(4..64);
            let fraction = (random.u32(..) >> random.u32(..32)).to_string();
            let text = format!("{whole}.{fraction}");
            assert_eq!(plain_integer(whole.to_string().as_bytes()), Some(whole));
            let fits = whole.unsigned_abs().to_string().len() + fraction.len() <= 15;
            assert_eq!(plain_float(text.as_bytes(), b'.'), text.parse().ok().filter(|_| fits));
        }
    }

    #[test]
    fn only_what_a_double_keeps_is_a_float() {
        let read = |text| Number::parse(text, b'.').and_then(|number| number.lossless_float());
        for (text, value) in [
            ("0.30000000000000004", 0.1 + 0.2),
            ("1.000000000000000056e-01", 0.1),
            ("9007199254740992", 2_f64.powi(53)),
            ("(1,234.50)", -1234.5),
            ("−.5", -0.5),
            ("-inf", f64::NEG_INFINITY),
        ] {
            assert_eq!(read(text), Some(value), "{text}");
        }
        for text in [
            "9007199254740993",
            "12345678901234567.89",
            "1e400",
            "1e-400",
            "1,23",
            "0,123",
            "(1)",
            ".",
            "1e",
            "Nan",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
