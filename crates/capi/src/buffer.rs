//! Bytes that the library gives out.

use std::ffi::c_char;

/// Text or bitcode. A NUL follows its last byte, so text can be used as a C string.
pub struct TheriacBuffer(Vec<u8>);

impl TheriacBuffer {
    pub fn new(bytes: impl Into<Vec<u8>>) -> TheriacBuffer {
        let mut bytes = bytes.into();
        bytes.push(0);
        TheriacBuffer(bytes)
    }
}

/// Returns the bytes, which live as long as the buffer.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_buffer_data(buffer: Option<&TheriacBuffer>) -> *const c_char {
    buffer.map_or(c"".as_ptr(), |buffer| buffer.0.as_ptr().cast())
}

/// Returns the number of bytes, without the NUL after them.
#[unsafe(no_mangle)]
pub extern "C" fn theriac_buffer_size(buffer: Option<&TheriacBuffer>) -> usize {
    buffer.map_or(0, |buffer| buffer.0.len() - 1)
}

#[unsafe(no_mangle)]
pub extern "C" fn theriac_buffer_free(buffer: Option<Box<TheriacBuffer>>) {
    drop(buffer);
}
