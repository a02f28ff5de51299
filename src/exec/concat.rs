//! Joining arrays end to end.
//!
//! Arrow's own `concat` can merge dictionaries of every type, at 50 kB of download.

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, make_array};
use arrow_data::ArrayData;
use arrow_data::transform::MutableArrayData;
use arrow_schema::SchemaRef;

use crate::error::Result;

/// One or more arrays of one type, as one. Their dictionaries are appended, not merged.
pub fn concat(arrays: &[ArrayRef]) -> Result<ArrayRef> {
    if let [only] = arrays {
        return Ok(only.clone());
    }
    let parts: Vec<ArrayData> = arrays.iter().map(|array| array.to_data()).collect();
    let rows = parts.iter().map(ArrayData::len).sum();
    let mut joined = MutableArrayData::try_new(parts.iter().collect(), false, rows)?;
    for (index, part) in parts.iter().enumerate() {
        joined.try_extend(index, 0, part.len())?;
    }
    Ok(make_array(joined.freeze()))
}

/// One or more batches of `schema`, as one.
pub fn concat_batches(schema: &SchemaRef, batches: &[RecordBatch]) -> Result<RecordBatch> {
    let column = |index| {
        concat(&batches.iter().map(|batch| batch.column(index).clone()).collect::<Vec<_>>())
    };
    let columns = (0..schema.fields().len()).map(column).collect::<Result<_>>()?;
    let rows = batches.iter().map(RecordBatch::num_rows).sum();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}
