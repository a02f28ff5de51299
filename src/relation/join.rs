//! An inner equi-join. The right side is kept in memory and the left streams past it, so rows come
//! in the left's order, then the right's.

use std::rc::Rc;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::demand::{Demand, comparable};
use super::limit::windowed;
use super::memory::Share;
use super::streams::{self, Sink, Steps};
use super::{Batches, Context, Operator};
use crate::compute::{
    ABSENT, Batch, Interner, Pick, Store, common_type, convert, exact_floats, in_nanoseconds,
};
use crate::error::{Result, fail};
use crate::query::portable_schema::type_name;
use crate::query::types::value_type;
use crate::query::{Column, Domain};

/// One input of a join.
pub struct Side {
    pub input: Box<dyn Operator>,
    /// Put before the names of its columns.
    pub prefix: String,
    pub keys: Vec<String>,
}

/// What both sides of one key are turned into, so that equal values have equal keys.
#[derive(Clone)]
enum KeyForm {
    Unchanged,
    Float,
    Exact(DataType),
    Nanoseconds,
}

impl KeyForm {
    fn of(left: &Field, right: &Field) -> Result<Self> {
        let types = [left, right].map(|side| value_type(side.data_type()));
        let domains = Domain::of(types[0]).zip(Domain::of(types[1]));
        let Some(domains) = domains.filter(|(left, right)| left.compares_with(*right)) else {
            let [left, right] = [left, right].map(|side| {
                format!("column \"{}\" ({})", side.name(), type_name(side.data_type()))
            });
            fail!(TypeMismatch, "join cannot compare {left} with {right}");
        };
        Ok(match (domains, common_type(types[0], types[1])) {
            _ if types[0] == types[1] || types.contains(&&DataType::Null) => Self::Unchanged,
            (_, Some(DataType::Float64)) => Self::Float,
            (_, Some(exact)) => Self::Exact(exact),
            ((Domain::Text | Domain::Binary | Domain::Uuid, _), _) => Self::Unchanged,
            ((left, right), _) if left == right => Self::Unchanged,
            _ => Self::Nanoseconds,
        })
    }
}

/// Where a side's keys are in its batches.
struct KeyColumns(Vec<(usize, KeyForm)>);

impl KeyColumns {
    fn of(&self, batch: &Batch) -> Result<Vec<ArrayRef>> {
        let keys = self.0.iter().map(|(position, form)| match (&batch.columns[*position], form) {
            (key, KeyForm::Unchanged) => Ok(key.clone()),
            (key, KeyForm::Float) => exact_floats(key),
            (key, KeyForm::Exact(to)) => convert(key, to),
            (key, KeyForm::Nanoseconds) => in_nanoseconds(key),
        });
        keys.collect()
    }
}

pub struct Join {
    inputs: [Box<dyn Operator>; 2],
    keys: [Vec<Column>; 2],
    forms: Vec<KeyForm>,
    schema: SchemaRef,
}

impl Join {
    pub fn new(sides: [Side; 2]) -> Result<Self> {
        let (mut fields, mut keys) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (side, keys) in sides.iter().zip(&mut keys) {
            let schema = side.input.schema();
            for field in schema.fields() {
                fields.push(field.as_ref().clone().with_name(format!(
                    "{}{}",
                    side.prefix,
                    field.name()
                )));
            }
            for key in &side.keys {
                keys.push(comparable(schema, key, "join")?);
            }
        }
        if keys[0].is_empty() || keys[0].len() != keys[1].len() {
            fail!(InvalidQuery, "join needs as many left columns as right ones, and at least one");
        }
        let forms = keys[0]
            .iter()
            .zip(&keys[1])
            .map(|(left, right)| KeyForm::of(&left.field, &right.field));
        let forms = forms.collect::<Result<_>>()?;
        let schema =
            Arc::new(Schema::new_with_metadata(fields, sides[0].input.schema().metadata().clone()));
        Ok(Self { inputs: sides.map(|side| side.input), keys, forms, schema })
    }
}

