//! Making an array of chosen rows of other arrays.

use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_data::transform::MutableArrayData;
use arrow_schema::DataType as T;

use super::dictionary;
use crate::error::{Result, fail};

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
    match data_type {
        T::Utf8 | T::Binary => return gather_bytes(&parts, picks, nulls),
        T::Dictionary(..) => return dictionary::gather_rows(arrays, picks),
        T::Struct(_) | T::List(_) | T::Map(..) | T::FixedSizeList(..) => {
            return gather_nested(&parts, picks, nulls);
        }
        _ => {}
    }
    let values = match data_type.primitive_width() {
        Some(1) => gather_fixed::<1>(&parts, picks),
        Some(4) => gather_fixed::<4>(&parts, picks),
        Some(8) => gather_fixed::<8>(&parts, picks),
        Some(16) => gather_fixed::<16>(&parts, picks),
        _ => return gather_any(&parts, picks),
    };
    let builder = ArrayData::builder(data_type.clone()).len(picks.len()).nulls(nulls);
    Ok(make_array(builder.add_buffer(values).align_buffers(true).build()?))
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

/// Children are gathered in their turn, so that dictionaries inside them are dealt with too.
fn gather_nested(
    parts: &[ArrayData],
    picks: &[Pick],
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let data_type = parts[0].data_type();
    let (mut items, mut offsets) = (Vec::new(), vec![0_i32]);
    for Pick { part, row } in picks.iter().copied() {
        let data = &parts[part as usize];
        let at = data.offset() as u32 + row;
        let rows = match data_type {
            T::Struct(_) => at..at + 1,
            T::FixedSizeList(_, size) => at * *size as u32..(at + 1) * *size as u32,
            _ => {
                data.buffer::<i32>(0)[row as usize] as u32
                    ..data.buffer::<i32>(0)[row as usize + 1] as u32
            }
        };
        items.extend(rows.map(|row| Pick { part, row }));
        offsets.push(items.len() as i32);
    }
    let mut builder = ArrayData::builder(data_type.clone()).len(picks.len()).nulls(nulls);
    for child in 0..parts[0].child_data().len() {
        let children: Vec<_> =
            parts.iter().map(|part| make_array(part.child_data()[child].clone())).collect();
        builder =
            builder.add_child_data(gather(&children.iter().collect::<Vec<_>>(), &items)?.to_data());
    }
    if matches!(data_type, T::List(_) | T::Map(..)) {
        builder = builder.add_buffer(Buffer::from_vec(offsets));
    }
    Ok(make_array(builder.build()?))
}

fn gather_any(parts: &[ArrayData], picks: &[Pick]) -> Result<ArrayRef> {
    let mut gathered = MutableArrayData::try_new(parts.iter().collect(), false, picks.len())?;
    for Pick { part, row } in picks {
        gathered.try_extend(*part as usize, *row as usize, *row as usize + 1)?;
    }
    Ok(make_array(gathered.freeze()))
}
