//! Deciding how far a leaf's statistics can be trusted, and reading them as [`Summary`]s.

use arrow_buffer::i256;
use arrow_schema::DataType;
use half::f16;
use parquet::basic::{ColumnOrder, ConvertedType, Type as Physical};
use parquet::data_type::AsBytes;
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData};
use parquet::file::page_index::column_index::{ColumnIndexMetaData, PrimitiveColumnIndex};

use crate::prune::Summary;
use crate::query::calendar::MILLIS_PER_DAY;
use crate::query::types::value_type;
use crate::query::{Domain, Scalar};

/// How a leaf's plain-encoded values map to [`Scalar`]s.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    /// Little-endian; the scalar is the stored number times `factor`.
    Integer {
        width: usize,
        signed: bool,
        factor: i128,
    },
    /// Big-endian two's complement, of this width if that is fixed.
    Decimal {
        width: Option<usize>,
    },
    Float {
        width: usize,
    },
    Bytes,
    /// Its statistics give no usable order.
    Opaque,
}

/// Reads the statistics of one leaf that is not repeated.
pub struct LeafStatistics {
    /// The leaf's position in each row group.
    pub leaf: usize,
    encoding: Encoding,
    trusts_bounds: bool,
    trusts_null_counts: bool,
    is_required: bool,
}

/// The major version of Arrow's C++ writer, if that wrote the file.
fn cpp_writer_version(metadata: &FileMetaData) -> Option<u32> {
    let version = metadata.created_by()?.strip_prefix("parquet-cpp")?.split("version ").nth(1);
    Some(version.and_then(|version| version.split('.').next()?.parse().ok()).unwrap_or(0))
}

impl LeafStatistics {
    /// For the leaf that stores a column of `data_type`, if its statistics describe that column.
    pub fn new(metadata: &FileMetaData, leaf: usize, data_type: &DataType) -> Option<Self> {
        let (domain, column) = (Domain::of(data_type)?, metadata.schema_descr().column(leaf));
        if column.max_rep_level() > 0 || domain == Domain::Null {
            return None;
        }
        let data_type = value_type(data_type);
        let integer = |width, factor| Encoding::Integer {
            width,
            signed: !data_type.is_unsigned_integer(),
            factor,
        };
        let is_date = column.converted_type() == ConvertedType::DATE;
        let fixed_width = usize::try_from(column.type_length()).ok();
        let encoding = match (column.physical_type(), domain) {
            (Physical::BOOLEAN, _) => integer(1, 1),
            (Physical::INT32, _) if is_date && *data_type == DataType::Date64 => {
                integer(4, MILLIS_PER_DAY.into())
            }
            (Physical::INT32, _) => integer(4, 1),
            (Physical::INT64, _) => integer(8, 1),
            (Physical::FLOAT, _) => Encoding::Float { width: 4 },
            (Physical::DOUBLE, _) => Encoding::Float { width: 8 },
            (Physical::FIXED_LEN_BYTE_ARRAY, Domain::Float(_)) => Encoding::Float { width: 2 },
            (Physical::FIXED_LEN_BYTE_ARRAY, Domain::Decimal { .. }) => {
                Encoding::Decimal { width: fixed_width }
            }
            (Physical::BYTE_ARRAY, Domain::Decimal { .. }) => Encoding::Decimal { width: None },
            (_, Domain::Text | Domain::Binary | Domain::Uuid) => Encoding::Bytes,
            _ => Encoding::Opaque,
        };
        let cpp_before =
            |major| cpp_writer_version(metadata).is_some_and(|version| version < major);
        let trusts_bounds = match metadata.column_orders().and_then(|orders| orders.get(leaf)) {
            // Before Arrow 4 the C++ writer compared decimals' bytes as if unsigned.
            _ if matches!(encoding, Encoding::Decimal { .. }) && cpp_before(4) => false,
            Some(
                order @ (ColumnOrder::TYPE_DEFINED_ORDER(_) | ColumnOrder::IEEE_754_TOTAL_ORDER),
            ) => order.sort_order() != parquet::basic::SortOrder::UNDEFINED,
            Some(ColumnOrder::UNDEFINED) | None => encoding.has_always_had_one_order(),
            Some(_) => false,
        };
        // Before Arrow 6 it miscounted the nulls of dictionary and nested columns.
        Some(Self {
            leaf,
            encoding,
            trusts_bounds,
            trusts_null_counts: !cpp_before(6),
            is_required: column.max_def_level() == 0,
        })
    }

    /// What a chunk's statistics say of its `rows` rows.
    pub fn of_chunk(&self, chunk: &ColumnChunkMetaData, rows: usize) -> Summary {
        let Some(statistics) = chunk.statistics() else {
            return self.summary(None, None, None, rows);
        };
        let is_ordered =
            !statistics.is_min_max_deprecated() || self.encoding.has_always_had_one_order();
        let bounds =
            statistics.min_bytes_opt().zip(statistics.max_bytes_opt()).filter(|_| is_ordered);
        self.summary(bounds, statistics.null_count_opt(), statistics.nan_count_opt(), rows)
    }

