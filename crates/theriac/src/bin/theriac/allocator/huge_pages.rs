//! A run on small files goes without huge pages: to have two of them zeroed is a fifth of its time.
//!
//! This is decided before `main`, where Rust's runtime first allocates. To start without them always
//! would cost a large module 2%, since the start of the heap holds the busiest blocks.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::fs::{FileType, fstat, stat};
use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

const SMALL_FILE: u64 = 8 << 10;

static ARE_WITHHELD: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: unsafe extern "C" fn(c_int, *const *const c_char) = withhold_from_small_files;

/// # Safety
///
/// The arguments must be those of `main`, as glibc passes them.
unsafe extern "C" fn withhold_from_small_files(count: c_int, arguments: *const *const c_char) {
    // SAFETY: there are `count` of them, and each is a C string.
    let names = (2..count as usize).map(|index| unsafe { CStr::from_ptr(*arguments.add(index)) });
    let files = names.map(stat).chain([fstat(rustix::stdio::stdin())]).flatten();
    let regular = files.filter(|file| FileType::from_raw_mode(file.st_mode).is_file());
    let are_withheld =
        regular.map(|file| file.st_size as u64).max().is_some_and(|size| size < SMALL_FILE)
            && transparent_huge_pages_are_disabled() == Ok(false)
            && disable_transparent_huge_pages(true).is_ok();
    ARE_WITHHELD.store(are_withheld, Relaxed);
}

/// Corrects that guess.
pub fn allow() {
    if ARE_WITHHELD.swap(false, Relaxed) {
        let _ = disable_transparent_huge_pages(false);
    }
}
