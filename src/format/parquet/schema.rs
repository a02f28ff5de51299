//! How a Parquet schema's leaves become Arrow columns.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, IntervalMonthDayNanoArray, make_array};
use arrow_buffer::{Buffer, IntervalMonthDayNano};
use arrow_data::ArrayData;
use arrow_schema::{DataType, FieldRef, Fields, IntervalUnit, Schema, SchemaRef, TimeUnit};
use parquet::arrow::{
    FieldLevels, ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema,
};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type, TypePtr};

use crate::error::{Result, error, fail};
use crate::query::Column;
use crate::query::types::{child_fields, map_children, output_schema, with_type};

/// The Julian day number of 1970-01-01.
const JULIAN_EPOCH: i64 = 2_440_588;

/// The top-level columns that have leaves, in the order of the Arrow schema.
pub struct Layout {
    roots: Vec<Root>,
}

struct Root {
    /// Its type as the decoder is told it: see [`redeclare`].
    declared: TypePtr,
    first_leaf: usize,
}

impl Layout {
    /// The layout of a file, and its columns in output types.
    pub fn new(metadata: &FileMetaData) -> Result<(Self, SchemaRef)> {
        let descriptor = metadata.schema_descr();
        // The embedded Arrow schema is a hint; the file can be read even if it is wrong.
        let arrow = parquet_to_arrow_schema(descriptor, metadata.key_value_metadata())
            .or_else(|_| parquet_to_arrow_schema(descriptor, None))?;
        let arrow = output_schema(&arrow);
        let from_spark = arrow.metadata().keys().any(|key| key.starts_with("org.apache.spark."));
        let (mut roots, mut fields, mut next_leaf) = (Vec::new(), Vec::new(), 0);
        for field in arrow.fields() {
            let first_leaf = next_leaf;
            fields.push(retype(field, &mut |data_type| {
                next_leaf += 1;
                let leaf = descriptor.columns().get(next_leaf - 1);
                leaf.map_or(DataType::Null, |leaf| leaf_type(leaf, data_type, from_spark))
            }));
            if first_leaf == next_leaf || next_leaf > descriptor.num_columns() {
                fail!(InvalidData, "column \"{}\" has no stored values", field.name());
            }
            roots.push(Root {
                declared: redeclare(&descriptor.get_column_root_ptr(first_leaf))?,
                first_leaf,
            });
        }
        Ok((Self { roots }, Arc::new(Schema::new_with_metadata(fields, arrow.metadata().clone()))))
    }

    /// The leaves that store `column`.
    pub fn leaves(&self, schema: &Schema, column: &Column) -> Range<usize> {
        let (mut first, mut data_type) =
            (self.roots[column.root].first_leaf, schema.field(column.root).data_type());
        for position in &column.nested {
            let children = child_fields(data_type);
            first += children[..*position]
                .iter()
                .map(|child| leaf_count(child.data_type()))
                .sum::<usize>();
            data_type = children[*position].data_type();
        }
        first..first + leaf_count(data_type)
    }

    /// How to decode `column` alone, and the leaf that the decoder numbers 0.
    pub fn levels(&self, schema: &Schema, column: &Column) -> Result<(FieldLevels, usize)> {
        // A schema of this one root keeps the cost of a wide file linear in its columns.
        let Root { declared, first_leaf } = &self.roots[column.root];
        let message =
            Type::group_type_builder("schema").with_fields(vec![declared.clone()]).build()?;
        let descriptor = SchemaDescriptor::new(Arc::new(message));
        let mask = ProjectionMask::leaves(
            &descriptor,
            self.leaves(schema, column).map(|leaf| leaf - first_leaf),
        );
        let hint = Fields::from([schema.fields()[column.root].clone()]);
        Ok((parquet_to_arrow_field_levels(&descriptor, mask, Some(&hint))?, *first_leaf))
    }
}

fn leaf_count(data_type: &DataType) -> usize {
    match &child_fields(data_type)[..] {
        [] => 1,
        children => children.iter().map(|child| leaf_count(child.data_type())).sum(),
    }
}

/// The field with each leaf's type replaced, in storage order.
fn retype(field: &FieldRef, leaf: &mut dyn FnMut(&DataType) -> DataType) -> FieldRef {
    let data_type = match field.data_type() {
        simple if child_fields(simple).is_empty() => leaf(simple),
        nested => map_children(nested, &mut |child| retype(child, leaf)),
    };
    with_type(field, data_type)
}

