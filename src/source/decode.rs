//! Bytes to text, for files as editors really save them.

use std::io::{self, Read};
use std::path::Path;

/// Spans count bytes in 32 bits, and decoding can double a file.
const MAX_BYTES: u64 = 256 << 20;

/// Reads and [`decode`]s a file.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(decode(&read_bytes(path)?))
}

/// Reads a file, unless it is too large to be a source.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let too_large = || io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20));
    let length = Some(file.metadata()?.len()).filter(|&length| length <= MAX_BYTES).ok_or_else(too_large)?;
    let mut bytes = Vec::with_capacity(length as usize + 1);
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// UTF-8, with any stray bytes taken as Latin-1, or UTF-16 with a byte order mark. The mark is dropped, and every
/// line ends in `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            rest.utf8_chunks().fold(String::with_capacity(rest.len()), |mut text, chunk| {
                text.push_str(chunk.valid());
                text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
                text
            })
        }
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_common_encoding_gives_the_same_text() {
        let saved: [&[u8]; 5] =
            [b"\xc3\xa9\n", b"\xef\xbb\xbf\xc3\xa9\r\n", b"\xe9\r", b"\xff\xfe\xe9\0\r\0\n\0", b"\xfe\xff\0\xe9\0\n"];
        for bytes in saved {
            assert_eq!(decode(bytes), "é\n");
        }
    }
}
