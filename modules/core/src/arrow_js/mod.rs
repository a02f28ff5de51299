//! Copying some rows of an Arrow JS array into wasm memory, from any copy or version of Arrow JS.
//!
//! When Arrow JS slices an array, it cuts every buffer that has one entry for each row, and the
//! children of structs, sparse unions and fixed-size lists. Bitmaps stay whole and are read from
//! `offset`. Whatever is reached through offsets stays whole too.

mod data;
mod slice;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::{Array as _, make_array};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::{DataType as T, UnionFields, UnionMode};
use wasm_bindgen::prelude::*;

pub use self::data::Data;
use self::data::{Vector, gather, too_short};
use self::slice::{Slice, widen};
use tablesift::error::{Result, fail};
use tablesift::exec::kernels;

fn as_rows(extent: Range<u64>) -> Result<Range<usize>> {
    Ok(extent.start as usize..extent.end.try_into().map_err(|_| too_short())?)
}

fn slice_with_nulls<'a>(data: &'a Data, data_type: &T, rows: Range<usize>) -> Result<Slice<'a>> {
    let mut slice = Slice { data, rows: rows.clone(), nulls: None };
    if !matches!(data_type, T::Null | T::Union(..)) && data.null_count() > 0.0 {
        let (bits, present) = slice.bits(data.null_bitmap());
        if present < rows.len().min(data.length().saturating_sub(rows.start)) {
            return Err(too_short());
        }
        slice.nulls = Some(NullBuffer::new(bits));
    }
    Ok(slice)
}

/// Copies only the `picked` ones among `rows` of a fixed-width array; `None` for other arrays.
pub fn import_picked(
    data: &Data,
    data_type: &T,
    rows: Range<usize>,
    picked: &[u32],
) -> Result<Option<ArrayData>> {
    let values = data.values().filter(|_| rows.end <= data.length());
    let values = values.zip(data_type.primitive_width());
    let Some(values) = values.and_then(|(view, width)| gather(&view, width, rows.start, picked))
    else {
        return Ok(None);
    };
    let pick = |nulls: NullBuffer| picked.iter().map(|row| nulls.is_valid(*row as usize)).collect();
    let nulls = slice_with_nulls(data, data_type, rows)?.nulls.map(pick);
    let builder = ArrayData::builder(data_type.clone()).len(picked.len()).nulls(nulls);
    Ok(Some(builder.add_buffer(values).build()?))
}

/// Text or binary, from checked offsets and the bytes that they cover. Arrow's own check of these
/// goes a value at a time, and takes longer than a query does.
fn strings(builder: ArrayDataBuilder, buffers: Vec<Buffer>, is_text: bool) -> Result<ArrayData> {
    let (offsets, bytes) = (buffers[0].typed_data::<i32>(), buffers[1].as_slice());
    let is_whole_characters =
        |text: &str| offsets.iter().all(|offset| text.is_char_boundary(*offset as usize));
    if is_text
        && !kernels::is_ascii(bytes)
        && !simdutf8::basic::from_utf8(bytes).is_ok_and(is_whole_characters)
    {
        return Ok(builder.buffers(buffers).build()?);
    }
    // SAFETY: there is an offset for each row and one more; they ascend from 0 to the length of
    // the bytes; and in text each value is UTF-8.
    Ok(unsafe { builder.buffers(buffers).build_unchecked() })
}

/// Imports arrays, copying each dictionary only when it changes.
#[derive(Default)]
pub struct Importer {
    /// By the address of the dictionary's type within the schema.
    dictionaries: RefCell<BTreeMap<*const T, (Vector, ArrayData)>>,
}

impl Importer {
    /// Copies and validates `rows` of `data`.
    pub fn import(&self, data: &Data, data_type: &T, rows: Range<usize>) -> Result<ArrayData> {
        if rows.is_empty() {
            return Ok(ArrayData::new_empty(data_type));
        }
        let slice = slice_with_nulls(data, data_type, rows.clone())?;
        if slice.nulls.as_ref().is_some_and(|nulls| nulls.null_count() == rows.len()) {
            // Padding has no buffers or children to speak of.
            if !matches!(data_type, T::Dictionary(..)) {
                return Ok(ArrayData::new_null(data_type, rows.len()));
            }
        } else if rows.end > data.length() {
            return Err(too_short());
        }
        let builder =
            ArrayData::builder(data_type.clone()).len(rows.len()).nulls(slice.nulls.clone());
        if matches!(data_type, T::Utf8 | T::Binary) {
            return strings(builder, slice.variable_width::<i32>()?, *data_type == T::Utf8);
        }
        Ok(self.fill(builder, &slice, data_type)?.align_buffers(true).build()?)
    }

