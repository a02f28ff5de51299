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

/// The columns that one query uses, each once. A column's position here is its *slot*.
pub(super) struct Columns<'a> {
    fields: &'a Fields,
    /// The position of each top-level name; `None` if it is repeated.
    roots: BTreeMap<&'a str, Option<usize>>,
    slots: BTreeMap<String, usize>,
    pub used: Vec<Column>,
}

impl<'a> Columns<'a> {
    pub fn new(fields: &'a Fields) -> Self {
        let mut roots = BTreeMap::new();
        for (index, field) in fields.iter().enumerate() {
            let position = roots.entry(field.name().as_str());
            position.and_modify(|position| *position = None).or_insert(Some(index));
        }
        Self { fields, roots, slots: BTreeMap::new(), used: Vec::new() }
    }

    /// The slot of the column called `name`; failing that, of the nested field it spells.
    pub fn slot(&mut self, name: &str) -> Result<usize> {
        if let Some(slot) = self.slots.get(name) {
            return Ok(*slot);
        }
        let column = match self.roots.get(name) {
            Some(Some(root)) => Some(top_level(self.fields, *root)),
            Some(None) => return Err(ambiguous(name)),
            None => find(self.fields, name)?,
        };
        let column = column.ok_or_else(|| self.unknown(name))?;
        self.slots.insert(name.into(), self.used.len());
        self.used.push(column);
        Ok(self.used.len() - 1)
    }

    /// The slot of a top-level column, even one whose name is repeated.
    pub fn root_slot(&mut self, root: usize) -> usize {
        let fields = self.fields;
        self.slot(fields[root].name()).unwrap_or_else(|_| {
            self.used.push(top_level(fields, root));
            self.used.len() - 1
        })
    }

    fn unknown(&self, name: &str) -> ScanError {
        const SHOWN: usize = 20;
        let names = || self.fields.iter().map(|field| field.name().as_str());
        if let Some(near) = names().find(|other| other.eq_ignore_ascii_case(name)) {
            return error!(UnknownColumn, "unknown column \"{name}\"; did you mean \"{near}\"?");
        }
        let shown = names().take(SHOWN).collect::<Vec<_>>().join(", ");
        let more = if self.fields.len() > SHOWN { ", …" } else { "" };
        error!(UnknownColumn, "unknown column \"{name}\"; the columns are: {shown}{more}")
    }
}

fn top_level(fields: &Fields, root: usize) -> Column {
    Column { root, nested: Vec::new(), field: fields[root].clone() }
}

fn ambiguous(name: &str) -> ScanError {
    error!(InvalidQuery, "more than one column is called \"{name}\"")
}

/// Names may hold dots themselves, so every struct whose name starts `path` is tried.
fn find(fields: &Fields, path: &str) -> Result<Option<Column>> {
    let mut exact = (0..fields.len()).filter(|index| fields[*index].name() == path);
    match (exact.next(), exact.next()) {
        (Some(index), None) => return Ok(Some(top_level(fields, index))),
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
        let nullable = parent.is_nullable() || child.field.is_nullable();
        let field = child.field.as_ref().clone().with_name(path).with_nullable(nullable);
        let nested = [child.root].into_iter().chain(child.nested).collect();
        found = Some(Column { root, nested, field: Arc::new(field) });
    }
    Ok(found)
}
