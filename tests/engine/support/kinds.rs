//! One column of each scalar type, with its awkward values and the literals to try against it.
//! What each literal means is written here by hand, apart from the engine's own reading of it.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{IntervalDayTime, IntervalMonthDayNano, i256};
use half::f16;
use tablesift::plain::Plain;

use super::model::Value::{self, *};

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

type Build = Box<dyn Fn(&[Value]) -> ArrayRef>;

pub struct Kind {
    pub name: &'static str,
    /// Columns of one family can be compared with each other.
    pub family: &'static str,
    /// Ascending, so that runs of them give narrow statistics.
    pub values: Vec<Value>,
    pub literals: Vec<(Plain, Value)>,
    pub build: Build,
}

fn tagged(tag: &str, text: &str) -> Plain {
    Plain::object([(tag, text.into())])
}

/// A column whose stored numbers count `unit`s of the model's exact values.
fn counted<T: ArrowPrimitiveType>(
    unit: i128,
    finish: fn(PrimitiveArray<T>) -> PrimitiveArray<T>,
) -> Build
where
    T::Native: TryFrom<i128>,
{
    Box::new(move |values| {
        let stored = values
            .iter()
            .map(|value| value.exact().map(|exact| (exact / unit).try_into().ok().unwrap()));
        Arc::new(finish(stored.collect()))
    })
}

/// Exact numbers are modelled in thousandths.
fn number_literals(values: &[Value]) -> Vec<(Plain, Value)> {
    let mut literals = vec![
        (1.5.into(), Exact(1500)),
        ((-0.5).into(), Exact(-500)),
        (0.07.into(), Exact(70)),
        (0.075.into(), Exact(75)),
        ((-0.0).into(), Exact(0)),
        (300.into(), Exact(300_000)),
        (1e300.into(), Exact(i128::MAX)),
        (f64::NAN.into(), Exact(i128::MAX)),
        (f64::NEG_INFINITY.into(), Exact(i128::MIN)),
        (Plain::BigInt(format!("-1{}", "0".repeat(90))), Exact(i128::MIN)),
        (tagged("decimal", "-1.25"), Exact(-1250)),
        ("2".into(), Exact(2000)),
    ];
    for whole in values.iter().map(|value| value.exact().unwrap() / 1000) {
        for near in whole - 1..=whole + 1 {
            literals.push((Plain::BigInt(near.to_string()), Exact(near * 1000)));
        }
    }
    literals
}

