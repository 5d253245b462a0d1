//! A limit on the heap. Counting here covers every way in which a run can grow, even in one step.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

static IS_SET: AtomicBool = AtomicBool::new(false);
static BYTES_LEFT: AtomicIsize = AtomicIsize::new(0);
static GIVE_UP: OnceLock<fn() -> !> = OnceLock::new();

/// Calls `give_up` once the heap would grow by more than `bytes`, or the system has no more to
/// give. That runs inside the allocator, so it must not panic, and should allocate nothing.
pub fn set_limit(bytes: usize, give_up: fn() -> !) {
    GIVE_UP.get_or_init(|| give_up);
    // Half the range leaves room for blocks from before, which are credited when they are freed.
    BYTES_LEFT.store(bytes.min(isize::MAX as usize / 2) as isize, Relaxed);
    IS_SET.store(true, Relaxed);
}

#[inline(always)]
pub(super) fn is_set() -> bool {
    IS_SET.load(Relaxed)
}

/// Allocates a block of `size` bytes that takes the place of one of `old_size`.
#[cold]
#[inline(never)]
pub(super) fn charged(size: usize, old_size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let fits = BYTES_LEFT.fetch_sub(size as isize, Relaxed) >= size as isize;
    let block = if fits { allocate() } else { std::ptr::null_mut() };
    if let Some(give_up) = GIVE_UP.get().filter(|_| block.is_null()) {
        IS_SET.store(false, Relaxed);
        give_up();
    }
    credit(old_size);
    block
}

#[inline(always)]
pub(super) fn credit(size: usize) {
    BYTES_LEFT.fetch_add(size as isize, Relaxed);
}
