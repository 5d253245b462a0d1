//! Reading a file or standard input.

use super::Failure;
use super::failure::to_stderr;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;
use theriac::{Module, ParseOptions};

/// From this size on, mapping a file is faster than copying it into new pages.
const LARGE_FILE: u64 = 256 << 10;

pub struct Source {
    /// The name that messages and `; ModuleID` show.
    pub name: String,
    pub bytes: Bytes,
}

pub enum Bytes {
    Owned(Vec<u8>),
    Mapped(memmap2::Mmap),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Bytes::Owned(bytes) => bytes,
            Bytes::Mapped(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

fn read_all(mut stream: impl Read) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map(|_| Bytes::Owned(bytes))
}

fn read_file(path: &Path) -> io::Result<Bytes> {
    let file = File::open(path)?;
    if file.metadata().is_ok_and(|found| found.is_file() && found.len() >= LARGE_FILE)
        // SAFETY: the file must not change while it is mapped. Theriac drops a source before it
        // writes its result, and asks of other programs what LLVM's tools do, which map it too.
        && let Ok(mapped) = unsafe { memmap2::Mmap::map(&file) }
    {
        return Ok(Bytes::Mapped(mapped));
    }
    read_all(file)
}

/// The bytes of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Result<Source, Failure> {
    let (name, bytes) = if path == Path::new("-") {
        ("<stdin>".to_owned(), read_all(io::stdin()))
    } else {
        (path.display().to_string(), read_file(path))
    };
    match bytes {
        Ok(bytes) => Ok(Source { name, bytes }),
        Err(error) => Err(Failure::new(format_args!("could not read '{name}': {error}"))),
    }
}

/// Reads and checks a module, and shows any warnings.
pub fn parse(source: &Source, options: &ParseOptions) -> Result<Module, Failure> {
    let module = Module::parse_with(&source.name, &source.bytes, options)?;
    module.warnings().iter().for_each(|warning| to_stderr(&format!("{warning}\n")));
    Ok(module)
}

/// The name and the contents of a file that must be UTF-8.
pub fn read_text(path: &Path) -> Result<(String, String), Failure> {
    let Source { name, bytes } = read(path)?;
    let text = String::from_utf8(bytes.to_vec()).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let before = String::from_utf8_lossy(before).replace("\r\n", "\n");
        let lines: Vec<&str> = before.split(['\n', '\r']).collect();
        let (line, column) = (lines.len(), lines[lines.len() - 1].chars().count() + 1);
        Failure::located(format_args!("{name}:{line}:{column}: error: this is not UTF-8 text"))
    })?;
    Ok((name, text))
}
