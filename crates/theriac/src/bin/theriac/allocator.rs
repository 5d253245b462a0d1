//! The binary's allocator: mimalloc, with an optional limit on the heap.

mod limit;

pub use limit::set_limit;

use libmimalloc_sys::{mi_collect, mi_option_get, mi_option_set, mi_option_t};
use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout};

/// mimalloc's `mi_option_purge_delay`, in milliseconds. The bindings do not name it.
const PURGE_DELAY: mi_option_t = 15;

pub struct Allocator;

/// Keeps freed pages for a second while `work` runs. Passes reuse them at once, and handing them
/// back to be zeroed again takes a twentieth of the time of `-O2`.
pub fn keeping_freed_pages<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: these calls take no pointer, and any delay is valid at any time.
    let usual = unsafe { mi_option_get(PURGE_DELAY) };
    unsafe { mi_option_set(PURGE_DELAY, 1000) };
    let result = work();
    unsafe {
        mi_option_set(PURGE_DELAY, usual);
        mi_collect(true);
    }
    result
}

#[inline(always)]
fn counted(size: usize, old_size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    match limit::is_set() {
        true => limit::charged(size, old_size, allocate),
        false => allocate(),
    }
}

// SAFETY: each call goes to mimalloc with the same arguments.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(layout.size(), 0, move || unsafe { MiMalloc.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(layout.size(), 0, move || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if limit::is_set() {
            limit::credit(layout.size());
        }
        unsafe { MiMalloc.dealloc(block, layout) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        counted(size, layout.size(), move || unsafe { MiMalloc.realloc(block, layout, size) })
    }
}