fn integers<T: ArrowPrimitiveType>(name: &'static str, least: i128, greatest: i128) -> Kind
where
    T::Native: TryFrom<i128>,
{
    let mut values =
        vec![least, least + 1, least.max(-1), 0, 1, 2, 100, greatest / 2 + 1, greatest];
    values.sort();
    let values: Vec<_> = values.into_iter().map(|value| Exact(value * 1000)).collect();
    Kind {
        name,
        family: "number",
        literals: number_literals(&values),
        values,
        build: counted::<T>(1000, |array| array),
    }
}

fn decimals(name: &'static str, greatest: i128, build: Build) -> Kind {
    let values =
        [-greatest, -2560, -1250, -10, 0, 70, 1280, 1500, 2000, greatest].map(Exact).to_vec();
    Kind { name, family: "number", literals: number_literals(&values), values, build }
}

/// `tenth` is the closest that the width comes to 0.1.
fn floats<T: ArrowPrimitiveType>(
    name: &'static str,
    tenth: f64,
    store: fn(f64) -> T::Native,
) -> Kind {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    let values = [-infinity, -2.5, -0.0, 0.0, tenth, 1.0, 2.0, 2048.0, infinity, nan, -nan];
    let same =
        [-infinity, -1e300, -2.5, -1e-300, -0.0, 0.0, 1e-300, 1.0, 1.5, 1e300, infinity, nan];
    let mut literals: Vec<_> = same.map(|number| (number.into(), Float(number))).into();
    literals.push((0.1.into(), Float(tenth)));
    literals.push((tagged("decimal", "0.1"), Float(tenth)));
    literals.push((Plain::BigInt("2048".into()), Float(2048.0)));
    let build: Build = Box::new(move |values| {
        let stored = values
            .iter()
            .map(|value| if let Float(float) = value { Some(store(*float)) } else { None });
        Arc::new(stored.collect::<PrimitiveArray<T>>())
    });
    Kind { name, family: "float", values: values.map(Float).into(), literals, build }
}

/// Times are modelled in nanoseconds. Each value is rounded down to the column's `unit`.
fn temporal(name: &'static str, family: &'static str, unit: i128, build: Build) -> Kind {
    let (values, literals): (&[i128], Vec<(Plain, i128)>) = match family {
        "instant" => (
            &[
                -400 * DAY,
                -1,
                0,
                1500,
                SECOND,
                9190 * DAY,
                9190 * DAY + 43_200 * SECOND,
                20_000 * DAY,
            ],
            vec![
                ("1995-03-01".into(), 9190 * DAY),
                (tagged("date", "1970-01-01"), 0),
                (tagged("timestamp", "1995-03-01 13:00:00+01:00"), 9190 * DAY + 43_200 * SECOND),
                ("1969-12-31T23:59:59.999999999Z".into(), -1),
                ("1970-01-01 00:00:00.0000015".into(), 1500),
                ("9999-12-31".into(), 2_932_896 * DAY),
                (Plain::Date(1000.0), SECOND),
                (Plain::Date(-1.0), -1_000_000),
            ],
        ),
        "time" => (
            &[0, 1500, SECOND, 45_296 * SECOND, DAY - 1],
            vec![
                ("00:00".into(), 0),
                ("12:34:56".into(), 45_296 * SECOND),
                ("00:00:00.5".into(), SECOND / 2),
                ("24:00".into(), DAY),
            ],
        ),
        _ => (
            &[-360 * DAY, -SECOND, 0, 1500, 90 * SECOND, 30 * DAY, 45 * DAY],
            vec![
                ("PT1M30S".into(), 90 * SECOND),
                ("-P1Y".into(), -360 * DAY),
                ("P30D".into(), 30 * DAY),
                ("PT0.5S".into(), SECOND / 2),
            ],
        ),
    };
    Kind {
        name,
        family,
        values: values.iter().map(|nanos| Exact(nanos.div_euclid(unit) * unit)).collect(),
        literals: literals.into_iter().map(|(literal, nanos)| (literal, Exact(nanos))).collect(),
        build,
    }
}

fn text(name: &'static str, build: Build) -> Kind {
    // U+FF5E is after U+1F600 in UTF-16, and before it in UTF-8.
    let values = [
        "",
        "Zebra",
        "a",
        "a%b",
        "ab",
        "abab",
        "abcdefgh",
        "abcdefgz",
        "z",
        "Éa",
        "éa",
        "éééé",
        "\u{ff5e}",
        "\u{1f600}",
    ];
    let literals = values.iter().chain(&["abc", "abcdefgi", "zz", "é"]);
    Kind {
        name,
        family: "text",
        values: values.map(|value| Text(value.into())).into(),
        literals: literals.map(|literal| ((*literal).into(), Text(literal.to_string()))).collect(),
        build,
    }
}

fn binary(name: &'static str, values: &[&[u8]], build: Build) -> Kind {
    let absent: [&[u8]; 2] = [&[0x7F], &[0xFF; 5]];
    let literals = values.iter().chain(&absent);
    Kind {
        name,
        family: "binary",
        values: values.iter().map(|value| Bytes(value.to_vec())).collect(),
        literals: literals
            .map(|literal| (Plain::Bytes(literal.to_vec()), Bytes(literal.to_vec())))
            .collect(),
        build,
    }
}

fn texts(values: &[Value]) -> impl Iterator<Item = Option<&str>> {
    values.iter().map(|value| if let Text(text) = value { Some(text.as_str()) } else { None })
}

fn bytes(values: &[Value]) -> impl Iterator<Item = Option<&[u8]>> {
    values.iter().map(|value| if let Bytes(bytes) = value { Some(&bytes[..]) } else { None })
}

fn exacts<T: ArrowPrimitiveType>(
    store: fn(i128) -> T::Native,
    finish: fn(PrimitiveArray<T>) -> PrimitiveArray<T>,
) -> Build {
    Box::new(move |values| {
        Arc::new(finish(values.iter().map(|value| value.exact().map(store)).collect()))
    })
}

/// The kinds that Parquet stores as they are.
pub fn storable() -> Vec<Kind> {
    let any_bytes: &[&[u8]] = &[b"", &[0], &[0, 0], &[0x7F, 1], &[0x80], &[0xFF; 4], &[0xFF; 6]];
    vec![
        Kind {
            name: "bool",
            family: "bool",
            values: vec![Exact(0), Exact(1)],
            literals: vec![(false.into(), Exact(0)), (true.into(), Exact(1))],
            build: Box::new(|values| {
                Arc::new(
                    values
                        .iter()
                        .map(|value| value.exact().map(|bit| bit == 1))
                        .collect::<BooleanArray>(),
                )
            }),
        },
        integers::<Int8Type>("i8", i8::MIN.into(), i8::MAX.into()),
        integers::<Int16Type>("i16", i16::MIN.into(), i16::MAX.into()),
        integers::<Int32Type>("i32", i32::MIN.into(), i32::MAX.into()),
        integers::<Int64Type>("i64", i64::MIN.into(), i64::MAX.into()),
        integers::<UInt8Type>("u8", 0, u8::MAX.into()),
        integers::<UInt16Type>("u16", 0, u16::MAX.into()),
        integers::<UInt32Type>("u32", 0, u32::MAX.into()),
        integers::<UInt64Type>("u64", 0, u64::MAX.into()),
        decimals(
            "decimal9",
            9_999_990,
            counted::<Decimal128Type>(10, |array| array.with_precision_and_scale(9, 2).unwrap()),
        ),
        decimals(
            "decimal18",
            10_i128.pow(17),
            counted::<Decimal128Type>(1, |array| array.with_precision_and_scale(18, 3).unwrap()),
        ),
        decimals(
            "decimal30",
            10_i128.pow(29),
            counted::<Decimal128Type>(10, |array| array.with_precision_and_scale(30, 2).unwrap()),
        ),
        decimals(
            "decimal50",
            10_i128.pow(35),
            exacts::<Decimal256Type>(i256::from_i128, |array| {
                array.with_precision_and_scale(50, 3).unwrap()
            }),
        ),
        floats::<Float16Type>("f16", 0.099_975_585_937_5, f16::from_f64),
        floats::<Float32Type>("f32", 0.1_f32.into(), |value| value as f32),
        floats::<Float64Type>("f64", 0.1, |value| value),
        temporal("date32", "instant", DAY, counted::<Date32Type>(DAY, |array| array)),
        temporal("date64", "instant", DAY, counted::<Date64Type>(1_000_000, |array| array)),
        temporal(
            "seconds",
            "instant",
            SECOND,
            counted::<TimestampSecondType>(SECOND, |array| array),
        ),
        temporal(
            "micros",
            "instant",
            1000,
            counted::<TimestampMicrosecondType>(1000, |array| array.with_timezone("Asia/Tokyo")),
        ),
        temporal("nanos", "instant", 1, counted::<TimestampNanosecondType>(1, |array| array)),
        temporal(
            "time32",
            "time",
            1_000_000,
            counted::<Time32MillisecondType>(1_000_000, |array| array),
        ),
        temporal("time64", "time", 1, counted::<Time64NanosecondType>(1, |array| array)),
        temporal("duration", "span", 1000, counted::<DurationMicrosecondType>(1000, |array| array)),
        text("utf8", Box::new(|values| Arc::new(texts(values).collect::<StringArray>()))),
        text(
            "large_utf8",
            Box::new(|values| Arc::new(texts(values).collect::<LargeStringArray>())),
        ),
        text("utf8_view", Box::new(|values| Arc::new(texts(values).collect::<StringViewArray>()))),
        text(
            "dictionary",
            Box::new(|values| Arc::new(texts(values).collect::<DictionaryArray<Int8Type>>())),
        ),
        binary(
            "binary",
            any_bytes,
            Box::new(|values| Arc::new(bytes(values).collect::<BinaryArray>())),
        ),
        binary(
            "binary_view",
            any_bytes,
            Box::new(|values| Arc::new(bytes(values).collect::<BinaryViewArray>())),
        ),
        binary(
            "fixed",
            &[&[0; 4], &[0, 0, 0, 1], &[0x7F; 4], &[0x80, 0, 0, 0], &[0xFF; 4]],
            Box::new(|values| {
                Arc::new(
                    FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes(values), 4).unwrap(),
                )
            }),
        ),
    ]
}

