//! Reads a tar archive, plain or compressed with gzip or xz, as a stream. Nothing is unpacked to disk.

use std::cell::Cell;
use std::io::{self, BufReader, Cursor, Read};

use chrono::DateTime;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;

use crate::snapshot::Snapshot;
use crate::snapshot::dump::Bundle;

const LARGEST_UNPACKED: u64 = 8 << 30;
const MOST_ENTRIES: usize = 500_000;
/// The tar crate reads an entry's long name and its extended header into memory, however large they say that they are.
const LARGEST_HEADER: u64 = 1 << 20;

const BLOCK: u64 = 512;
const GZIP: &[u8] = b"\x1f\x8b";
const XZ: &[u8] = b"\xfd7zXZ\0";
/// The first bytes of the formats that are not read.
const OTHER_FORMATS: [(&[u8], &str); 3] = [(b"PK\x03\x04", "zip"), (b"\x28\xb5\x2f\xfd", "zstd"), (b"BZh", "bzip2")];

/// The contents, no longer compressed.
pub enum Opened {
    File(Box<dyn Read>),
    Tar(Box<dyn Read>),
}

/// Goes by the first bytes, since stdin has no name and a download may lose it.
pub fn open(source: Box<dyn Read>) -> Result<Opened, String> {
    let (mut start, mut contents) = peek(source)?;
    if start.starts_with(GZIP) {
        (start, contents) = peek(Box::new(MultiGzDecoder::new(contents)))?;
    } else if start.starts_with(XZ) {
        (start, contents) = peek(Box::new(XzReader::new(BufReader::new(contents), true)))?;
    }
    match OTHER_FORMATS.iter().find(|(first_bytes, _)| start.starts_with(first_bytes)) {
        _ if start.get(257..263).is_some_and(|mark| mark.starts_with(b"ustar")) && start.contains(&0) => {
            Ok(Opened::Tar(contents))
        }
        Some((_, format)) => Err(format!("it is compressed with {format}; unpack it, and give the folder")),
        None => Ok(Opened::File(contents)),
    }
}

/// The first block, and a reader that still starts with it.
fn peek(mut source: Box<dyn Read>) -> Result<(Vec<u8>, Box<dyn Read>), String> {
    let mut start = Vec::new();
    source.by_ref().take(BLOCK).read_to_end(&mut start).map_err(|error| error.to_string())?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}

/// An archive that is cut short still gives the files before the cut.
pub fn read(contents: Box<dyn Read>, mut bundle: Bundle) -> Result<Snapshot, String> {
    let meter = Meter { read: 0.into(), allowed: LARGEST_HEADER.into() };
    match read_entries(Metered { contents, meter: &meter }, &mut bundle) {
        _ if meter.is_spent() => {
            return Err(format!("a header is larger than the limit of {} MiB", LARGEST_HEADER >> 20));
        }
        Ok(within_limits) => within_limits?,
        Err(error) => bundle.note_damage("the rest of the archive", format!("it is cut short or corrupt: {error}")),
    }
    bundle.into_snapshot()
}

/// The outer error is damage to the archive, and the inner one a limit that it exceeds.
fn read_entries(contents: Metered<'_>, bundle: &mut Bundle) -> io::Result<Result<(), String>> {
    let (meter, mut archive) = (contents.meter, tar::Archive::new(contents));
    for (count, entry) in archive.entries()?.enumerate() {
        let entry = entry?;
        let end = meter.read.get().saturating_add(entry.size());
        if end > LARGEST_UNPACKED || count >= MOST_ENTRIES {
            let size = LARGEST_UNPACKED >> 30;
            return Ok(Err(format!("it unpacks to more than the limit of {size} GiB or {MOST_ENTRIES} entries")));
        }
        meter.allowed.set(end + LARGEST_HEADER);
        let (path, size) = (entry.path()?.into_owned(), entry.size());
        let is_hidden =
            path.iter().any(|name| name.as_encoded_bytes().starts_with(b".") && name != "." && name != "..");
        let written = DateTime::from_timestamp(entry.header().mtime()?.cast_signed(), 0).unwrap_or_default();
        // A link only repeats another entry.
        if entry.header().entry_type().is_file()
            && !is_hidden
            && let Err(limit) = bundle.add(&path, size, written, || Ok(entry))
        {
            return Ok(Err(limit));
        }
    }
    // An archive ends with two empty blocks, of which the first has been read. gzip checks its sum only at the very end.
    match io::copy(&mut archive.into_inner().take(LARGEST_HEADER / 2), &mut io::sink())? {
        0 => Err(io::Error::other("its end is missing")),
        _ => Ok(Ok(())),
    }
}

struct Meter {
    read: Cell<u64>,
    allowed: Cell<u64>,
}

impl Meter {
    fn is_spent(&self) -> bool {
        self.read.get() > self.allowed.get()
    }
}

/// A reader that fails once it has given more bytes than the meter allows.
struct Metered<'m> {
    contents: Box<dyn Read>,
    meter: &'m Meter,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.contents.read(buffer)?;
        self.meter.read.update(|read| read + count as u64);
        if self.meter.is_spent() { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(count) }
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::*;

    use super::*;

    #[test]
    fn xz_is_unpacked_and_an_error_if_it_is_cut_short() {
        let packed = BASE64_STANDARD
            .decode("/Td6WFoAAAFpIt42AgAhARYAAAB0L+WjAQAKa2luZDogTGlzdAoAAFMKI9gAAR8LPWIOepBCmQ0BAAAAAAFZWg==")
            .unwrap();
        let Ok(Opened::File(contents)) = open(Box::new(Cursor::new(packed.clone()))) else { panic!("it is no file") };
        assert_eq!(io::read_to_string(contents).unwrap(), "kind: List\n");
        assert!(open(Box::new(Cursor::new(packed[..30].to_vec()))).is_err());
    }
}
