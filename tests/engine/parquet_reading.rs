//! What a Parquet scan fetches, and how it fails.

use std::sync::{Arc, LazyLock};

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, ListArray, RecordBatch, StringArray};
use futures::StreamExt;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use tablesift::error::Code;
use tablesift::plain::Plain;

use crate::support::host::{Answer, Opened, open, wait};
use crate::support::{column, node, write};

const ROWS: i64 = 200_000;

/// `id` ascends; `scattered` is a permutation of the even numbers, which statistics cannot prune.
static TABLE: LazyLock<RecordBatch> = LazyLock::new(|| {
    let columns: [(&str, ArrayRef); 3] = [
        ("id", Arc::new(Int64Array::from_iter_values(0..ROWS))),
        (
            "scattered",
            Arc::new(Int64Array::from_iter_values((0..ROWS).map(|id| id * 7919 % ROWS * 2))),
        ),
        (
            "text",
            Arc::new(StringArray::from_iter_values((0..ROWS).map(|id| format!("{id:0>150}")))),
        ),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
});

fn layout(group_rows: usize) -> WriterPropertiesBuilder {
    let layout = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows));
    layout.set_data_page_row_count_limit(2048).set_dictionary_page_size_limit(200_000)
}

static INDEXED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let layout = layout(50_000).set_column_bloom_filter_enabled("scattered".into(), true);
    write(&TABLE, layout.set_column_bloom_filter_fpp("scattered".into(), 0.0001))
});

fn bare(table: &RecordBatch) -> Vec<u8> {
    write(
        table,
        layout(1 << 20)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true),
    )
}

fn indexed() -> Opened {
    open(INDEXED.clone()).unwrap()
}

fn filter(name: &str, op: &str, value: i32) -> (&'static str, Plain) {
    ("predicate", node(op, [column(name), value.into()]))
}

fn ask<const N: usize>(file: &Opened, query: [(&str, Plain); N]) -> Answer {
    file.query(&Plain::object(query)).unwrap()
}

#[test]
fn opening_reads_only_the_ends_of_the_file() {
    let (file, size) = (indexed(), INDEXED.len() as u64);
    assert_eq!(file.host.reads.take(), [0..4096, size - 65_536..size]);
    assert_eq!(file.source.description().row_count, Some(ROWS as u64));
    let counted = ask(&file, [("columns", Plain::List(Vec::new()))]);
    assert_eq!((counted.batch.num_rows(), counted.bytes()), (ROWS as usize, 0));
}

#[test]
fn a_point_lookup_fetches_one_page_of_each_column_and_no_unused_dictionary() {
    let answer = ask(&indexed(), [filter("id", "=", 140_000)]);
    assert_eq!(answer.batch, TABLE.slice(140_000, 1));
    assert_eq!(
        (answer.skipped("statistics"), answer.skipped("pageIndex")),
        (150_000, 50_000 - 2048)
    );
    assert!(answer.bytes() < 2048 * (8 + 8 + 154) + 1000, "{:?}", answer.reads);
}

#[test]
fn other_columns_are_fetched_only_where_the_filter_keeps_rows() {
    let file = indexed();
    let answer = ask(&file, [filter("scattered", "<", 1)]);
    assert_eq!(answer.batch, TABLE.slice(0, 1));
    assert!(answer.bytes() < INDEXED.len() as u64 / 10);
}

#[test]
fn bloom_filters_rule_out_groups_for_a_few_bytes_and_are_reused() {
    let file = indexed();
    let absent = ask(&file, [filter("scattered", "=", 123_457)]);
    assert_eq!((absent.batch.num_rows(), absent.skipped("bloomFilter")), (0, ROWS as u64));
    assert!(absent.bytes() < 500, "{:?}", absent.reads);
    assert_eq!(ask(&file, [filter("scattered", "=", 123_457)]).bytes(), 0);
    let present = ask(&file, [filter("scattered", "=", 7919 * 2)]);
    assert_eq!((present.skipped("bloomFilter"), present.batch), (150_000, TABLE.slice(1, 1)));
}

