//! A predicate bound to a schema: names are slots, literals are scalars, and `NOT` is at the leaves.
//!
//! With no `NOT` above them, nodes only need to know whether their children are true, so the
//! three-valued logic of predicates becomes plain set operations on rows.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;
use std::rc::Rc;

use arrow_schema::Field;

use super::column::Columns;
use super::literal::Place;
use super::portable_schema::type_name;
use super::{Comparison, Cutoff, Domain, Literal, Pattern, Predicate, Scalar};
use crate::error::{Result, error, fail};

/// The values between a lower and an upper bound.
pub type Interval = (Bound<Scalar>, Bound<Scalar>);

/// A question about one cell.
#[derive(Clone, Debug)]
pub enum Test {
    /// The cell is null.
    IsNull,
    /// The value lies in the interval.
    Within(Interval),
    /// The value is one of these, which are sorted and distinct. There may be none.
    OneOf(Vec<Scalar>),
    /// The text matches.
    Like(Pattern),
}

/// A test of one column. Except for [`Test::IsNull`], a null cell fails it, negated or not.
#[derive(Clone, Debug)]
pub struct Condition {
    /// The column's position in [`Plan::columns`](super::Plan::columns).
    pub slot: usize,
    /// What is asked.
    pub test: Test,
    /// Whether the answer must be no.
    pub negated: bool,
}

/// The rows to keep.
#[derive(Clone, Debug)]
pub enum Filter {
    /// Those that meet a condition.
    Condition(Condition),
    /// Those in which two slots, neither null, compare so.
    Compare(usize, Comparison, usize),
    /// Those whose value in a slot is not past a sort's cutoff, as that stands.
    Cutoff(usize, Rc<Cutoff>),
    /// Those that all of these keep.
    All(Vec<Filter>),
    /// Those that any of these keeps.
    Any(Vec<Filter>),
}

impl Filter {
    /// Every condition, from left to right.
    pub fn conditions(&self) -> Vec<&Condition> {
        match self {
            Self::Condition(condition) => vec![condition],
            Self::Compare(..) | Self::Cutoff(..) => Vec::new(),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(Self::conditions).collect()
            }
        }
    }

    /// Binds `predicate`, or its negation.
    pub(super) fn bind(
        predicate: &Predicate,
        negated: bool,
        columns: &mut Columns,
    ) -> Result<Self> {
        let condition = |slot, test, negated| Self::Condition(Condition { slot, test, negated });
        let apply_negation = |op: &Comparison| if negated { op.opposite() } else { *op };
        Ok(match predicate {
            Predicate::Not(inner) => Self::bind(inner, !negated, columns)?,
            Predicate::And(parts) | Predicate::Or(parts) => {
                let bound = parts.iter().map(|part| Self::bind(part, negated, columns));
                let bound = bound.collect::<Result<Vec<_>>>()?;
                if matches!(predicate, Predicate::And(_)) == negated {
                    Self::Any(bound)
                } else {
                    let mut joined = Vec::new();
                    bound.into_iter().for_each(|part| conjoin(&mut joined, part));
                    Self::All(joined)
                }
            }
            Predicate::IsNull(name) => condition(columns.slot(name)?, Test::IsNull, negated),
            Predicate::Compare(name, op, literal) => {
                let (slot, op) = (columns.slot(name)?, apply_negation(op));
                let test = comparison_test(op, place(literal, &columns.used[slot].field)?);
                condition(slot, test, op == Comparison::NotEqual)
            }
            Predicate::In(name, literals) => {
                let slot = columns.slot(name)?;
                let mut values = Vec::new();
                for literal in literals {
                    if let Place::At(value) = place(literal, &columns.used[slot].field)? {
                        values.push(value);
                    }
                }
                values.sort_unstable();
                values.dedup();
                condition(slot, Test::OneOf(values), negated)
            }
            Predicate::Like(name, pattern) => {
                let slot = columns.slot(name)?;
                let field = &columns.used[slot].field;
                if !matches!(Domain::of(field.data_type()), Some(Domain::Text | Domain::Null)) {
                    fail!(TypeMismatch, "LIKE needs text, not {}", describe(field));
                }
                condition(slot, Test::Like(pattern.clone()), negated)
            }
            Predicate::CompareColumns(left, op, right) => {
                let slots = [columns.slot(left)?, columns.slot(right)?];
                let [left, right] = slots.map(|slot| &columns.used[slot].field);
                let domains = Domain::of(left.data_type()).zip(Domain::of(right.data_type()));
                if !domains.is_some_and(|(left, right)| left.compares_with(right)) {
                    fail!(
                        TypeMismatch,
                        "cannot compare {} with {}",
                        describe(left),
                        describe(right)
                    );
                }
                Self::Compare(slots[0], apply_negation(op), slots[1])
            }
        })
    }
}

fn describe(field: &Field) -> String {
    format!("column \"{}\" ({})", field.name(), type_name(field.data_type()))
}

fn place(literal: &Literal, field: &Field) -> Result<Place> {
    let domain = Domain::of(field.data_type());
    domain.and_then(|domain| literal.place(domain)).ok_or_else(|| {
        let hint = match domain {
            Some(Domain::Instant(_)) => "; use a Date, or text like '2024-01-31 12:00:00'",
            Some(Domain::TimeOfDay(_)) => "; use text like '12:34:56'",
            Some(Domain::Duration(_) | Domain::Interval) => "; use text like 'P1DT2H'",
            _ => "",
        };
        error!(TypeMismatch, "cannot compare {} with {}{hint}", describe(field), literal.describe())
    })
}

/// The test for `op`; for `<>`, the test to negate.
fn comparison_test(op: Comparison, place: Place) -> Test {
    use Comparison::*;
    match (op, place) {
        (Equal | NotEqual, Place::At(value)) => Test::OneOf(vec![value]),
        (Equal | NotEqual, Place::After(_)) => Test::OneOf(Vec::new()),
        (Less, Place::At(value)) => Test::Within((Unbounded, Excluded(value))),
        (GreaterOrEqual, Place::At(value)) => Test::Within((Included(value), Unbounded)),
        (Less | LessOrEqual, Place::At(value) | Place::After(value)) => {
            Test::Within((Unbounded, Included(value)))
        }
        (Greater | GreaterOrEqual, Place::At(value) | Place::After(value)) => {
            Test::Within((Excluded(value), Unbounded))
        }
    }
}

/// Adds `part` to a conjunction, folding two intervals of one column into a single pass.
fn conjoin(joined: &mut Vec<Filter>, mut part: Filter) {
    if let Filter::All(parts) = part {
        return parts.into_iter().for_each(|part| conjoin(joined, part));
    }
    if let Some((slot, added)) = interval_of(&mut part) {
        let mut intervals = joined.iter_mut().filter_map(interval_of);
        if let Some((_, interval)) = intervals.find(|(other, _)| *other == slot) {
            return narrow(interval, added);
        }
    }
    joined.push(part);
}

fn interval_of(filter: &mut Filter) -> Option<(usize, &mut Interval)> {
    match filter {
        Filter::Condition(Condition { slot, test: Test::Within(interval), negated: false }) => {
            Some((*slot, interval))
        }
        _ => None,
    }
}

fn narrow(interval: &mut Interval, (low, high): &Interval) {
    // A bound is the tighter one if the other admits its value.
    if let Included(value) | Excluded(value) = low
        && (interval.0.as_ref(), Unbounded).contains(value)
    {
        interval.0 = low.clone();
    }
    if let Included(value) | Excluded(value) = high
        && (Unbounded, interval.1.as_ref()).contains(value)
    {
        interval.1 = high.clone();
    }
}
