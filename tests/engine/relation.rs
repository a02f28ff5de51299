//! Sorts, groups and joins of every comparable type, over Parquet, against the naive model.

use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{ArrayRef, Int64Array, RecordBatch, UInt32Array};
use arrow_select::take::take;
use fastrand::Rng;
use parquet::file::properties::WriterProperties;
use tablesift::exec::{convert, nested_field};
use tablesift::plain::Plain;
use tablesift::relation::{Input, Relation, Request};

use crate::parquet_pruning::{random_layout, write};
use crate::support::host::{Answer, Opened, open};
use crate::support::model::{Column, Table, Value};
use crate::support::{column, kinds, node};

/// Runs a query whose tables are all `file`.
fn relate(file: &Opened, query: Plain) -> Answer {
    let (request, schema) = (Request::Query(query), &file.source.description().schema);
    let (_, scans) = Relation::plan(&request, &mut |_, _| Ok(schema.clone())).unwrap();
    let input =
        |_| Input { schema: schema.clone(), source: file.source.clone(), enter: Box::new(|| ()) };
    let source = Rc::new(Relation::new(&request, scans.iter().map(input).collect()).unwrap());
    Opened { host: file.host.clone(), source }.query(&Plain::Null).unwrap()
}

/// Calls `check` with tables of each kind, as files of random layouts.
fn for_each_table(rows: usize, mut check: impl FnMut(&Table, &Opened, &mut Rng)) {
    let kinds = kinds::storable();
    for (seed, kind) in kinds.iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let other = &kinds[(seed + random.usize(1..kinds.len())) % kinds.len()];
        let table = Table::random(&[kind, other], rows, &mut random);
        let file = open(write(&table.batch, random_layout(&mut random))).unwrap();
        (0..12).for_each(|_| check(&table, &file, &mut random));
    }
}

/// A random predicate, and the rows that meet it.
fn some_rows(table: &Table, random: &mut Rng) -> (Plain, Vec<u32>) {
    let (predicate, truth) = table.predicate(random.u8(..2), random);
    let rows = 0..table.batch.num_rows() as u32;
    match random.bool() {
        true => (Plain::Null, rows.collect()),
        false => (predicate, rows.filter(|row| truth[*row as usize] == Some(true)).collect()),
    }
}

fn numbers(array: &ArrayRef) -> &[u32] {
    array.as_primitive::<UInt32Type>().values()
}

fn plain(array: &ArrayRef) -> ArrayRef {
    array
        .as_any_dictionary_opt()
        .map_or(array.clone(), |array| take(array.values(), array.keys(), None).unwrap())
}

/// Asserts that `found` holds a column's values at `rows`.
fn assert_values(found: &ArrayRef, table: &Table, column: &Column, rows: Vec<Option<u32>>) {
    let whole = match column.path.strip_prefix("nest.") {
        None => table.batch[column.path.as_str()].clone(),
        Some(name) => {
            let position = table.batch["nest"].as_struct().fields().find(name).unwrap().0;
            nested_field(table.batch["nest"].clone(), &[position]).unwrap()
        }
    };
    let (found, expected) =
        (plain(found), take(&plain(&whole), &UInt32Array::from(rows), None).unwrap());
    assert_eq!(&found, &convert::to_type(&expected, found.data_type()).unwrap(), "{}", column.path);
}

fn is_null(column: &Column, row: u32) -> bool {
    matches!(column.cells[row as usize], Value::Null)
}

fn order(column: &Column, left: u32, right: u32) -> Option<Ordering> {
    column.cells[left as usize].order(&column.cells[right as usize])
}

