//! `mem2reg`: turns the allocas that are only loaded and stored into SSA values.

mod debug_info;
mod promote;
mod replace;

pub(crate) use debug_info::Declaration;
pub(crate) use promote::{Promoter, drop_assumed_use, promotable_type};

use crate::PassContext;
use theriac_base::Op;
use theriac_ir::{Editor, Function, Value};

/// The `alloca`s that run once for each call.
pub(crate) fn entry_allocas(function: &Function) -> impl Iterator<Item = Value> {
    function.nodes(function.entry()).filter(|&inst| function.op(inst) == Op::Alloca)
}

#[derive(Default)]
struct Scratch {
    promoter: Promoter,
    allocas: Vec<Value>,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    context.with_scratch(|context, Scratch { promoter, allocas }| {
        allocas.clear();
        allocas.extend(entry_allocas(editor));
        // Promoting an alloca that held the address of another can free that one too.
        while !allocas.is_empty() {
            for alloca in allocas.drain(..).rev() {
                if let Some(ty) = promotable_type(editor.view(), alloca) {
                    promoter.promote(editor, context, alloca, ty);
                }
            }
            promoter.finish(editor, context);
            allocas.append(&mut promoter.released);
            allocas.sort_unstable_by_key(|alloca| alloca.index());
            allocas.dedup();
            allocas.retain(|&alloca| editor.block_of(alloca) == Some(editor.entry()));
        }
    });
}
