//! `verify`: fails the run if the function is ill formed. The input was checked when it was read,
//! so a failure here is a fault of an earlier pass.

use crate::PassContext;
use theriac_ir::{Editor, Module, VerifierError, View, verify_function, verify_globals};

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    if let Some(cause) = fault(editor.view(), "an earlier pass") {
        context.fail(cause);
    }
}

/// Says what is wrong with a function, if anything, and that `culprit` did it.
pub(crate) fn fault(function: View, culprit: &str) -> Option<String> {
    verify_function(function).err().map(|fault| describe(function, culprit, fault))
}

pub(crate) fn fault_in_globals(module: &Module, culprit: &str) -> Option<String> {
    let fault = verify_globals(&module.context).err()?.describe(module);
    Some(format!("{culprit} left the module ill formed, which is a bug in theriac: {fault}"))
}

pub(crate) fn describe(
    function: View,
    culprit: &str,
    VerifierError { message, .. }: VerifierError,
) -> String {
    let name = String::from_utf8_lossy(&function.global().name);
    format!("{culprit} left @{name} ill formed, which is a bug in theriac: {message}")
}
