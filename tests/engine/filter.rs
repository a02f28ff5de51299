//! The executor gives the naive model's rows, for every scalar type.

use std::rc::Rc;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{ArrayRef, Decimal128Array, Float64Array, Int64Array, RecordBatch, UInt32Array};
use fastrand::Rng;
use tablesift::error::Result;
use tablesift::exec::{Executor, Piece};
use tablesift::plain::Plain;
use tablesift::query::types::output_schema;
use tablesift::query::{Plan, Query};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::support::model::Table;
use crate::support::{column, kinds, node};

struct Slice(RecordBatch);

impl Piece for Slice {
    fn rows(&self) -> usize {
        self.0.num_rows()
    }

    fn column(&self, root: usize) -> Result<ArrayRef> {
        Ok(self.0.column(root).clone())
    }
}

/// The first column of the result, with the table cut into pieces of `piece_rows`.
fn run(batch: &RecordBatch, query: &Plain, piece_rows: usize) -> Vec<u32> {
    let plan =
        Plan::new(&Query::from_plain(query).unwrap(), &output_schema(&batch.schema())).unwrap();
    let (mut executor, mut rows) = (Executor::new(Rc::new(plan)), Vec::new());
    for start in (0..batch.num_rows()).step_by(piece_rows) {
        let piece = Slice(batch.slice(start, piece_rows.min(batch.num_rows() - start)));
        if let Some(result) = executor.push(&piece).unwrap().batch {
            rows.extend(result.column(0).as_primitive::<UInt32Type>().values());
        }
    }
    rows
}

#[test]
fn random_queries_match_the_model() {
    let kinds = kinds::all();
    let mut partial_answers = 0;
    for seed in 0..kinds.len() * 3 {
        let mut random = Rng::with_seed(seed as u64);
        let mut chosen = vec![&kinds[seed % kinds.len()]];
        let others = kinds.iter().filter(|kind| kind.name != chosen[0].name);
        let (family, strangers): (Vec<_>, Vec<_>) =
            others.partition(|kind| kind.family == chosen[0].family);
        chosen.extend(random.choice(family).into_iter().chain(random.choice(strangers)));
        let table = Table::random(&chosen, 200, &mut random);
        for _ in 0..40 {
            let (query, expected) = table.query(&["row"], &mut random);
            assert_eq!(
                run(&table.batch, &query, random.usize(17..220)),
                expected,
                "seed {seed}: {query:?}"
            );
            partial_answers += usize::from((1..200).contains(&expected.len()));
        }
    }
    assert!(partial_answers > kinds.len() * 60, "only {partial_answers} queries told rows apart");
}

#[test]
fn numbers_of_different_kinds_compare_mathematically() {
    const BEYOND_DOUBLES: i64 = (1 << 53) + 1;
    let decimals =
        Decimal128Array::from(vec![0, 10, 150, 0]).with_precision_and_scale(9, 2).unwrap();
    let columns: [(&str, ArrayRef); 4] = [
        ("row", Arc::new(UInt32Array::from_iter_values(0..4))),
        ("integer", Arc::new(Int64Array::from(vec![BEYOND_DOUBLES, 0, 1, i64::MAX]))),
        ("float", Arc::new(Float64Array::from(vec![2_f64.powi(53), 0.1, 1.5, 2_f64.powi(63)]))),
        ("decimal", Arc::new(decimals)),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let beyond_doubles = || Plain::BigInt(BEYOND_DOUBLES.to_string());
    for (left, op, right, expected) in [
        ("integer", ">", column("float"), &[0][..]),
        ("integer", "<", column("float"), &[1, 2, 3]),
        ("float", "=", column("decimal"), &[1, 2]),
        ("float", "=", beyond_doubles(), &[]),
        ("float", "<", beyond_doubles(), &[0, 1, 2]),
        ("integer", "=", 2_f64.powi(53).into(), &[]),
        ("integer", "<", 2_f64.powi(63).into(), &[0, 1, 2, 3]),
    ] {
        let query = Plain::object([("predicate", node(op, [column(left), right]))]);
        assert_eq!(run(&batch, &query, 4), expected, "{query:?}");
    }
}
