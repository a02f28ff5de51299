//! Fetching the pages of one column chunk that hold given rows.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::{FutureExt, Shared};
use futures::lock::Mutex;
use parquet::basic::{CompressionCodec, PageType};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::offset_index::OffsetIndexMetaData;

use super::page::{StoredPage, is_dictionary_encoding};
use super::walker::Walker;
use crate::error::{Result, fail};
use crate::format::codec::Codec;
use crate::prune::RowSet;
use crate::source::{File, Pending, Reader};

/// Where a data page is.
#[derive(Clone)]
pub struct Location {
    pub bytes: Range<u64>,
    /// The rows that have values in it. Pages of old files may split a row, and then overlap here.
    pub rows: Range<usize>,
}

/// A fetched data page.
#[derive(Clone)]
pub struct DataPage {
    pub rows: Range<usize>,
    /// Whether it is known to hold those rows whole.
    pub is_aligned: bool,
    pub stored: Arc<StoredPage>,
}

/// The pages that hold some rows of a chunk.
#[derive(Clone, Default)]
pub struct Pages {
    pub dictionary: Option<Arc<StoredPage>>,
    pub data: Vec<DataPage>,
}

pub type PageRead = Shared<Pending<Arc<StoredPage>>>;

/// Where a chunk is stored, and how.
#[derive(Clone)]
pub struct Storage {
    pub file: Rc<File>,
    pub reader: Reader,
    pub bytes: Range<u64>,
    pub codec: Option<Codec>,
}

impl Storage {
    /// Finds the chunk, and loads its codec if that is a module of its own.
    pub async fn new(
        column: &ColumnChunkMetaData,
        file: &Rc<File>,
        reader: &Reader,
    ) -> Result<Self> {
        if column.file_path().is_some_and(|path| !path.is_empty()) {
            fail!(Unsupported, "column chunks in other files are not supported");
        }
        let codec = match column.compression_codec() {
            CompressionCodec::UNCOMPRESSED => None,
            CompressionCodec::SNAPPY => Some(Codec::Snappy),
            CompressionCodec::GZIP => Some(Codec::Gzip),
            CompressionCodec::ZSTD => Some(Codec::Zstd),
            CompressionCodec::LZ4_RAW => Some(Codec::Lz4Block),
            CompressionCodec::LZ4 => Some(Codec::Lz4Ambiguous),
            CompressionCodec::BROTLI => Some(Codec::Brotli(reader.host().brotli().await?)),
            CompressionCodec::LZO => fail!(Unsupported, "LZO compression is not supported"),
        };
        // Some writers give 0 for a page that does not exist; byte 0 is never a page.
        let offsets = [column.dictionary_page_offset().unwrap_or(0), column.data_page_offset()];
        let start = offsets.into_iter().filter(|offset| *offset > 0).min().unwrap_or(0) as u64;
        let end = u64::try_from(column.compressed_size()).map(|size| start + size);
        let Some(end) = end.ok().filter(|end| start > 0 && *end <= file.size) else {
            fail!(InvalidData, "its pages lie outside the file; is the file truncated?");
        };
        Ok(Self { file: file.clone(), reader: reader.clone(), bytes: start..end, codec })
    }

    /// Starts to fetch the page at `bytes`.
    pub fn read_page(&self, bytes: Range<u64>) -> PageRead {
        let (read, codec) = (self.reader.read(&self.file, bytes), self.codec);
        async move { Ok(Arc::new(StoredPage::new(&read.await?, codec)?)) }.boxed_local().shared()
    }
}

/// The locations in an offset index, if they are consistent with a group of `rows` rows.
pub fn locations(index: &OffsetIndexMetaData, rows: usize) -> Option<Vec<Location>> {
    let pages = index.page_locations();
    let ends = pages.iter().skip(1).map(|page| page.first_row_index).chain([rows as i64]);
    let located = pages.iter().zip(ends).map(|(page, end)| {
        let start = u64::try_from(page.offset).ok()?;
        let bytes = start..start + u64::try_from(page.compressed_page_size).ok()?;
        let rows = usize::try_from(page.first_row_index).ok()?..usize::try_from(end).ok()?;
        (!rows.is_empty()).then_some(Location { bytes, rows })
    });
    located
        .collect::<Option<_>>()
        .filter(|_| pages.first().is_some_and(|first| first.first_row_index == 0))
}

