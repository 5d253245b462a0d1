//! Reading a file or standard input.

use super::{Failure, bitcode};
use std::io::Read;
use std::path::Path;
use theriac_ir::Module;

pub struct Source {
    /// As messages and `; ModuleID` show it.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The bytes of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Result<Source, Failure> {
    let (name, bytes) = if path == Path::new("-") {
        let mut bytes = Vec::new();
        ("<stdin>".to_owned(), std::io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (path.display().to_string(), std::fs::read(path))
    };
    match bytes {
        Ok(bytes) => Ok(Source { name, bytes }),
        Err(error) => Err(Failure::new(format_args!("could not read '{name}': {error}"))),
    }
}

/// Reads and checks a module, and shows any warnings.
pub fn parse(source: &Source, options: &theriac_text::Options) -> Result<Module, Failure> {
    let reading =
        theriac_text::parse_with(&source.name, &source.bytes, options).map_err(Failure::located)?;
    reading.warnings.iter().for_each(|warning| super::failure::to_stderr(&format!("{warning}\n")));
    Ok(reading.module)
}

/// As [`read`], with bitcode turned into text.
pub fn read_ir(path: &Path) -> Result<Source, Failure> {
    let mut source = read(path)?;
    if bitcode::is_bitcode(&source.bytes) {
        source.bytes = bitcode::to_text(&source.name, &source.bytes)?;
    }
    Ok(source)
}

/// The name and the contents of a file that must be UTF-8.
pub fn read_text(path: &Path) -> Result<(String, String), Failure> {
    let Source { name, bytes } = read(path)?;
    let text = String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let lines: Vec<&[u8]> = before.split(|&byte| byte == b'\n').collect();
        let (line, column) = (lines.len(), lines[lines.len() - 1].len() + 1);
        Failure::located(format_args!("{name}:{line}:{column}: error: this is not UTF-8 text"))
    })?;
    Ok((name, text))
}
