//! What code outside the run can reach, and what an unknown callee may do to it.

use rustc_hash::FxHashSet;
use theriac_ir::{MemoryEffects, MemoryKind, ModRef};

use crate::machine::Machine;
use crate::{Byte, Object, ObjectId, ObjectKind, Pointer, Val};

pub(crate) fn pointers_in(val: &Val) -> Vec<Pointer> {
    let mut pointers = Vec::new();
    val.find_leaf(&mut |leaf| {
        pointers.extend(leaf.as_pointer());
        None::<()>
    });
    pointers
}

fn stored_pointers(object: &Object) -> impl Iterator<Item = Pointer> {
    object.written().filter_map(|(_, byte)| match byte {
        Byte::Pointer { pointer, index: 0 } => Some(*pointer),
        _ => None,
    })
}

impl Machine<'_> {
    /// Marks what `vals` point to as escaped, and all that escaped objects point to.
    pub fn mark_escaped(&mut self, vals: &[Val]) {
        let pointers = vals.iter().flat_map(pointers_in).collect();
        self.spread_escape(pointers);
    }

    /// The callee may keep the pointer, but only to read through it.
    pub fn escape_for_reading(&mut self, pointer: Pointer) {
        if let Some(object) =
            pointer.object().map(|id| self.object(id)).filter(|object| !object.escaped)
        {
            (object.escaped, object.kept_for_reading) = (true, true);
        }
    }

    pub fn escape_state(&self) -> Vec<bool> {
        let arguments = self.promises.arguments.iter().map(|argument| argument.escaped);
        arguments.chain(self.memory.locals.iter().map(|object| object.escaped)).collect()
    }

    pub fn restore_escape_state(&mut self, state: Vec<bool>) {
        let arguments = self.promises.arguments.iter_mut().map(|argument| &mut argument.escaped);
        let locals = self.memory.locals.iter_mut().map(|object| &mut object.escaped);
        arguments.chain(locals).zip(state).for_each(|(flag, before)| *flag = before);
    }

    /// The callee can read through `pointer`, and so keep the pointers that it finds there.
    pub fn escape_contents(&mut self, pointer: Pointer) {
        if let Some(id) = pointer.object() {
            let inside = stored_pointers(self.object(id)).collect();
            self.spread_escape(inside);
        }
    }

    fn spread_escape(&mut self, mut pending: Vec<Pointer>) {
        if self.options.whole_program
            || self.memory.locals.is_empty() && self.promises.arguments.is_empty()
        {
            return;
        }
        let mut seen = FxHashSet::default();
        for (id, object) in self.memory.objects().filter(|(_, object)| object.escaped) {
            seen.insert(id);
            pending.extend(stored_pointers(object));
        }
        while let Some(pointer) = pending.pop() {
            for position in self.promises.bases_of(pointer) {
                self.promises.arguments[position].escaped = true;
            }
            if let Some(object) = pointer.object().and_then(|id| self.memory.object_mut(id)) {
                object.kept_for_reading = false;
            }
            if let Some(id) = pointer.object().filter(|&id| seen.insert(id)) {
                let object = self.object(id);
                object.escaped = true;
                pending.extend(stored_pointers(object));
            }
        }
    }

    /// Sets [`Object::access`] for a call with these effects and pointer arguments, each with
    /// what its own attributes allow.
    pub fn grant_access(
        &mut self,
        effects: MemoryEffects,
        arguments: &[(Pointer, ModRef)],
        is_tail: bool,
    ) {
        let other = effects.get(MemoryKind::Other);
        let mut granted: Vec<(ObjectId, ModRef)> = Vec::new();
        for &(pointer, own) in arguments {
            let Some(id) = self.resolve(pointer) else { continue };
            self.object(id);
            let bases = self.promises.bases_of(pointer);
            let allowed = own
                .intersect(effects.get(MemoryKind::Argument))
                .intersect(self.allowed_through(id, &bases));
            let allowed = allowed.intersect(self.promises.left_to(id, &bases).union(ModRef::READ));
            if allowed.writes() {
                self.promises.assume_initialized(pointer);
            }
            granted.push((id, allowed));
        }
        if !self.options.whole_program {
            for (id, object) in self.memory.objects() {
                if object.escaped {
                    let kept =
                        if object.kept_for_reading { ModRef::READ } else { ModRef::READ_WRITE };
                    let other = other.intersect(kept).intersect(self.promises.left_to(id, &[]));
                    granted.push((id, other.intersect(self.allowed_by_frames(Some(id), &[]))));
                }
            }
            self.memory.objects_mut().for_each(|(_, object)| object.access = ModRef::NONE);
        }
        self.memory.access_to_others = other.intersect(self.allowed_by_frames(None, &[]));
        let first_local = self.frame().first_local;
        for (id, access) in granted {
            let object = self.object(id);
            let own_stack = object.kind == ObjectKind::Stack
                && matches!(id, ObjectId::Local(index) if index >= first_local);
            if object.alive && !(is_tail && own_stack) {
                let possible = if object.writable { ModRef::READ_WRITE } else { ModRef::READ };
                object.access = object.access.union(access.intersect(possible));
            }
        }
    }
}