#[test]
fn fetching_stops_at_the_limit() {
    for (bytes, share) in [(INDEXED.clone(), 25), (bare(&TABLE), 12)] {
        let (size, file) = (bytes.len() as u64, open(bytes).unwrap());
        let first = ask(&file, [("limit", 10.into())]);
        let filtered = ask(&file, [filter("scattered", ">=", 0), ("limit", 10.into())]);
        for answer in [first, filtered] {
            assert_eq!(answer.batch, TABLE.slice(0, 10));
            assert!(answer.bytes() < size / share, "{:?}", answer.reads);
        }
        assert_eq!(ask(&file, [("limit", 0.into())]).bytes(), 0);
    }
}

#[test]
fn a_full_scan_merges_neighbours_and_fetches_nothing_twice() {
    for bytes in [INDEXED.clone(), bare(&TABLE)] {
        let (size, file) = (bytes.len() as u64, open(bytes).unwrap());
        let answer = ask(&file, [filter("id", ">=", 0)]);
        assert_eq!(answer.batch, *TABLE);
        assert!(answer.bytes() <= size && answer.reads.len() < 40, "{:?}", answer.reads);
    }
}

#[test]
fn one_huge_group_is_streamed_with_reads_ahead_of_decoding() {
    let bytes =
        bare(&arrow_select::concat::concat_batches(&TABLE.schema(), [&*TABLE, &*TABLE]).unwrap());
    let (size, file) = (bytes.len() as u64, open(bytes).unwrap());
    let mut scan = file.scan(&Plain::Null).unwrap();
    let (mut rows, mut greatest_lead) = (0, 0);
    while let Some(batch) = wait(scan.next()) {
        rows += batch.unwrap().num_rows() as u64;
        let fetched: u64 = file.host.reads.borrow().iter().map(|read| read.end - read.start).sum();
        greatest_lead = greatest_lead.max(fetched.saturating_sub(size * rows / (2 * ROWS as u64)));
    }
    assert_eq!(rows, 2 * ROWS as u64);
    assert!((8 << 20..32 << 20).contains(&greatest_lead), "{greatest_lead} of {size}");
}

#[test]
fn repeated_columns_are_windowed_without_an_index() {
    let lists =
        (0..ROWS).map(|id| (id % 7 > 0).then(|| (0..id % 23).map(move |item| Some(id + item))));
    let lists: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists));
    let table =
        RecordBatch::try_from_iter([("id", TABLE.column(0).clone()), ("lists", lists)]).unwrap();
    let file = open(bare(&table)).unwrap();
    assert_eq!(ask(&file, []).batch, table);
    assert_eq!(
        ask(&file, [filter("id", ">=", 150_001), ("limit", 9.into())]).batch,
        table.slice(150_001, 9)
    );
}

#[test]
fn a_failed_scan_stays_failed_and_the_next_one_works() {
    let file = indexed();
    let mut scan = file.scan(&Plain::Null).unwrap();
    file.host.fails_after.set(3);
    let error = std::iter::from_fn(|| wait(scan.next())).find_map(Result::err).unwrap();
    assert!(
        error.message.starts_with("test.data: column ")
            && error.message.ends_with("the read failed")
    );
    assert_eq!(wait(scan.next()).unwrap().unwrap_err(), error);
    file.host.fails_after.set(usize::MAX);
    assert_eq!(
        ask(&file, [filter("id", "=", 5)]).batch.column(0).as_primitive::<Int64Type>().values(),
        &[5]
    );
}

#[test]
fn a_file_cut_anywhere_is_invalid_data() {
    let whole = write(&TABLE.slice(0, 3), layout(2));
    for length in 0..whole.len() {
        let error = open(whole[..length].to_vec()).err().unwrap();
        assert_eq!(error.code, Code::InvalidData, "{length} bytes: {error}");
        assert!(error.message.starts_with("test.data: "));
    }
}
