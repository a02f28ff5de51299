//! A relational query as a source, which is how hosts plan it and run it.

use std::rc::Rc;
use std::sync::Arc;

use arrow_schema::{FieldRef, Schema, SchemaRef};
use futures::stream::{self, StreamExt};

use super::demand::Demand;
use super::memory::Memory;
use super::{Batches, Context, Operator, Request, TableScan, Tables, streams};
use crate::compute::Batch;
use crate::error::{Result, error};
use crate::exec::output_batch;
use crate::query::{Column, Plan};
use crate::source::{Description, Reader, Report, Rows, Scan, Source};

/// What one of a query's scans reads.
pub struct Input {
    /// The table's schema, as the query was planned with it.
    pub schema: SchemaRef,
    /// The table, opened for that scan.
    pub source: Rc<dyn Source>,
    /// Called before each stretch of reading it. Only one input is read at a time.
    pub enter: Box<dyn Fn()>,
}

impl Input {
    /// Its schema, with the types that the source really gives.
    fn given_schema(&self) -> SchemaRef {
        let given = &self.source.description().schema;
        if given.fields().iter().map(|field| field.name()).eq(self
            .schema
            .fields()
            .iter()
            .map(|field| field.name()))
        {
            return given.clone();
        }
        let as_given = |field: &FieldRef| {
            given.fields().find(field.name()).map_or(field, |(_, given)| given).clone()
        };
        let fields: Vec<_> = self.schema.fields().iter().map(as_given).collect();
        Arc::new(Schema::new_with_metadata(fields, given.metadata().clone()))
    }
}

/// The result of a [`Request`]. It is scanned whole: the request holds all that is asked.
pub struct Relation {
    root: Box<dyn Operator>,
    memory_limit: u64,
    inputs: Vec<Rc<Input>>,
    description: Description,
}

impl Relation {
    /// Checks a request, and gives its result's schema and the scans that it needs, in order.
    pub fn plan(request: &Request, tables: &mut Tables) -> Result<(SchemaRef, Vec<TableScan>)> {
        let (root, mut scans) = (request.bind(tables)?, Vec::new());
        let open = &mut |scan| {
            scans.push(scan);
            Ok(streams::none())
        };
        let context = &mut Context {
            open,
            memory: Memory::new(request.memory_limit()?),
            limit_met: Rc::default(),
        };
        drop(run_whole(&*root, context)?);
        Ok((root.schema().clone(), scans))
    }

    /// Binds a request to an input for each of the scans that [`Self::plan`] gave.
    pub fn new(request: &Request, inputs: Vec<Input>) -> Result<Self> {
        let root = request.bind(&mut |index, _| {
            inputs
                .get(index)
                .map(Input::given_schema)
                .ok_or_else(|| error!(Internal, "scan {index} has no input"))
        })?;
        let source_type = inputs[0].source.description().source_type;
        let description =
            Description { source_type, schema: root.schema().clone(), row_count: None };
        let inputs = inputs.into_iter().map(Rc::new).collect();
        Ok(Self { root, memory_limit: request.memory_limit()?, inputs, description })
    }
}

fn run_whole(root: &dyn Operator, context: &mut Context) -> Result<Batches> {
    let fields = root.schema().fields();
    let columns: Vec<_> = (0..fields.len()).map(|root| Column::top_level(fields, root)).collect();
    root.run(Demand::of(&columns), context)
}

impl Source for Relation {
    fn description(&self) -> &Description {
        &self.description
    }

    fn name(&self) -> Option<&str> {
        None
    }

    fn scan(self: Rc<Self>, plan: Rc<Plan>, reader: Reader, report: Rc<Report>) -> Result<Rows> {
        let (mut reports, limit_met) = (Vec::new(), Rc::default());
        let open = &mut |needed: TableScan| -> Result<Batches> {
            let input = self.inputs[needed.table.index].clone();
            let plan = needed.plan(&input.source.description().schema)?;
            let mut scan = Scan::with_plan(input.source.clone(), plan, reader.host().clone())?;
            reports.push(scan.report().clone());
            Ok(Box::pin(stream::poll_fn(move |context| {
                (input.enter)();
                let next = scan.poll_next_unpin(context);
                next.map_ok(|batch| Batch {
                    rows: batch.num_rows(),
                    columns: batch.columns().to_vec(),
                })
            })))
        };
        let context = &mut Context {
            open,
            memory: Memory::new(self.memory_limit),
            limit_met: Rc::clone(&limit_met),
        };
        let batches = run_whole(&*self.root, context)?;
        let (mut collected, mut rows, mut bytes) =
            (context.memory.share("the joined result"), 0, 0_usize);
        report.combine(reports.clone(), limit_met);
        Ok(Rows::Finished(Box::pin(batches.map(move |batch| {
            let batch = batch?;
            // A join can give far more rows than it reads, and would then fill all memory.
            if report.is_collected.get() {
                (rows, bytes) = (rows + batch.rows as u64, bytes.saturating_add(batch.bytes()));
                if rows > 1 + reports.iter().map(|report| report.rows_matched()).sum::<u64>() {
                    collected.set(bytes)?;
                }
            }
            output_batch(&plan, batch.columns, batch.rows)
        }))))
    }
}
