//! Copying some rows of an Arrow JS array into wasm memory, from any copy or version of Arrow JS.
//!
//! When Arrow JS slices an array, it cuts every buffer that has one entry for each row, and the
//! children of structs, sparse unions and fixed-size lists. Bitmaps stay whole and are read from
//! `offset`. Whatever is reached through offsets stays whole too.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::{Array as _, OffsetSizeTrait, make_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer};
use arrow_data::{ArrayData, ArrayDataBuilder, ByteView, MAX_INLINE_VIEW_LEN};
use arrow_schema::{DataType as T, UnionFields, UnionMode};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::error::{Result, ScanError, error, fail};

#[wasm_bindgen]
extern "C" {
    /// Arrow JS's `Data`: one chunk of one array.
    pub type Data;
    #[wasm_bindgen(method, getter)]
    pub fn length(this: &Data) -> usize;
    #[wasm_bindgen(method, getter)]
    fn offset(this: &Data) -> usize;
    #[wasm_bindgen(method, getter = nullCount)]
    fn null_count(this: &Data) -> f64;
    #[wasm_bindgen(method, getter = nullBitmap)]
    fn null_bitmap(this: &Data) -> Option<View>;
    #[wasm_bindgen(method, getter)]
    fn values(this: &Data) -> Option<View>;
    #[wasm_bindgen(method, getter = valueOffsets)]
    fn value_offsets(this: &Data) -> Option<View>;
    #[wasm_bindgen(method, getter = typeIds)]
    fn type_ids(this: &Data) -> Option<View>;
    #[wasm_bindgen(method, getter = variadicBuffers)]
    fn variadic_buffers(this: &Data) -> Array;
    #[wasm_bindgen(method, getter)]
    fn children(this: &Data) -> Array;
    #[wasm_bindgen(method, getter)]
    fn dictionary(this: &Data) -> Option<Vector>;

    /// Arrow JS's `Vector`.
    #[derive(PartialEq)]
    type Vector;
    #[wasm_bindgen(method, getter = data)]
    fn chunks(this: &Vector) -> Array;

    /// Any typed array.
    type View;
    #[wasm_bindgen(method, getter)]
    fn buffer(this: &View) -> JsValue;
    #[wasm_bindgen(method, getter = byteOffset)]
    fn byte_offset(this: &View) -> f64;
    #[wasm_bindgen(method, getter = byteLength)]
    fn byte_length(this: &View) -> f64;

    /// A `Uint8Array` that may start beyond 4 GiB.
    #[wasm_bindgen(js_name = Uint8Array, extends = Uint8Array)]
    type ByteWindow;
    #[wasm_bindgen(constructor, js_class = Uint8Array)]
    fn new(buffer: &JsValue, offset: f64, length: usize) -> ByteWindow;
}

impl Data {
    pub fn child(&self, index: usize) -> Result<Data> {
        let child = self.children().get(index as u32);
        child.is_object().then(|| child.unchecked_into()).ok_or_else(too_short)
    }
}

fn too_short() -> ScanError {
    error!(InvalidData, "its Arrow buffers are shorter than its length; were they transferred?")
}

/// The items at `range`, or as many of them as `view` has.
fn copy_available<N: ArrowNativeType>(view: Option<View>, range: Range<u64>) -> Vec<N> {
    let Some(view) = view else { return Vec::new() };
    let width = size_of::<N>();
    let count = range.end.min(view.byte_length() as u64 / width as u64).saturating_sub(range.start)
        as usize;
    let mut items = Vec::<N>::with_capacity(count);
    if count > 0 {
        let window = ByteWindow::new(
            &view.buffer(),
            view.byte_offset() + (range.start * width as u64) as f64,
            count * width,
        );
        // SAFETY: the window is exactly as long as `count` items, for which there is room, and
        // every bit pattern is a valid value of an Arrow native type.
        unsafe {
            window.raw_copy_to_ptr(items.as_mut_ptr().cast());
            items.set_len(count);
        }
    }
    items
}

fn copy<N: ArrowNativeType>(view: Option<View>, range: Range<u64>) -> Result<Vec<N>> {
    let items = copy_available(view, range.clone());
    if items.len() as u64 == range.end - range.start { Ok(items) } else { Err(too_short()) }
}

/// Some rows of one array.
struct Slice<'a> {
    data: &'a Data,
    rows: Range<usize>,
    nulls: Option<NullBuffer>,
}

