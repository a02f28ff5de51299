//! `WHERE`, `ON` and `HAVING`, as predicate trees.

use sqlparser::ast::{
    BinaryOperator, Expr, InTarget, UnaryOperator, Value as Written, ValueWithSpan,
};
use tablesift::error::{Result, fail};
use tablesift::plain::Plain;
use tablesift::query::Comparison;

use crate::term::{Reader, Term, unsupported_expression};
use crate::value::{Value, parameter};

/// A predicate node over terms. Its `op`s are those of predicate trees.
pub enum Condition {
    /// `and`, `or` or `not`.
    Logic(&'static str, Vec<Condition>),
    /// A term against values: the node's other `args`.
    Test(&'static str, Term, Vec<Plain>),
    /// A term against another.
    Compare(&'static str, [Term; 2]),
    /// True, false or unknown of every row. Trees have no such node, so these are simplified away.
    Constant(Option<bool>),
}

/// An operator, and the one that means the same with its operands swapped.
fn comparison(op: &BinaryOperator) -> Option<[&'static str; 2]> {
    Some(match op {
        BinaryOperator::Eq => ["=", "="],
        BinaryOperator::NotEq => ["<>", "<>"],
        BinaryOperator::Lt => ["<", ">"],
        BinaryOperator::LtEq => ["<=", ">="],
        BinaryOperator::Gt => [">", "<"],
        BinaryOperator::GtEq => [">=", "<="],
        _ => return None,
    })
}

impl Condition {
    pub fn equal(left: Term, right: Term) -> Self {
        Self::compare(["=", "="], left, right)
    }

    fn compare([op, mirrored]: [&'static str; 2], left: Term, right: Term) -> Self {
        if let (Term::Value(left), Term::Value(right)) = (&left, &right)
            && let Some((comparison, order)) = Comparison::from_symbol(op).zip(left.order(right))
        {
            return Self::Constant(Some(comparison.accepts(order)));
        }
        match (left, right) {
            (Term::Value(Value { plain: Plain::Null, .. }), _)
            | (_, Term::Value(Value { plain: Plain::Null, .. })) => Self::Constant(None),
            (term, Term::Value(value)) => Self::Test(op, term, vec![value.plain]),
            (Term::Value(value), term) => Self::Test(mirrored, term, vec![value.plain]),
            (left, right) => Self::Compare(op, [left, right]),
        }
    }

    /// Parts joined by `and` or `or`.
    pub fn join(op: &'static str, mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::Logic(op, parts) }
    }

    fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { Self::Logic("not", vec![self]) } else { self }
    }

    /// The same rows, with no constant left unless that is the whole. Only true rows are kept, so
    /// unknown is as good as false, or as true if it `is_negated` by the nodes above.
    pub fn simplified(self, is_negated: bool) -> Self {
        match self {
            Self::Constant(None) => Self::Constant(Some(is_negated)),
            Self::Test("isNull", Term::Value(value), _) => {
                Self::Constant(Some(value.plain == Plain::Null))
            }
            Self::Logic("not", mut parts) => match parts.remove(0).simplified(!is_negated) {
                Self::Constant(truth) => Self::Constant(truth.map(|truth| !truth)),
                other => other.negated_if(true),
            },
            Self::Logic(op, parts) => {
                let (decisive, mut kept) = (op == "or", Vec::new());
                for part in parts {
                    match part.simplified(is_negated) {
                        Self::Constant(truth) if truth == Some(decisive) => {
                            return Self::Constant(truth);
                        }
                        Self::Constant(_) => {}
                        other => kept.push(other),
                    }
                }
                if kept.is_empty() { Self::Constant(Some(!decisive)) } else { Self::join(op, kept) }
            }
            other => other,
        }
    }

    /// The conditions that must all hold for it to.
    pub fn conjuncts(self) -> Vec<Self> {
        match self {
            Self::Logic("and", parts) => parts.into_iter().flat_map(Self::conjuncts).collect(),
            other => vec![other],
        }
    }

    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Logic(_, parts) => parts.iter().flat_map(Self::terms).collect(),
            Self::Constant(_) => Vec::new(),
            Self::Test(_, term, _) => vec![term],
            Self::Compare(_, terms) => terms.iter().collect(),
        }
    }

    /// The tree, given the name of the column that holds each term.
    pub fn to_plain(&self, column: &mut dyn FnMut(&Term) -> Result<String>) -> Result<Plain> {
        let mut property = |term| Ok(Plain::object([("property", Plain::Text(column(term)?))]));
        let (op, args): (_, Result<Vec<Plain>>) = match self {
            Self::Test(op, term, values) => {
                (op, [property(term)].into_iter().chain(values.iter().cloned().map(Ok)).collect())
            }
            Self::Constant(_) => fail!(Internal, "a constant condition was not simplified"),
            Self::Compare(op, terms) => (op, terms.iter().map(property).collect()),
            Self::Logic(op, parts) => {
                (op, parts.iter().map(|part| part.to_plain(column)).collect())
            }
        };
        Ok(Plain::object([("op", (*op).into()), ("args", Plain::List(args?))]))
    }
}

fn truth(value: bool) -> Term {
    Term::Value(Plain::Boolean(value).into())
}

impl Reader<'_> {
    pub fn condition(self, expr: &Expr) -> Result<Condition> {
        let inner = self.nested()?;
        let is_null = |expr| Ok(Condition::Test("isNull", inner.term(expr)?, Vec::new()));
        let is = |value, expr| -> Result<Condition> {
            let is_known: Result<Condition> = is_null(expr);
            let parts =
                vec![Condition::equal(inner.term(expr)?, truth(value)), is_known?.negated_if(true)];
            Ok(Condition::join("and", parts))
        };
        Ok(match expr {
            Expr::Nested(expr) => inner.condition(expr)?,
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
                inner.condition(expr)?.negated_if(true)
            }
            Expr::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => {
                inner.chain(op, expr)?
            }
            Expr::BinaryOp { left, op, right } => match comparison(op) {
                Some(ops) => Condition::compare(ops, inner.term(left)?, inner.term(right)?),
                None => Condition::equal(inner.term(expr)?, truth(true)),
            },
            Expr::IsNull(expr) => is_null(expr)?,
            Expr::IsNotNull(expr) => is_null(expr)?.negated_if(true),
            Expr::IsTrue(expr) => is(true, expr)?,
            Expr::IsFalse(expr) => is(false, expr)?,
            Expr::IsNotTrue(expr) => is(true, expr)?.negated_if(true),
            Expr::IsNotFalse(expr) => is(false, expr)?.negated_if(true),
            Expr::Between { expr, negated, low, high } => {
                let bound =
                    |ops, bound| Ok(Condition::compare(ops, inner.term(expr)?, inner.term(bound)?));
                let bounds: Result<Vec<_>> =
                    [bound([">=", "<="], low), bound(["<=", ">="], high)].into_iter().collect();
                Condition::join("and", bounds?).negated_if(*negated)
            }
            Expr::In { expr, target: InTarget::List(items), negated, global: false } => {
                inner.one_of(inner.term(expr)?, items)?.negated_if(*negated)
            }
            Expr::Like { negated, any: false, expr: subject, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr: subject, pattern, escape_char } => {
                let op = if matches!(expr, Expr::Like { .. }) { "like" } else { "ilike" };
                inner
                    .like(op, subject, [pattern].into_iter().chain(escape_char).map(AsRef::as_ref))?
                    .negated_if(*negated)
            }
            Expr::In { .. } => return Err(unsupported_expression(expr)),
            _ => Condition::equal(inner.term(expr)?, truth(true)),
        })
    }

    /// A chain of one operator leans left, and may be too long to recurse into.
    fn chain(self, op: &BinaryOperator, mut expr: &Expr) -> Result<Condition> {
        let mut parts = Vec::new();
        while let Expr::BinaryOp { left, op: next, right } = expr
            && next == op
        {
            parts.push(right.as_ref());
            expr = left;
        }
        let parts =
            [expr].into_iter().chain(parts.into_iter().rev()).map(|part| self.condition(part));
        Ok(Condition::join(
            if *op == BinaryOperator::And { "and" } else { "or" },
            parts.collect::<Result<_>>()?,
        ))
    }

    fn one_of(self, subject: Term, items: &[Expr]) -> Result<Condition> {
        let mut terms = Vec::new();
        for item in items {
            if let Expr::Value(ValueWithSpan { value: Written::Placeholder(name), .. }) = item
                && let Plain::List(values) = parameter(name, self.parameters)?
            {
                for value in values {
                    terms.push(Term::Value(Value::of_parameter(name, value)?));
                }
            } else {
                terms.push(self.term(item)?);
            }
        }
        let (mut values, mut parts) = (Vec::new(), Vec::new());
        for term in terms {
            match term {
                Term::Value(Value { plain, .. }) if plain != Plain::Null => values.push(plain),
                other => parts.push(Condition::equal(subject.clone(), other)),
            }
        }
        if !values.is_empty() {
            parts.insert(0, Condition::Test("in", subject, vec![Plain::List(values)]));
        }
        Ok(Condition::join("or", parts))
    }

    fn like<'a>(
        self,
        op: &'static str,
        subject: &Expr,
        texts: impl Iterator<Item = &'a Expr>,
    ) -> Result<Condition> {
        let (subject, mut values) = (self.term(subject)?, Vec::new());
        for text in texts {
            match self.term(text)? {
                null @ Term::Value(Value { plain: Plain::Null, .. }) => {
                    return Ok(Condition::equal(subject, null));
                }
                Term::Value(Value { plain, .. }) => values.push(plain),
                other => fail!(
                    Unsupported,
                    "SQL: a LIKE pattern must be a literal or a parameter, not {}",
                    other.label()
                ),
            }
        }
        Ok(Condition::Test(op, subject, values))
    }
}