#[test]
fn sorting_is_stable_whatever_is_skipped() {
    let mut skipped = 0;
    for_each_table(300, |table, file, random| {
        let (predicate, mut rows) = some_rows(table, random);
        let keys: Vec<_> = (0..random.u8(1..3))
            .map(|_| (random.choice(&table.columns).unwrap(), random.bool(), random.bool()))
            .collect();
        for (key, is_descending, nulls_first) in keys.iter().rev() {
            rows.sort_by(|left, right| match order(key, *left, *right) {
                Some(order) if *is_descending => order.reverse(),
                Some(order) => order,
                None => (is_null(key, *left) != *nulls_first)
                    .cmp(&(is_null(key, *right) != *nulls_first)),
            });
        }
        let order_by = keys.iter().map(|(key, is_descending, nulls_first)| {
            Plain::object([
                ("column", key.path.as_str().into()),
                ("direction", is_descending.then_some("desc").into()),
                ("nulls", nulls_first.then_some("first").into()),
            ])
        });
        let (offset, limit) = (
            random.choice([0, 0, 7]).unwrap(),
            random.choice([None, Some(1), Some(5), Some(60)]).unwrap(),
        );
        let shown = &table.columns[0];
        let query = Plain::object([
            ("predicate", predicate),
            ("orderBy", Plain::list(order_by)),
            ("columns", Plain::list(["row", &shown.path])),
            ("offset", offset.into()),
            ("limit", limit.into()),
        ]);
        let rows: Vec<_> =
            rows.into_iter().skip(offset).take(limit.unwrap_or(usize::MAX)).collect();
        let answer = relate(file, query.clone());
        assert_eq!(numbers(answer.batch.column(0)), rows, "{query:?}");
        assert_values(answer.batch.column(1), table, shown, rows.into_iter().map(Some).collect());
        if *query.get("predicate") == Plain::Null {
            skipped += answer.skipped("statistics");
        }
    });
    assert!(skipped > 1000, "{skipped}");
}

fn aggregate(name: &str, function: &str, column: Option<&str>, distinct: bool) -> Plain {
    Plain::object([
        ("name", name.into()),
        ("function", function.into()),
        ("column", column.into()),
        ("distinct", distinct.into()),
    ])
}

#[test]
fn groups_come_in_first_seen_order() {
    for_each_table(200, |table, file, random| {
        let (predicate, rows) = some_rows(table, random);
        let mut keys: Vec<_> = table.columns.iter().collect();
        random.shuffle(&mut keys);
        let (keys, measured) = (&keys[..random.usize(..3)], random.choice(&table.columns).unwrap());
        let is_same = |key: &Column, left, right| {
            order(key, left, right)
                .map_or(is_null(key, left) == is_null(key, right), Ordering::is_eq)
        };
        let mut groups: Vec<Vec<u32>> = if keys.is_empty() { vec![Vec::new()] } else { Vec::new() };
        for row in rows {
            match groups.iter_mut().find(|group| keys.iter().all(|key| is_same(key, group[0], row)))
            {
                Some(group) => group.push(row),
                None => groups.push(vec![row]),
            }
        }
        let of =
            |name, function, distinct| aggregate(name, function, Some(&measured.path), distinct);
        let aggregates = [
            aggregate("rows", "count", None, false),
            of("values", "count", false),
            of("kinds", "count", true),
            of("least", "min", false),
            of("most", "max", false),
        ];
        let query = Plain::object([
            ("predicate", predicate),
            ("groupBy", Plain::list(keys.iter().map(|key| key.path.as_str()))),
            ("aggregates", Plain::list(aggregates)),
        ]);
        let batch = relate(file, query.clone()).batch;

        for key in keys {
            assert_values(
                &batch[key.path.as_str()],
                table,
                key,
                groups.iter().map(|group| Some(group[0])).collect(),
            );
        }
        let counts = |name: &str| {
            batch[name]
                .as_primitive::<Int64Type>()
                .values()
                .iter()
                .map(|count| *count as usize)
                .collect::<Vec<_>>()
        };
        assert_eq!(counts("rows"), groups.iter().map(Vec::len).collect::<Vec<_>>(), "{query:?}");
        groups.iter_mut().for_each(|group| group.retain(|row| !is_null(measured, *row)));
        assert_eq!(counts("values"), groups.iter().map(Vec::len).collect::<Vec<_>>(), "{query:?}");
        for group in &mut groups {
            group.sort_by(|left, right| order(measured, *left, *right).unwrap());
            group.dedup_by(|left, right| is_same(measured, *left, *right));
        }
        assert_eq!(counts("kinds"), groups.iter().map(Vec::len).collect::<Vec<_>>(), "{query:?}");
        assert_values(
            &batch["least"],
            table,
            measured,
            groups.iter().map(|group| group.first().copied()).collect(),
        );
        assert_values(
            &batch["most"],
            table,
            measured,
            groups.iter().map(|group| group.last().copied()).collect(),
        );
    });
}

