//! Brings IR from older versions of LLVM up to date, as LLVM's `AutoUpgrade` does on reading it.
//!
//! A reader builds the module as it was written and then calls [`upgrade_module`]. Typed pointers
//! and old attributes have no form in a [`Module`], so the reader translates those itself.

mod calls;
mod declarations;
mod metadata;

pub use declarations::{can_declare, is_outdated, is_unknown_intrinsic, operation};
pub use metadata::{
    drop_broken_debug_info, has_unusable_debug_info, is_current_tbaa_tag, strip_debug_info,
    upgrade_tbaa_tag,
};

use crate::{Context, Module, VerifierError};

/// What a module was read from. LLVM's two readers add new declarations in different orders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// `calls_undeclared` says that some callee is a
    /// [`Constant::Undeclared`](crate::Constant::Undeclared).
    Text {
        calls_undeclared: bool,
    },
    Bitcode,
}

/// Upgrades intrinsics, their calls and module flags. If it has to drop the debug info, it returns
/// the reason as a warning.
#[doc(alias = "AutoUpgrade")]
pub fn upgrade_module(
    module: &mut Module,
    source: Source,
) -> Result<Option<VerifierError>, VerifierError> {
    let invalid_record = calls::upgrade_intrinsics(module, source)?;
    metadata::upgrade_module_flags(&mut module.context);
    Ok(metadata::drop_unusable_debug_info(module, invalid_record))
}

/// Does the part of [`upgrade_module`] that needs no function bodies. That is the whole upgrade if
/// no intrinsic is outdated or undeclared and the debug info is usable.
pub fn upgrade_globals(cx: &mut Context) {
    calls::reset_intrinsic_attributes(cx);
    metadata::upgrade_module_flags(cx);
}
