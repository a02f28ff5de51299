//! One stored page: its header, its checksum and its decompression.

use std::sync::OnceLock;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::Page;

use super::levels::{RowCount, count_rows};
use super::thrift::{Fault, Struct};
use crate::error::{Result, error, fail};
use crate::format::codec::{Codec, LARGEST_BLOCK};

/// What a page header says beyond sizes, by page type.
#[derive(Clone, Copy)]
enum Kind {
    Dictionary,
    Data {
        definition: Encoding,
        repetition: Encoding,
    },
    DataV2 {
        nulls: u32,
        rows: u32,
        definition_bytes: u32,
        repetition_bytes: u32,
        is_compressed: bool,
    },
    /// An index page, which readers pass over.
    Other,
}

/// A page's header.
#[derive(Clone, Copy)]
pub struct Header {
    kind: Kind,
    encoding: Encoding,
    checksum: Option<u32>,
    length: usize,
    stored_size: usize,
    /// The size of the page's body once decompressed.
    pub size: usize,
    /// How many values it holds, nulls included.
    pub values: u32,
}

impl Header {
    /// Reads the header that `bytes` start with, or `None` if they end before it does.
    pub fn read(bytes: &[u8]) -> Result<Option<Self>> {
        match Struct::read(bytes) {
            Ok((fields, length)) => Self::from_fields(&fields, length).map(Some),
            Err(Fault::Incomplete) => Ok(None),
            Err(Fault::Corrupt) => fail!(InvalidData, "a page header is corrupt"),
        }
    }

    /// The field numbers are those of `PageHeader` and its parts in `parquet.thrift`.
    fn from_fields(fields: &Struct, length: usize) -> Result<Self> {
        let corrupt = || error!(InvalidData, "a page header is corrupt");
        let count = |fields: &Struct, id| match fields.number(id) {
            Some(count @ 0..=0x7FFF_FFFF) => Ok(count as u32),
            _ => Err(corrupt()),
        };
        let encoding = |fields: &Struct, id| {
            let number = count(fields, id)?;
            let known = Encoding::VARIANTS.iter().find(|encoding| **encoding as u32 == number);
            known
                .copied()
                .ok_or_else(|| error!(Unsupported, "Parquet encoding {number} is not supported"))
        };
        let (kind, values, encoding) = match count(fields, 1)? {
            0 => {
                let data = fields.child(5).ok_or_else(corrupt)?;
                let kind =
                    Kind::Data { definition: encoding(data, 3)?, repetition: encoding(data, 4)? };
                (kind, count(data, 1)?, encoding(data, 2)?)
            }
            1 => (Kind::Other, 0, Encoding::PLAIN),
            2 => {
                let dictionary = fields.child(7).ok_or_else(corrupt)?;
                (Kind::Dictionary, count(dictionary, 1)?, encoding(dictionary, 2)?)
            }
            3 => {
                let data = fields.child(8).ok_or_else(corrupt)?;
                let kind = Kind::DataV2 {
                    nulls: count(data, 2)?,
                    rows: count(data, 3)?,
                    definition_bytes: count(data, 5)?,
                    repetition_bytes: count(data, 6)?,
                    is_compressed: data.number(7) != Some(0),
                };
                (kind, count(data, 1)?, encoding(data, 4)?)
            }
            _ => return Err(corrupt()),
        };
        let (size, stored_size) = (count(fields, 2)? as usize, count(fields, 3)? as usize);
        if size.max(stored_size) > LARGEST_BLOCK {
            fail!(LimitExceeded, "a page is larger than 1 GiB");
        }
        let checksum = fields.number(4).map(|checksum| checksum as u32);
        Ok(Self { kind, encoding, checksum, length, stored_size, size, values })
    }

    /// The bytes that the header and the page take in the file.
    pub fn extent(&self) -> usize {
        self.length + self.stored_size
    }

    pub fn is_dictionary(&self) -> bool {
        matches!(self.kind, Kind::Dictionary)
    }

    pub fn holds_data(&self) -> bool {
        matches!(self.kind, Kind::Data { .. } | Kind::DataV2 { .. }) && self.values > 0
    }

