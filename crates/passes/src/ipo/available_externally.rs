//! `elim-avail-extern`: turns `available_externally` definitions into declarations. No code is
//! generated for them, so once inlining is over they only keep other globals alive.

use crate::PassContext;
use theriac_ir::{FunctionHeader, GlobalId, GlobalKind, Linkage, Module, Variable};

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    for id in module.context.global_ids() {
        if module.context.global(id).linkage != Linkage::AvailableExternally
            || has_block_address(module, id)
        {
            continue;
        }
        let global = module.context.global_mut(id);
        global.kind = match std::mem::replace(&mut global.kind, GlobalKind::Removed) {
            GlobalKind::Variable(variable) => {
                GlobalKind::Variable(Variable { initializer: None, ..variable })
            }
            GlobalKind::Function(FunctionHeader { attributes, calling_convention, gc, .. }) => {
                global.attachments.clear();
                let empty = FunctionHeader::default();
                GlobalKind::Function(FunctionHeader { attributes, calling_convention, gc, ..empty })
            }
            // An alias must name a definition, and its aliasee is losing that.
            GlobalKind::Alias { .. } if global.value_type.is_function() => {
                GlobalKind::Function(FunctionHeader::default())
            }
            GlobalKind::Alias { .. } => GlobalKind::Variable(Variable::default()),
            other => {
                global.kind = other;
                continue;
            }
        };
        (global.linkage, global.comdat) = (Linkage::External, None);
        context.count("definitions dropped", 1);
    }
    let Module { context: cx, functions } = module;
    functions.retain(|function| !cx.global(function.id()).is_declaration());
}

/// A `blockaddress` needs the body that it points into.
fn has_block_address(module: &Module, id: GlobalId) -> bool {
    module.body(id).is_some_and(|body| body.blocks().any(|at| body.block_address(at).is_some()))
}