    /// What a column index says of the `rows` rows of one page.
    pub fn of_page(&self, index: &ColumnIndexMetaData, page: usize, rows: usize) -> Summary {
        fn bounds<T: AsBytes>(
            index: &PrimitiveColumnIndex<T>,
            page: usize,
        ) -> Option<(&[u8], &[u8])> {
            Some((index.min_value(page)?.as_bytes(), index.max_value(page)?.as_bytes()))
        }
        let bounds = match index {
            ColumnIndexMetaData::BOOLEAN(index) => bounds(index, page),
            ColumnIndexMetaData::INT32(index) => bounds(index, page),
            ColumnIndexMetaData::INT64(index) => bounds(index, page),
            ColumnIndexMetaData::FLOAT(index) => bounds(index, page),
            ColumnIndexMetaData::DOUBLE(index) => bounds(index, page),
            ColumnIndexMetaData::BYTE_ARRAY(index)
            | ColumnIndexMetaData::FIXED_LEN_BYTE_ARRAY(index) => {
                index.min_value(page).zip(index.max_value(page))
            }
            ColumnIndexMetaData::INT96(_) => None,
        };
        // Some writers flag any page that lacks statistics as null, so only the count is believed.
        let count = |counts: Option<&Vec<i64>>| u64::try_from(*counts?.get(page)?).ok();
        let nulls = count(index.null_counts())
            .filter(|nulls| !index.is_null_page(page) || *nulls == rows as u64);
        self.summary(bounds, nulls, count(index.nan_counts()), rows)
    }

    fn summary(
        &self,
        bounds: Option<(&[u8], &[u8])>,
        nulls: Option<u64>,
        nans: Option<u64>,
        rows: usize,
    ) -> Summary {
        let nulls =
            if self.is_required { Some(0) } else { nulls.filter(|_| self.trusts_null_counts) };
        let bounds = bounds.filter(|_| self.trusts_bounds);
        let bounds = bounds.and_then(|(least, greatest)| {
            self.encoding.read(least).zip(self.encoding.read(greatest))
        });
        Summary {
            bounds: bounds.filter(|(least, greatest)| least <= greatest),
            may_hold_null: nulls != Some(0),
            may_hold_value: nulls != Some(rows as u64),
            may_hold_nan: matches!(self.encoding, Encoding::Float { .. }) && nans != Some(0),
        }
    }

    /// Every stored form of `value`, which is what a Bloom filter hashes, if those can be listed.
    pub fn stored_forms(&self, value: &Scalar) -> Option<Vec<Vec<u8>>> {
        let single = |bytes: &[u8]| Some(vec![bytes.to_vec()]);
        match (self.encoding, value) {
            // A value that does not fit is in no row, so probing for its low bytes is harmless.
            (Encoding::Integer { width: width @ 4.., factor, .. }, Scalar::Integer(value)) => {
                single(&(value.as_i128() / factor).to_le_bytes()[..width])
            }
            (Encoding::Decimal { width: Some(width @ ..=32) }, Scalar::Integer(value)) => {
                single(&value.to_be_bytes()[32 - width..])
            }
            (Encoding::Float { width }, Scalar::Float(value)) if !value.is_nan() => {
                let form = |value: f64| match width {
                    2 => f16::from_f64(value).to_le_bytes().to_vec(),
                    4 => (value as f32).to_le_bytes().to_vec(),
                    _ => value.to_le_bytes().to_vec(),
                };
                Some(if *value == 0.0 { vec![form(0.0), form(-0.0)] } else { vec![form(*value)] })
            }
            (Encoding::Bytes, Scalar::Bytes(value)) => single(value),
            _ => None,
        }
    }
}

impl Encoding {
    /// Early writers compared everything as signed, which is right only for these.
    fn has_always_had_one_order(self) -> bool {
        matches!(self, Self::Integer { signed: true, .. } | Self::Float { width: 4.. })
    }

    /// A bound as a scalar. A NaN bounds nothing, and neither does a shortened number.
    fn read(self, bytes: &[u8]) -> Option<Scalar> {
        match self {
            Self::Integer { width, signed, factor } if bytes.len() == width => {
                let mut wide = [if signed && bytes[width - 1] >= 0x80 { 0xFF } else { 0 }; 16];
                wide[..width].copy_from_slice(bytes);
                Some(Scalar::integer(i128::from_le_bytes(wide) * factor))
            }
            Self::Decimal { width } if width.is_none_or(|width| width == bytes.len()) => {
                let mut wide = [if *bytes.first()? >= 0x80 { 0xFF } else { 0 }; 32];
                wide[32_usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
                Some(Scalar::Integer(i256::from_be_bytes(wide)))
            }
            Self::Float { width } => {
                let value = match width {
                    2 => f16::from_le_bytes(bytes.try_into().ok()?).to_f64(),
                    4 => f32::from_le_bytes(bytes.try_into().ok()?).into(),
                    _ => f64::from_le_bytes(bytes.try_into().ok()?),
                };
                (!value.is_nan()).then_some(Scalar::Float(value))
            }
            Self::Bytes => Some(Scalar::Bytes(bytes.to_vec())),
            _ => None,
        }
    }
}
