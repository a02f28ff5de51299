//! File formats: telling which one a file is in, and opening it as a [`Source`].

mod codec;
mod ipc;
mod parquet;

use std::rc::Rc;

use crate::error::{Result, error, fail};
use crate::source::{File, Host, Pending, Reader, Source};

/// The host has this much of a remote file already, from learning its size.
const HEAD_BYTES: u64 = 4096;

/// File extensions, and the `format` option that each stands for.
const EXTENSIONS: [(&str, &str); 16] = [
    ("parquet", "parquet"),
    ("parq", "parquet"),
    ("pq", "parquet"),
    ("arrow", "arrow"),
    ("arrows", "arrow"),
    ("feather", "arrow"),
    ("ipc", "arrow"),
    ("csv", "csv"),
    ("tsv", "csv"),
    ("json", "json"),
    ("jsonl", "json"),
    ("ndjson", "json"),
    ("orc", "orc"),
    ("geojson", "geojson"),
    ("fgb", "flatgeobuf"),
    ("gpkg", "geopackage"),
];

/// Reads a file's metadata. Without a `format`, its content decides, then its name.
pub fn open(file: File, format: Option<String>, host: Rc<dyn Host>) -> Pending<Rc<dyn Source>> {
    let (file, reader) = (Rc::new(file), Reader::new(host));
    reader.clone().run(Box::pin(async move {
        let opened = open_as(&file, format.as_deref(), &reader).await;
        opened.map_err(|error| error.within(&file.location))
    }))
}

async fn open_as(file: &Rc<File>, format: Option<&str>, reader: &Reader) -> Result<Rc<dyn Source>> {
    if file.size == 0 {
        fail!(InvalidData, "the file is empty");
    }
    let head = reader.read_metadata(file, 0..file.size.min(HEAD_BYTES)).await?;
    let format = format.or_else(|| by_content(&head)).or_else(|| by_name(&file.location));
    match format
        .ok_or_else(|| error!(InvalidData, "this is neither a Parquet nor an Arrow IPC file"))?
    {
        "parquet" => Ok(Rc::new(parquet::ParquetFile::open(file.clone(), &head, reader).await?)),
        "arrow" => Ok(Rc::new(ipc::IpcFile::open(file.clone(), &head, reader).await?)),
        other if EXTENSIONS.iter().any(|(_, known)| *known == other) => {
            fail!(Unsupported, "the {other} format is not supported")
        }
        other => fail!(InvalidQuery, "unknown format \"{other}\"; use \"parquet\" or \"arrow\""),
    }
}

fn by_content(head: &[u8]) -> Option<&'static str> {
    if parquet::recognises(head) {
        Some("parquet")
    } else {
        ipc::recognises(head).then_some("arrow")
    }
}

fn by_name(location: &str) -> Option<&'static str> {
    let (_, extension) = location.trim_end_matches(".gz").rsplit_once('.')?;
    let known = EXTENSIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension));
    known.map(|(_, format)| *format)
}
