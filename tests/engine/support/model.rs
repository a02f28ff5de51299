//! Random tables and queries, and their answers worked out one row at a time.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StructArray, UInt32Array};
use arrow_schema::Field;
use fastrand::Rng;
use tablesift::plain::Plain;

use super::kinds::Kind;
use super::{column, node};

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Exact(i128),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    pub fn exact(&self) -> Option<i128> {
        if let Self::Exact(exact) = self { Some(*exact) } else { None }
    }

    pub fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Some(left.cmp(right)),
            (Self::Float(left), Self::Float(right)) => {
                Some(match (left.is_nan(), right.is_nan()) {
                    (true, true) => Ordering::Equal,
                    (true, false) => Ordering::Greater,
                    (false, true) => Ordering::Less,
                    (false, false) => left.partial_cmp(right).unwrap(),
                })
            }
            (Self::Text(left), Self::Text(right)) => Some(left.as_bytes().cmp(right.as_bytes())),
            (Self::Bytes(left), Self::Bytes(right)) => Some(left.cmp(right)),
            _ => None,
        }
    }
}

pub struct Column<'a> {
    pub path: String,
    pub kind: &'a Kind,
    pub cells: Vec<Value>,
}

/// A table whose first column, `row`, numbers its rows. Its last, `nest`, is a nullable struct.
pub struct Table<'a> {
    pub columns: Vec<Column<'a>>,
    pub batch: RecordBatch,
}

/// Cells that wander among neighbouring values, with stretches of nulls.
fn wander(kind: &Kind, rows: usize, random: &mut Rng) -> Vec<Value> {
    let (mut centre, mut spread, mut nulls) = (0, 1, 0.0);
    let cell = |row| {
        if row == 0 || random.u8(..25) == 0 {
            centre = random.usize(..kind.values.len());
            spread = random.choice([1, 1, 3, 20]).unwrap();
            nulls = random.choice([0.0, 0.0, 0.0, 0.2, 1.0]).unwrap();
        }
        let value = &kind.values[(centre + random.usize(..spread)) % kind.values.len()];
        if random.f32() < nulls { Value::Null } else { value.clone() }
    };
    (0..rows).map(cell).collect()
}

