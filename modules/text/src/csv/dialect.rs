//! Guessing a file's delimiter and quoting: each candidate is tried on its first rows.

use super::layout::Preview;
use super::records::{Dialect, Record, skip_to_line};
use crate::decoder::Cursor;
use crate::options::Options;

/// A later one wins a tie: commas turn up inside cells far more often than the others.
const DELIMITERS: [u8; 4] = *b",|;\t";

/// The delimiter that a first line such as `sep=;` gives to Excel.
fn announced_delimiter(text: &str) -> Option<u8> {
    match text.strip_prefix('"').unwrap_or(text).as_bytes() {
        [b's', b'e', b'p', b'=', delimiter @ ..0x80, b'\r' | b'\n' | b'"', ..] => Some(*delimiter),
        _ => None,
    }
}

/// How many lines of the whole sample have quotes that the dialect cannot make sense of.
fn faults(mut sample: Cursor, dialect: &Dialect) -> usize {
    const ENOUGH: usize = 100;
    let (mut record, mut faults) = (Record::default(), 0);
    while faults < ENOUGH {
        match dialect.read(&mut sample, &mut record) {
            Ok(None) => break,
            Ok(Some(_)) => faults += usize::from(record.has_stray_quote),
            Err(_) if skip_to_line(&mut sample, record.line + 1) => faults += 1,
            Err(_) => return faults + 1,
        }
    }
    faults
}

/// The quoting that makes the most sense of the sample under one delimiter.
fn with_best_quoting(sample: Cursor, delimiter: u8, options: &Options) -> (Dialect, Preview) {
    let usual = Dialect { delimiter, ..Dialect::of(options) };
    let mut best = (usual, Preview::new(sample, &usual));
    let has_backslashes = || {
        memchr::memchr_iter(b'\\', sample.text.as_bytes())
            .any(|at| sample.text[at..].starts_with("\\\""))
    };
    let backslashed = Dialect { escape: b'\\', ..usual };
    if options.escape.is_none()
        && has_backslashes()
        && faults(sample, &backslashed) < faults(sample, &usual)
    {
        best = (backslashed, Preview::new(sample, &backslashed));
    }
    // Many programs write tabs without any quoting.
    if options.quote.is_none() && delimiter == b'\t' && best.1.faults > 0 {
        let unquoted = Dialect { quote: None, ..usual };
        best = (unquoted, Preview::new(sample, &unquoted));
    }
    best
}

/// Fills in the options that say how to split the file and where its table starts. Gives
/// whether it passed over lines that could be part of the table.
pub fn guess(mut sample: Cursor, options: &mut Options) -> bool {
    let announced = announced_delimiter(sample.text);
    let skipped = options.skip_lines.unwrap_or(announced.is_some().into());
    if !skip_to_line(&mut sample, skipped + 1) {
        sample.text = "";
    }
    let given = options.delimiter.or(announced);
    let delimiters = given.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
    let candidates: Vec<_> = (delimiters.iter())
        .map(|delimiter| {
            let (dialect, preview) = with_best_quoting(sample, *delimiter, options);
            (dialect, preview.layout(options.skip_lines.is_none()), preview)
        })
        .collect();
    let tables = candidates.iter().filter(|(dialect, layout, preview)| {
        let is_decimals = dialect.delimiter == b',' && preview.is_column_of_decimals();
        (layout.merit.is_split || preview.starts_split()) && !is_decimals
    });
    let best = tables.reduce(|best, next| if next.1.merit >= best.1.merit { next } else { best });
    // A table of one column takes a delimiter that it does not contain.
    let absent = || {
        [0, 2, 3, 1]
            .iter()
            .filter_map(|index| candidates.get(*index))
            .find(|candidate| !candidate.2.is_ever_split())
    };
    let (dialect, layout, _) = best.or_else(absent).unwrap_or(&candidates[0]);
    options.delimiter = Some(dialect.delimiter);
    options.quote = Some(dialect.quote);
    options.escape = dialect.quote.map(|_| dialect.escape);
    options.trim = Some(dialect.trims);
    options.skip_lines = Some(skipped.max(layout.skip_lines));
    options.header.get_or_insert(layout.has_header);
    layout.has_doubtful_titles
}
