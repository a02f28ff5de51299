//! Making an array of chosen rows of other arrays.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, make_array, new_null_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_data::transform::MutableArrayData;
use arrow_schema::DataType as T;

use super::fixed_width;
use super::intern::Interner;
use crate::error::{Result, error, fail};
use crate::exec::cells::Cells;

/// One row of one of several arrays or batches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pick {
    /// Which array or batch.
    pub part: u32,
    /// Which of its rows.
    pub row: u32,
}

/// The picked rows of `arrays`, which are one or more of one type. It fails with `Overflow` if one
/// array of that type cannot hold them.
pub fn gather(arrays: &[&ArrayRef], picks: &[Pick]) -> Result<ArrayRef> {
    let parts: Vec<ArrayData> = arrays.iter().map(|array| array.to_data()).collect();
    let nulls = parts.iter().any(|part| part.null_count() > 0).then(|| {
        NullBuffer::new(BooleanBuffer::collect_bool(picks.len(), |index| {
            parts[picks[index].part as usize].is_valid(picks[index].row as usize)
        }))
    });
    let data_type = parts[0].data_type();
    let shares_dictionary =
        || parts.iter().all(|part| part.child_data()[0].ptr_eq(&parts[0].child_data()[0]));
    let (width, children) = match data_type {
        T::Utf8 | T::Binary => return gather_bytes(&parts, picks, nulls),
        T::Dictionary(keys, _) if shares_dictionary() => {
            (keys.primitive_width(), parts[0].child_data().to_vec())
        }
        T::Dictionary(_, values) if !values.is_nested() => {
            return encode(&gather_values(arrays, picks)?, data_type);
        }
        _ => (data_type.primitive_width(), Vec::new()),
    };
    let values = match width {
        Some(1) => gather_fixed::<1>(&parts, picks),
        Some(4) => gather_fixed::<4>(&parts, picks),
        Some(8) => gather_fixed::<8>(&parts, picks),
        Some(16) => gather_fixed::<16>(&parts, picks),
        _ => return gather_any(&parts, picks),
    };
    let builder = ArrayData::builder(data_type.clone()).len(picks.len()).nulls(nulls);
    Ok(make_array(builder.add_buffer(values).child_data(children).align_buffers(true).build()?))
}

fn gather_fixed<const WIDTH: usize>(parts: &[ArrayData], picks: &[Pick]) -> Buffer {
    let parts: Vec<&[[u8; WIDTH]]> =
        parts.iter().map(|part| &part.buffers()[0].as_chunks().0[part.offset()..]).collect();
    let mut values = vec![[0; WIDTH]; picks.len()];
    for (value, pick) in values.iter_mut().zip(picks) {
        *value = parts[pick.part as usize][pick.row as usize];
    }
    Buffer::from_vec(values.into_flattened())
}

fn gather_bytes(
    parts: &[ArrayData],
    picks: &[Pick],
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let buffers: Vec<(&[i32], &[u8])> =
        parts.iter().map(|part| (part.buffer(0), part.buffers()[1].as_slice())).collect();
    let (mut values, mut offsets) = (Vec::with_capacity(picks.len()), vec![0_i32]);
    let mut end = 0_i32;
    for pick in picks {
        let ((ends, bytes), row) = (buffers[pick.part as usize], pick.row as usize);
        let value = &bytes[ends[row] as usize..ends[row + 1] as usize];
        let Some(next) = end.checked_add(value.len() as i32) else {
            fail!(Overflow, "one batch would hold more than 2^31 bytes");
        };
        end = next;
        values.push(value);
        offsets.push(end);
    }
    let builder = ArrayData::builder(parts[0].data_type().clone()).len(picks.len()).nulls(nulls);
    let buffers = vec![Buffer::from_vec(offsets), Buffer::from_vec(values.concat())];
    // SAFETY: these are whole values of valid arrays of this type, and the offsets are their ends.
    Ok(make_array(unsafe { builder.buffers(buffers).build_unchecked() }))
}

