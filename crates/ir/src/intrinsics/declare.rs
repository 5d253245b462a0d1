//! Declares the functions that passes have added calls to.

use super::{Intrinsic, write_callee_name};
use crate::function::Node;
use crate::{
    AttrList, Constant, Context, Editor, FunctionHeader, Global, GlobalId, GlobalKind, LibFunc,
    Module, Type, Value, View,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_base::Op;

/// A call whose callee the module does not declare.
pub struct MissingCallee {
    call: Value,
    name: Box<[u8]>,
    function_type: Type,
}

/// Finds calls to undeclared functions. It must be given the bodies in the module's order.
#[derive(Default)]
pub struct CalleeSearch {
    /// The intrinsic operations already dealt with, each with its result and operand types.
    seen: FxHashSet<(Op, Type, SmallVec<[Type; 4]>)>,
    /// Calls with one of these marks are skipped.
    trusted: u8,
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

impl Context {
    /// Returns a callee for a new call to an intrinsic that is not an [`Op`], which is declared
    /// once the passes are done. Returns `None` if the module uses the name for something else.
    pub fn intrinsic_callee(&self, name: &str, function_type: Type) -> Option<Value> {
        let Some(id) = self.global_named(name.as_bytes()) else {
            let ty = Type::pointer(self.layout().program_address_space);
            let callee = Constant::Undeclared { name: name.into(), function_type };
            return Some(self.intern_constant(ty, callee));
        };
        let global = self.global(id);
        (global.as_function().is_some() && global.value_type == function_type).then_some(id.into())
    }
}

impl Module {
    /// Appends a declaration for each intrinsic operation and [`Constant::Undeclared`] callee that
    /// has none, in the order of their first calls.
    pub fn declare_missing(&mut self) {
        self.declare_missing_since(&[]);
    }

    /// Works like [`Module::declare_missing`], but skips each body whose [`Function::version`]
    /// still equals its entry in `versions`.
    pub fn declare_missing_since(&mut self, versions: &[u64]) {
        let cx = &self.context;
        let missing: Vec<(usize, Vec<MissingCallee>)> = (self.functions.par_iter().enumerate())
            .filter(|(index, function)| versions.get(*index) != Some(&function.version()))
            .map_init(CalleeSearch::default, |search, (index, function)| {
                (index, search.missing_in(View::new(cx, function)))
            })
            .filter(|(_, calls)| !calls.is_empty())
            .collect();
        for (index, calls) in missing {
            for missing in calls {
                let (id, function) =
                    (missing.declare(&mut self.context), &mut self.functions[index]);
                if function.op(missing.call).has_callee() {
                    let last = function.operands(missing.call).len() - 1;
                    Editor::new(&self.context, function).set_operand(missing.call, last, id.into());
                }
            }
        }
    }
}

impl CalleeSearch {
    /// Makes a search that skips unedited calls. The module must still have every declaration that
    /// it was read with.
    pub fn among_edited_calls() -> CalleeSearch {
        CalleeSearch { trusted: Node::VERIFIED, ..CalleeSearch::default() }
    }

    pub fn missing_in(&mut self, view: View<'_>) -> Vec<MissingCallee> {
        let cx = view.cx;
        let mut missing = Vec::new();
        let mut name = Vec::new();
        // The arena is far quicker to scan than the blocks, and is in the order of creation.
        for call in (0..view.value_count()).map(Value::local) {
            let Node { op, marks, .. } = view.function.nodes[call.index()];
            let may_be_new = (op.is_intrinsic() | op.has_callee()) & (marks & self.trusted == 0);
            if !may_be_new || !view.is_instruction(call) {
                continue;
            }
            let Some(callee) = view.callee(call) else {
                let types = view.operands(call).iter().map(|&value| view.ty(value)).collect();
                if !self.seen.insert((op, view.ty(call), types)) {
                    continue;
                }
                name.clear();
                write_callee_name(view, call, &mut name);
                if cx.global_named(&name).is_none() {
                    let arguments = view.call_arguments(call).iter();
                    let params: SmallVec<[Type; 4]> =
                        arguments.map(|&value| view.ty(value)).collect();
                    let function_type = cx.function_type(view.ty(call), &params, false);
                    missing.push(MissingCallee { call, name: name[..].into(), function_type });
                }
                continue;
            };
            if let Some(&Constant::Undeclared { ref name, function_type }) = cx.constant(callee) {
                missing.push(MissingCallee { call, name: name.as_bytes().into(), function_type });
            }
        }
        missing
    }
}

impl MissingCallee {
    /// Appends the callee's declaration, unless an earlier call has already added it.
    pub fn declare(&self, cx: &mut Context) -> GlobalId {
        let MissingCallee { ref name, function_type, .. } = *self;
        cx.global_named(name).unwrap_or_else(|| {
            cx.add_global(match Intrinsic::lookup(name) {
                Some(intrinsic) => intrinsic.declaration(cx, name, function_type),
                None => {
                    let abi = LibFunc::named(name).map(|row| row.abi_attributes(cx, function_type));
                    external_function(cx, name, function_type, abi.unwrap_or_default())
                }
            })
        })
    }
}
