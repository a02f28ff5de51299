//! Splitting a federation's query between one source and the shared executor.

use arrow_schema::SchemaRef;

use super::Member;
use super::pushdown::{Pushed, Rewriter, node};
use crate::error::Result;
use crate::plain::Plain;
use crate::query::{Plan, Predicate, Query};

/// The two halves of a query.
pub struct Delegation {
    /// What to ask of the source, in its own names.
    pub asked: Plain,
    /// What is left to do on the rows that it gives, once they are [conformed](super::Conformed).
    pub residual: Plain,
}

/// Splits `query`, which is against the federation's `schema`. Gives `None` if no row of the
/// source can match.
pub fn delegate(member: &Member, schema: &SchemaRef, query: &Plain) -> Result<Option<Delegation>> {
    let mut global = Query::from_plain(query)?;
    Plan::new(&global, schema)?;
    let (own, mut rewriter) = (&member.plan, Rewriter::new(member, schema));
    let pushed = match query.get("predicate") {
        Plain::Null => Pushed::All,
        predicate => rewriter.rewrite(predicate, false),
    };
    let (mut predicate, mut is_exact) = (member.query.get("predicate").clone(), rewriter.is_exact);
    match pushed {
        _ if own.limit == Some(0) => return Ok(None),
        Pushed::None => return Ok(None),
        Pushed::All => {}
        Pushed::Node(pushed) => {
            let both = if predicate == Plain::Null {
                pushed
            } else {
                node("and", vec![predicate.clone(), pushed])
            };
            // The source's own offset and limit count rows that the federation has yet to filter.
            let can_push =
                own.offset == 0 && own.limit.is_none() && Predicate::from_plain(&both).is_ok();
            is_exact &= can_push;
            if can_push {
                predicate = both;
            }
        }
    }
    if is_exact {
        global.predicate = None;
    }

    let required = Plan::new(&global, schema)?.required_roots();
    let is_required = |name: &str| schema.index_of(name).is_ok_and(|root| required[root]);
    let columns = member
        .columns()
        .filter(|(name, _)| is_required(name))
        .map(|(_, field)| field.name().as_str());
    let needed = global.limit.filter(|_| is_exact).map(|limit| limit.saturating_add(global.offset));
    let limit = needed.filter(|needed| *needed < 1 << 53).into_iter().chain(own.limit).min();
    let asked = Plain::object([
        ("predicate", predicate),
        (
            "columns",
            if global.columns.is_some() {
                Plain::list(columns)
            } else {
                member.query.get("columns").clone()
            },
        ),
        ("offset", member.query.get("offset").clone()),
        ("limit", limit.into()),
    ]);
    let left = query.entries().iter().filter(|(key, _)| !is_exact || key != "predicate");
    Ok(Some(Delegation { asked, residual: Plain::Object(left.cloned().collect()) }))
}
