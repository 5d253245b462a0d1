//! Reading and writing modules.

use crate::arguments::{bytes, deliver, required, string};
use crate::buffer::TheriacBuffer;
use crate::error::{Fallible, TheriacError};
use std::ffi::{c_char, c_void};
use theriac::Module;
use theriac::host::{Workload, call};

/// A well-formed LLVM module.
pub struct TheriacModule(
    /// `None` once a pipeline has failed halfway through it.
    pub Option<Module>,
);

pub fn usable<'a>(module: Option<&'a TheriacModule>, name: &str) -> Fallible<&'a Module> {
    let module = required(module, name)?.0.as_ref();
    module.ok_or_else(|| {
        TheriacError::new("a pipeline failed on this module, which can only be freed")
    })
}

/// Reads `size` bytes of text or bitcode, and checks that they are well formed. `name` is for
/// messages and the `ModuleID` line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_module_parse(
    name: *const c_char,
    data: *const c_void,
    size: usize,
    result: *mut *mut TheriacModule,
) -> Option<Box<TheriacError>> {
    let parse = || {
        let (name, input) = unsafe { (string(name, "name")?, bytes(data, size)?) };
        Ok(TheriacModule(Some(call(Workload::of_input(input), || Module::parse(name, input))?)))
    };
    unsafe { deliver(result, parse) }
}

/// Makes a copy that shares nothing with the module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_module_clone(
    module: Option<&TheriacModule>,
    result: *mut *mut TheriacModule,
) -> Option<Box<TheriacError>> {
    let clone = || {
        let module = usable(module, "module")?;
        Ok(TheriacModule(Some(call(Workload::Small, || Ok(module.clone()))?)))
    };
    unsafe { deliver(result, clone) }
}

/// Gives the warnings about what was left out while reading, such as invalid debug info. The text
/// is empty if there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_module_warnings(
    module: Option<&TheriacModule>,
    result: *mut *mut TheriacBuffer,
) -> Option<Box<TheriacError>> {
    let warnings = || Ok(TheriacBuffer::new(usable(module, "module")?.warnings().join("\n")));
    unsafe { deliver(result, warnings) }
}

/// Gives the module's text, as `opt -S` prints it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_module_print(
    module: Option<&TheriacModule>,
    result: *mut *mut TheriacBuffer,
) -> Option<Box<TheriacError>> {
    let print = || {
        let module = usable(module, "module")?;
        Ok(TheriacBuffer::new(call(Workload::of_module(module), || Ok(module.to_string()))?))
    };
    unsafe { deliver(result, print) }
}

/// Gives the module as LLVM 22's bitcode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn theriac_module_write_bitcode(
    module: Option<&TheriacModule>,
    result: *mut *mut TheriacBuffer,
) -> Option<Box<TheriacError>> {
    let write = || {
        let (module, mut bitcode) = (usable(module, "module")?, Vec::new());
        call(Workload::of_module(module), || Ok(module.write_bitcode_to(&mut bitcode)))?
            .map_err(|error| TheriacError::new(error.to_string()))?;
        Ok(TheriacBuffer::new(bitcode))
    };
    unsafe { deliver(result, write) }
}

#[unsafe(no_mangle)]
pub extern "C" fn theriac_module_free(module: Option<Box<TheriacModule>>) {
    drop(module);
}
