//! A whole query: `UNION ALL` of its parts, and the `ORDER BY`, `LIMIT` and `OFFSET` at its end.

use sqlparser::ast::{
    Expr, Fetch, LimitClause, OrderBy, OrderByExpr, OrderByKind, OrderByOptions, OrderBySort,
    Query, SetExpr, SetOperator, SetQuantifier, Value as Written, ValueWithSpan,
};
use tablesift::error::{Result, error, fail};
use tablesift::plain::Plain;

use crate::parse::{excerpt, refuse, unsupported};
use crate::scope::{Scope, position_of};
use crate::stage::named;
use crate::term::{Reader, Term};
use crate::{Catalog, select};

/// A query's steps, and the names of its columns.
pub struct Lowered {
    pub step: Plain,
    pub names: Vec<String>,
}

/// The clauses at the end of a query.
#[derive(Default)]
pub struct Tail<'a> {
    pub order: Vec<(&'a Expr, &'a OrderByOptions)>,
    offset: Option<u64>,
    limit: Option<u64>,
}

/// An expression without the parentheses around it.
pub fn bare(expr: &Expr) -> &Expr {
    if let Expr::Nested(inner) = expr { bare(inner) } else { expr }
}

/// The position, among `width` columns, that a bare number in `clause` stands for.
pub fn ordinal(key: &Expr, width: usize, clause: &str) -> Result<Option<usize>> {
    let Expr::Value(ValueWithSpan { value: Written::Number(text, _), .. }) = bare(key) else {
        return Ok(None);
    };
    match text.parse::<usize>() {
        Ok(number) if (1..=width).contains(&number) => Ok(Some(number - 1)),
        _ => {
            fail!(InvalidQuery, "SQL: {clause} {text} must be a column's number, from 1 to {width}")
        }
    }
}

