//! The binary's allocator: mimalloc, with an optional limit on the heap.

mod limit;

pub use limit::set_limit;

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout};

pub struct Allocator;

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
