//! Errors as values.

use crate::buffer::{TheriacBuffer, theriac_buffer_data};
use std::ffi::c_char;

pub type Fallible<T> = Result<T, Box<TheriacError>>;

/// Why a call failed.
pub struct TheriacError {
    message: TheriacBuffer,
    line: usize,
    column: usize,
}

impl TheriacError {
    pub fn new(message: impl Into<Vec<u8>>) -> Box<TheriacError> {
        Box::new(TheriacError { message: TheriacBuffer::new(message), line: 0, column: 0 })
    }
}

impl From<theriac::Error> for Box<TheriacError> {
    fn from(error: theriac::Error) -> Box<TheriacError> {
        let (line, column) = error.position().unwrap_or_default();
        Box::new(TheriacError { message: TheriacBuffer::new(error.to_string()), line, column })
    }
}

/// Returns the message, as the `theriac` command would print it. It lives as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_error_message(error: Option<&TheriacError>) -> *const c_char {
    theriac_buffer_data(error.map(|error| &error.message))
}

/// Returns the line of the fault in the text that was given, counted from 1, or 0 if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_error_line(error: Option<&TheriacError>) -> usize {
    error.map_or(0, |error| error.line)
}

/// Returns the column of the fault, counted in characters from 1, or 0 if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_error_column(error: Option<&TheriacError>) -> usize {
    error.map_or(0, |error| error.column)
}

#[unsafe(no_mangle)]
pub extern "C" fn theriac_error_free(error: Option<Box<TheriacError>>) {
    drop(error);
}
