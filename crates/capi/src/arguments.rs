//! Checks and converts what C passes in, and hands results back.

use crate::error::{Fallible, TheriacError};
use std::ffi::{CStr, c_char, c_void};

pub fn required<T>(argument: Option<T>, name: &str) -> Fallible<T> {
    argument.ok_or_else(|| TheriacError::new(format!("the argument '{name}' is NULL")))
}

/// `pointer` must be null or a C string.
pub unsafe fn optional_string<'a>(pointer: *const c_char, name: &str) -> Fallible<Option<&'a str>> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| TheriacError::new(format!("the argument '{name}' is not UTF-8")))
}

/// `pointer` must be null or a C string.
pub unsafe fn string<'a>(pointer: *const c_char, name: &str) -> Fallible<&'a str> {
    required(unsafe { optional_string(pointer, name) }?, name)
}

/// `data` must be null or point to `size` bytes.
pub unsafe fn bytes<'a>(data: *const c_void, size: usize) -> Fallible<&'a [u8]> {
    if size == 0 {
        return Ok(&[]);
    }
    if isize::try_from(size).is_err() {
        return Err(TheriacError::new("the argument 'size' is larger than any object"));
    }
    let data = required((!data.is_null()).then_some(data), "data")?;
    Ok(unsafe { std::slice::from_raw_parts(data.cast(), size) })
}

/// Stores the new object that `make` gives, or null if it fails. `result` must be null or writable.
pub unsafe fn deliver<T>(
    result: *mut *mut T,
    make: impl FnOnce() -> Fallible<T>,
) -> Option<Box<TheriacError>> {
    let attempt = || {
        required((!result.is_null()).then_some(()), "result")?;
        unsafe { result.write(std::ptr::null_mut()) };
        make().map(|object| unsafe { result.write(Box::into_raw(Box::new(object))) })
    };
    attempt().err()
}
