//! Dates and times: ISO 8601, day or month first, and English month names.

use tablesift::query::calendar::{NANOS_PER_DAY, days_since_epoch, parse_zoned_time};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const HALF_DAY: i64 = NANOS_PER_DAY / 2;

/// Which comes first in `03/04/2026`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    pub const NAMES: [(&str, Self); 2] = [("dmy", Self::DayFirst), ("mdy", Self::MonthFirst)];
}

/// A date, with any time, as it was written.
pub struct Written {
    year: i64,
    /// The month and the day; in either order if there is a `separator`.
    parts: [i64; 2],
    /// What stands between the day and the month, when both are numbers and lead.
    pub separator: Option<u8>,
    pub has_short_year: bool,
    /// Nanoseconds from the date's midnight in UTC, and whether a zone was given.
    pub time: Option<(i64, bool)>,
}

/// A point in time, in UTC.
#[derive(PartialEq, Eq)]
pub struct Moment {
    pub days: i64,
    pub nanos: i64,
}

/// A date's number and its count of digits, or its month name.
#[derive(Clone, Copy)]
enum Part {
    Digits(i64, usize),
    Month(i64),
}

fn take_part(rest: &mut &[u8]) -> Option<Part> {
    let length = rest.iter().take(5).take_while(|byte| byte.is_ascii_digit()).count();
    if length > 0 {
        let digits = rest.split_off(..length)?.iter();
        return Some(Part::Digits(
            digits.fold(0, |value, digit| value * 10 + i64::from(digit - b'0')),
            length,
        ));
    }
    let word =
        rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count())?;
    let starts = |month: &&str| {
        month.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let month = MONTHS
        .iter()
        .position(starts)
        .filter(|month| matches!(word.len(), 3 | 4) || word.len() == MONTHS[*month].len())?;
    Some(Part::Month(month as i64 + 1))
}

fn take_separator(rest: &mut &[u8]) -> Option<u8> {
    let separator = *rest.split_off_first().filter(|byte| b"-/., ".contains(byte))?;
    if b".,".contains(&separator) {
        *rest = rest.strip_prefix(b" ").unwrap_or(rest);
    }
    Some(separator)
}

/// Nanoseconds from midnight in UTC, and whether a zone was given, of a time in 12 or 24 hours.
pub fn parse_clock(text: &str) -> Option<(i64, bool)> {
    let (clock, half) = text.split_at_checked(text.len().saturating_sub(2))?;
    let is_late = half.eq_ignore_ascii_case("pm");
    if !is_late && !half.eq_ignore_ascii_case("am") {
        return parse_zoned_time(text);
    }
    let (nanos, false) = parse_zoned_time(clock.trim_end())? else { return None };
    (nanos < HALF_DAY / 12 * 13)
        .then_some((nanos % HALF_DAY + if is_late { HALF_DAY } else { 0 }, false))
}

/// `2026-03-04`, with an optional `T05:06:07` or ` 05:06:07`, fraction and `Z`: the quick, common case.
#[inline]
pub fn plain_moment(text: &[u8]) -> Option<Moment> {
    #[inline(always)]
    fn number(digits: &[u8]) -> Option<i64> {
        let append =
            |value, byte: &u8| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0'));
        digits.iter().try_fold(0, append)
    }
    let (date @ [_, _, _, _, b'-', _, _, b'-', _, _], time) = text.split_first_chunk::<10>()?
    else {
        return None;
    };
    let days = days_since_epoch(number(&date[..4])?, number(&date[5..7])?, number(&date[8..])?)?;
    if time.is_empty() {
        return Some(Moment { days, nanos: 0 });
    }
    let (clock @ [b'T' | b' ', _, _, b':', _, _, b':', _, _], rest) =
        time.split_first_chunk::<9>()?
    else {
        return None;
    };
    let (hours @ ..24, minutes @ ..60, seconds @ ..60) =
        (number(&clock[1..3])?, number(&clock[4..6])?, number(&clock[7..])?)
    else {
        return None;
    };
    let fraction = match rest.strip_suffix(b"Z").unwrap_or(rest) {
        [] => 0,
        [b'.', digits @ ..] if matches!(digits.len(), 1..=9) => {
            number(digits)? * 10_i64.pow(9 - digits.len() as u32)
        }
        _ => return None,
    };
    Some(Moment { days, nanos: ((hours * 60 + minutes) * 60 + seconds) * 1_000_000_000 + fraction })
}