impl Operator for Join {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn run(&self, demand: Demand, context: &mut Context) -> Result<Batches> {
        let left_width = self.inputs[0].schema().fields().len();
        let (mut needs, mut outputs) = ([Demand::default(), Demand::default()], Vec::new());
        for column in &demand.columns {
            let side = usize::from(column.root >= left_width);
            let own = Column { root: column.root - side * left_width, ..column.clone() };
            outputs.push((side, needs[side].add(&own)));
        }
        let widths = [needs[0].columns.len(), needs[1].columns.len()];
        let keys = [0, 1].map(|side| {
            KeyColumns(
                needs[side].add_all(&self.keys[side]).into_iter().zip(self.forms.clone()).collect(),
            )
        });
        let [left, right] = needs;
        let (left, right) =
            (self.inputs[0].run(left, context)?, self.inputs[1].run(right, context)?);
        let table = Lookup {
            rows: Store::default(),
            links: Vec::new(),
            chains: Vec::new(),
            widths,
            outputs,
            memory: context.memory.share("the joined table"),
        };
        let build = Build { table, interner: Interner::default(), keys, left };
        Ok(windowed(streams::drain(right, Box::new(build)), demand.window, context))
    }
}

/// The right side's rows, by key.
struct Lookup {
    rows: Store,
    /// Each row, and the link of the next with the same key.
    links: Vec<(Pick, u32)>,
    /// The first and the last link of each key.
    chains: Vec<(u32, u32)>,
    /// How many of each side's columns are output.
    widths: [usize; 2],
    /// The side and the position of each output column.
    outputs: Vec<(usize, usize)>,
    memory: Share,
}

struct Build {
    table: Lookup,
    interner: Interner,
    keys: [KeyColumns; 2],
    left: Batches,
}

impl Sink for Build {
    fn push(&mut self, mut batch: Batch) -> Result<()> {
        let Lookup { rows, links, chains, widths, memory, .. } = &mut self.table;
        let ids = self.interner.add(&self.keys[1].of(&batch)?)?;
        batch.columns.truncate(widths[1]);
        let part = rows.push(batch);
        for (id, row) in ids.into_iter().zip(0..) {
            let link = links.len() as u32;
            links.push((Pick { part, row }, ABSENT));
            match chains.get_mut(id as usize) {
                Some((_, last)) => links[std::mem::replace(last, link) as usize].1 = link,
                None => chains.push((link, link)),
            }
        }
        memory.set(
            rows.bytes()
                + size_of_val(&links[..])
                + size_of_val(&chains[..])
                + self.interner.bytes(),
        )
    }

    fn finish(self: Box<Self>) -> Result<Batches> {
        let Self { table, mut interner, keys: [keys, _], left } = *self;
        if table.links.is_empty() {
            return Ok(streams::none());
        }
        let table = Rc::new(table);
        Ok(streams::flat_map(
            left,
            Box::new(move |batch| {
                Ok(matches(table.clone(), interner.find(&keys.of(&batch)?)?, batch))
            }),
        ))
    }
}

/// The joined rows of one left batch, whose keys are `ids`. One key may match any number of rows.
fn matches(table: Rc<Lookup>, ids: Vec<u32>, batch: Batch) -> Steps {
    let mut left = Store::default();
    left.push(batch);
    let most = left.batch_rows().min(table.rows.batch_rows());
    let (mut next_row, mut link) = (0, ABSENT);
    let mut picks = [Vec::new(), Vec::new()];
    Box::new(move || {
        while picks[0].len() < most {
            if let Some((right, next)) = table.links.get(link as usize) {
                picks[0].push(Pick { part: 0, row: next_row as u32 - 1 });
                picks[1].push(*right);
                link = *next;
            } else if let Some(id) = ids.get(next_row) {
                link = table.chains.get(*id as usize).map_or(ABSENT, |(first, _)| *first);
                next_row += 1;
            } else {
                break;
            }
        }
        if picks[0].is_empty() {
            return Ok(None);
        }
        let sides =
            [left.take(table.widths[0], &picks[0])?, table.rows.take(table.widths[1], &picks[1])?];
        let rows = sides[0].rows.min(sides[1].rows);
        picks.iter_mut().for_each(|picks| drop(picks.drain(..rows)));
        let column =
            |(side, position): &(usize, usize)| sides[*side].columns[*position].slice(0, rows);
        Ok(Some(Batch { rows, columns: table.outputs.iter().map(column).collect() }))
    })
}
