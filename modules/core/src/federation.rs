//! The exports that `js/federation` calls. They keep nothing between calls, so a trap loses nothing.

use std::rc::Rc;

use arrow_schema::SchemaRef;
use tablesift::bridge::{from_js, from_json_data, to_js};
use tablesift::error::Result;
use tablesift::federation::{self, Conformed, Delegation, Member, Policy};
use tablesift::plain::Plain;
use tablesift::query::{Query, portable_schema};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A source's entry in a federation's options, and its schema.
    pub type Described;
    #[wasm_bindgen(method, getter)]
    fn entry(this: &Described) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn schema(this: &Described) -> JsValue;
}

fn read_member(described: &Described) -> Result<Member> {
    Member::from_plain(&from_js(&described.entry())?, &from_json_data(&described.schema())?)
}

fn read_schema(schema: &JsValue) -> Result<SchemaRef> {
    Ok(portable_schema::read(&from_json_data(schema)?)?.into())
}

/// Gives the federation's schema.
#[wasm_bindgen]
pub fn reconcile(members: Vec<Described>, is_union: bool, declared: &JsValue) -> Result<JsValue> {
    let members = members.iter().map(read_member).collect::<Result<Vec<_>>>()?;
    let declared = (!declared.is_undefined()).then(|| read_schema(declared)).transpose();
    let declared = declared.map_err(|error| error.within("outputSchema"))?;
    let policy = if is_union { Policy::Union } else { Policy::Strict };
    let schema = federation::reconcile(&members, policy, declared.as_deref())?;
    Ok(to_js(&portable_schema::write(&schema)))
}

/// Gives the column lists and the casts of a source's entry in `explain`.
#[wasm_bindgen(js_name = explainMember)]
pub fn explain_member(member: &Described, schema: &JsValue) -> Result<JsValue> {
    Ok(to_js(&read_member(member)?.explain(&read_schema(schema)?)))
}

/// Gives `{asked, residual}`, or nothing if the source cannot match.
#[wasm_bindgen]
pub fn delegate(member: &Described, schema: &JsValue, query: &JsValue) -> Result<JsValue> {
    let halves =
        federation::delegate(&read_member(member)?, &read_schema(schema)?, &from_js(query)?)?;
    let write =
        |Delegation { asked, residual }| Plain::object([("asked", asked), ("residual", residual)]);
    Ok(to_js(&halves.map(write).into()))
}

/// Makes a source of what another gives for the query `asked`, in the federation's schema.
#[wasm_bindgen]
pub fn conform(
    member: &Described,
    schema: &JsValue,
    source_id: u32,
    asked: &JsValue,
) -> Result<u32> {
    let (source, asked) = (crate::source(source_id)?, Query::from_plain(&from_js(asked)?)?);
    Ok(crate::add_source(Rc::new(Conformed::new(
        read_member(member)?,
        source,
        asked,
        read_schema(schema)?,
    ))))
}
