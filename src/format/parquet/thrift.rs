//! Just enough of Thrift's compact protocol for page and Bloom filter headers, which the `parquet`
//! crate parses only inside readers that do their own I/O and link every compressor.

const DEEPEST_NESTING: u32 = 32;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
const STRUCT: u8 = 12;
const UUID: u8 = 13;

/// Why a struct could not be read.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// More bytes might complete it.
    Incomplete,
    Corrupt,
}

type Result<T> = std::result::Result<T, Fault>;

/// The integers, booleans and structs among a struct's fields.
#[derive(Default)]
pub struct Struct {
    numbers: Vec<(i16, i64)>,
    structs: Vec<(i16, Struct)>,
}

impl Struct {
    /// Reads the struct that `bytes` start with, and gives its length too.
    pub fn read(bytes: &[u8]) -> Result<(Self, usize)> {
        let mut input = Input(bytes);
        let fields = input.fields(0, true)?;
        Ok((fields, bytes.len() - input.0.len()))
    }

    /// An integer field; a boolean is 1 or 0.
    pub fn number(&self, id: i16) -> Option<i64> {
        self.numbers.iter().find(|field| field.0 == id).map(|field| field.1)
    }

    pub fn child(&self, id: i16) -> Option<&Struct> {
        self.structs.iter().find(|field| field.0 == id).map(|field| &field.1)
    }
}

/// Whether the struct in `bytes` has a struct as its field `id`.
pub fn has_field(bytes: &[u8], id: i16) -> bool {
    Struct::read(bytes).is_ok_and(|(fields, _)| fields.child(id).is_some())
}

/// Takes an unsigned LEB128 number off the front of `bytes`.
pub fn take_varint(bytes: &mut &[u8]) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(Fault::Incomplete)?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Fault::Corrupt)
}

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or(Fault::Incomplete)
    }

    fn signed(&mut self) -> Result<i64> {
        let zigzag = take_varint(&mut self.0)?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn advance(&mut self, length: u64) -> Result<()> {
        let length = usize::try_from(length).map_err(|_| Fault::Corrupt)?;
        self.0.split_off(..length).map(drop).ok_or(Fault::Incomplete)
    }

    fn fields(&mut self, depth: u32, keep: bool) -> Result<Struct> {
        let (mut fields, mut id) = (Struct::default(), 0_i16);
        if depth > DEEPEST_NESTING {
            return Err(Fault::Corrupt);
        }
        loop {
            let header = self.byte()?;
            id = match header >> 4 {
                _ if header == 0 => return Ok(fields),
                0 => self.signed()? as i16,
                step => id.wrapping_add(step.into()),
            };
            match (header & 0x0F, keep) {
                (kind @ (TRUE | FALSE), true) => fields.numbers.push((id, (kind == TRUE).into())),
                (TRUE | FALSE, false) => {}
                (I16..=I64, true) => fields.numbers.push((id, self.signed()?)),
                (STRUCT, true) => fields.structs.push((id, self.fields(depth + 1, true)?)),
                (kind, _) => self.skip(kind, depth + 1)?,
            }
        }
    }

    fn skip(&mut self, kind: u8, depth: u32) -> Result<()> {
        match kind {
            _ if depth > DEEPEST_NESTING => Err(Fault::Corrupt),
            TRUE | FALSE | BYTE => self.advance(1),
            I16..=I64 => self.signed().map(drop),
            DOUBLE => self.advance(8),
            UUID => self.advance(16),
            BINARY => take_varint(&mut self.0).and_then(|length| self.advance(length)),
            STRUCT => self.fields(depth, false).map(drop),
            LIST | SET => {
                let header = self.byte()?;
                let count = match header >> 4 {
                    15 => take_varint(&mut self.0)?,
                    short => short.into(),
                };
                (0..count).try_for_each(|_| self.skip(header & 0x0F, depth + 1))
            }
            MAP => {
                let count = take_varint(&mut self.0)?;
                let kinds = if count == 0 { 0 } else { self.byte()? };
                (0..count).try_for_each(|_| {
                    self.skip(kinds >> 4, depth + 1)?;
                    self.skip(kinds & 0x0F, depth + 1)
                })
            }
            _ => Err(Fault::Corrupt),
        }
    }
}
