//! The portable query: what callers write, and the [`Plan`] it becomes against one schema.

pub mod calendar;
mod column;
pub mod decimal;
mod filter;
mod like;
mod literal;
mod plan;
pub mod portable_schema;
mod predicate;
mod scalar;
pub mod types;

pub use column::Column;
pub use filter::{Condition, Filter, Interval, Test};
pub use like::Pattern;
pub use literal::Literal;
pub use plan::Plan;
pub use predicate::{Comparison, Predicate};
pub use scalar::{Domain, FloatWidth, Scalar, compare_floats};

use crate::error::{Result, error, fail};
use crate::plain::Plain;

/// Fields of the query vocabulary that nothing executes yet.
const UNSUPPORTED_FIELDS: [&str; 6] =
    ["expressions", "orderBy", "groupBy", "aggregates", "union", "join"];

/// Fields that cannot change the rows of a table scan.
const HINTS: [&str; 4] = ["level", "minimumLevel", "maximumLevel", "targetSpacing"];

/// A query, not yet checked against any schema.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Only rows for which this is true are returned.
    pub predicate: Option<Predicate>,
    /// The columns to return, in order; `None` is all of them.
    pub columns: Option<Vec<String>>,
    /// How many matching rows to pass over.
    pub offset: u64,
    /// The most rows to return.
    pub limit: Option<u64>,
}

impl Query {
    /// Reads a query as JavaScript writes it, refusing any field it would not honour.
    pub fn from_plain(value: &Plain) -> Result<Self> {
        let mut query = Self::default();
        for (name, value) in value.entries() {
            let name = name.as_str();
            let unset = *value == Plain::Null;
            match name {
                "predicate" | "columns" | "offset" | "limit" | "boundingBox" if unset => {}
                "predicate" => query.predicate = Some(Predicate::from_plain(value)?),
                "columns" => query.columns = column_names(value)?,
                "offset" => query.offset = count(name, value)?,
                "limit" => query.limit = Some(count(name, value)?),
                // It bounds sorts, groups and joins; a plain scan retains none of them.
                "memoryLimitBytes" => drop(count(name, value)?),
                "boundingBox" => fail!(Unsupported, "boundingBox needs a source with geometry"),
                _ if HINTS.contains(&name) => {}
                _ if UNSUPPORTED_FIELDS.contains(&name) => {
                    if !unset && value.as_list().is_none_or(|items| !items.is_empty()) {
                        fail!(Unsupported, "the query field \"{name}\" is not supported");
                    }
                }
                _ => fail!(InvalidQuery, "unknown query field \"{name}\""),
            }
        }
        Ok(query)
    }
}

fn count(name: &str, value: &Plain) -> Result<u64> {
    value.as_integer().ok_or_else(|| {
        let found = value.describe();
        error!(InvalidQuery, "{name} must be a whole number, 0 or more, not {found}")
    })
}

fn column_names(value: &Plain) -> Result<Option<Vec<String>>> {
    let names = value.as_list().and_then(|items| {
        let names = items.iter().map(|item| item.as_text().map(String::from));
        names.collect::<Option<Vec<_>>>()
    });
    match names {
        Some(names) if names == ["*"] => Ok(None),
        Some(names) => Ok(Some(names)),
        None => fail!(InvalidQuery, "columns must be an array of column names"),
    }
}
