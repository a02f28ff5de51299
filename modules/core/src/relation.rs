//! The exports that `js/relation` calls.

use std::rc::Rc;

use arrow_schema::SchemaRef;
use tablesift::bridge::{from_json_data, from_wire, to_js};
use tablesift::error::{Result, error};
use tablesift::plain::Plain;
use tablesift::query::portable_schema;
use tablesift::query::types::output_schema;
use tablesift::relation::{Input, Relation, Request, TableScan};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A table that a query names. Without a `schema`, it has that of its `source`.
    pub type Operand;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Operand) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn schema(this: &Operand) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn source(this: &Operand) -> u32;
    #[wasm_bindgen(method)]
    fn enter(this: &Operand);
}

fn read_request(request: &JsValue, is_lowered: bool) -> Result<Request> {
    from_wire(request).map(if is_lowered { Request::Lowered } else { Request::Query })
}

fn schema_of(table: &Operand) -> Result<SchemaRef> {
    let schema = table.schema();
    if schema.is_undefined() {
        return Ok(crate::source(table.source())?.description().schema.clone());
    }
    Ok(output_schema(&portable_schema::read(&from_json_data(&schema)?)?))
}

/// Checks a relational query. Gives `{outputColumns, scans}`.
#[wasm_bindgen(js_name = planRelation)]
pub fn plan_relation(request: &JsValue, is_lowered: bool, tables: Vec<Operand>) -> Result<JsValue> {
    let (schema, scans) = Relation::plan(&read_request(request, is_lowered)?, &mut |_, name| {
        let table = tables.iter().find(|table| table.name().as_deref() == name);
        schema_of(table.ok_or_else(|| error!(Internal, "a table was not described"))?)
    })?;
    Ok(to_js(&Plain::object([
        ("outputColumns", Plain::list(schema.fields().iter().map(|field| field.name().as_str()))),
        ("scans", Plain::list(scans.iter().map(TableScan::to_plain))),
    ])))
}

/// Makes a source of a relational query, given an input for each of its scans.
#[wasm_bindgen]
pub fn relate(request: &JsValue, is_lowered: bool, inputs: Vec<Operand>) -> Result<u32> {
    let read = |input: Operand| {
        let (schema, source) = (schema_of(&input)?, crate::source(input.source())?);
        Ok(Input { schema, source, enter: Box::new(move || input.enter()) })
    };
    let inputs = inputs.into_iter().map(read).collect::<Result<_>>()?;
    Ok(crate::add_source(Rc::new(Relation::new(&read_request(request, is_lowered)?, inputs)?)))
}
