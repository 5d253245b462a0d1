//! Keywords that stand for numbers, for both the parser and the printer.

use std::ops::RangeInclusive;

use theriac_ir::{Captures, MemoryKind, ModRef};

#[rustfmt::skip]
pub const CALLING_CONVENTIONS: &[(&str, u16)] = &[
    ("ccc", 0), ("fastcc", 8), ("coldcc", 9), ("ghccc", 10), ("anyregcc", 13),
    ("preserve_mostcc", 14), ("preserve_allcc", 15), ("swiftcc", 16), ("cxx_fast_tlscc", 17),
    ("tailcc", 18), ("cfguard_checkcc", 19), ("swifttailcc", 20), ("preserve_nonecc", 21),
    ("x86_stdcallcc", 64), ("x86_fastcallcc", 65), ("arm_apcscc", 66), ("arm_aapcscc", 67),
    ("arm_aapcs_vfpcc", 68), ("msp430_intrcc", 69), ("x86_thiscallcc", 70), ("ptx_kernel", 71),
    ("ptx_device", 72), ("spir_func", 75), ("spir_kernel", 76), ("intel_ocl_bicc", 77),
    ("x86_64_sysvcc", 78), ("win64cc", 79), ("x86_vectorcallcc", 80), ("hhvmcc", 81),
    ("hhvm_ccc", 82), ("x86_intrcc", 83), ("avr_intrcc", 84), ("avr_signalcc", 85),
    ("amdgpu_vs", 87), ("amdgpu_gs", 88), ("amdgpu_ps", 89), ("amdgpu_cs", 90),
    ("amdgpu_kernel", 91), ("x86_regcallcc", 92), ("amdgpu_hs", 93), ("amdgpu_ls", 95),
    ("amdgpu_es", 96), ("aarch64_vector_pcs", 97), ("aarch64_sve_vector_pcs", 98),
    ("amdgpu_gfx", 100), ("aarch64_sme_preservemost_from_x0", 102),
    ("aarch64_sme_preservemost_from_x2", 103), ("amdgpu_cs_chain", 104),
    ("amdgpu_cs_chain_preserve", 105), ("m68k_rtdcc", 106), ("graalcc", 107),
    ("riscv_vector_cc", 110), ("aarch64_sme_preservemost_from_x1", 111),
    ("amdgpu_gfx_whole_wave", 124), ("cheriot_compartmentcallcc", 125),
    ("cheriot_compartmentcalleecc", 126), ("cheriot_librarycallcc", 127),
];

/// The numbers of `riscv_vls_cc(N)`, one for each power of two from 32 up.
pub const RISCV_VLS_CONVENTIONS: RangeInclusive<u16> = 112..=123;

/// Each group comes before its members, so that printing prefers it.
#[rustfmt::skip]
pub const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 1023), ("nan", 3), ("snan", 1), ("qnan", 2), ("inf", 516), ("ninf", 4), ("pinf", 512),
    ("zero", 96), ("nzero", 32), ("pzero", 64), ("sub", 144), ("nsub", 16), ("psub", 128),
    ("norm", 264), ("nnorm", 8), ("pnorm", 256),
];

pub const ALLOCATION_KINDS: &[(&str, u64)] = &[
    ("alloc", 1),
    ("realloc", 2),
    ("free", 4),
    ("uninitialized", 8),
    ("zeroed", 16),
    ("aligned", 32),
];

/// Each component comes before the one that it includes.
pub const CAPTURE_COMPONENTS: &[(&str, u64)] = &[
    ("address", Captures::ADDRESS as u64),
    ("address_is_null", Captures::ADDRESS_IS_NULL as u64),
    ("provenance", Captures::PROVENANCE as u64),
    ("read_provenance", Captures::READ_PROVENANCE as u64),
];

pub const MEMORY_KINDS: &[(&str, MemoryKind)] = &[
    ("argmem", MemoryKind::Argument),
    ("inaccessiblemem", MemoryKind::Inaccessible),
    ("errnomem", MemoryKind::Errno),
    ("target_mem0", MemoryKind::Target0),
    ("target_mem1", MemoryKind::Target1),
];

pub const ACCESSES: &[(&str, ModRef)] = &[
    ("none", ModRef::NONE),
    ("read", ModRef::READ),
    ("write", ModRef::WRITE),
    ("readwrite", ModRef::READ_WRITE),
];

pub const UNWIND_TABLES: &[(&str, u64)] = &[("sync", 1), ("async", 2)];

pub fn value_of<T: Copy>(table: &[(&str, T)], word: &[u8]) -> Option<T> {
    table.iter().find(|row| row.0.as_bytes() == word).map(|row| row.1)
}

pub fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    table.iter().find(|row| row.1 == value).map(|row| row.0)
}

/// Splits a set of bits into names, taking each row whose bits are all still there. Also gives
/// the bits that have no name.
pub fn split_bits(table: &[(&'static str, u64)], mut bits: u64) -> (Vec<&'static str>, u64) {
    let mut names = Vec::new();
    for &(name, mask) in table {
        if mask != 0 && bits & mask == mask {
            names.push(name);
            bits &= !mask;
        }
    }
    (names, bits)
}