    fn fill(
        &self,
        builder: ArrayDataBuilder,
        slice: &Slice,
        data_type: &T,
    ) -> Result<ArrayDataBuilder> {
        let Slice { data, rows, .. } = slice;
        let child = |index, data_type, rows| self.import(&data.child(index)?, data_type, rows);
        Ok(match data_type {
            T::Null => builder,
            T::Boolean => {
                let (bits, present) = slice.bits(data.values());
                slice.check_null_from(present)?;
                builder.add_buffer(bits.sliced())
            }
            T::LargeUtf8 | T::LargeBinary => builder.buffers(slice.variable_width::<i64>()?),
            T::Utf8View | T::BinaryView => builder.buffers(slice.views()?),
            T::List(item) | T::Map(item, _) | T::LargeList(item) => {
                let is_large = matches!(data_type, T::LargeList(_));
                let (offsets, extent) =
                    if is_large { slice.offsets::<i64>() } else { slice.offsets::<i32>() }?;
                builder.add_buffer(offsets).add_child_data(child(
                    0,
                    item.data_type(),
                    as_rows(extent)?,
                )?)
            }
            T::FixedSizeList(item, size) => {
                let extent = rows.start as u64 * *size as u64..rows.end as u64 * *size as u64;
                builder.add_child_data(child(0, item.data_type(), as_rows(extent)?)?)
            }
            T::Struct(fields) => {
                let children = fields
                    .iter()
                    .enumerate()
                    .map(|(index, field)| child(index, field.data_type(), rows.clone()));
                builder.child_data(children.collect::<Result<_>>()?)
            }
            T::Union(fields, mode) => self.fill_union(builder, slice, fields, *mode)?,
            T::Dictionary(keys, values) => builder
                .add_buffer(slice.fixed_width(keys.primitive_width().unwrap_or(0))?)
                .add_child_data(self.dictionary(data, values)?),
            T::FixedSizeBinary(width) => builder.add_buffer(slice.fixed_width(*width as usize)?),
            other => builder.add_buffer(slice.fixed_width(other.primitive_width().unwrap_or(0))?),
        })
    }

    fn fill_union(
        &self,
        mut builder: ArrayDataBuilder,
        slice: &Slice,
        fields: &UnionFields,
        mode: UnionMode,
    ) -> Result<ArrayDataBuilder> {
        let type_ids = slice.items::<i8>(slice.data.type_ids(), 1, 0)?;
        let mut offsets = match mode {
            UnionMode::Dense => slice.items::<u32>(slice.data.value_offsets(), 1, 0)?,
            UnionMode::Sparse => Vec::new(),
        };
        for (index, (id, field)) in fields.iter().enumerate() {
            let mut extent = None;
            for (offset, _) in offsets.iter().zip(&type_ids).filter(|(_, type_id)| **type_id == id)
            {
                widen(&mut extent, u64::from(*offset)..u64::from(*offset) + 1);
            }
            let extent = as_rows(extent.unwrap_or_default())?;
            for (offset, _) in
                offsets.iter_mut().zip(&type_ids).filter(|(_, type_id)| **type_id == id)
            {
                *offset -= extent.start as u32;
            }
            let rows = if mode == UnionMode::Dense { extent } else { slice.rows.clone() };
            builder = builder.add_child_data(self.import(
                &slice.data.child(index)?,
                field.data_type(),
                rows,
            )?);
        }
        if !type_ids.iter().all(|type_id| fields.iter().any(|(id, _)| id == *type_id)) {
            fail!(InvalidData, "a union value has an unknown type id");
        }
        builder = builder.add_buffer(Buffer::from_vec(type_ids));
        Ok(if mode == UnionMode::Dense {
            builder.add_buffer(Buffer::from_vec(offsets))
        } else {
            builder
        })
    }

    fn dictionary(&self, data: &Data, value_type: &T) -> Result<ArrayData> {
        let (key, Some(vector)) = (std::ptr::from_ref(value_type), data.dictionary()) else {
            return Ok(ArrayData::new_empty(value_type));
        };
        if let Some((_, values)) =
            self.dictionaries.borrow().get(&key).filter(|(seen, _)| *seen == vector)
        {
            return Ok(values.clone());
        }
        let import = |chunk: JsValue| {
            let chunk: Data = chunk.unchecked_into();
            self.import(&chunk, value_type, 0..chunk.length()).map(make_array)
        };
        let chunks = vector.chunks().iter().map(import).collect::<Result<Vec<_>>>()?;
        let values = match &chunks[..] {
            [] => ArrayData::new_empty(value_type),
            _ => tablesift::exec::concat::concat(&chunks)?.to_data(),
        };
        self.dictionaries.borrow_mut().insert(key, (vector, values.clone()));
        Ok(values)
    }
}
