//! Appending tables, whose columns are matched by name.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::demand::{Demand, Window};
use super::limit::windowed;
use super::{Batches, Context, Operator, streams};
use crate::compute::{Batch, common_type, convert, finer_instant};
use crate::error::{Result, error, fail};
use crate::exec::nested_field;
use crate::federation::{cast, is_lossless, unify};
use crate::query::Column;
use crate::query::portable_schema::describe_type;
use crate::query::types::value_type;

/// One of the tables, and what errors call it.
pub type Part = (String, Box<dyn Operator>);

pub struct Union {
    parts: Vec<Part>,
    schema: SchemaRef,
    /// For each column, its position in each part. A part may lack one that is never asked for.
    roots: Vec<Result<Vec<usize>>>,
}

/// A type that holds the values of two different ones.
fn wider_type(left: &DataType, right: &DataType) -> Option<DataType> {
    if is_lossless(right, left, true) {
        return Some(left.clone());
    }
    match (value_type(left), value_type(right)) {
        _ if is_lossless(left, right, true) => Some(right.clone()),
        (left, right) if left == right => Some(left.clone()),
        (left, right) => common_type(left, right).or_else(|| finer_instant(left, right)),
    }
}

fn common_field(known: &Field, other: &Field) -> Option<Field> {
    unify(known, other).or_else(|| {
        let may_be_null = |side: &Field| side.is_nullable() || *side.data_type() == DataType::Null;
        let data_type = wider_type(known.data_type(), other.data_type())?;
        Some(Field::new(known.name(), data_type, may_be_null(known) || may_be_null(other)))
    })
}

fn conform(array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
    let to = field.data_type();
    let conformed = if is_lossless(array.data_type(), to, false) {
        cast(array, to)
    } else {
        convert(array, to)
    };
    conformed.map_err(|error| error.within(&format!("union: column \"{}\"", field.name())))
}

impl Union {
    /// It has the first part's columns. If `is_whole`, every column is output, so no part may have more.
    pub fn new(parts: Vec<Part>, is_whole: bool) -> Result<Self> {
        let first = parts[0].1.schema().clone();
        for (name, part) in parts.iter().filter(|_| is_whole) {
            if let Some(extra) =
                part.schema().fields().iter().find(|field| first.index_of(field.name()).is_err())
            {
                fail!(
                    SchemaMismatch,
                    "union: {name} has a column \"{}\" that the first table lacks; list the columns to keep",
                    extra.name()
                );
            }
        }
        let (mut fields, mut roots) = (Vec::new(), Vec::new());
        for (root, field) in first.fields().iter().enumerate() {
            let mut common = field.as_ref().clone();
            // Columns that share a name are paired in order.
            let repeats =
                first.fields()[..root].iter().filter(|other| other.name() == field.name()).count();
            let others = parts[1..].iter().map(|(name, part)| {
                let column = field.name();
                let own = part.schema().fields().iter().enumerate();
                let Some((root, own)) = own.filter(|(_, own)| own.name() == column).nth(repeats)
                else {
                    fail!(SchemaMismatch, "union: {name} has no column \"{column}\"");
                };
                common = common_field(&common, own).ok_or_else(|| {
                    let [own, known] = [own, &common].map(|side| describe_type(side.data_type()));
                    error!(
                        SchemaMismatch,
                        "union: column \"{column}\" is {own} in {name}, but {known} before it"
                    )
                })?;
                Ok(root)
            });
            roots.push([Ok(root)].into_iter().chain(others).collect());
            fields.push(common);
        }
        let schema = Arc::new(Schema::new_with_metadata(fields, first.metadata().clone()));
        Ok(Self { parts, schema, roots })
    }
}

impl Operator for Union {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn run(&self, demand: Demand, context: &mut Context) -> Result<Batches> {
        let mut streams = Vec::new();
        for (index, (_, part)) in self.parts.iter().enumerate() {
            let (mut needs, mut outputs) = (Demand::default(), Vec::new());
            for Column { root, nested, .. } in &demand.columns {
                let own = self.roots[*root].as_ref().map_err(Clone::clone)?[index];
                let position = needs.add(&Column::top_level(part.schema().fields(), own));
                outputs.push((position, self.schema.fields()[*root].clone(), nested.clone()));
            }
            needs.window = Window { offset: 0, limit: demand.window.end() };
            let change = move |batch: Batch| {
                let columns = outputs.iter().map(|(position, to, nested)| {
                    nested_field(conform(&batch.columns[*position], to)?, nested)
                });
                Ok(Batch { rows: batch.rows, columns: columns.collect::<Result<_>>()? })
            };
            streams.push(streams::map(part.run(needs, context)?, Box::new(change)));
        }
        Ok(windowed(streams::chain(streams), demand.window, context))
    }
}
