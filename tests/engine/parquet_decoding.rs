//! Whatever the `parquet` crate writes, in any encoding and nesting, is read back as it was given.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, DictionaryArray, Float32Array, Float64Array,
    Int8Array, Int32Array, LargeStringArray, RecordBatch, StringArray, UInt32Array, make_array,
    new_null_array,
};
use arrow_buffer::{Buffer, NullBuffer, i256};
use arrow_data::ArrayData;
use arrow_schema::{DataType as T, Field, TimeUnit};
use arrow_select::take::take;
use bytes::Bytes;
use fastrand::Rng;
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{Encoding, Type as Physical};
use parquet::file::metadata::{ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::properties::{
    EnabledStatistics, WriterProperties, WriterPropertiesBuilder, WriterVersion,
};
use tablesift::error::Code;
use tablesift::plain::Plain;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::support::host::open;
use crate::support::{column, node, write};

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("TABLESIFT_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

fn leaf_type(random: &mut Rng) -> T {
    let dictionary = |keys, values| T::Dictionary(Box::new(keys), Box::new(values));
    let types = [
        T::Null,
        T::Boolean,
        T::Int8,
        T::UInt16,
        T::Int32,
        T::UInt32,
        T::Int64,
        T::Float16,
        T::Float32,
        T::Float64,
        T::Timestamp(TimeUnit::Microsecond, None),
        T::Decimal128(random.u8(3..=18), 2),
        T::Decimal128(random.u8(19..=38), 2),
        T::Decimal256(random.u8(3..=76), 2),
        T::Utf8,
        T::Utf8,
        T::LargeUtf8,
        T::Binary,
        T::FixedSizeBinary(random.i32(1..80)),
        dictionary(T::Int32, T::Utf8),
        dictionary(T::Int8, T::Int64),
    ];
    random.choice(types).unwrap()
}

fn random_field(name: &str, depth: u8, random: &mut Rng) -> Field {
    let child = |name, random: &mut Rng| random_field(name, depth - 1, random);
    let data_type = match if depth == 0 { 0 } else { random.u8(..7) } {
        0 | 1 => leaf_type(random),
        2 | 3 => T::List(child("item", random).into()),
        4 => T::FixedSizeList(child("item", random).into(), random.i32(1..4)),
        5 => T::Struct(vec![child("a", random), child("b", random)].into()),
        _ => {
            let entries = vec![Field::new("key", T::Utf8, false), child("value", random)];
            T::Map(Field::new_struct("entries", entries, false).into(), false)
        }
    };
    let is_nullable = data_type == T::Null || random.u8(..3) > 0;
    Field::new(name, data_type, is_nullable)
}

/// Positions below `limit`, in runs whose length varies by column, so that both kinds of run occur.
fn in_runs(rows: usize, limit: u32, random: &mut Rng) -> Vec<u32> {
    let (change, mut last) = (random.choice([1.0, 1.0, 0.1, 0.001]).unwrap(), random.u32(..limit));
    let next = |_| {
        last = if random.f32() < change { random.u32(..limit) } else { last };
        last
    };
    (0..rows).map(next).collect()
}

/// `count` values of a leaf type, of one random magnitude.
fn distinct_values(data_type: &T, count: usize, random: &mut Rng) -> ArrayRef {
    let (longest, shift) = (random.choice([2, 12, 70]).unwrap(), random.u32(..64));
    let text = |_| {
        let stem = "naïve 東京 ".chars().cycle().take(random.usize(..longest)).collect::<String>();
        stem + &(0..random.usize(..longest)).map(|_| random.alphanumeric()).collect::<String>()
    };
    let float = |random: &mut Rng| match random.u8(..20) {
        0 => f64::from_bits(random.u64(..)),
        _ => (random.i64(..) >> shift) as f64 / 100.0,
    };
    let all = 0..count;
    match data_type {
        T::Utf8 => Arc::new(StringArray::from_iter_values(all.map(text))),
        T::LargeUtf8 => Arc::new(LargeStringArray::from_iter_values(all.map(text))),
        T::Binary => Arc::new(BinaryArray::from_iter_values(all.map(text))),
        T::Boolean => Arc::new(BooleanArray::from_iter(all.map(|_| Some(random.bool())))),
        T::Float32 => Arc::new(Float32Array::from_iter_values(all.map(|_| float(random) as f32))),
        T::Float64 => Arc::new(Float64Array::from_iter_values(all.map(|_| float(random)))),
        _ => {
            let (width, bits) = match data_type {
                T::FixedSizeBinary(width) => (*width as usize, 255),
                T::Decimal128(digits, _) => (16, digits * 3),
                T::Decimal256(digits, _) => (32, digits * 3),
                _ => (data_type.primitive_width().unwrap(), 64 - shift as u8),
            };
            let number = |_| {
                let number = i256::from_parts(random.u128(..), random.i128(..)) >> (255 - bits + 1);
                number.to_le_bytes().into_iter().cycle().take(width)
            };
            let bytes: Buffer = all.flat_map(number).collect();
            let builder = ArrayData::builder(data_type.clone()).len(count).add_buffer(bytes);
            make_array(builder.align_buffers(true).build().unwrap())
        }
    }
}

fn random_array(field: &Field, rows: usize, random: &mut Rng) -> ArrayRef {
    let share = if field.is_nullable() { random.choice([0, 1, 10, 19, 20]).unwrap() } else { 0 };
    let nulls: NullBuffer = in_runs(rows, 20, random).iter().map(|lot| *lot >= share).collect();
    let builder = ArrayData::builder(field.data_type().clone()).len(rows);
    let builder = match field.data_type() {
        T::Null => return new_null_array(&T::Null, rows),
        T::List(item) | T::Map(item, _) => {
            let mut offsets = vec![0];
            for length in in_runs(rows, 5, random) {
                offsets.push(offsets[offsets.len() - 1] + length as i32);
            }
            let items = random_array(item, offsets[rows] as usize, random);
            builder.add_buffer(Buffer::from_vec(offsets)).add_child_data(items.to_data())
        }
        T::FixedSizeList(item, size) => {
            builder.add_child_data(random_array(item, rows * *size as usize, random).to_data())
        }
        T::Struct(fields) => builder.child_data(
            fields.iter().map(|field| random_array(field, rows, random).to_data()).collect(),
        ),
        T::Dictionary(key_type, values) => {
            let (keys, values) = (in_runs(rows, 99, random), distinct_values(values, 99, random));
            let keys = match **key_type {
                T::Int8 => keys.iter().map(|key| *key as i8).collect(),
                _ => Buffer::from_vec(keys),
            };
            builder.add_buffer(keys).add_child_data(values.to_data())
        }
        leaf => {
            let count = random.choice([1, 3, 40, 900]).unwrap();
            let picks = UInt32Array::from(in_runs(rows, count, random));
            let values = distinct_values(leaf, count as usize, random);
            take(&values, &picks, None).unwrap().to_data().into_builder()
        }
    };
    make_array(builder.nulls(Some(nulls)).build().unwrap())
}

/// `values` is the column under test. `lot` is below 100, and decides which rows a query keeps.
fn random_table(rows: usize, random: &mut Rng) -> RecordBatch {
    let field = random_field("values", random.u8(..4), random);
    let lots = Int32Array::from_iter_values(in_runs(rows, 100, random).iter().map(|lot| *lot as _));
    let values = ("values", random_array(&field, rows, random), field.is_nullable());
    RecordBatch::try_from_iter_with_nullable([values, ("lot", Arc::new(lots) as _, false)]).unwrap()
}

fn random_layout(table: &RecordBatch, random: &mut Rng) -> WriterPropertiesBuilder {
    use Encoding as E;
    let versions = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0];
    let mut layout = WriterProperties::builder()
        .set_writer_version(random.choice(versions).unwrap())
        .set_write_batch_size(random.choice([7, 1024]).unwrap())
        .set_data_page_row_count_limit(random.choice([30, 700, 20_000]).unwrap())
        .set_dictionary_enabled(random.bool())
        .set_dictionary_page_size_limit(random.choice([200, 1 << 20]).unwrap());
    if random.bool() {
        layout =
            layout.set_statistics_enabled(EnabledStatistics::None).set_offset_index_disabled(true);
    }
    for leaf in ArrowSchemaConverter::new().convert(&table.schema()).unwrap().columns() {
        let encodings: &[E] = match leaf.physical_type() {
            Physical::BOOLEAN => &[E::PLAIN, E::RLE],
            Physical::FLOAT | Physical::DOUBLE => &[E::PLAIN, E::BYTE_STREAM_SPLIT, E::ALP],
            Physical::BYTE_ARRAY => &[E::PLAIN, E::DELTA_LENGTH_BYTE_ARRAY, E::DELTA_BYTE_ARRAY],
            Physical::FIXED_LEN_BYTE_ARRAY => {
                &[E::PLAIN, E::BYTE_STREAM_SPLIT, E::DELTA_BYTE_ARRAY]
            }
            _ => &[E::PLAIN, E::BYTE_STREAM_SPLIT, E::DELTA_BINARY_PACKED],
        };
        layout =
            layout.set_column_encoding(leaf.path().clone(), *random.choice(encodings).unwrap());
    }
    layout
}

fn first_group(file: &[u8]) -> RowGroupMetaData {
    let footer = ParquetMetaDataReader::new().parse_and_finish(&Bytes::copy_from_slice(file));
    footer.unwrap().row_group(0).clone()
}

fn lots_below(bound: i32) -> (&'static str, Plain) {
    ("predicate", node("<", [column("lot"), bound.into()]))
}

fn check_queries(table: &RecordBatch, bytes: Vec<u8>, random: &mut Rng, seed: u64) {
    let (file, lots) = (open(bytes).unwrap(), table.column(1).as_primitive::<Int32Type>());
    for bound in [100, 97, 50, 2] {
        let offset = if bound == 100 { 0 } else { random.usize(..50) };
        let query = Plain::object([lots_below(bound), ("offset", offset.into())]);
        let found = file.query(&query).unwrap_or_else(|error| panic!("seed {seed}: {error}")).batch;
        let rows = (0..lots.len() as u32).filter(|row| lots.value(*row as usize) < bound);
        let rows = UInt32Array::from_iter_values(rows.skip(offset));
        let expected = take(table.column(0), &rows, None).unwrap();
        found.column(0).to_data().validate_full().unwrap();
        assert!(
            found.column(0) == &expected,
            "seed {seed}, lots below {bound}: {}",
            table.schema()
        );
    }
}

#[test]
fn chosen_rows_come_back_as_they_were_written() {
    let mut encodings = Vec::new();
    for seed in seeds(400) {
        let mut random = Rng::with_seed(seed);
        let table = random_table(random.choice([1, 200, 200, 5000]).unwrap(), &mut random);
        let bytes = write(&table, random_layout(&table, &mut random));
        encodings.extend(first_group(&bytes).column(0).encodings());
        check_queries(&table, bytes, &mut random, seed);
    }
    use Encoding as E;
    let rarer = [
        E::DELTA_BINARY_PACKED,
        E::DELTA_LENGTH_BYTE_ARRAY,
        E::DELTA_BYTE_ARRAY,
        E::BYTE_STREAM_SPLIT,
        E::ALP,
    ];
    assert!(rarer.iter().all(|encoding| encodings.contains(encoding)));
}

#[test]
fn batches_may_end_inside_a_page() {
    for seed in seeds(40) {
        let mut random = Rng::with_seed(seed);
        let table = random_table(1500, &mut random);
        // One wide value makes every row look wide, and so batches short.
        let wide = StringArray::from_iter_values((0..1500).map(|_| "w".repeat(30_000)));
        let (schema, mut columns) = (table.schema(), table.columns().to_vec());
        columns.push(Arc::new(wide));
        let fields = [&schema.fields()[..], &[Field::new("wide", T::Utf8, false).into()]].concat();
        let table =
            RecordBatch::try_new(arrow_schema::Schema::new(fields).into(), columns).unwrap();
        let layout = random_layout(&table, &mut random)
            .set_column_dictionary_enabled("wide".into(), true)
            .set_column_dictionary_page_size_limit("wide".into(), 1 << 20);
        check_queries(&table, write(&table, layout), &mut random, seed);
    }
}

#[test]
fn damaged_pages_give_an_error_or_valid_arrays_and_never_a_panic() {
    let mut refusals = 0;
    for seed in seeds(200) {
        let mut random = Rng::with_seed(seed);
        let table = random_table(60, &mut random);
        let whole = write(&table, random_layout(&table, &mut random));
        let end = first_group(&whole).columns().last().unwrap().byte_range().0 as usize;
        for _ in 0..25 {
            let mut bytes = whole.clone();
            // Headers and levels come first.
            let reach = random.choice([end, end.min(80)]).unwrap();
            bytes[random.usize(4..reach)] = [0, 1, 127, 255, random.u8(..)][random.usize(..5)];
            let query = Plain::object([lots_below(random.choice([100, 30]).unwrap())]);
            match open(bytes).unwrap().query(&query) {
                Ok(answer) => answer.batch.column(0).to_data().validate_full().unwrap(),
                Err(error) => {
                    assert_ne!(error.code, Code::Internal, "seed {seed}: {error}");
                    refusals += 1;
                }
            }
        }
    }
    assert!(refusals > 1000, "{refusals}");
}

/// The file, with `from` replaced by `to` wherever it occurs.
fn replaced(mut file: Vec<u8>, from: &[u8], to: &[u8]) -> Vec<u8> {
    while let Some(at) = memchr::memmem::find(&file, from) {
        file[at..at + to.len()].copy_from_slice(to);
    }
    file
}

#[test]
fn text_that_is_not_utf8_is_refused() {
    let texts: ArrayRef = Arc::new(StringArray::from(vec!["first<", ">second"]));
    let table = RecordBatch::try_from_iter([("text", texts)]).unwrap();
    let plain = WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None);
    let encoded = |encoding| plain.clone().set_dictionary_enabled(false).set_encoding(encoding);
    for layout in [plain.clone(), encoded(Encoding::PLAIN), encoded(Encoding::DELTA_BYTE_ARRAY)] {
        let stray = replaced(write(&table, layout), b"t<", b"t\xC3");
        // Joined, the two values are valid; each alone is not.
        let split = replaced(stray.clone(), b">s", b"\xA9s");
        for bytes in [stray, split] {
            let error = open(bytes).unwrap().query(&Plain::Null).err().unwrap();
            assert!(error.code == Code::InvalidData && error.message.contains("UTF-8"), "{error}");
        }
    }
}

#[test]
fn a_dictionary_column_keeps_the_entries_of_its_file() {
    let entries = Arc::new(StringArray::from(vec!["low", "middle", "high"]));
    let levels = DictionaryArray::new(Int8Array::from(vec![0, 1, 2, 2, 0]), entries.clone());
    let table = RecordBatch::try_from_iter([("level", Arc::new(levels) as ArrayRef)]).unwrap();
    let file = open(write(&table, WriterProperties::builder())).unwrap();
    let answer = file.query(&Plain::object([("offset", 3.into())])).unwrap();
    let found = answer.batch.column(0).as_dictionary::<Int8Type>();
    assert_eq!((&found.keys().values()[..], found.values().as_string()), (&[2, 0][..], &*entries));
}
