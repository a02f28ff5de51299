//! The ways in which people write numbers, dates and booleans.

mod date;
mod number;

pub use date::{DateOrder, Written, parse_clock};
pub use number::{Number, plain_float, plain_integer};

/// The conventions of one file.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub decimal_separator: u8,
    pub date_order: Option<DateOrder>,
}

pub fn parse_boolean(text: &str) -> Option<bool> {
    let is_true = text.eq_ignore_ascii_case("true");
    (is_true || text.eq_ignore_ascii_case("false")).then_some(is_true)
}

/// The text without the padding of aligned exports, or the end-of-file mark of DOS.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => text,
        _ => text.trim_matches([' ', '\t', '\u{A0}', '\u{1A}']),
    }
}