impl<'a> Table<'a> {
    /// The struct's two fields are of the first two kinds.
    pub fn random(kinds: &[&'a Kind], rows: usize, random: &mut Rng) -> Self {
        let mut arrays: Vec<(&str, ArrayRef, bool)> =
            vec![("row", Arc::new(UInt32Array::from_iter_values(0..rows as u32)), false)];
        let mut columns = Vec::new();
        for kind in kinds {
            let cells = wander(kind, rows, random);
            arrays.push((kind.name, (kind.build)(&cells), true));
            columns.push(Column { path: kind.name.into(), kind, cells });
        }
        let present: Vec<bool> =
            (0..rows).map(|row| row / 16 % 5 != 3 && random.u8(..20) > 0).collect();
        let (mut fields, mut children) = (Vec::new(), Vec::new());
        for kind in &kinds[..2] {
            let mut cells = wander(kind, rows, random);
            let child = (kind.build)(&cells);
            fields.push(Field::new(kind.name, child.data_type().clone(), true));
            children.push(child);
            (0..rows).filter(|row| !present[*row]).for_each(|row| cells[row] = Value::Null);
            columns.push(Column { path: format!("nest.{}", kind.name), kind, cells });
        }
        arrays.push((
            "nest",
            Arc::new(StructArray::new(fields.into(), children, Some(present.into()))),
            true,
        ));
        Self { columns, batch: RecordBatch::try_from_iter_with_nullable(arrays).unwrap() }
    }

    /// A random query of `columns`, and the numbers of the rows that answer it.
    pub fn query(&self, columns: &[&str], random: &mut Rng) -> (Plain, Vec<u32>) {
        let rows = self.batch.num_rows();
        let (predicate, truth) = match random.u8(..10) {
            0 => (Plain::Null, vec![Some(true); rows]),
            _ => self.predicate(random.u8(..4), random),
        };
        let [offset, limit] =
            [(); 2].map(|()| (random.u8(..4) == 0).then(|| random.usize(..=rows / 2)));
        let matching = (0..rows as u32).filter(|row| truth[*row as usize] == Some(true));
        let query = Plain::object([
            ("predicate", predicate),
            ("columns", Plain::list(columns.iter().copied())),
            ("offset", offset.into()),
            ("limit", limit.into()),
        ]);
        (query, matching.skip(offset.unwrap_or(0)).take(limit.unwrap_or(rows)).collect())
    }

    /// A random predicate, and whether it is true, false or unknown of each row.
    pub fn predicate(&self, depth: u8, random: &mut Rng) -> (Plain, Vec<Option<bool>>) {
        if depth == 0 {
            return self.leaf(random);
        }
        let (first, truth) = self.predicate(depth - 1, random);
        let Some((op, decisive)) =
            random.choice([Some(("and", false)), Some(("or", true)), None]).unwrap()
        else {
            return (
                node("not", [first]),
                truth.iter().map(|truth| truth.map(|truth| !truth)).collect(),
            );
        };
        let (second, other) = self.predicate(random.u8(..depth), random);
        let combine = |(left, right): (Option<bool>, Option<bool>)| {
            if left == Some(decisive) || right == Some(decisive) {
                Some(decisive)
            } else {
                left.and(right)
            }
        };
        (node(op, [first, second]), truth.into_iter().zip(other).map(combine).collect())
    }

    fn leaf(&self, random: &mut Rng) -> (Plain, Vec<Option<bool>>) {
        let Column { path, kind, cells } = random.choice(&self.columns).unwrap();
        let op = random.choice(["=", "=", "<>", "<", "<=", ">", ">="]).unwrap();
        let compare = |op, left: &Value, right| {
            left.order(right).map(|order| match op {
                "=" => order == Ordering::Equal,
                "<>" => order != Ordering::Equal,
                "<" => order == Ordering::Less,
                "<=" => order != Ordering::Greater,
                ">" => order == Ordering::Greater,
                _ => order != Ordering::Less,
            })
        };
        let each = |test: &dyn Fn(&Value) -> Option<bool>| cells.iter().map(test).collect();
        let literal = |random: &mut Rng| random.choice(&kind.literals).unwrap();
        match random.u8(..10) {
            0 => (node("isNull", [column(path)]), each(&|cell| Some(matches!(cell, Value::Null)))),
            1 => {
                let listed: Vec<_> =
                    (0..random.choice([1, 3, 25]).unwrap()).map(|_| literal(random)).collect();
                let is_listed = |cell: &Value| {
                    listed.iter().map(|(_, value)| compare("=", cell, value)).max().unwrap()
                };
                (
                    node(
                        "in",
                        [
                            column(path),
                            Plain::list(listed.iter().map(|(literal, _)| literal.clone())),
                        ],
                    ),
                    each(&is_listed),
                )
            }
            2 => {
                let family: Vec<_> =
                    self.columns.iter().filter(|other| other.kind.family == kind.family).collect();
                let other = random.choice(family).unwrap();
                let truth =
                    cells.iter().zip(&other.cells).map(|(left, right)| compare(op, left, right));
                (node(op, [column(path), column(&other.path)]), truth.collect())
            }
            3 => {
                let (low, high) = (literal(random), literal(random));
                let (after, before) =
                    (random.choice([">", ">="]).unwrap(), random.choice(["<", "<=", ">"]).unwrap());
                let ends = [
                    node(after, [column(path), low.0.clone()]),
                    node(before, [column(path), high.0.clone()]),
                ];
                (
                    node("and", ends),
                    each(&|cell| {
                        Some(compare(after, cell, &low.1)? && compare(before, cell, &high.1)?)
                    }),
                )
            }
            4..=6 if kind.family == "text" => {
                let pieces = (0..random.u8(..5)).map(|_| {
                    random.choice(["%", "%", "_", "a", "ab", "b", "é", "Z", "!%"]).unwrap()
                });
                let (pattern, op) =
                    (pieces.collect::<String>(), random.choice(["like", "ilike"]).unwrap());
                let fold = |text: &str| {
                    if op == "like" { text.into() } else { text.to_lowercase() }
                        .chars()
                        .collect::<Vec<_>>()
                };
                let test = |cell: &Value| {
                    if let Value::Text(text) = cell {
                        Some(like(&fold(&pattern), &fold(text)))
                    } else {
                        None
                    }
                };
                (node(op, [column(path), pattern.as_str().into(), "!".into()]), each(&test))
            }
            _ => {
                let (literal, value) = literal(random);
                (node(op, [column(path), literal.clone()]), each(&|cell| compare(op, cell, value)))
            }
        }
    }
}

fn like(pattern: &[char], text: &[char]) -> bool {
    match pattern {
        [] => text.is_empty(),
        ['%', rest @ ..] => (0..=text.len()).any(|skipped| like(rest, &text[skipped..])),
        ['_', rest @ ..] => !text.is_empty() && like(rest, &text[1..]),
        ['!', wanted, rest @ ..] | [wanted, rest @ ..] => {
            text.first() == Some(wanted) && like(rest, &text[1..])
        }
    }
}
