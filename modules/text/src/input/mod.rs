//! From a file's bytes to its text: gzip, then the character encoding.

mod encoding;

use std::io::Write;

use flate2::write::MultiGzDecoder;
use tablesift::error::{Result, error};

pub use self::encoding::Encoding;
use self::encoding::Transcoder;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const PLAIN_STEP: usize = 64 << 10;

/// Takes bytes in any pieces, and gives text in amounts that the reader chooses.
pub struct Input {
    received: Vec<u8>,
    position: usize,
    /// Unset until the first two bytes are in.
    gzip: Option<Option<MultiGzDecoder<Vec<u8>>>>,
    transcoder: Transcoder,
    has_all_bytes: bool,
    has_ended: bool,
}

impl Input {
    pub fn new(encoding: Option<Encoding>) -> Self {
        Self {
            received: Vec::new(),
            position: 0,
            gzip: None,
            transcoder: Transcoder::new(encoding),
            has_all_bytes: false,
            has_ended: false,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.received.drain(..std::mem::take(&mut self.position));
        self.received.extend_from_slice(bytes);
    }

    /// Says that no more bytes will come.
    pub fn finish(&mut self) {
        self.has_all_bytes = true;
    }

    /// Whether all of the file's text has been given.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The encoding, unless all text so far has been ASCII.
    pub fn encoding(&self) -> Option<Encoding> {
        self.transcoder.encoding()
    }

    /// Appends to `text` until it is `length` bytes long or the bytes run out. After an error,
    /// `text` ends where the fault is.
    pub fn read(&mut self, text: &mut String, length: usize) -> Result<()> {
        if self.received.len() < GZIP_MAGIC.len() && self.gzip.is_none() && !self.has_all_bytes {
            return Ok(());
        }
        let gzip = self.gzip.get_or_insert_with(|| {
            self.received.starts_with(GZIP_MAGIC).then(|| MultiGzDecoder::new(Vec::new()))
        });
        let corrupt = |cause| error!(InvalidData, "the gzip data is corrupt or truncated: {cause}");
        while text.len() < length && !self.has_ended {
            let rest = &self.received[self.position..];
            let step = &rest[..rest.len().min(PLAIN_STEP)];
            if step.is_empty() && !self.has_all_bytes {
                break;
            }
            if let Some(gzip) = gzip {
                // One write inflates a buffer's worth at most, however well the data compresses.
                let inflated = if step.is_empty() {
                    gzip.try_finish().map(|()| 0)
                } else {
                    gzip.write(step).and_then(|taken| gzip.flush().map(|()| taken))
                };
                self.transcoder.push(&std::mem::take(gzip.get_mut()), text)?;
                self.position += inflated.map_err(corrupt)?;
            } else {
                self.transcoder.push(step, text)?;
                self.position += step.len();
            }
            if step.is_empty() {
                self.transcoder.finish(text)?;
                self.has_ended = true;
            }
        }
        Ok(())
    }
}