impl<'a> Tail<'a> {
    fn read(query: &'a Query, catalog: &Catalog) -> Result<Self> {
        let Query {
            with,
            body: _,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        refuse(&[
            (with.is_some(), "WITH (a common table expression)"),
            (!locks.is_empty() || for_clause.is_some(), "FOR"),
            (settings.is_some(), "SETTINGS"),
            (format_clause.is_some(), "FORMAT"),
            (!pipe_operators.is_empty(), "the pipe operator |>"),
        ])?;
        let mut tail = Self::default();
        if let Some(OrderBy { kind, interpolate }) = order_by {
            let OrderByKind::Expressions(keys) = kind else {
                return Err(unsupported("ORDER BY ALL"));
            };
            for OrderByExpr { expr, options, with_fill } in keys {
                refuse(&[
                    (
                        matches!(expr, Expr::Identifier(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("all")),
                        "ORDER BY ALL",
                    ),
                    (with_fill.is_some() || interpolate.is_some(), "WITH FILL"),
                    (matches!(options.sort, Some(OrderBySort::Using(_))), "ORDER BY … USING"),
                ])?;
                tail.order.push((expr, options));
            }
        }
        let count = |expr: &Expr, clause: &str| {
            let scope = &Scope::default();
            let reader = Reader {
                scope,
                parameters: &catalog.parameters,
                outputs: &[],
                keys: None,
                depth: 0,
            };
            match reader.term(expr)? {
                Term::Value(value) if value.plain == Plain::Null => Some(None),
                Term::Value(value) => value.plain.as_integer::<u64>().map(Some),
                _ => None,
            }
            .ok_or_else(|| {
                error!(
                    InvalidQuery,
                    "SQL: {clause} must be a whole number, 0 or more, not {}",
                    excerpt(expr)
                )
            })
        };
        let (limit, offset) = match limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) => {
                refuse(&[(!limit_by.is_empty(), "LIMIT BY")])?;
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            None => (None, None),
        };
        tail.offset = offset.map_or(Ok(None), |offset| count(offset, "OFFSET"))?;
        tail.limit = limit.map_or(Ok(None), |limit| count(limit, "LIMIT"))?;
        if let Some(Fetch { with_ties, percent, quantity }) = fetch {
            refuse(&[
                (*with_ties, "WITH TIES"),
                (*percent, "PERCENT"),
                (limit.is_some(), "FETCH with LIMIT"),
            ])?;
            tail.limit =
                quantity.as_ref().map_or(Ok(Some(1)), |quantity| count(quantity, "FETCH"))?;
        }
        Ok(tail)
    }

    /// As a step's clauses, given the column of each sort key.
    pub fn clauses(&self, columns: &[String]) -> [(&'static str, Plain); 3] {
        let keys = self.order.iter().zip(columns).map(
            |((_, OrderByOptions { sort, nulls_first }), column)| {
                Plain::object([
                    ("column", column.as_str().into()),
                    ("direction", matches!(sort, Some(OrderBySort::Desc)).then_some("desc").into()),
                    ("nulls", (*nulls_first == Some(true)).then_some("first").into()),
                ])
            },
        );
        let exactly =
            |count: Option<u64>| count.map(|count| Plain::BigInt(count.to_string())).into();
        [
            ("orderBy", Plain::list(keys)),
            ("offset", exactly(self.offset)),
            ("limit", exactly(self.limit)),
        ]
    }

    /// Applies it to a finished result, whose columns are all that it can refer to.
    fn apply(&self, Lowered { step, names }: Lowered) -> Result<Lowered> {
        let column = |(key, _): &(&Expr, _)| {
            let position = match (ordinal(key, names.len(), "ORDER BY")?, bare(key)) {
                (Some(position), _) => position,
                (_, Expr::Identifier(name)) => {
                    position_of(name, names.iter()).ok_or_else(|| {
                        error!(UnknownColumn, "SQL: ORDER BY {name} is not a column of the result")
                    })?
                }
                _ => fail!(
                    Unsupported,
                    "SQL: after UNION ALL, ORDER BY takes a column's name or number, not {}",
                    excerpt(key)
                ),
            };
            Ok(names[position].clone())
        };
        let columns = self.order.iter().map(column).collect::<Result<Vec<_>>>()?;
        Ok(Lowered {
            step: Plain::object([("input", step)].into_iter().chain(self.clauses(&columns))),
            names,
        })
    }
}

pub fn lower(query: &Query, catalog: &Catalog) -> Result<Lowered> {
    body(&query.body, &Tail::read(query, catalog)?, catalog)
}

fn body(set: &SetExpr, tail: &Tail, catalog: &Catalog) -> Result<Lowered> {
    match set {
        SetExpr::Select(select) => select::lower(select, tail, catalog),
        SetExpr::Query(query) => tail.apply(lower(query, catalog)?),
        SetExpr::SetOperation { .. } => tail.apply(union_all(set, catalog)?),
        other => Err(unsupported(excerpt(other))),
    }
}

/// The parts lean left. Their columns are matched by position, and take the first's names.
fn union_all(mut set: &SetExpr, catalog: &Catalog) -> Result<Lowered> {
    let mut later = Vec::new();
    while let SetExpr::SetOperation { left, op, set_quantifier, right } = set {
        if (op, set_quantifier) != (&SetOperator::Union, &SetQuantifier::All) {
            let operation = format!("{op} {set_quantifier}");
            fail!(Unsupported, "SQL: {} is not supported; only UNION ALL is", operation.trim());
        }
        later.push(right);
        set = left;
    }
    let Lowered { step, names } = body(set, &Tail::default(), catalog)?;
    let mut parts = vec![step];
    for part in later.into_iter().rev() {
        let part = body(part, &Tail::default(), catalog)?;
        if part.names.len() != names.len() {
            fail!(
                SchemaMismatch,
                "SQL: the parts of UNION ALL have {} and {} columns",
                names.len(),
                part.names.len()
            );
        }
        let renamed = names.iter().zip(part.names).map(|(name, own)| named(name, Plain::Text(own)));
        parts.push(Plain::object([("input", part.step), ("select", Plain::list(renamed))]));
    }
    Ok(Lowered { step: Plain::object([("union", Plain::List(parts))]), names })
}
