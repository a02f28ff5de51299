//! Delimited text.

mod describe;
mod dialect;
mod layout;
mod marks;
mod records;

use arrow_schema::Fields;
use tablesift::error::{Result, fail};

pub use self::describe::describe;
use self::records::{Dialect, Record, skip_to_line};
use crate::column::{Array, Column, Kind};
use crate::decoder::{Cursor, Rows, at_line};
use crate::options::Options;
use crate::spelling::{is_solid, trim};

/// Holds records to the width of their table.
#[derive(Default)]
struct Checks {
    has_seen_short_row: bool,
    has_seen_full_row: bool,
}

impl Checks {
    /// Spreadsheets leave out a row's last, empty cells; but so does a download that was cut off.
    #[inline]
    fn check(
        &mut self,
        dialect: &Dialect,
        record: &Record,
        text: &str,
        width: usize,
    ) -> Result<()> {
        let count = record.cells.len();
        if count > width && !record.cells[width..].iter().all(|cell| dialect.is_empty(cell, text)) {
            fail!(
                InvalidData,
                "it has {count} cells, but the table has {width} columns; check its quotes, or pass delimiter, skipLines or header"
            );
        } else if count < width
            && !record.is_terminated
            && self.has_seen_full_row
            && !self.has_seen_short_row
        {
            fail!(
                InvalidData,
                "the file ends after {count} of the row's {width} cells; is it truncated?"
            );
        }
        self.has_seen_short_row |= count < width;
        self.has_seen_full_row |= count >= width;
        Ok(())
    }
}

/// The columns being built from a file's records.
pub struct Table {
    options: Options,
    dialect: Dialect,
    record: Record,
    checks: Checks,
    awaits_header: bool,
    columns: Vec<Option<Column>>,
    /// Whether a cell that starts with this byte needs no trimming there, and cannot mean null.
    starts_value: [bool; 256],
}

impl Table {
    pub fn new(options: &Options, fields: &Fields, wanted: Option<&[String]>) -> Result<Self> {
        let mut columns = Vec::new();
        for field in fields {
            let (name, is_declared) = (field.name(), options.declared(field.name()).is_some());
            if field.data_type().is_nested() {
                fail!(
                    Unsupported,
                    "columnTypes gives \"{name}\" a nested type, which CSV cannot hold"
                );
            }
            let is_wanted = wanted.is_none_or(|wanted| wanted.contains(name));
            columns.push(
                is_wanted
                    .then(|| Column::new(field, name.clone(), is_declared, options.spelling()))
                    .transpose()?,
            );
        }
        let starts_null =
            |byte| options.null_values.iter().any(|null| null.as_bytes().starts_with(&[byte]));
        Ok(Self {
            starts_value: std::array::from_fn(|byte| {
                is_solid(byte as u8) && !starts_null(byte as u8)
            }),
            options: options.clone(),
            dialect: Dialect::of(options),
            record: Record::default(),
            checks: Checks::default(),
            awaits_header: options.header == Some(true),
            columns,
        })
    }

    /// `text` starts with the record, and may run on.
    fn add_record(&mut self, text: &str) -> Result<()> {
        let Self { options, dialect, record, starts_value, .. } = self;
        self.checks.check(dialect, record, text, self.columns.len())?;
        for (index, column) in self.columns.iter_mut().enumerate() {
            let (Some(column), cell) = (column, record.cells.get(index)) else { continue };
            if let Some((onward, length)) = cell.and_then(|cell| cell.verbatim(text))
                && starts_value[usize::from(onward[0])]
                && column.push_plain(onward, length)
            {
                continue;
            }
            let cell = cell.map(|cell| dialect.text_of(cell, text));
            add_cell(column, &cell.unwrap_or_default(), options)?;
        }
        Ok(())
    }
}

#[inline(never)]
fn add_cell(column: &mut Column, cell: &str, options: &Options) -> Result<()> {
    let bare = trim(cell);
    if cell.is_empty() || bare.is_empty() && column.kind != Kind::Text || options.is_null(bare) {
        column.push_null();
        return Ok(());
    }
    column.push(cell)
}

impl Rows for Table {
    fn read_row(&mut self, cursor: &mut Cursor) -> Result<bool> {
        if !skip_to_line(cursor, self.options.skip_lines.unwrap_or(0) + 1) {
            return Ok(false);
        }
        loop {
            let onward = cursor.text;
            let read = self.dialect.read(cursor, &mut self.record).map_err(at_line(cursor.line));
            let Some(text) = read? else { return Ok(false) };
            let width = if self.awaits_header { 0 } else { self.columns.len() };
            if !self.dialect.is_blank(&self.record, text, width)
                && !std::mem::take(&mut self.awaits_header)
            {
                return self.add_record(onward).map(|()| true).map_err(at_line(self.record.line));
            }
        }
    }

    fn take(&mut self) -> Vec<Option<Array>> {
        self.columns.iter_mut().map(|column| column.as_mut().map(Column::take)).collect()
    }
}
