//! The process starts without huge pages: to have two of them zeroed is a third of the time that a
//! small file takes. On a large one they save a twentieth.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

const PAGE_SIZE: usize = 2 << 20;
/// Since Linux 6.1. Not every C library names it.
const MADV_COLLAPSE: libc::c_int = 25;

static ARE_WITHHELD: AtomicBool = AtomicBool::new(false);

/// Rust's runtime allocates before `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = withhold;

extern "C" fn withhold() {
    let were_allowed = transparent_huge_pages_are_disabled() == Ok(false);
    ARE_WITHHELD.store(were_allowed && disable_transparent_huge_pages(true).is_ok(), Relaxed);
}

pub fn allow() {
    if ARE_WITHHELD.swap(false, Relaxed) && disable_transparent_huge_pages(false).is_ok() {
        // The start of the heap is in small pages by now, and will hold the busiest blocks.
        let mut block = Box::new(0u8);
        let start = (&raw mut *block).map_addr(|address| address & !(PAGE_SIZE - 1));
        // SAFETY: this advice changes no memory's contents, and fails where it does not apply.
        unsafe { libc::madvise(start.cast(), PAGE_SIZE, MADV_COLLAPSE) };
    }
}
