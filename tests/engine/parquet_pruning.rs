//! Pruning on equals pruning off, and both equal the naive model.

use std::sync::Arc;

use arrow_array::builder::{Int32Builder, ListBuilder};
use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use bytes::Bytes;
use fastrand::Rng;
use parquet::basic::Compression;
use parquet::data_type::ByteArray;
use parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};
use parquet::file::properties::{
    EnabledStatistics, WriterProperties, WriterPropertiesBuilder, WriterVersion,
};
use parquet::file::statistics::{Statistics, ValueStatistics};
use tablesift::exec::convert;
use tablesift::query::types::output_schema;

use crate::support::host::open;
use crate::support::kinds;
use crate::support::model::{Table, Value};
pub use crate::support::write;

pub fn random_layout(random: &mut Rng) -> WriterPropertiesBuilder {
    let codecs =
        [Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::LZ4, Compression::LZ4_RAW];
    WriterProperties::builder()
        .set_writer_version(
            random.choice([WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]).unwrap(),
        )
        .set_compression(random.choice(codecs).unwrap())
        .set_max_row_group_row_count(random.choice([20, 70, 400]))
        .set_write_batch_size(random.usize(1..9))
        .set_data_page_row_count_limit(random.usize(3..30))
        // Limits in bytes end each column's pages at different rows.
        .set_data_page_size_limit(random.usize(16..200))
        .set_dictionary_enabled(random.bool())
        .set_dictionary_page_size_limit(random.choice([12, 1 << 20]).unwrap())
        .set_coerce_types(random.bool())
}

/// The statistics that an early writer gave these cells: ordered as signed, spoilt by a leading
/// NaN, and with no counts.
fn legacy_statistics(
    modern: &Statistics,
    cells: &[Value],
    is_unsigned: bool,
) -> Option<Statistics> {
    fn bounds<T: Clone>(
        values: impl Iterator<Item = T>,
        is_less: fn(&T, &T) -> bool,
    ) -> ValueStatistics<T> {
        let values: Vec<T> = values.collect();
        let least =
            values.iter().reduce(|least, value| if is_less(value, least) { value } else { least });
        let greatest =
            values.iter().reduce(|most, value| if is_less(most, value) { value } else { most });
        ValueStatistics::new(least.cloned(), greatest.cloned(), None, None, true)
    }
    fn without_counts<T: Clone>(modern: &ValueStatistics<T>) -> ValueStatistics<T> {
        ValueStatistics::new(modern.min_opt().cloned(), modern.max_opt().cloned(), None, None, true)
    }
    let integers = cells.iter().filter_map(Value::exact).map(|thousandths| thousandths / 1000);
    let floats = cells
        .iter()
        .filter_map(|cell| if let Value::Float(float) = cell { Some(*float) } else { None });
    let bytes = cells.iter().filter_map(|cell| match cell {
        Value::Text(text) => Some(ByteArray::from(text.as_str())),
        Value::Bytes(bytes) => Some(bytes.clone().into()),
        _ => None,
    });
    Some(match modern {
        Statistics::Int32(_) if is_unsigned => {
            Statistics::Int32(bounds(integers.map(|value| value as i32), i32::lt))
        }
        Statistics::Int64(_) if is_unsigned => {
            Statistics::Int64(bounds(integers.map(|value| value as i64), i64::lt))
        }
        Statistics::Int32(modern) => Statistics::Int32(without_counts(modern)),
        Statistics::Int64(modern) => Statistics::Int64(without_counts(modern)),
        Statistics::Float(_) => {
            Statistics::Float(bounds(floats.map(|value| value as f32), f32::lt))
        }
        Statistics::Double(_) => Statistics::Double(bounds(floats, f64::lt)),
        Statistics::ByteArray(_) => Statistics::ByteArray(bounds(bytes, |left, right| {
            let signed =
                |bytes: &ByteArray| bytes.data().iter().map(|byte| *byte as i8).collect::<Vec<_>>();
            signed(left) < signed(right)
        })),
        _ => return None,
    })
}