impl Slice<'_> {
    /// `per_row` items for each row, and `extra` more. Arrow JS pads a short column with null rows
    /// without growing its buffers; those rows are filled in.
    fn items<N: ArrowNativeType>(
        &self,
        view: Option<View>,
        per_row: usize,
        extra: usize,
    ) -> Result<Vec<N>> {
        let (start, count) =
            (self.rows.start as u64 * per_row as u64, self.rows.len() * per_row + extra);
        let mut items = copy_available::<N>(view, start..start + count as u64);
        if items.len() < count {
            self.check_null_from(items.len().saturating_sub(extra) / per_row)?;
            items.resize(count, items.last().copied().unwrap_or_default());
        }
        Ok(items)
    }

    fn check_null_from(&self, first: usize) -> Result<()> {
        let is_null = |row| self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        if (first..self.rows.len()).all(is_null) { Ok(()) } else { Err(too_short()) }
    }

    /// The rows' bits, and how many of them the buffer really had.
    fn bits(&self, view: Option<View>) -> (BooleanBuffer, usize) {
        let first = self.data.offset() + self.rows.start;
        let bytes = first / 8..(first + self.rows.len()).div_ceil(8);
        let mut copied = copy_available::<u8>(view, bytes.start as u64..bytes.end as u64);
        let present = (copied.len() * 8).saturating_sub(first % 8);
        copied.resize(bytes.len(), 0);
        (BooleanBuffer::new(Buffer::from_vec(copied), first % 8, self.rows.len()), present)
    }

    /// The rows' offsets, rebased to start at 0, and the range that they covered.
    fn offsets<O: OffsetSizeTrait>(&self) -> Result<(Buffer, Range<u64>)> {
        let mut offsets = self.items::<O>(self.data.value_offsets(), 1, 1)?;
        let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
        let extent = [first, last]
            .map(|offset| offset.to_i64().and_then(|offset| u64::try_from(offset).ok()));
        let ([Some(start), Some(end)], true) = (extent, first <= last) else {
            fail!(InvalidData, "its offsets do not ascend");
        };
        if start > 0 {
            offsets.iter_mut().for_each(|offset| *offset = *offset - first);
        }
        Ok((Buffer::from_vec(offsets), start..end))
    }

    fn variable_width<O: OffsetSizeTrait>(&self) -> Result<Vec<Buffer>> {
        let (offsets, extent) = self.offsets::<O>()?;
        Ok(vec![offsets, Buffer::from_vec(copy::<u8>(self.data.values(), extent)?)])
    }

    /// Views, with only the stretch of each data buffer that they point into.
    fn views(&self) -> Result<Vec<Buffer>> {
        let mut views = self.items::<u128>(self.data.values(), 1, 0)?;
        let sources = self.data.variadic_buffers();
        let mut extents: Vec<Option<Range<u64>>> = vec![None; sources.length() as usize];
        let is_outlined = |view: &u128| *view as u32 > MAX_INLINE_VIEW_LEN;
        for view in views.iter().copied().filter(is_outlined).map(ByteView::from) {
            let used = u64::from(view.offset)..u64::from(view.offset) + u64::from(view.length);
            widen(extents.get_mut(view.buffer_index as usize).ok_or_else(too_short)?, used);
        }
        let extents: Vec<_> = extents.into_iter().map(Option::unwrap_or_default).collect();
        for raw in views.iter_mut().filter(|view| is_outlined(view)) {
            let view = ByteView::from(*raw);
            *raw = view
                .with_offset(view.offset - extents[view.buffer_index as usize].start as u32)
                .into();
        }
        let data = sources
            .iter()
            .zip(extents)
            .map(|(source, extent)| copy::<u8>(Some(source.unchecked_into()), extent));
        [Ok(Buffer::from_vec(views))]
            .into_iter()
            .chain(data.map(|bytes| bytes.map(Buffer::from_vec)))
            .collect()
    }

    /// Typed by width, so that the copy is aligned as Arrow needs.
    fn fixed_width(&self, width: usize) -> Result<Buffer> {
        let values = self.data.values();
        Ok(match width {
            0 => Buffer::default(),
            _ if width.is_multiple_of(16) => {
                Buffer::from_vec(self.items::<i128>(values, width / 16, 0)?)
            }
            _ if width.is_multiple_of(8) => {
                Buffer::from_vec(self.items::<i64>(values, width / 8, 0)?)
            }
            _ if width.is_multiple_of(4) => {
                Buffer::from_vec(self.items::<i32>(values, width / 4, 0)?)
            }
            _ => Buffer::from_vec(self.items::<u8>(values, width, 0)?),
        })
    }
}

fn widen(extent: &mut Option<Range<u64>>, used: Range<u64>) {
    let so_far = extent.take().unwrap_or(used.clone());
    *extent = Some(so_far.start.min(used.start)..so_far.end.max(used.end));
}

fn as_rows(extent: Range<u64>) -> Result<Range<usize>> {
    Ok(extent.start as usize..extent.end.try_into().map_err(|_| too_short())?)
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
        let mut slice = Slice { data, rows: rows.clone(), nulls: None };
        if !matches!(data_type, T::Null | T::Union(..)) && data.null_count() > 0.0 {
            let (bits, present) = slice.bits(data.null_bitmap());
            if present < rows.len().min(data.length().saturating_sub(rows.start)) {
                return Err(too_short());
            }
            slice.nulls = Some(NullBuffer::new(bits));
        }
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
            T::Utf8 | T::Binary => builder.buffers(slice.variable_width::<i32>()?),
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
            _ => {
                arrow_select::concat::concat(&chunks.iter().map(AsRef::as_ref).collect::<Vec<_>>())?
                    .to_data()
            }
        };
        self.dictionaries.borrow_mut().insert(key, (vector, values.clone()));
        Ok(values)
    }
}