/// Every kind.
pub fn all() -> Vec<Kind> {
    let day_time =
        |nanos| IntervalDayTime::new((nanos / DAY) as i32, (nanos % DAY / 1_000_000) as i32);
    let month_day_nano = |nanos| {
        IntervalMonthDayNano::new(
            (nanos / DAY / 30) as i32,
            (nanos / DAY % 30) as i32,
            (nanos % DAY) as i64,
        )
    };
    let nulls_in_dictionary: Build = Box::new(|values| {
        let entries = counted::<Int64Type>(1000, |array| array)(values);
        Arc::new(DictionaryArray::new(
            UInt16Array::from_iter_values(0..values.len() as u16),
            entries,
        ))
    });
    let mut kinds = storable();
    kinds.extend([
        Kind { build: nulls_in_dictionary, ..integers::<Int64Type>("number_dictionary", -9, 900) },
        Kind {
            values: vec![Null],
            build: Box::new(|values| Arc::new(NullArray::new(values.len()))),
            ..integers::<Int8Type>("null", 0, 9)
        },
        decimals(
            "decimal32",
            9_999_990,
            counted::<Decimal32Type>(10, |array| array.with_precision_and_scale(9, 2).unwrap()),
        ),
        text("runs", Box::new(|values| Arc::new(texts(values).collect::<RunArray<Int32Type>>()))),
        temporal(
            "months",
            "span",
            30 * DAY,
            counted::<IntervalYearMonthType>(30 * DAY, |array| array),
        ),
        temporal(
            "day_time",
            "span",
            1_000_000,
            exacts::<IntervalDayTimeType>(day_time, |array| array),
        ),
        temporal(
            "month_day_nano",
            "span",
            1,
            exacts::<IntervalMonthDayNanoType>(month_day_nano, |array| array),
        ),
    ]);
    kinds
}
