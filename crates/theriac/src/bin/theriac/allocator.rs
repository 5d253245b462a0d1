//! The binary's allocator: mimalloc, with fewer sizes of block.
//!
//! mimalloc sets aside 512 kB for each of a dozen sizes between 8 and 64 kB, and the kernel zeroes
//! all of it, since it lies in huge pages. With three sizes a small module needs 3.5 MB less.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod huge_pages;
mod limit;

pub use limit::set_limit;

use std::alloc::{GlobalAlloc, Layout};

use libmimalloc_sys::{mi_option_set, mi_option_t, mi_option_use_numa_nodes};
use mimalloc::MiMalloc;

/// The bindings do not name it.
const PURGE_DELAY: mi_option_t = mi_option_use_numa_nodes - 1;

pub struct Allocator;

/// Keeps freed pages for the rest of the run, instead of handing them back and having them zeroed
/// again. Not for the checker, whose memory limit counts resident pages.
pub fn keep_freed_pages() {
    // SAFETY: it stores one number, and any delay is valid at any time.
    unsafe { mi_option_set(PURGE_DELAY, -1) }
}

/// Says that enough memory will be used for huge pages to pay.
pub fn expect_much_work() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    huge_pages::allow();
}

#[inline(always)]
fn rounded(size: usize) -> usize {
    if (8 << 10..128 << 10).contains(&size) { size.next_power_of_two() } else { size }
}

#[inline(always)]
fn widened(layout: Layout) -> Layout {
    Layout::from_size_align(rounded(layout.size()), layout.align()).unwrap_or(layout)
}

#[inline(always)]
fn counted(size: usize, old_size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    match limit::is_set() {
        true => limit::charged(rounded(size), rounded(old_size), allocate),
        false => allocate(),
    }
}

// SAFETY: each call goes to mimalloc with a size that is no smaller, and the same for one block.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(layout.size(), 0, move || unsafe { MiMalloc.alloc(widened(layout)) })
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(layout.size(), 0, move || unsafe { MiMalloc.alloc_zeroed(widened(layout)) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if limit::is_set() {
            limit::credit(rounded(layout.size()));
        }
        unsafe { MiMalloc.dealloc(block, widened(layout)) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        counted(size, layout.size(), move || unsafe {
            MiMalloc.realloc(block, widened(layout), rounded(size))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use libmimalloc_sys::mi_option_get;

    #[test]
    fn the_unnamed_option_is_the_delay_of_ten_milliseconds() {
        // SAFETY: it reads one number.
        assert_eq!(unsafe { mi_option_get(PURGE_DELAY) }, 10);
    }
}
