//! Arrow JS's objects, and copying from their typed arrays.

use std::ops::Range;

use arrow_buffer::{ArrowNativeType, Buffer, MutableBuffer};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::host::gather_words;
use tablesift::error::{Result, ScanError, error};

#[wasm_bindgen]
extern "C" {
    /// Arrow JS's `Data`: one chunk of one array.
    pub type Data;
    #[wasm_bindgen(method, getter)]
    pub fn length(this: &Data) -> usize;
    #[wasm_bindgen(method, getter)]
    pub fn offset(this: &Data) -> usize;
    #[wasm_bindgen(method, getter = nullCount)]
    pub fn null_count(this: &Data) -> f64;
    #[wasm_bindgen(method, getter = nullBitmap)]
    pub fn null_bitmap(this: &Data) -> Option<View>;
    #[wasm_bindgen(method, getter)]
    pub fn values(this: &Data) -> Option<View>;
    #[wasm_bindgen(method, getter = valueOffsets)]
    pub fn value_offsets(this: &Data) -> Option<View>;
    #[wasm_bindgen(method, getter = typeIds)]
    pub fn type_ids(this: &Data) -> Option<View>;
    #[wasm_bindgen(method, getter = variadicBuffers)]
    pub fn variadic_buffers(this: &Data) -> Array;
    #[wasm_bindgen(method, getter)]
    pub fn children(this: &Data) -> Array;
    #[wasm_bindgen(method, getter)]
    pub fn dictionary(this: &Data) -> Option<Vector>;

    /// Arrow JS's `Vector`.
    #[derive(PartialEq)]
    pub type Vector;
    #[wasm_bindgen(method, getter = data)]
    pub fn chunks(this: &Vector) -> Array;

    /// Any typed array.
    pub type View;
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

pub fn too_short() -> ScanError {
    error!(InvalidData, "its Arrow buffers are shorter than its length; were they transferred?")
}

/// The items at `range`, or as many of them as `view` has.
pub fn copy_available<N: ArrowNativeType>(view: Option<View>, range: Range<u64>) -> Vec<N> {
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

pub fn copy<N: ArrowNativeType>(view: Option<View>, range: Range<u64>) -> Result<Vec<N>> {
    let items = copy_available(view, range.clone());
    if items.len() as u64 == range.end - range.start { Ok(items) } else { Err(too_short()) }
}

/// The `width`-byte items at `rows`, counted from `first`, picked out by the host. `None` if the
/// view does not hold all of them as whole, aligned words.
pub fn gather(view: &View, width: usize, first: usize, rows: &[u32]) -> Option<Buffer> {
    let start = first as f64 * width as f64;
    let length = (f64::from(*rows.last()?) + 1.0) * width as f64;
    let is_aligned = width > 0 && width.is_multiple_of(4) && view.byte_offset() % 4.0 == 0.0;
    if !is_aligned || start + length > view.byte_length() {
        return None;
    }
    let mut items = MutableBuffer::from_len_zeroed(rows.len() * width);
    gather_words(&view.buffer(), view.byte_offset() + start, rows, items.typed_data_mut());
    Some(items.into())
}
