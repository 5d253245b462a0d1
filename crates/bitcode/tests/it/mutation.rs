//! Damaged files: each is refused, or read as a module that can be printed and written. None may
//! cause a panic or a large allocation.

use crate::{LLVM_14, MODULES, parsed, read, streamed, written};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Set `THERIAC_MUTATIONS` for a longer run.
const DEFAULT_ROUNDS: u64 = 600;
/// These seeds give damage that is rare, and hard to make by hand: a required field that is empty,
/// an ifunc of an array, and metadata on an alias.
const RARE_SEEDS: [u64; 3] = [8829, 28962, 42216];
/// One constant of the widest integer type takes a megabyte, and the files are far smaller.
const MAX_ALLOCATION: usize = 16 << 20;

static LARGEST_ALLOCATION: AtomicUsize = AtomicUsize::new(0);

struct Measuring;

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.fetch_max(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measuring = Measuring;

fn originals() -> Vec<Vec<u8>> {
    MODULES.iter().map(|text| written(&parsed(text))).chain([LLVM_14.to_vec()]).collect()
}

fn damage(random: &mut fastrand::Rng, bytes: &mut [u8]) {
    for _ in 0..random.usize(1..3) {
        let index = random.usize(4..bytes.len());
        match random.u8(..16) {
            0 => bytes[index] = random.u8(..),
            // A run of ones is a very large number.
            1 => bytes[index..].iter_mut().take(random.usize(2..9)).for_each(|byte| *byte = 0xff),
            _ => bytes[index] ^= 1 << random.u8(..8),
        }
    }
}

#[test]
fn every_cut_of_a_file_is_refused() {
    for original in MODULES.map(|text| written(&parsed(text))) {
        for length in 0..original.len() {
            assert!(read(&original[..length]).is_err(), "{length} of {} bytes", original.len());
        }
    }
}

#[test]
fn damaged_files_are_refused_or_well_formed() {
    let rounds =
        std::env::var("THERIAC_MUTATIONS").map_or(DEFAULT_ROUNDS, |count| count.parse().unwrap());
    let (originals, mut accepted) = (originals(), 0);
    for seed in (0..rounds).chain(RARE_SEEDS) {
        let mut damaged = originals[seed as usize % originals.len()].clone();
        damage(&mut fastrand::Rng::with_seed(seed), &mut damaged);
        let copy = read(&damaged).ok().map(|module| {
            let text = theriac_text::to_string(&module);
            theriac_text::parse("text", text.as_bytes())
                .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let copy = written(&module);
            read(&copy).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            copy
        });
        accepted += u64::from(copy.is_some());
        if let Some(streamed) = streamed(&damaged) {
            assert!(Some(streamed) == copy, "seed {seed}");
        }
        assert!(LARGEST_ALLOCATION.load(Relaxed) <= MAX_ALLOCATION, "seed {seed}");
    }
    assert!(
        (rounds / 20..rounds * 9 / 10).contains(&accepted),
        "{accepted} of {rounds} were accepted"
    );
}
