//! Declares what passes began to call.

use super::{Intrinsic, write_callee_name};
use crate::{
    AttrList, Constant, Context, Editor, Function, FunctionHeader, Global, GlobalKind, Module,
    Type, Value, View,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_base::Op;

/// The intrinsic operations already dealt with, each with its result and operand types.
type Declared = FxHashSet<(Op, Type, SmallVec<[Type; 4]>)>;

/// A call whose callee the module does not declare.
struct Missing {
    call: Value,
    name: Box<[u8]>,
    function_type: Type,
}

pub(super) fn external_function(
    cx: &Context,
    name: &[u8],
    function_type: Type,
    attributes: AttrList,
) -> Global {
    let header = FunctionHeader { attributes, ..FunctionHeader::default() };
    let mut global = Global::new(name, function_type, GlobalKind::Function(header));
    global.address_space = cx.layout().program_address_space;
    global
}

impl Module {
    /// Appends a declaration for each intrinsic operation and [`Constant::Undeclared`] callee that
    /// has none, in the order of their first calls.
    pub fn declare_missing(&mut self) {
        self.declare_missing_since(&[]);
    }

    /// As [`Module::declare_missing`], but skips each body whose [`Function::version`] is still
    /// its entry in `versions`.
    pub fn declare_missing_since(&mut self, versions: &[u64]) {
        let cx = &self.context;
        let missing: Vec<(usize, Vec<Missing>)> = (self.functions.par_iter().enumerate())
            .filter(|(index, function)| versions.get(*index) != Some(&function.version()))
            .map_init(Declared::default, |declared, (index, function)| {
                (index, missing_callees(View::new(cx, function), declared))
            })
            .filter(|(_, calls)| !calls.is_empty())
            .collect();
        for (index, calls) in missing {
            for call in calls {
                declare(&mut self.context, &mut self.functions[index], &call);
            }
        }
    }
}

fn missing_callees(view: View<'_>, declared: &mut Declared) -> Vec<Missing> {
    let cx = view.cx;
    let mut missing = Vec::new();
    let mut name = Vec::new();
    // The arena is far quicker to scan than the blocks, and is in the order of creation.
    for call in (0..view.value_count()).map(Value::local) {
        let op = view.op(call);
        if !(op.is_intrinsic() || op.has_callee()) || !view.is_instruction(call) {
            continue;
        }
        let Some(callee) = view.callee(call) else {
            let types = view.operands(call).iter().map(|&value| view.ty(value)).collect();
            if !declared.insert((op, view.ty(call), types)) {
                continue;
            }
            name.clear();
            write_callee_name(view, call, &mut name);
            if cx.global_named(&name).is_none() {
                let arguments = view.call_arguments(call).iter();
                let params: SmallVec<[Type; 4]> = arguments.map(|&value| view.ty(value)).collect();
                let function_type = cx.function_type(view.ty(call), &params, false);
                missing.push(Missing { call, name: name[..].into(), function_type });
            }
            continue;
        };
        if let Some(&Constant::Undeclared { ref name, function_type }) = cx.constant(callee) {
            missing.push(Missing { call, name: name.as_bytes().into(), function_type });
        }
    }
    missing
}

fn declare(cx: &mut Context, function: &mut Function, missing: &Missing) {
    let Missing { call, ref name, function_type } = *missing;
    let id = cx.global_named(name).unwrap_or_else(|| {
        cx.add_global(match Intrinsic::lookup(name) {
            Some(intrinsic) => intrinsic.declaration(cx, name, function_type),
            None => external_function(cx, name, function_type, AttrList::EMPTY),
        })
    });
    if function.op(call).has_callee() {
        let last = function.operands(call).len() - 1;
        Editor::new(cx, function).set_operand(call, last, id.into());
    }
}