impl Written {
    pub fn parse(text: &str) -> Option<Self> {
        use Part::{Digits, Month};
        let mut rest = text.as_bytes();
        let (first, before) = (take_part(&mut rest)?, take_separator(&mut rest)?);
        let (second, after) = (take_part(&mut rest)?, take_separator(&mut rest)?);
        let is_numeric = before == after && b"-/.".contains(&before);
        let ((year, year_digits), parts, separator) = match (first, second, take_part(&mut rest)?) {
            (Digits(year, 4), Digits(month, ..=2), Digits(day, ..=2)) if is_numeric => {
                ((year, 4), [month, day], None)
            }
            (Digits(one, ..=2), Digits(other, ..=2), Digits(year, digits @ (2 | 4)))
                if is_numeric =>
            {
                ((year, digits), [one, other], Some(before))
            }
            (Digits(day, ..=2), Month(month), Digits(year, digits @ (2 | 4)))
            | (Month(month), Digits(day, ..=2), Digits(year, digits @ (2 | 4)))
            | (Digits(year, digits @ 4), Month(month), Digits(day, ..=2)) => {
                ((year, digits), [month, day], None)
            }
            _ => return None,
        };
        let time = match &text[text.len() - rest.len()..] {
            "" => None,
            time => Some(parse_clock(time.strip_prefix(['T', ' ', ','])?.trim_start())?),
        };
        // The rule of POSIX.
        let century = match (year_digits, year) {
            (4, _) => 0,
            (_, ..69) => 2000,
            _ => 1900,
        };
        Some(Self { year: century + year, parts, separator, has_short_year: century > 0, time })
    }

    /// The moment it stands for. Without an `order`, only if there is just one.
    pub fn moment(&self, order: Option<DateOrder>) -> Option<Moment> {
        let [one, other] = self.parts;
        let month_first = || days_since_epoch(self.year, one, other);
        let day_first = || days_since_epoch(self.year, other, one);
        let days = match (self.separator, order) {
            (None, _) | (_, Some(DateOrder::MonthFirst)) => month_first(),
            (_, Some(DateOrder::DayFirst)) => day_first(),
            _ if one == other => month_first(),
            _ => month_first().xor(day_first()),
        };
        Some(Moment { days: days?, nanos: self.time.map_or(0, |(nanos, _)| nanos) })
    }
}

impl Moment {
    /// The count of `unit` nanoseconds since 1970, if that is whole and fits.
    pub fn in_units(&self, unit: i64) -> Option<i64> {
        // Wider arithmetic is slow in wasm, and within 270 years of 1970 even nanoseconds fit.
        if self.days.abs() < 100_000 {
            let nanos = self.days * NANOS_PER_DAY + self.nanos;
            return Some(nanos / unit).filter(|count| count * unit == nanos);
        }
        let of_days = i128::from(self.days) * i128::from(NANOS_PER_DAY / unit);
        (self.nanos % unit == 0).then_some(of_days + i128::from(self.nanos / unit))?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_path_agrees_with_the_general_one() {
        let (mut random, mut quick) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let mut text = b"2024-02-28T23:50:19.012345678".to_vec();
            text.truncate([10, 19, random.usize(..=29)][random.usize(..3)]);
            text.extend(random.bool().then_some(b'Z'));
            for _ in 0..random.usize(..4) {
                let at = random.usize(..40);
                if let Some(byte) = text.get_mut(at) {
                    *byte = b"012345690-: TZ."[random.usize(..15)];
                }
            }
            let Some(moment) = plain_moment(&text) else { continue };
            let text = String::from_utf8_lossy(&text);
            let general = Written::parse(&text).and_then(|written| written.moment(None));
            let nanos =
                i128::from(moment.days) * i128::from(NANOS_PER_DAY) + i128::from(moment.nanos);
            for unit in [1, 1000, NANOS_PER_DAY] {
                let count =
                    Some(nanos / i128::from(unit)).filter(|_| nanos % i128::from(unit) == 0);
                assert_eq!(moment.in_units(unit), count.and_then(|count| count.try_into().ok()));
            }
            assert!(general == Some(moment), "{text}");
            quick += 1;
        }
        assert!(quick > 5000, "{quick}");
    }
}
