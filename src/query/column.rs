//! Finding the column, or nested field, that a name refers to.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Fields, Schema};

use crate::error::{Result, ScanError, error, fail};
use crate::plain::Plain;

/// A top-level column, or a field reached from one through structs.
#[derive(Clone, Debug)]
pub struct Column {
    /// The position of the top-level column.
    pub root: usize,
    /// The position of the field within each struct on the way down.
    pub nested: Vec<usize>,
    /// The field under its full name; nullable if it or any struct above it is.
    pub field: FieldRef,
}

impl Column {
    /// The one column or nested field of `schema` that is called `name`.
    pub fn find(schema: &Schema, name: &str) -> Option<Self> {
        find(schema.fields(), name).ok()?
    }

    /// As [`Self::find`], with an error that says what is wrong with the name.
    pub fn resolve(schema: &Schema, name: &str) -> Result<Self> {
        find(schema.fields(), name)?.ok_or_else(|| unknown(schema.fields(), name))
    }

    /// The top-level column at `root`.
    pub fn top_level(fields: &Fields, root: usize) -> Self {
        Self { root, nested: Vec::new(), field: fields[root].clone() }
    }

    /// The field reached from this one through the structs' fields at `nested`.
    pub fn below(&self, nested: &[usize]) -> Self {
        let mut column = self.clone();
        for position in nested {
            let DataType::Struct(children) = column.field.data_type() else { break };
            let Some(child) = children.get(*position) else { break };
            let name = format!("{}.{}", column.field.name(), child.name());
            let nullable = column.field.is_nullable() || child.is_nullable();
            column.field = Arc::new(child.as_ref().clone().with_name(name).with_nullable(nullable));
            column.nested.push(*position);
        }
        column
    }

    /// Its root and its nested positions, which tell it from every other column of its schema.
    pub fn path(&self) -> Vec<usize> {
        [&[self.root], &self.nested[..]].concat()
    }

    /// The name in a predicate's `{property}`.
    pub fn name_in(reference: &Plain) -> Result<String> {
        let name = match reference.get("property") {
            Plain::Text(name) => Some(name.clone()),
            Plain::List(path) => {
                let parts: Option<Vec<_>> = path.iter().map(Plain::as_text).collect();
                parts.map(|parts| parts.join("."))
            }
            _ => None,
        };
        let is_known = |(key, _): &(String, Plain)| key == "property" || key == "quoted";
        match name {
            Some(name) if !name.is_empty() && reference.entries().iter().all(is_known) => Ok(name),
            _ => fail!(
                InvalidQuery,
                "expected a column, as {{property: name}}, not {}",
                reference.describe()
            ),
        }
    }
}

/// Finds many columns of one schema by name.
pub struct Finder<'a> {
    fields: &'a Fields,
    /// The position of each top-level name; `None` if it is repeated.
    roots: BTreeMap<&'a str, Option<usize>>,
}

impl<'a> Finder<'a> {
    /// For these top-level columns.
    pub fn new(fields: &'a Fields) -> Self {
        let mut roots = BTreeMap::new();
        for (index, field) in fields.iter().enumerate() {
            let position = roots.entry(field.name().as_str());
            position.and_modify(|position| *position = None).or_insert(Some(index));
        }
        Self { fields, roots }
    }

    /// The column called `name`; failing that, the nested field it spells.
    pub fn find(&self, name: &str) -> Result<Column> {
        match self.roots.get(name) {
            Some(Some(root)) => Ok(Column::top_level(self.fields, *root)),
            Some(None) => Err(ambiguous(name)),
            None => find(self.fields, name)?.ok_or_else(|| unknown(self.fields, name)),
        }
    }
}

/// The columns that one query uses, each once. A column's position here is its *slot*.
pub(super) struct Columns<'a> {
    finder: Finder<'a>,
    slots: BTreeMap<Vec<usize>, usize>,
    pub used: Vec<Column>,
}

impl<'a> Columns<'a> {
    pub fn new(fields: &'a Fields) -> Self {
        Self { finder: Finder::new(fields), slots: BTreeMap::new(), used: Vec::new() }
    }

    /// The slot of the column or nested field called `name`.
    pub fn slot(&mut self, name: &str) -> Result<usize> {
        Ok(self.slot_of(&self.finder.find(name)?))
    }

    pub fn slot_of(&mut self, column: &Column) -> usize {
        *self.slots.entry(column.path()).or_insert_with(|| {
            self.used.push(column.clone());
            self.used.len() - 1
        })
    }
}

fn unknown(fields: &Fields, name: &str) -> ScanError {
    const SHOWN: usize = 20;
    let names = || fields.iter().map(|field| field.name().as_str());
    if let Some(near) = names().find(|other| other.eq_ignore_ascii_case(name)) {
        return error!(UnknownColumn, "unknown column \"{name}\"; did you mean \"{near}\"?");
    }
    let shown = names().take(SHOWN).collect::<Vec<_>>().join(", ");
    let more = if fields.len() > SHOWN { ", …" } else { "" };
    error!(UnknownColumn, "unknown column \"{name}\"; the columns are: {shown}{more}")
}

fn ambiguous(name: &str) -> ScanError {
    error!(InvalidQuery, "more than one column is called \"{name}\"")
}

/// Names may hold dots themselves, so every struct whose name starts `path` is tried.
fn find(fields: &Fields, path: &str) -> Result<Option<Column>> {
    let mut exact = (0..fields.len()).filter(|index| fields[*index].name() == path);
    match (exact.next(), exact.next()) {
        (Some(index), None) => return Ok(Some(Column::top_level(fields, index))),
        (Some(_), Some(_)) => return Err(ambiguous(path)),
        _ => {}
    }
    let mut found = None;
    for (root, parent) in fields.iter().enumerate() {
        let rest = path.strip_prefix(parent.name().as_str());
        let rest = rest.and_then(|rest| rest.strip_prefix('.'));
        let (Some(rest), DataType::Struct(children)) = (rest, parent.data_type()) else {
            continue;
        };
        let Some(child) = find(children, rest)? else { continue };
        if found.is_some() {
            fail!(InvalidQuery, "more than one nested field is called \"{path}\"");
        }
        found = Some(Column::top_level(fields, root).below(&child.path()));
    }
    Ok(found)
}
