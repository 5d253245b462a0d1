//! The upgrades that LLVM applies to bitcode and not to text. Those that both get are in
//! [`theriac_ir::upgrade`].

pub mod attributes;
pub mod call_branch;
pub mod debug_info;
pub mod layout;

use crate::error::{Read, require};
use theriac_ir::Global;

/// The intrinsics whose pointer gained an `elementtype` when pointers became opaque.
const EXCLUSIVE_ACCESSES: [&str; 8] = [
    "aarch64.ldaxr.",
    "aarch64.ldxr.",
    "aarch64.stlxr.",
    "aarch64.stxr.",
    "arm.ldaex.",
    "arm.ldrex.",
    "arm.stlex.",
    "arm.strex.",
];

/// Refuses an intrinsic that cannot be upgraded without the pointee types, which are not kept.
pub fn refuse_if_pointee_is_needed(global: &Global) -> Read<()> {
    let name = global.name.strip_prefix(b"llvm.").unwrap_or_default();
    require!(
        !EXCLUSIVE_ACCESSES.iter().any(|prefix| name.starts_with(prefix.as_bytes())),
        "'@{}' with a typed pointer is not supported: turn the file into text with llvm-dis",
        global.name.escape_ascii()
    );
    Ok(())
}