/// The positions of those `locations` that hold any of `rows`.
pub fn holding<'a>(
    locations: &'a [Location],
    rows: &'a RowSet,
) -> impl Iterator<Item = usize> + 'a {
    let first_row = rows.ranges().first().map_or(0, |first| first.start);
    (locations.partition_point(|page| page.rows.end <= first_row)..locations.len())
        .take_while(|page| locations[*page].rows.start < rows.end())
        .filter(|page| rows.within(locations[*page].rows.clone()).next().is_some())
}

/// A column chunk that a scan reads a window at a time.
pub enum Chunk {
    Indexed(IndexedChunk),
    Walked(Mutex<Walker>),
}

impl Chunk {
    pub fn new(
        column: &ColumnChunkMetaData,
        storage: Storage,
        rows: usize,
        locations: Option<Vec<Location>>,
    ) -> Self {
        let is_inside = |page: &Location| {
            storage.bytes.start <= page.bytes.start && page.bytes.end <= storage.bytes.end
        };
        match locations.filter(|locations| locations.iter().all(is_inside)) {
            Some(locations) => Self::Indexed(IndexedChunk {
                storage,
                locations,
                is_repeated: column.column_descr().max_rep_level() > 0,
                dictionary_encoded: dictionary_encoded_pages(column).unwrap_or(usize::MAX),
                dictionary: OnceCell::new(),
                last: RefCell::new(None),
            }),
            None => Self::Walked(Mutex::new(Walker::new(column, storage, rows))),
        }
    }

    /// Fetches the pages that hold `rows`. Asking in ascending order fetches nothing twice.
    pub async fn pages(&self, rows: &RowSet) -> Result<Pages> {
        match self {
            Self::Indexed(chunk) => chunk.pages(rows).await,
            Self::Walked(walker) => walker.lock().await.pages(rows).await,
        }
    }
}

fn dictionary_encoded_pages(column: &ColumnChunkMetaData) -> Option<usize> {
    let counts = column.page_encoding_stats()?.iter();
    let counts = counts.filter(|count| {
        count.page_type != PageType::DICTIONARY_PAGE && is_dictionary_encoding(count.encoding)
    });
    Some(counts.fold(0, |total: usize, count| total.saturating_add(count.count as usize)))
}

/// A chunk whose offset index says where each page is.
pub struct IndexedChunk {
    storage: Storage,
    locations: Vec<Location>,
    is_repeated: bool,
    /// Writers fall back from their dictionary for good, so only this many first pages use it.
    dictionary_encoded: usize,
    dictionary: OnceCell<PageRead>,
    /// The latest page asked for, which the next window may share.
    last: RefCell<Option<(usize, PageRead)>>,
}

impl IndexedChunk {
    fn read_dictionary(&self) -> Option<PageRead> {
        let bytes = self.storage.bytes.start..self.locations[0].bytes.start;
        (!bytes.is_empty())
            .then(|| self.dictionary.get_or_init(|| self.storage.read_page(bytes)).clone())
    }

    fn read_data(&self, page: usize) -> PageRead {
        let shared = self.last.take().filter(|(last, _)| *last == page);
        let read = shared.map_or_else(
            || self.storage.read_page(self.locations[page].bytes.clone()),
            |(_, read)| read,
        );
        self.last.replace(Some((page, read.clone())));
        read
    }

    async fn pages(&self, rows: &RowSet) -> Result<Pages> {
        let wanted: Vec<usize> = holding(&self.locations, rows).collect();
        if wanted.first().is_some_and(|first| *first < self.dictionary_encoded) {
            self.read_dictionary();
        }
        let reads: Vec<_> = wanted.iter().map(|page| self.read_data(*page)).collect();
        let mut pages = Pages::default();
        for (page, read) in wanted.into_iter().zip(reads) {
            let (rows, stored) = (self.locations[page].rows.clone(), read.await?);
            if !stored.header.holds_data()
                || (!self.is_repeated && stored.header.values as usize != rows.len())
            {
                fail!(InvalidData, "a page does not match the offset index");
            }
            pages.data.push(DataPage { rows, is_aligned: true, stored });
        }
        if pages.data.iter().any(|page| page.stored.header.needs_dictionary())
            && let Some(read) = self.read_dictionary()
        {
            pages.dictionary = Some(read.await?).filter(|page| page.header.is_dictionary());
        }
        Ok(pages)
    }
}
