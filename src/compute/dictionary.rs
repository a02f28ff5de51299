//! Gathering and decoding the rows of dictionary arrays.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, make_array, new_null_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::DataType as T;

use super::fixed_width;
use super::gather::{Pick, gather};
use super::intern::Interner;
use crate::error::{Result, fail};
use crate::exec::cells::Cells;

/// A dictionary of up to this many bytes is kept whole, unused entries and all.
const SMALL_BYTES: usize = 16 << 10;

/// A dictionary's rows as plain values; any other array as it is.
pub fn decode(array: &ArrayRef) -> Result<ArrayRef> {
    let Some(dictionary) = array.as_any_dictionary_opt() else { return Ok(array.clone()) };
    let rows: Vec<_> = (0..array.len() as u32).map(|row| Pick { part: 0, row }).collect();
    let entries = entries_of(&[array], &rows)?;
    let picks: Vec<_> =
        entries.iter().map(|entry| entry.unwrap_or(Pick { part: 1, row: 0 })).collect();
    gather(&[dictionary.values(), &new_null_array(dictionary.values().data_type(), 1)], &picks)
}

/// For each picked row, its array and its entry in that array's dictionary, unless its key is null.
fn entries_of(arrays: &[&ArrayRef], picks: &[Pick]) -> Result<Vec<Option<Pick>>> {
    let keys = arrays.iter().map(|array| Cells::of(array.as_any_dictionary().keys()));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let nulls: Vec<_> = arrays.iter().map(|array| array.nulls()).collect();
    let entry = |Pick { part, row }: &Pick| match (&keys[*part as usize], nulls[*part as usize]) {
        (_, Some(nulls)) if nulls.is_null(*row as usize) => None,
        (Cells::Integers { lanes, signed }, _) => {
            Some(Pick { part: *part, row: lanes.get(*row as usize, *signed) as u32 })
        }
        _ => None,
    };
    Ok(picks.iter().map(entry).collect())
}

/// [`gather`] for dictionaries. Unless they are one small one, the result has only the entries
/// that it uses, in their order.
pub(super) fn gather_rows(arrays: &[&ArrayRef], picks: &[Pick]) -> Result<ArrayRef> {
    let dictionaries: Vec<_> =
        arrays.iter().map(|array| array.as_any_dictionary().values()).collect();
    let (entries, first) = (entries_of(arrays, picks)?, dictionaries[0].to_data());
    let is_shared = dictionaries.iter().all(|values| values.to_data().ptr_eq(&first));
    if is_shared && first.get_slice_memory_size().is_ok_and(|bytes| bytes <= SMALL_BYTES) {
        return with_keys(arrays[0].data_type(), &entries, &|entry| entry.row, dictionaries[0]);
    }
    let place = |Pick { part, row }: Pick| {
        u64::from(if is_shared { 0 } else { part }) << 32 | u64::from(row)
    };
    let mut places: Vec<u64> = entries.iter().flatten().map(|entry| place(*entry)).collect();
    places.sort_unstable();
    places.dedup();
    let used: Vec<_> = places
        .iter()
        .map(|place| Pick { part: (place >> 32) as u32, row: *place as u32 })
        .collect();
    let (values, keys) = without_repeats(gather(&dictionaries, &used)?, is_shared)?;
    let key_of = |entry| keys[places.partition_point(|other| *other < place(entry))];
    with_keys(arrays[0].data_type(), &entries, &key_of, &values)
}

/// The distinct values, and where each of `values` is among them.
fn without_repeats(values: ArrayRef, is_distinct: bool) -> Result<(ArrayRef, Vec<u32>)> {
    let data_type = values.data_type();
    // Equal floats and intervals may differ in their bits, so those are not merged.
    if is_distinct
        || data_type.is_floating()
        || data_type.is_nested()
        || matches!(data_type, T::Interval(_))
    {
        let keys = (0..values.len() as u32).collect();
        return Ok((values, keys));
    }
    let (keys, mut firsts) = (Interner::default().add(std::slice::from_ref(&values))?, Vec::new());
    for (key, row) in keys.iter().zip(0..) {
        firsts.extend((*key as usize == firsts.len()).then_some(Pick { part: 0, row }));
    }
    Ok((gather(&[&values], &firsts)?, keys))
}

fn with_keys(
    data_type: &T,
    entries: &[Option<Pick>],
    key_of: &dyn Fn(Pick) -> u32,
    values: &ArrayRef,
) -> Result<ArrayRef> {
    let T::Dictionary(key_type, _) = data_type else { fail!(Internal, "{data_type} has no keys") };
    let width = key_type.primitive_width().unwrap_or(8);
    let greatest = u64::MAX >> (64 - width * 8 + usize::from(key_type.is_signed_integer()));
    let mut bytes = Vec::with_capacity(entries.len() * width);
    for key in entries.iter().map(|entry| u64::from(entry.map_or(0, key_of))) {
        if key > greatest {
            fail!(Overflow, "a dictionary has more values than its keys can number");
        }
        bytes.extend_from_slice(&key.to_le_bytes()[..width]);
    }
    let nulls =
        NullBuffer::new(BooleanBuffer::collect_bool(entries.len(), |row| entries[row].is_some()));
    let keys =
        fixed_width(key_type, entries.len(), Buffer::from_vec(bytes), Some(nulls))?.to_data();
    Ok(make_array(
        keys.into_builder()
            .data_type(data_type.clone())
            .add_child_data(values.to_data())
            .build()?,
    ))
}
