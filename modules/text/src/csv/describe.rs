//! A CSV file's columns, from its sample.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_schema::{Field, Fields};
use tablesift::error::{Result, fail};

use super::records::{Dialect, Record, skip_to_line};
use super::{Checks, dialect};
use crate::decoder::{Cursor, at_line};
use crate::infer::{self, Conventions, Evidence};
use crate::options::Options;
use crate::sniff::MOST_COLUMNS;
use crate::spelling::trim;

/// Gives the columns and the number of rows in the sample, and fills in `options`.
pub fn describe(
    mut sample: Cursor,
    options: &mut Options,
    warnings: &mut Vec<String>,
) -> Result<(Fields, u64)> {
    if dialect::guess(sample, options) {
        let first = options.skip_lines.unwrap_or(0) + 1;
        warnings.push(format!("What comes before line {first} is passed over as titles; pass skipLines if it is part of the table."));
    }
    let (mut names, mut columns, rows) =
        if skip_to_line(&mut sample, options.skip_lines.unwrap_or(0) + 1) {
            gather(sample, options)?
        } else {
            Default::default()
        };
    // A delimiter at the end of each line is not a column.
    while names.last().is_some_and(String::is_empty)
        && columns.last().is_some_and(Evidence::is_empty)
    {
        names.pop();
        columns.pop();
    }
    let names = make_distinct(names);
    if rows == 0 && !sample.is_last {
        return Ok((Fields::empty(), 0));
    } else if let Some(unknown) =
        options.column_types.iter().find(|field| !names.contains(field.name()))
    {
        fail!(
            UnknownColumn,
            "columnTypes names \"{}\"; the columns are: {}",
            unknown.name(),
            names.join(", ")
        );
    }
    if options.header == Some(false) && rows > 0 {
        warnings.push(
            "The first row is read as data; pass header: true if it holds the columns' names."
                .into(),
        );
    }

    let is_text =
        |name: &str| options.declared(name).is_some_and(|field| field.data_type().is_string());
    let typed: Vec<_> = columns
        .iter()
        .zip(&names)
        .filter(|(_, name)| !is_text(name))
        .map(|(column, _)| column)
        .collect();
    let conventions = settle_conventions(&typed, sample.is_last, options);
    let fields = names.iter().zip(&columns).map(|(name, column)| match options.declared(name) {
        Some(field) => field.clone(),
        None => {
            Arc::new(Field::new(name, infer::settle(name, column, conventions, warnings), true))
        }
    });
    Ok((fields.collect(), rows))
}

/// The header's cells, what each column holds, and the number of rows.
fn gather(mut sample: Cursor, options: &Options) -> Result<(Vec<String>, Vec<Evidence>, u64)> {
    let (dialect, mut record, mut checks) =
        (Dialect::of(options), Record::default(), Checks::default());
    let (mut names, mut columns, mut rows) = (Vec::new(), Vec::<Evidence>::new(), 0);
    let has_header = options.header == Some(true);
    while let Some(text) = dialect.read(&mut sample, &mut record).map_err(at_line(sample.line))? {
        if dialect.is_blank(&record, text, names.len()) {
            continue;
        }
        let (cells, is_first) =
            (record.cells.iter().map(|cell| dialect.text_of(cell, text)), names.is_empty());
        if is_first || !has_header {
            if cells.len() > MOST_COLUMNS {
                fail!(LimitExceeded, "line {} has more than {MOST_COLUMNS} cells", record.line);
            }
            columns.resize_with(cells.len().max(names.len()), Evidence::default);
            names.resize(columns.len(), String::new());
        }
        if is_first && has_header {
            names = cells
                .map(|name| if dialect.trims { trim(&name) } else { &name }.to_owned())
                .collect();
            continue;
        }
        checks.check(&dialect, &record, text, names.len()).map_err(at_line(record.line))?;
        for (column, cell) in columns.iter_mut().zip(cells) {
            if !trim(&cell).is_empty() && !options.is_null(trim(&cell)) {
                column.add_cell(trim(&cell), record.line);
            }
        }
        rows += 1;
    }
    Ok((names, columns, rows))
}

/// Calls an unnamed third column `column3`, and a second `a` `a_2`. Names in the file come first.
fn make_distinct(names: Vec<String>) -> Vec<String> {
    let mut taken: BTreeSet<_> = names.iter().cloned().collect();
    let mut seen = std::collections::BTreeMap::new();
    let distinct = |(index, name): (usize, String)| {
        let repeats =
            seen.entry(name.clone()).and_modify(|repeats| *repeats += 1).or_insert(1_usize);
        if *repeats == 1 && !name.is_empty() {
            return name;
        }
        let (stem, first) =
            if name.is_empty() { (format!("column{}", index + 1), 1) } else { (name, *repeats) };
        let mut candidates = (first..)
            .map(|count| if count == 1 { stem.clone() } else { format!("{stem}_{count}") });
        candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
    };
    names.into_iter().enumerate().map(distinct).collect()
}

/// Each column that can be read in only one way votes for that way.
fn settle_conventions(columns: &[&Evidence], is_whole: bool, options: &mut Options) -> Conventions {
    // Semicolons are what spreadsheets use where the comma is taken.
    let leans_to_comma = options.delimiter == Some(b';');
    let votes = |separator| {
        columns.iter().filter(|column| column.decimal_separator() == Some(separator)).count()
    };
    let (points, commas) = (votes(b'.'), votes(b','));
    // Between commas, `1.234` has a decimal point whatever other columns hold.
    let presumed = columns
        .iter()
        .filter(|column| options.delimiter == Some(b',') && column.has_ambiguous_points())
        .count();
    let is_comma = commas > points + presumed || commas == points && leans_to_comma;
    let is_separator_known =
        options.decimal_separator.is_some() || if is_comma { commas > 0 } else { points > 0 };
    options.groups_thousands.get_or_insert(is_separator_known);
    options.decimal_separator.get_or_insert(if is_comma { b',' } else { b'.' });
    let is_order_given = options.date_order.is_some();
    options.date_order = options.date_order.or_else(|| infer::date_order(columns));
    Conventions { spelling: options.spelling(), is_order_given, is_whole }
}
