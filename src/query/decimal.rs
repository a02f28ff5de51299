//! Decimal text, read without rounding.

use arrow_buffer::i256;

/// The greatest integer at or below a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Floor {
    /// The integer.
    pub value: i256,
    /// Whether the number is that integer.
    pub exact: bool,
}

impl Floor {
    /// Stands for any number beyond the range of every column.
    pub fn out_of_range(negative: bool) -> Self {
        let value = if negative { i256::MIN } else { i256::MAX.wrapping_sub(i256::ONE) };
        Self { value, exact: false }
    }
}

/// The floor of `text` times ten to the `scale`, if `text` is a number such as `-1.5e3`.
pub fn floor_scaled(text: &str, scale: i8) -> Option<Floor> {
    let negative = text.starts_with('-');
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
        return None;
    }

    let point = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    // More zeros than an i256 has digits cannot change the outcome.
    let kept = point.clamp(0, digits().count() as i64 + 80) as usize;
    let mut padded = digits().chain(std::iter::repeat(b'0')).take(kept);
    let magnitude = padded.try_fold(i256::ZERO, |value, digit| {
        let shifted = value.checked_mul(i256::from_i128(10))?;
        shifted.checked_add(i256::from_i128(i128::from(digit - b'0')))
    });
    let Some(magnitude) = magnitude.filter(|magnitude| *magnitude < i256::MAX) else {
        return Some(Floor::out_of_range(negative));
    };
    let exact = digits().skip(kept).all(|digit| digit == b'0');
    let value = match (negative, exact) {
        (false, _) => magnitude,
        (true, true) => magnitude.wrapping_neg(),
        (true, false) => magnitude.wrapping_neg().wrapping_sub(i256::ONE),
    };
    Some(Floor { value, exact })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floors_toward_negative_infinity() {
        for (text, scale, value, exact) in [
            ("1.5", 0, 1, false),
            ("-1.5", 0, -2, false),
            ("-0.001", 2, -1, false),
            ("0.07", 2, 7, true),
            ("1.", 3, 1000, true),
            (".5", 1, 5, true),
            ("12e-1", 1, 12, true),
            ("1250", -2, 12, false),
            ("0e999999999", 0, 0, true),
            ("1e-999999999", 5, 0, false),
        ] {
            let value = i256::from_i128(value);
            assert_eq!(floor_scaled(text, scale), Some(Floor { value, exact }), "{text}");
        }
        assert_eq!(floor_scaled("-1e300", 0), Some(Floor::out_of_range(true)));
    }

    #[test]
    fn refuses_what_is_not_a_number() {
        for text in ["", ".", "-", "1e", "1.2.3", "0x10", " 1", "1,5", "--1"] {
            assert_eq!(floor_scaled(text, 0), None, "{text}");
        }
    }
}
