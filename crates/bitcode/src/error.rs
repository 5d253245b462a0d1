//! Why a file was refused.

use std::fmt;

/// A refused file. It displays as
/// `file: error: cause (at byte 12 of bitcode written by LLVM22.1.8)`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error {
    /// The name that the file was read under.
    pub file: String,
    pub cause: String,
    /// The offset of the record that was refused, if one record is to blame.
    pub byte: Option<usize>,
    /// The program that the file names as its writer.
    pub producer: Option<String>,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: error: {} (", self.file, self.cause)?;
        if let Some(byte) = self.byte {
            write!(out, "at byte {byte} of ")?;
        }
        match &self.producer {
            Some(producer) => write!(out, "bitcode written by {producer})"),
            None => write!(out, "bitcode that names no producer)"),
        }
    }
}

impl std::error::Error for Error {}

/// A cause with its place. It is boxed so that results fit in registers.
#[derive(Debug)]
pub struct Fault(Box<(String, Option<usize>)>);

pub type Read<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    #[inline(never)]
    pub fn new(cause: impl fmt::Display) -> Fault {
        Fault(Box::new((cause.to_string(), None)))
    }

    /// Sets the place, as an offset in bits, unless a more exact one is known.
    #[cold]
    pub fn at(mut self, bit: usize) -> Fault {
        self.0.1.get_or_insert(bit / 8);
        self
    }

    /// Places count from the stream, which starts at the byte `start` of the file.
    pub fn into_error(self, file: &str, start: usize, producer: Option<String>) -> Error {
        let (cause, byte) = *self.0;
        Error { file: file.to_owned(), cause, byte: byte.map(|byte| start + byte), producer }
    }
}

/// Leaves the enclosing function with a [`Fault`].
macro_rules! fail {
    ($($cause:tt)+) => {
        return Err($crate::error::Fault::new(format_args!($($cause)+)))
    };
}

/// Fails unless the condition holds.
macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::fail!($($cause)+)
        }
    };
}

pub(crate) use {fail, require};

/// Returns an entry of a table, by an index from the file.
#[inline]
pub fn entry<'a, T>(table: &'a [T], index: u64, what: &str) -> Read<&'a T> {
    match usize::try_from(index).ok().and_then(|index| table.get(index)) {
        Some(found) => Ok(found),
        None => fail!("there is no {what} with the number {index}"),
    }
}
