//! How often each function is used, kept up to date through a walk of the call graph. A function
//! that loses its last use gives back its memory at once, and is not optimized any further.

use rayon::prelude::*;
use theriac_ir::{Context, Function, GlobalId, Module, Value, View};

const MIN_BODIES_PER_THREAD: usize = 16;

pub struct UseCounts {
    /// For each global that may be deleted, the number of operands that name it.
    counts: Vec<Option<u32>>,
    /// For each function, its version when it was last counted, and the globals that it named.
    named: Vec<(u64, Vec<GlobalId>)>,
}

fn index(id: GlobalId) -> usize {
    id.0 as usize
}

/// The functions that a body names, once for each operand that is one.
fn functions_named(view: View) -> Vec<GlobalId> {
    let (cx, mut named, mut compound) = (view.cx, Vec::new(), Vec::new());
    for &operand in view.all_insts().flat_map(|inst| view.function.operands(inst)) {
        if operand.is_local() || operand.as_inline_int().is_some() {
            continue;
        }
        let wrapped = operand.as_metadata().and_then(|metadata| cx.metadata.constant(metadata));
        match operand.as_global() {
            Some(id) => named.push(id),
            None => compound.extend(wrapped.or(Some(operand).filter(|value| value.is_constant()))),
        }
    }
    compound.dedup();
    // Such a use is no call, and must not pass for the only one.
    named.extend(cx.globals_in(compound).into_iter().flat_map(|id| [id, id]));
    named.retain(|&id| cx.global(id).as_function().is_some_and(|header| header.has_body));
    named
}

/// The functions that nothing but bodies needs.
fn deletable_functions(module: &Module) -> Vec<bool> {
    let cx = &module.context;
    let mut members = vec![0u32; cx.comdats.len()];
    cx.globals
        .iter()
        .filter_map(|global| global.comdat)
        .for_each(|comdat| members[comdat as usize] += 1);
    let mut is_deletable = vec![false; cx.globals.len()];
    for id in module.functions.iter().map(Function::id) {
        let global = cx.global(id);
        is_deletable[index(id)] = global.linkage.is_discardable_if_unused()
            && global.comdat.is_none_or(|comdat| members[comdat as usize] == 1);
    }
    let held: Vec<Value> = cx.global_ids().flat_map(|id| cx.constants_of(id)).collect();
    cx.globals_in(held).into_iter().for_each(|id| is_deletable[index(id)] = false);
    is_deletable
}

impl UseCounts {
    pub(super) fn new(module: &Module) -> UseCounts {
        let cx = &module.context;
        let counts =
            deletable_functions(module).into_iter().map(|is_deletable| is_deletable.then_some(0));
        let mut uses = UseCounts {
            counts: counts.collect(),
            named: vec![Default::default(); cx.globals.len()],
        };
        let named = module.functions.par_iter().map(|body| functions_named(View::new(cx, body)));
        for (body, named) in module.functions.iter().zip(named.collect::<Vec<_>>()) {
            uses.add(body, named);
        }
        uses
    }

    /// Whether one operand is all that keeps this function in the module.
    pub fn is_used_once(&self, function: GlobalId) -> bool {
        self.counts[index(function)] == Some(1)
    }

    /// Returns what the body named before.
    fn add(&mut self, body: &Function, named: Vec<GlobalId>) -> Vec<GlobalId> {
        for &id in &named {
            self.counts[index(id)].iter_mut().for_each(|count| *count += 1);
        }
        std::mem::replace(&mut self.named[index(body.id())], (body.version(), named)).1
    }

    /// Counts these bodies again, and returns the functions that have lost their last use.
    pub(super) fn update(&mut self, cx: &Context, bodies: &[Function]) -> Vec<GlobalId> {
        let (mut lost, mut dead) = (Vec::new(), Vec::new());
        let changed: Vec<(&Function, Vec<GlobalId>)> = (bodies.par_iter())
            .with_min_len(MIN_BODIES_PER_THREAD)
            .filter(|body| self.named[index(body.id())].0 != body.version())
            .map(|body| (body, functions_named(View::new(cx, body))))
            .collect();
        for (body, named) in changed {
            lost.extend(self.add(body, named));
        }
        while let Some(id) = lost.pop() {
            let Some(count) = &mut self.counts[index(id)] else { continue };
            *count -= 1;
            if *count == 0 {
                dead.push(id);
                lost.append(&mut self.named[index(id)].1);
            }
        }
        dead
    }
}
