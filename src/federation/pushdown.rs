//! Rewriting a federation's predicate for one source: in its names, for its types, and without the
//! columns that it lacks. The tree stays plain data, since the source may be the caller's own.

use arrow_schema::{DataType, SchemaRef};

use super::Member;
use crate::plain::Plain;
use crate::query::{Column, Domain};

/// The rows of a source for which a node may be true; under a `not`, may be false.
#[derive(PartialEq)]
pub enum Pushed {
    None,
    All,
    /// Those for which this node is.
    Node(Plain),
}

/// What a column of the federation is in one source.
enum Physical {
    /// It is null in every row.
    Absent,
    /// It has this name, and compares in the same way.
    Same(Plain),
    /// It has this name and a narrower type, to which the source rounds what it is compared with.
    Narrower(Plain),
    /// No name reaches it.
    Hidden,
}

pub struct Rewriter<'a> {
    member: &'a Member,
    schema: &'a SchemaRef,
    /// Whether the result keeps no more rows than the original does.
    pub is_exact: bool,
}

pub fn node(op: &str, args: Vec<Plain>) -> Plain {
    Plain::object([("op", op.into()), ("args", Plain::List(args))])
}

impl<'a> Rewriter<'a> {
    pub fn new(member: &'a Member, schema: &'a SchemaRef) -> Self {
        Self { member, schema, is_exact: true }
    }

    /// `predicate` must have been bound to the schema without error.
    pub fn rewrite(&mut self, predicate: &Plain, negated: bool) -> Pushed {
        let (op, args) = (predicate.get("op").as_text(), predicate.get("args").as_list());
        match (op.unwrap_or_default(), args.unwrap_or_default()) {
            ("not", [inner]) => match self.rewrite(inner, !negated) {
                Pushed::Node(inner) => Pushed::Node(node("not", vec![inner])),
                settled => settled,
            },
            (op @ ("and" | "or"), parts) => self.rewrite_junction(op, parts, negated),
            (op, [column, rest @ ..]) => {
                self.rewrite_leaf(op, column, rest, negated).unwrap_or_else(|| {
                    self.is_exact = false;
                    Pushed::All
                })
            }
            _ => Pushed::All,
        }
    }

    fn rewrite_junction(&mut self, op: &str, parts: &[Plain], negated: bool) -> Pushed {
        let needs_all = (op == "and") != negated;
        let (decisive, neutral) =
            if needs_all { (Pushed::None, Pushed::All) } else { (Pushed::All, Pushed::None) };
        let mut kept = Vec::new();
        for part in parts {
            match self.rewrite(part, negated) {
                Pushed::Node(part) => kept.push(part),
                settled if settled == decisive => return decisive,
                _ => {}
            }
        }
        if kept.len() > 1 {
            Pushed::Node(node(op, kept))
        } else {
            kept.pop().map_or(neutral, Pushed::Node)
        }
    }

    /// `None` if the source cannot help with it.
    fn rewrite_leaf(
        &mut self,
        op: &str,
        column: &Plain,
        rest: &[Plain],
        negated: bool,
    ) -> Option<Pushed> {
        use Physical::{Absent, Narrower, Same};
        let other = rest.first().filter(|other| *other.get("property") != Plain::Null);
        let leaf =
            |op, column, rest: &[Plain]| Some(Pushed::Node(node(op, [&[column], rest].concat())));
        match (self.locate(column), other.map(|other| self.locate(other))) {
            (Absent, _) if op == "isNull" && !negated => Some(Pushed::All),
            (Absent, _) | (_, Some(Absent)) => Some(Pushed::None),
            (Same(column) | Narrower(column), _) if op == "isNull" => leaf(op, column, rest),
            (Same(column), None) => leaf(op, column, rest),
            (Same(column), Some(Same(other))) => leaf(op, column, &[other]),
            (Narrower(column), None) => {
                let values = rest.first()?.as_list().unwrap_or(rest);
                values.iter().all(|value| matches!(value, Plain::Number(_))).then_some(())?;
                self.is_exact = false;
                leaf(loosen(op, negated)?, column, rest)
            }
            _ => None,
        }
    }

    fn locate(&self, reference: &Plain) -> Physical {
        let found = Column::name_in(reference)
            .ok()
            .and_then(|name| Some((Column::find(self.schema, &name)?, name)));
        let Some((column, name)) = found else { return Physical::Hidden };
        let (root, plan) = (self.schema.field(column.root).name(), &self.member.plan);
        let Some(position) = self.member.position(root) else { return Physical::Absent };
        let own_root = &plan.columns[plan.outputs[position]];
        let own_name = own_root.field.name().clone() + &name[root.len()..];
        // A column with a dot in its name can shadow a nested field.
        let is_it = |own: &Column| {
            own.root == own_root.root
                && own.nested == [&own_root.nested[..], &column.nested].concat()
        };
        let Some(own) =
            Column::find(&plan.source, &own_name).filter(is_it).filter(|_| !own_name.is_empty())
        else {
            return if *own_root.field.data_type() == DataType::Null {
                Physical::Absent
            } else {
                Physical::Hidden
            };
        };
        let reference = Plain::object([("property", Plain::Text(own_name))]);
        match Domain::of(own.field.data_type()) {
            Some(Domain::Null) => Physical::Absent,
            domain if domain == Domain::of(column.field.data_type()) => Physical::Same(reference),
            _ => Physical::Narrower(reference),
        }
    }
}

/// An operator that, with its value rounded either way, still keeps every row that `op` keeps.
fn loosen(op: &str, negated: bool) -> Option<&str> {
    match (op, negated) {
        ("<" | "<=", false) => Some("<="),
        (">" | ">=", false) => Some(">="),
        ("<" | "<=", true) => Some("<"),
        (">" | ">=", true) => Some(">"),
        ("=" | "in", false) | ("<>", true) => Some(op),
        _ => None,
    }
}
