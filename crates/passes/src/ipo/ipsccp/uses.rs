//! Finds the calls of each function and the loads of each variable, and the globals that are used
//! in any other way.

use crate::scalar::sccp::is_replaceable;
use rayon::prelude::*;
use theriac_base::Op;
use theriac_ir::{AttrKind, GlobalId, Module, Value, View};

pub(super) struct Uses {
    /// For each global, whether anything but a direct call, a simple load or a simple store uses it.
    has_escaped: Vec<bool>,
    /// The calls and loads, as the index of a body and an instruction, sorted by global.
    readers: Vec<(u32, Value)>,
    first_readers: Vec<u32>,
}

/// Returns whether a body is neither read nor changed.
pub(super) fn is_opaque(view: View) -> bool {
    view.function_has(AttrKind::OptNone) || view.function_has(AttrKind::Naked)
}

/// Returns whether operand `index`, which is a global, is just called, loaded from or stored to.
fn is_plain_use(view: View, inst: Value, index: usize, id: GlobalId) -> bool {
    let is_whole = |value| {
        view.ty(value) == view.cx.global(id).value_type
            && view.access(inst).is_some_and(|access| access.is_simple())
    };
    match view.op(inst) {
        Op::Call | Op::Invoke => {
            index + 1 == view.operands(inst).len()
                && view.called_function(inst).is_some()
                && is_replaceable(view, inst)
        }
        Op::Load => is_whole(inst),
        Op::Store => index == 1 && is_whole(view.operand(inst, 0)),
        _ => false,
    }
}

/// Returns the calls and loads of defined globals in a body, and the globals that escape there.
fn scan(view: View) -> (Vec<(GlobalId, Value)>, Vec<GlobalId>) {
    let (mut readers, mut others, is_opaque) = (Vec::new(), Vec::new(), is_opaque(view));
    for inst in view.all_insts() {
        for (index, &operand) in view.operands(inst).iter().enumerate() {
            match operand.as_global() {
                Some(id) if view.cx.global(id).is_declaration() => {}
                Some(id) if !is_opaque && is_plain_use(view, inst, index, id) => {
                    let has_result = view.local_type(inst) != theriac_ir::Type::VOID;
                    readers.extend(has_result.then_some((id, inst)));
                }
                _ if operand.is_constant()
                    && operand.as_inline_int().is_none()
                    && !view.cx.is_zero(operand) =>
                {
                    others.push(operand);
                }
                _ => {}
            }
        }
    }
    (readers, view.cx.globals_in(others))
}

impl Uses {
    pub fn new(module: &Module) -> Uses {
        let cx = &module.context;
        let bodies = module.functions.par_iter().with_min_len(super::MIN_BATCH);
        let (scans, in_headers) = rayon::join(
            || bodies.map(|function| scan(View::new(cx, function))).collect::<Vec<_>>(),
            || cx.globals_in(cx.global_ids().flat_map(|id| cx.constants_of(id))),
        );
        let mut has_escaped = vec![false; cx.globals.len()];
        for id in scans.iter().flat_map(|scan| &scan.1).chain(&in_headers) {
            has_escaped[id.0 as usize] = true;
        }
        let found = scans
            .iter()
            .zip(0..)
            .flat_map(|(scan, body)| scan.0.iter().map(move |&(id, inst)| (id, (body, inst))));
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|entry| entry.0);
        let first = |id: usize| found.partition_point(|entry| (entry.0.0 as usize) < id) as u32;
        let first_readers = (0..=cx.globals.len()).map(first).collect();
        Uses {
            has_escaped,
            readers: found.into_iter().map(|entry| entry.1).collect(),
            first_readers,
        }
    }

    pub fn has_escaped(&self, id: GlobalId) -> bool {
        self.has_escaped[id.0 as usize]
    }

    pub fn readers(&self, id: GlobalId) -> &[(u32, Value)] {
        let [start, end] = [0, 1].map(|next| self.first_readers[id.0 as usize + next] as usize);
        &self.readers[start..end]
    }
}
