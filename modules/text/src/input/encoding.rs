//! Character encodings. `encoding_rs` would bring the tables of all the others with it.

use tablesift::error::{Result, ScanError, error, fail};

/// What Windows-1252 has at 0x80 to 0x9F. Its other bytes are their own code points.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8D}', 'Ž', '\u{8F}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9D}', 'ž', 'Ÿ',
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Little,
    Utf16Big,
    Windows1252,
}

impl Encoding {
    /// Where two names share an encoding, the first is written.
    pub const NAMES: [(&str, Self); 7] = [
        ("utf-8", Self::Utf8),
        ("utf8", Self::Utf8),
        ("utf-16le", Self::Utf16Little),
        ("utf-16be", Self::Utf16Big),
        ("windows-1252", Self::Windows1252),
        ("iso-8859-1", Self::Windows1252),
        ("latin1", Self::Windows1252),
    ];
}

/// Turns bytes into UTF-8. Unless it is told the encoding, the file's first four bytes decide it,
/// or else its first character beyond ASCII, however late that comes.
pub struct Transcoder {
    encoding: Option<Encoding>,
    /// The start of a character, or of the file.
    held: Vec<u8>,
    has_started: bool,
}

fn invalid(name: &str) -> ScanError {
    error!(
        InvalidData,
        "the text is not valid {name}; if it is in another encoding, pass the encoding option"
    )
}

impl Transcoder {
    pub fn new(encoding: Option<Encoding>) -> Self {
        Self { encoding, held: Vec::new(), has_started: false }
    }

    pub fn encoding(&self) -> Option<Encoding> {
        self.encoding
    }

    pub fn push(&mut self, bytes: &[u8], text: &mut String) -> Result<()> {
        let mut joined = std::mem::take(&mut self.held);
        let bytes = if joined.is_empty() {
            bytes
        } else {
            joined.extend_from_slice(bytes);
            &joined
        };
        let is_ready = self.has_started || bytes.len() >= 4;
        self.held = if is_ready { self.decode(bytes, text)? } else { bytes }.to_vec();
        Ok(())
    }

    pub fn finish(&mut self, text: &mut String) -> Result<()> {
        let held = std::mem::take(&mut self.held);
        let rest = self.decode(&held, text)?;
        if rest.is_empty() {
            return Ok(());
        } else if self.encoding.is_some() {
            fail!(InvalidData, "the file ends inside a character; is it truncated?");
        }
        self.encoding = Some(Encoding::Windows1252);
        self.decode(rest, text).map(drop)
    }

    /// Gives back the bytes of a last, incomplete character.
    fn decode<'a>(&mut self, mut bytes: &'a [u8], text: &mut String) -> Result<&'a [u8]> {
        if !std::mem::replace(&mut self.has_started, true) {
            bytes = self.start(bytes)?;
        }
        match self.encoding {
            None | Some(Encoding::Utf8) => self.decode_utf8(bytes, text),
            Some(Encoding::Utf16Little) => decode_utf16(bytes, u16::from_le_bytes, text),
            Some(Encoding::Utf16Big) => decode_utf16(bytes, u16::from_be_bytes, text),
            Some(Encoding::Windows1252) => {
                text.extend(bytes.iter().map(|byte| match byte {
                    0x80..0xA0 => WINDOWS_1252[usize::from(byte - 0x80)],
                    _ => char::from(*byte),
                }));
                Ok(&[])
            }
        }
    }

    /// Takes off any byte order mark.
    fn start<'a>(&mut self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        let (found, rest) = match bytes {
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
                fail!(Unsupported, "UTF-32 is not supported")
            }
            [0xEF, 0xBB, 0xBF, rest @ ..] => (Encoding::Utf8, rest),
            [0xFF, 0xFE, rest @ ..] => (Encoding::Utf16Little, rest),
            [0xFE, 0xFF, rest @ ..] => (Encoding::Utf16Big, rest),
            [b'\t'..=0xFF, 0, b'\t'..=0xFF, 0, ..] => (Encoding::Utf16Little, bytes),
            [0, b'\t'..=0xFF, 0, b'\t'..=0xFF, ..] => (Encoding::Utf16Big, bytes),
            _ => return Ok(bytes),
        };
        self.encoding.get_or_insert(found);
        Ok(rest)
    }

    fn decode_utf8<'a>(&mut self, bytes: &'a [u8], text: &mut String) -> Result<&'a [u8]> {
        let (valid, is_faulty) = match simdutf8::compat::from_utf8(bytes) {
            Ok(valid) => (valid, false),
            Err(fault) => {
                let valid = simdutf8::basic::from_utf8(&bytes[..fault.valid_up_to()]);
                (valid.unwrap_or_default(), fault.error_len().is_some())
            }
        };
        text.push_str(valid);
        if self.encoding.is_none() && !valid.is_ascii() {
            self.encoding = Some(Encoding::Utf8);
        }
        let rest = &bytes[valid.len()..];
        if !is_faulty {
            return Ok(rest);
        } else if self.encoding.is_some() {
            return Err(invalid("UTF-8"));
        }
        self.encoding = Some(Encoding::Windows1252);
        self.decode(rest, text)
    }
}

fn decode_utf16<'a>(
    bytes: &'a [u8],
    unit: fn([u8; 2]) -> u16,
    text: &mut String,
) -> Result<&'a [u8]> {
    let mut units = bytes.as_chunks().0;
    if let [whole @ .., last] = units
        && matches!(unit(*last), 0xD800..0xDC00)
    {
        units = whole;
    }
    for character in char::decode_utf16(units.iter().copied().map(unit)) {
        text.push(character.map_err(|_| invalid("UTF-16"))?);
    }
    Ok(&bytes[units.len() * 2..])
}
