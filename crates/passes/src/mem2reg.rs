//! `mem2reg`: turns the stack slots that are only loaded and stored into SSA values.

mod frontier;
mod promote;
mod reaching;
mod replace;
mod variable;

pub(crate) use promote::{Promoter, drop_assumed_use, promotable_type};
pub(crate) use variable::Declaration;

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
    slots: Vec<Value>,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    context.with_scratch(|context, Scratch { promoter, slots }| {
        slots.clear();
        slots.extend(entry_allocas(editor));
        // Promoting a slot that held the address of another can free that one too.
        while !slots.is_empty() {
            for slot in slots.drain(..).rev() {
                if let Some(ty) = promotable_type(editor.view(), slot) {
                    promoter.promote(editor, context, slot, ty);
                }
            }
            promoter.finish(editor, context);
            slots.append(&mut promoter.released);
            slots.sort_unstable_by_key(|slot| slot.index());
            slots.dedup();
            slots.retain(|&slot| editor.block_of(slot) == Some(editor.entry()));
        }
    });
}
