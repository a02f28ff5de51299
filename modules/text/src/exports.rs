//! The exports that `js/text` calls.

use js_sys::{Int32Array, Uint8Array};
use tablesift::bridge::{from_js, from_json_data, object, to_js};
use tablesift::error::Result;
use tablesift::query::portable_schema;
use wasm_bindgen::prelude::*;

use crate::{Array, Batch, Options};

/// See [`crate::sniff`].
#[wasm_bindgen]
pub fn sniff(
    head: &[u8],
    is_whole: bool,
    sample_bytes: usize,
    named: &str,
    options: &JsValue,
) -> Result<JsValue> {
    let options = Options::from_plain(&from_js(options)?)?;
    let sniffed = crate::sniff(head, is_whole, sample_bytes, named, &options)?;
    Ok(sniffed.map_or(JsValue::UNDEFINED, |sniffed| to_js(&sniffed.to_plain())))
}

/// See [`crate::Decoder`].
#[wasm_bindgen]
pub struct Decoder(crate::Decoder);

#[wasm_bindgen]
impl Decoder {
    /// Takes the options and the schema that `sniff` gave.
    #[wasm_bindgen(constructor)]
    pub fn new(options: &JsValue, schema: &JsValue, columns: Option<Vec<String>>) -> Result<Self> {
        let options = Options::from_plain(&from_js(options)?)?;
        let schema = portable_schema::read(&from_json_data(schema)?)?;
        crate::Decoder::new(&options, schema.fields(), columns.as_deref()).map(Self)
    }

    /// Takes the next bytes, or none at the end.
    pub fn push(&mut self, bytes: Option<Vec<u8>>) {
        match bytes {
            Some(bytes) => self.0.push(&bytes),
            None => self.0.finish(),
        }
    }

    /// The next batch, in the shape of Arrow JS's `Data`, which is what the core module reads.
    #[wasm_bindgen(js_name = nextBatch)]
    pub fn next_batch(&mut self) -> Result<JsValue> {
        let Some(Batch { rows, columns }) = self.0.next_batch()? else {
            return Ok(JsValue::UNDEFINED);
        };
        let children =
            columns.iter().map(|column| column.as_ref().map_or(JsValue::UNDEFINED, to_data));
        Ok(object(&[
            ("length", rows.into()),
            ("children", js_sys::Array::from_iter(children).into()),
        ]))
    }
}

fn to_data(array: &Array) -> JsValue {
    let validity = (array.null_count > 0).then(|| Uint8Array::from(&array.validity[..]));
    object(&[
        ("length", array.length.into()),
        ("offset", 0.into()),
        ("nullCount", array.null_count.into()),
        ("nullBitmap", validity.into()),
        ("values", Uint8Array::from(&array.values[..]).into()),
        ("valueOffsets", Int32Array::from(&array.offsets[..]).into()),
        ("children", js_sys::Array::from_iter(array.children.iter().map(to_data)).into()),
    ])
}
