//! A source's rows under the names and in the types of its federation.

use std::rc::Rc;

use arrow_array::{ArrayRef, RecordBatch, new_null_array};
use arrow_schema::SchemaRef;
use futures::TryStreamExt;

use super::Member;
use super::cast::cast;
use crate::error::{Result, ScanError, error};
use crate::exec::Piece;
use crate::query::{Plan, Query};
use crate::source::{Description, Reader, Report, Rows, Scan, Source};

/// The result of one query of a source, as a table in the federation's schema.
pub struct Conformed {
    member: Member,
    source: Rc<dyn Source>,
    asked: Query,
    description: Description,
}

impl Conformed {
    /// `asked` is the half of a query that was [delegated](super::delegate) to `source`.
    pub fn new(member: Member, source: Rc<dyn Source>, asked: Query, schema: SchemaRef) -> Self {
        let description =
            Description { source_type: source.description().source_type, schema, row_count: None };
        Self { member, source, asked, description }
    }
}

impl Source for Conformed {
    fn description(&self) -> &Description {
        &self.description
    }

    fn name(&self) -> Option<&str> {
        Some(&self.member.name)
    }

    fn scan(self: Rc<Self>, _plan: Rc<Plan>, reader: Reader, report: Rc<Report>) -> Result<Rows> {
        let scan = Scan::new(self.source.clone(), &self.asked, reader.host().clone())?;
        report.read_through(scan.report().clone());
        let pieces = scan.map_ok(move |batch| {
            Box::new(ConformedBatch { table: self.clone(), batch }) as Box<dyn Piece>
        });
        Ok(Rows::Unfiltered(Box::pin(pieces)))
    }
}

struct ConformedBatch {
    table: Rc<Conformed>,
    batch: RecordBatch,
}

impl Piece for ConformedBatch {
    fn rows(&self) -> usize {
        self.batch.num_rows()
    }

    fn column(&self, root: usize) -> Result<ArrayRef> {
        let Conformed { member, description, .. } = &*self.table;
        let target = description.schema.field(root);
        let Some(position) = member.position(target.name()) else {
            return Ok(new_null_array(target.data_type(), self.rows()));
        };
        let missing = || -> ScanError {
            error!(SchemaMismatch, "the source's metadata has it, but its batches do not")
        };
        let own = self.batch.column_by_name(member.plan.schema.field(position).name());
        cast(own.ok_or_else(missing)?, target.data_type())
    }
}