fn gather_any(parts: &[ArrayData], picks: &[Pick]) -> Result<ArrayRef> {
    let mut gathered = MutableArrayData::try_new(parts.iter().collect(), false, picks.len())?;
    for Pick { part, row } in picks {
        gathered.try_extend(*part as usize, *row as usize, *row as usize + 1)?;
    }
    Ok(make_array(gathered.freeze()))
}

/// The type of a dictionary's values, or else the type itself.
pub fn value_type(data_type: &T) -> &T {
    match data_type {
        T::Dictionary(_, values) => values,
        plain => plain,
    }
}

/// A dictionary's rows as plain values; any other array as it is.
pub fn decode(array: &ArrayRef) -> Result<ArrayRef> {
    if array.as_any_dictionary_opt().is_none() {
        return Ok(array.clone());
    }
    let picks: Vec<_> = (0..array.len() as u32).map(|row| Pick { part: 0, row }).collect();
    gather_values(&[array], &picks)
}

/// The values of the picked rows of dictionary arrays.
fn gather_values(arrays: &[&ArrayRef], picks: &[Pick]) -> Result<ArrayRef> {
    let null = new_null_array(value_type(arrays[0].data_type()), 1);
    let (mut values, mut keys) = (Vec::new(), Vec::new());
    for dictionary in arrays.iter().map(|array| array.as_any_dictionary()) {
        values.push(dictionary.values());
        keys.push((Cells::of(dictionary.keys())?, dictionary.keys().nulls()));
    }
    let mut entries = Vec::with_capacity(picks.len());
    for Pick { part, row } in picks {
        entries.push(match &keys[*part as usize] {
            (Cells::Integers { lanes, signed }, nulls)
                if nulls.is_none_or(|nulls| nulls.is_valid(*row as usize)) =>
            {
                Pick { part: *part, row: lanes.get(*row as usize, *signed) as u32 }
            }
            _ => Pick { part: arrays.len() as u32, row: 0 },
        });
    }
    values.push(&null);
    gather(&values, &entries)
}

/// `values` as a dictionary of `data_type`.
fn encode(values: &ArrayRef, data_type: &T) -> Result<ArrayRef> {
    let T::Dictionary(key_type, _) = data_type else { return Ok(values.clone()) };
    let (nulls, mut entries) = (values.logical_nulls(), Vec::new());
    // Equal floats and intervals may differ in their bits, so those are not merged.
    let mut keys =
        if values.data_type().is_floating() || matches!(values.data_type(), T::Interval(_)) {
            (0..values.len() as u32).collect()
        } else {
            Interner::default().add(std::slice::from_ref(values))?
        };
    // The entry of null is left out, so that it takes no key.
    let mut renumbered = vec![None; values.len()];
    for (row, key) in keys.iter_mut().enumerate() {
        let is_null = nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        let new_entry = || {
            entries.push(Pick { part: 0, row: row as u32 });
            entries.len() as u32 - 1
        };
        *key = if is_null { 0 } else { *renumbered[*key as usize].get_or_insert_with(new_entry) };
    }
    let width = key_type.primitive_width().unwrap_or(8);
    let key_bits = width * 8 - usize::from(key_type.is_signed_integer());
    if entries.len() as u128 > 1 << key_bits {
        return Err(error!(Overflow, "a dictionary has more values than its keys can number"));
    }
    let mut bytes = Vec::with_capacity(keys.len() * width);
    for key in &keys {
        bytes.extend_from_slice(&u64::from(*key).to_le_bytes()[..width]);
    }
    let keys = fixed_width(key_type, keys.len(), Buffer::from_vec(bytes), nulls)?.to_data();
    let builder = keys.into_builder().data_type(data_type.clone());
    Ok(make_array(builder.add_child_data(gather(&[values], &entries)?.to_data()).build()?))
}