#[test]
fn a_join_pairs_equal_keys_of_any_two_comparable_types() {
    let kinds = kinds::storable();
    for (seed, left) in kinds.iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        for right in kinds.iter().filter(|right| right.family == left.family) {
            let filler = &kinds[(seed + 1) % kinds.len()];
            let table = Table::random(
                &[left, if right.name == left.name { filler } else { right }],
                60,
                &mut random,
            );
            let (left, right) =
                (&table.columns[0], &table.columns[2 + usize::from(right.name != left.name)]);
            let join = Plain::object([
                ("child", Plain::object([("source", "other".into())])),
                ("left", left.path.as_str().into()),
                ("right", right.path.as_str().into()),
            ]);
            let file = open(write(&table.batch, random_layout(&mut random))).unwrap();
            let batch = relate(
                &file,
                Plain::object([("join", join), ("columns", Plain::list(["row", "other.row"]))]),
            )
            .batch;
            let pairs = (0..60).flat_map(|ours| (0..60).map(move |theirs| (ours, theirs)));
            let is_equal = |(ours, theirs): &(u32, u32)| {
                left.cells[*ours as usize].order(&right.cells[*theirs as usize])
                    == Some(Ordering::Equal)
            };
            let (ours, theirs): (Vec<_>, Vec<_>) = pairs.filter(is_equal).unzip();
            assert_eq!(
                [numbers(batch.column(0)), numbers(batch.column(1))],
                [ours, theirs],
                "{} = {}",
                left.path,
                right.path
            );
        }
    }
}

fn count_of(predicate: Plain) -> Plain {
    Plain::object([
        ("predicate", predicate),
        ("aggregates", Plain::list([aggregate("rows", "count", None, false)])),
    ])
}

fn first_integer(answer: &Answer) -> i64 {
    answer.batch.column(0).as_primitive::<Int64Type>().value(0)
}

#[test]
fn a_count_that_statistics_settle_is_the_true_count() {
    for_each_table(300, |table, file, random| {
        let (predicate, rows) = some_rows(table, random);
        assert_eq!(
            first_integer(&relate(file, count_of(predicate.clone()))),
            rows.len() as i64,
            "{predicate:?}"
        );
    });
}

/// Twenty groups of 20,000 ascending numbers.
fn ascending_file() -> Opened {
    let batch = RecordBatch::try_from_iter([(
        "n",
        Arc::new(Int64Array::from_iter_values(0..400_000)) as ArrayRef,
    )]);
    let layout = WriterProperties::builder()
        .set_max_row_group_row_count(Some(20_000))
        .set_dictionary_enabled(false);
    open(write(&batch.unwrap(), layout)).unwrap()
}

#[test]
fn counting_reads_only_the_groups_that_statistics_leave_in_doubt() {
    let file = ascending_file();
    let all = relate(&file, count_of(Plain::Null));
    assert_eq!((first_integer(&all), all.bytes()), (400_000, 0));
    let most = relate(&file, count_of(node(">=", [column("n"), 30_000.into()])));
    assert_eq!(first_integer(&most), 370_000);
    assert_eq!(most.details.get("rowGroupsRead").as_integer(), Some(1));
}

#[test]
fn the_top_rows_come_from_one_group_at_either_end() {
    let file = ascending_file();
    for (direction, first) in [("asc", 0), ("desc", 399_999)] {
        let key = Plain::object([("column", "n".into()), ("direction", direction.into())]);
        let answer =
            relate(&file, Plain::object([("orderBy", Plain::list([key])), ("limit", 10.into())]));
        assert_eq!(first_integer(&answer), first);
        assert_eq!(answer.details.get("rowGroupsRead").as_integer(), Some(1), "{direction}");
        assert!(answer.bytes() < 2 * 20_000 * 8, "{direction}: {}", answer.bytes());
    }
}
