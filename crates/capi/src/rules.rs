//! A user's own rules.

use crate::arguments::{deliver, optional_string, required, string};
use crate::buffer::TheriacBuffer;
use crate::error::TheriacError;
use std::ffi::c_char;
use theriac::Rules;
use theriac::host::{Workload, call};

/// A file of rules, all of them proven.
pub struct TheriacRules(pub Rules);

/// Reads a file of rules. `name` is for messages. If `proofs` is NULL the rules are proven, which
/// can take seconds, and one that is refuted is an error. Otherwise `proofs` must hold what
/// `theriac_rules_proofs` gave for the same text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_rules_load(
    name: *const c_char,
    text: *const c_char,
    proofs: *const c_char,
    result: *mut *mut TheriacRules,
) -> Option<Box<TheriacError>> {
    let load = || {
        let (name, text) = unsafe { (string(name, "name")?, string(text, "text")?) };
        Ok(TheriacRules(match unsafe { optional_string(proofs, "proofs") }? {
            Some(proofs) => call(Workload::Checker, || Rules::with_proofs(name, text, proofs))?,
            None => call(Workload::Large, || Rules::prove(name, text))?,
        }))
    };
    unsafe { deliver(result, load) }
}

/// Gives one line that says that this text was proven by this version of Theriac.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_rules_proofs(
    rules: Option<&TheriacRules>,
    result: *mut *mut TheriacBuffer,
) -> Option<Box<TheriacError>> {
    let record = || {
        let rules = &required(rules, "rules")?.0;
        Ok(TheriacBuffer::new(call(Workload::Small, || Ok(rules.proofs()))?))
    };
    unsafe { deliver(result, record) }
}

#[unsafe(no_mangle)]
pub extern "C" fn theriac_rules_free(rules: Option<Box<TheriacRules>>) {
    drop(rules);
}
