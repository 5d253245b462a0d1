//! Brings what older versions of LLVM wrote up to date, as LLVM 22 does on reading it.
//!
//! Typed pointers and old attributes need nothing here: the parser reads them as what they mean.

mod calls;
mod declarations;
mod metadata;

pub use calls::{intrinsic_attributes, intrinsics};
pub use declarations::{can_declare, is_outdated, is_unknown_intrinsic, operation};
pub use metadata::{
    access_tag, drop_broken_debug_info, drop_unusable_debug_info, has_unusable_debug_info,
    is_current_access_tag, module_flags,
};
