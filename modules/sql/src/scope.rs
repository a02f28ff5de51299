//! The tables of one `SELECT`, and finding their columns.

use arrow_schema::{DataType, Fields, SchemaRef};
use sqlparser::ast::Ident;
use tablesift::error::{Result, error, fail};
use tablesift::query::Column;

use crate::Catalog;
use crate::term::Term;

/// A table in `FROM`.
pub struct Table {
    /// Its name in the catalog.
    pub name: String,
    /// Its name in the statement.
    pub alias: String,
    pub schema: SchemaRef,
    /// The columns that `USING` has merged into those of an earlier table.
    pub merged: Vec<String>,
}

#[derive(Default)]
pub struct Scope {
    pub tables: Vec<Table>,
}

/// The position of the name that `ident` spells. Without quotes, case counts only to tell names apart.
pub fn position_of<'a>(
    ident: &Ident,
    names: impl Iterator<Item = &'a String> + Clone,
) -> Option<usize> {
    names.clone().position(|name| *name == ident.value).or_else(|| {
        let lower = ident.value.to_lowercase();
        let mut alike = names.enumerate().filter(|(_, name)| name.to_lowercase() == lower);
        let (position, _) = alike.next().filter(|_| ident.quote_style.is_none())?;
        alike.next().is_none().then_some(position)
    })
}

pub fn dotted(parts: &[Ident]) -> String {
    parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".")
}

/// The name, as the schema spells it, of the column or nested field at `parts`.
fn spelled(fields: &Fields, parts: &[Ident]) -> Option<String> {
    let (first, rest) = parts.split_first()?;
    let field = &fields[position_of(first, fields.iter().map(|field| field.name()))?];
    match field.data_type() {
        _ if rest.is_empty() => Some(field.name().clone()),
        DataType::Struct(children) => {
            Some(format!("{}.{}", field.name(), spelled(children, rest)?))
        }
        _ => None,
    }
}

impl Table {
    /// The table of the catalog that `parts` spell.
    pub fn find(parts: &[Ident], catalog: &Catalog) -> Result<Self> {
        let whole = Ident { value: dotted(parts), ..parts[0].clone() };
        let names = catalog.tables.iter().map(|(name, _)| name);
        let Some(position) = position_of(&whole, names.clone()) else {
            let known = names.take(20).map(String::as_str).collect::<Vec<_>>().join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            fail!(UnknownSource, "SQL: unknown table \"{}\"; the tables are: {known}", whole.value);
        };
        let (name, schema) = catalog.tables[position].clone();
        let Some(schema) = schema else {
            catalog.undescribed.replace(Some(name));
            fail!(Internal, "a table has not been described");
        };
        Ok(Self { alias: name.clone(), name, schema, merged: Vec::new() })
    }

    pub fn column(&self, parts: &[Ident]) -> Option<String> {
        let name = dotted(parts);
        Column::find(&self.schema, &name)
            .map(|_| name)
            .or_else(|| spelled(self.schema.fields(), parts))
    }
}

impl Scope {
    /// The table that the statement calls `ident`.
    pub fn table(&self, ident: &Ident) -> Option<usize> {
        position_of(ident, self.tables.iter().map(|table| &table.alias))
    }

    pub fn column(&self, parts: &[Ident]) -> Result<Term> {
        let qualified = parts.split_first().filter(|(_, rest)| !rest.is_empty());
        let qualified = qualified.and_then(|(first, rest)| Some((self.table(first)?, rest)));
        if let Some((table, rest)) = qualified
            && let Some(name) = self.tables[table].column(rest)
        {
            return Ok(Term::Column { table, name });
        }
        let mut found = self.tables.iter().enumerate().filter_map(|(position, table)| {
            Some((position, table.column(parts).filter(|name| !table.merged.contains(name))?))
        });
        match (found.next(), found.next(), qualified, &self.tables[..]) {
            (Some((table, name)), None, ..) => Ok(Term::Column { table, name }),
            (Some((first, name)), Some((second, _)), ..) => {
                let [first, second] = [first, second].map(|table| &self.tables[table].alias);
                fail!(
                    InvalidQuery,
                    "SQL: column \"{name}\" is ambiguous; write {first}.{name} or {second}.{name}"
                )
            }
            (_, _, Some((table, rest)), _) => self.unknown(table, rest),
            (.., [_]) => self.unknown(0, parts),
            _ => Err(error!(
                UnknownColumn,
                "SQL: none of the tables has a column \"{}\"",
                dotted(parts)
            )),
        }
    }

    /// Fails with the engine's own account of a name that a table lacks.
    fn unknown(&self, table: usize, parts: &[Ident]) -> Result<Term> {
        let (Table { alias, schema, .. }, name) = (&self.tables[table], dotted(parts));
        Column::resolve(schema, &name)
            .map_err(|error| error.within(&format!("table \"{alias}\"")))?;
        Ok(Term::Column { table, name })
    }
}