fn with_legacy_footer(mut file: Vec<u8>, table: &Table) -> Vec<u8> {
    let metadata =
        ParquetMetaDataReader::new().parse_and_finish(&Bytes::from(file.clone())).unwrap();
    let mut builder = metadata.into_builder();
    let (mut groups, mut first_row) = (builder.take_row_groups(), 0);
    for group in &mut groups {
        let rows = first_row..first_row + group.num_rows() as usize;
        first_row = rows.end;
        for chunk in group.columns_mut() {
            let column =
                table.columns.iter().find(|column| column.path == chunk.column_path().string());
            let legacy = column.zip(chunk.statistics()).and_then(|(column, modern)| {
                let is_unsigned = ["u8", "u16", "u32", "u64"].contains(&column.kind.name);
                legacy_statistics(modern, &column.cells[rows.clone()], is_unsigned)
            });
            let cleared = chunk.clone().into_builder().clear_statistics();
            *chunk = legacy
                .into_iter()
                .fold(cleared, |chunk, legacy| chunk.set_statistics(legacy))
                .build()
                .unwrap();
        }
    }
    let footer = u32::from_le_bytes(file[file.len() - 8..][..4].try_into().unwrap());
    file.truncate(file.len() - 8 - footer as usize);
    ParquetMetaDataWriter::new(&mut file, &builder.set_row_groups(groups).build())
        .finish()
        .unwrap();
    file
}

fn with_lists(batch: &RecordBatch, random: &mut Rng) -> RecordBatch {
    let mut lists = ListBuilder::new(ListBuilder::new(Int32Builder::new()));
    for _ in 0..batch.num_rows() {
        let inner = |random: &mut Rng| {
            (0..random.u8(..6)).map(|_| random.bool().then(|| random.i32(..))).collect::<Vec<_>>()
        };
        let outer: Vec<_> =
            (0..random.u8(..3)).map(|_| random.bool().then(|| inner(random))).collect();
        lists.append_option((random.u8(..5) > 0).then_some(outer));
    }
    let schema = batch.schema();
    let columns = schema
        .fields()
        .iter()
        .zip(batch.columns())
        .map(|(field, array)| (field.name().as_str(), array.clone(), field.is_nullable()));
    RecordBatch::try_from_iter_with_nullable(columns.chain([(
        "lists",
        Arc::new(lists.finish()) as ArrayRef,
        true,
    )]))
    .unwrap()
}

#[test]
fn pruning_never_changes_the_answer() {
    let kinds = kinds::storable();
    let mut skipped =
        [("statistics", 0), ("bloomFilter", 0), ("pageIndex", 0), ("offset", 0), ("limit", 0)];
    let mut skipped_by_legacy_bounds = 0;
    let seeds =
        std::env::var("TABLESIFT_SEEDS").map_or(kinds.len() * 2, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed as u64);
        let first = seed % kinds.len();
        let chosen = [&kinds[first], &kinds[(first + random.usize(1..kinds.len())) % kinds.len()]];
        let table = Table::random(&chosen, 300, &mut random);
        let batch = with_lists(&table.batch, &mut random);
        let layout = random_layout(&mut random);
        let truncation = random.choice([None, Some(1), Some(3)]).unwrap();
        let indexed = layout.clone().set_bloom_filter_enabled(true).set_bloom_filter_max_ndv(50);
        let indexed = indexed
            .set_statistics_truncate_length(truncation)
            .set_column_index_truncate_length(truncation);
        let bare = layout
            .clone()
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true);
        let legacy = with_legacy_footer(
            write(&batch, layout.set_statistics_enabled(EnabledStatistics::Chunk)),
            &table,
        );
        let [pruned, unpruned, legacy] =
            [write(&batch, indexed), write(&batch, bare), legacy].map(|file| open(file).unwrap());

        let outputs = ["row", "lists", "nest", chosen[0].name];
        let indices = outputs.map(|name| batch.schema().index_of(name).unwrap());
        let projected = batch.project(&indices).unwrap();
        let types = output_schema(&projected.schema());
        for _ in 0..30 {
            let (query, rows) = table.query(&outputs, &mut random);
            let expected =
                arrow_select::take::take_record_batch(&projected, &UInt32Array::from(rows))
                    .unwrap();
            let answers = [&pruned, &unpruned, &legacy].map(|file| file.query(&query).unwrap());
            for (file, answer) in answers.iter().enumerate() {
                for ((found, expected), field) in
                    answer.batch.columns().iter().zip(expected.columns()).zip(types.fields())
                {
                    let expected = convert::to_type(expected, field.data_type()).unwrap();
                    let found = convert::to_type(found, field.data_type()).unwrap();
                    assert_eq!(
                        &found,
                        &expected,
                        "seed {seed}, file {file}, column {}: {query:?}",
                        field.name()
                    );
                }
            }
            skipped.iter_mut().for_each(|(reason, rows)| *rows += answers[0].skipped(reason));
            assert_eq!(answers[1].skipped("bloomFilter") + answers[1].skipped("pageIndex"), 0);
            skipped_by_legacy_bounds += answers[2].skipped("statistics");
        }
    }
    assert!(skipped.iter().all(|(_, rows)| *rows > 1000), "{skipped:?}");
    assert!(skipped_by_legacy_bounds > 1000);
}