    pub fn needs_dictionary(&self) -> bool {
        is_dictionary_encoding(self.encoding)
    }
}

pub fn is_dictionary_encoding(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
}

/// A fetched page. It is decompressed once, on first use.
pub struct StoredPage {
    pub header: Header,
    stored: Bytes,
    codec: Option<Codec>,
    body: OnceLock<Result<Bytes>>,
}

impl StoredPage {
    /// The page that `bytes` start with.
    pub fn new(bytes: &Bytes, codec: Option<Codec>) -> Result<Self> {
        let Some(header) = Header::read(bytes)?.filter(|header| header.extent() <= bytes.len())
        else {
            fail!(InvalidData, "a page is longer than the space it was given");
        };
        Ok(Self {
            header,
            stored: bytes.slice(header.length..header.extent()),
            codec,
            body: OnceLock::new(),
        })
    }

    fn body(&self) -> Result<Bytes> {
        self.body.get_or_init(|| self.decompress()).clone()
    }

    fn decompress(&self) -> Result<Bytes> {
        let Self { header, stored, .. } = self;
        if header.checksum.is_some_and(|checksum| checksum != crc32fast::hash(stored)) {
            fail!(InvalidData, "a page does not match its checksum");
        }
        // A version 2 page leaves its levels uncompressed.
        let (levels, codec) = match header.kind {
            Kind::DataV2 { definition_bytes, repetition_bytes, is_compressed, .. } => (
                (definition_bytes + repetition_bytes) as usize,
                self.codec.filter(|_| is_compressed),
            ),
            _ => (0, self.codec),
        };
        if levels > stored.len().min(header.size) {
            fail!(InvalidData, "a page's levels are longer than the page");
        }
        let Some(codec) = codec else { return Ok(stored.clone()) };
        let mut body = vec![0; header.size];
        body[..levels].copy_from_slice(&stored[..levels]);
        codec.decompress(&stored[levels..], &mut body[levels..])?;
        Ok(body.into())
    }

    /// Counts the rows of a data page whose column repeats up to `max_level`.
    pub fn count_rows(&self, max_level: i16) -> Result<RowCount> {
        let values = self.header.values as usize;
        let levels = match self.header.kind {
            _ if max_level == 0 => return Ok(RowCount { started: values, continues: false }),
            Kind::DataV2 { repetition_bytes, .. } => {
                self.stored.slice(..self.stored.len().min(repetition_bytes as usize))
            }
            Kind::Data { repetition: Encoding::RLE, .. } => {
                // The levels follow their four-byte length.
                self.body().map(|body| body.slice(body.len().min(4)..))?
            }
            _ => fail!(Unsupported, "BIT_PACKED repetition levels are not supported"),
        };
        let width = (i16::BITS - max_level.leading_zeros()) as usize;
        count_rows(&levels, width, values)
            .ok_or_else(|| error!(InvalidData, "a page's repetition levels are corrupt"))
    }

    /// The page as the `parquet` crate's decoders take it.
    pub fn to_page(&self) -> Result<Page> {
        let (buf, Header { encoding, values: num_values, .. }) = (self.body()?, self.header);
        Ok(match self.header.kind {
            Kind::Dictionary => {
                Page::DictionaryPage { buf, num_values, encoding, is_sorted: false }
            }
            Kind::Data { definition, repetition } => Page::DataPage {
                buf,
                num_values,
                encoding,
                def_level_encoding: definition,
                rep_level_encoding: repetition,
                statistics: None,
            },
            Kind::DataV2 { nulls, rows, definition_bytes, repetition_bytes, .. } => {
                Page::DataPageV2 {
                    buf,
                    num_values,
                    encoding,
                    num_nulls: nulls,
                    num_rows: rows,
                    def_levels_byte_len: definition_bytes,
                    rep_levels_byte_len: repetition_bytes,
                    is_compressed: false,
                    statistics: None,
                }
            }
            Kind::Other => fail!(InvalidData, "an index page is where a data page should be"),
        })
    }
}
