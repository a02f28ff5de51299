//! Arrow IPC files and streams.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{ArrayRef, DictionaryArray, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{DictionaryHandling, FileWriter, IpcWriteOptions, StreamWriter};
use fastrand::Rng;
use tablesift::error::Code;
use tablesift::exec::convert;
use tablesift::plain::Plain;

use crate::support::host::open;
use crate::support::kinds;
use crate::support::model::Table;

fn as_stream(batches: &[RecordBatch], options: IpcWriteOptions) -> Vec<u8> {
    let mut writer =
        StreamWriter::try_new_with_options(Vec::new(), &batches[0].schema(), options).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

fn as_file(batches: &[RecordBatch], options: IpcWriteOptions) -> Vec<u8> {
    let mut writer =
        FileWriter::try_new_with_options(Vec::new(), &batches[0].schema(), options).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

fn cut(batch: &RecordBatch, rows: usize) -> Vec<RecordBatch> {
    (0..batch.num_rows())
        .step_by(rows)
        .map(|start| batch.slice(start, rows.min(batch.num_rows() - start)))
        .collect()
}

#[test]
fn random_queries_match_the_model() {
    let kinds = kinds::all();
    for (seed, kind) in kinds.iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let table = Table::random(&[kind, &kinds[(seed + 11) % kinds.len()]], 150, &mut random);
        let codec = [None, Some(CompressionType::LZ4_FRAME), Some(CompressionType::ZSTD)][seed % 3];
        let options = IpcWriteOptions::default().try_with_compression(codec).unwrap();
        let batches = cut(&table.batch, random.usize(20..150));
        let files =
            [as_stream, as_file].map(|write| open(write(&batches, options.clone())).unwrap());
        for _ in 0..10 {
            let (query, rows) = table.query(&["row", kind.name], &mut random);
            for file in &files {
                let found = file.query(&query).unwrap().batch;
                let expected =
                    convert::to_type(table.batch.column(1), found.column(1).data_type()).unwrap();
                let rows: ArrayRef = Arc::new(UInt32Array::from(rows.clone()));
                let expected = arrow_select::take::take(&expected, &rows, None).unwrap();
                assert_eq!(found.columns(), [rows, expected], "seed {seed}: {query:?}");
            }
        }
    }
}

#[test]
fn dictionaries_may_be_extended_and_replaced() {
    let words: [&[&str]; 3] = [&["a", "b", "a"], &["a", "b", "c"], &["z", "c"]];
    let batches = words.map(|words| {
        let column: ArrayRef =
            Arc::new(words.iter().copied().collect::<DictionaryArray<Int8Type>>());
        RecordBatch::try_from_iter([("word", column)]).unwrap()
    });
    let options = IpcWriteOptions::default().with_dictionary_handling(DictionaryHandling::Delta);
    let found = open(as_stream(&batches, options)).unwrap().query(&Plain::Null).unwrap().batch;
    let expected: ArrayRef =
        Arc::new(words.concat().into_iter().collect::<DictionaryArray<Int8Type>>());
    assert_eq!(found.column(0), &expected);
}

#[test]
fn only_the_needed_columns_and_batches_are_fetched() {
    let columns: [(&str, ArrayRef); 2] = [
        (
            "text",
            Arc::new(StringArray::from_iter_values((0..100_000).map(|id| format!("{id:0>200}")))),
        ),
        ("id", Arc::new(Int64Array::from_iter_values(0..100_000))),
    ];
    let table = RecordBatch::try_from_iter(columns).unwrap();
    for write in [as_stream, as_file] {
        let bytes = write(&cut(&table, 10_000), IpcWriteOptions::default());
        let (size, file) = (bytes.len() as u64, open(bytes).unwrap());
        let narrow = file.query(&Plain::object([("columns", Plain::list(["id"]))])).unwrap();
        assert_eq!(narrow.batch, table.project(&[1]).unwrap());
        assert!(narrow.bytes() < size / 20, "{:?}", narrow.reads);
        let short =
            file.query(&Plain::object([("offset", 55_000.into()), ("limit", 5.into())])).unwrap();
        assert_eq!(short.batch, table.slice(55_000, 5));
        assert!(short.bytes() < size / 9, "{:?}", short.reads);
    }
}

#[test]
fn a_file_or_stream_cut_inside_a_message_is_invalid_data() {
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..20));
    let batches = cut(&RecordBatch::try_from_iter([("id", ids)]).unwrap(), 10);
    // A stream may stop after its schema or after either batch.
    for (whole, clean_ends) in [
        (as_file(&batches, Default::default()), vec![]),
        (as_stream(&batches, Default::default()), vec![0, 10, 20]),
    ] {
        let mut readable = Vec::new();
        for length in 0..whole.len() {
            match open(whole[..length].to_vec()).and_then(|file| file.query(&Plain::Null)) {
                Ok(answer) => readable.push(answer.batch.num_rows()),
                Err(error) => assert_eq!(error.code, Code::InvalidData, "{length} bytes: {error}"),
            }
        }
        assert_eq!(readable, clean_ends);
    }
}