/// Corrects the `parquet` crate's choice where that would lose or hide values.
fn leaf_type(leaf: &ColumnDescriptor, chosen: &DataType, from_spark: bool) -> DataType {
    match (leaf.physical_type(), leaf.converted_type(), chosen) {
        (Physical::INT96, _, DataType::Dictionary(_, values)) => {
            leaf_type(leaf, values, from_spark)
        }
        // Spark's timestamps are microseconds, over a range that nanoseconds cannot hold.
        (Physical::INT96, _, DataType::Timestamp(_, zone)) if from_spark => {
            DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
        }
        (_, ConvertedType::INTERVAL, _) => DataType::Interval(IntervalUnit::MonthDayNano),
        (_, ConvertedType::ENUM, DataType::Binary) => DataType::Utf8,
        _ => chosen.clone(),
    }
}

/// Declares INT96 and INTERVAL leaves as the twelve bytes they are, for [`from_twelve_bytes`]: the
/// crate wraps the first around on overflow and drops the months of the second. ENUM becomes text.
fn redeclare(declared: &TypePtr) -> Result<TypePtr> {
    let info = declared.get_basic_info();
    let leaf = |physical| {
        let builder = Type::primitive_type_builder(info.name(), physical);
        builder.with_repetition(info.repetition()).with_id(info.has_id().then(|| info.id()))
    };
    Ok(Arc::new(match (declared.as_ref(), info.converted_type()) {
        (Type::GroupType { basic_info, fields }, _) => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(redeclare).collect::<Result<_>>()?,
        },
        (Type::PrimitiveType { physical_type: Physical::INT96, .. }, _)
        | (_, ConvertedType::INTERVAL) => {
            leaf(Physical::FIXED_LEN_BYTE_ARRAY).with_length(12).build()?
        }
        (_, ConvertedType::ENUM) => {
            leaf(Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String)).build()?
        }
        _ => return Ok(declared.clone()),
    }))
}

/// Converts the leaves that [`redeclare`] left as bytes.
pub fn from_twelve_bytes(array: &ArrayRef, target: &DataType) -> Result<ArrayRef> {
    let stored = array.as_fixed_size_binary_opt().filter(|stored| stored.value_length() == 12);
    let words = stored.into_iter().flatten().map(|value| {
        let words = value.map(|value| value.as_chunks::<4>().0);
        words.map(|words| [0, 1, 2].map(|index| u32::from_le_bytes(words[index])))
    });
    match (stored, target) {
        (Some(_), DataType::Interval(_)) => {
            let intervals = words.map(|words| {
                words.map(|[months, days, millis]| {
                    IntervalMonthDayNano::new(
                        months as i32,
                        days as i32,
                        i64::from(millis as i32) * 1_000_000,
                    )
                })
            });
            Ok(Arc::new(intervals.collect::<IntervalMonthDayNanoArray>()))
        }
        (Some(_), DataType::Timestamp(unit, _)) => {
            let counts =
                words.map(|words| words.map_or(Ok(0), |words| int96_timestamp(words, *unit)));
            let counts = Buffer::from_vec(counts.collect::<Result<Vec<i64>>>()?);
            let builder = ArrayData::builder(target.clone()).len(array.len()).add_buffer(counts);
            Ok(make_array(builder.nulls(array.nulls().cloned()).build()?))
        }
        (_, DataType::Null) => Ok(arrow_array::new_null_array(target, array.len())),
        _ => {
            fail!(Unsupported, "values stored as {} cannot be read as {target}", array.data_type())
        }
    }
}

fn int96_timestamp([low, high, day]: [u32; 3], unit: TimeUnit) -> Result<i64> {
    let (nanos, days) =
        ((u64::from(high) << 32 | u64::from(low)) as i64, i64::from(day as i32) - JULIAN_EPOCH);
    let nanos_per_unit = match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        // Spark's arithmetic wraps as it writes its latest dates; wrapping again restores them.
        TimeUnit::Microsecond => {
            return Ok(days.wrapping_mul(86_400_000_000).wrapping_add(nanos / 1_000));
        }
        TimeUnit::Nanosecond => 1,
    };
    let count =
        (i128::from(days) * 86_400_000_000_000 + i128::from(nanos)).div_euclid(nanos_per_unit);
    count.try_into().map_err(|_| {
        error!(
            Overflow,
            "an INT96 timestamp lies outside the years 1677 to 2262, which nanoseconds can hold"
        )
    })
}
