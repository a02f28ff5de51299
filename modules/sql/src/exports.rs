//! The export that `js/sql` calls.

use tablesift::bridge::{from_js, from_json_data, to_js};
use tablesift::error::Result;
use tablesift::plain::Plain;
use tablesift::query::portable_schema;
use wasm_bindgen::prelude::*;

use crate::Outcome;

/// Takes an array of `{name, schema?}`. Gives `{lowered}`, or `{needs}` with a table's name.
#[wasm_bindgen]
pub fn lower(text: &str, tables: &JsValue, parameters: &JsValue) -> Result<JsValue> {
    let read = |table: &Plain| {
        let schema = Some(table.get("schema")).filter(|schema| **schema != Plain::Null);
        let schema = schema.map(portable_schema::read).transpose()?.map(Into::into);
        Ok((table.get("name").as_text().unwrap_or_default().into(), schema))
    };
    let tables = from_json_data(tables)?;
    let tables = tables.as_list().unwrap_or_default().iter().map(read).collect::<Result<_>>()?;
    Ok(to_js(&Plain::object([match crate::lower(text, tables, from_js(parameters)?)? {
        Outcome::Lowered(step) => ("lowered", step),
        Outcome::Needs(table) => ("needs", Plain::Text(table)),
    }])))
}
