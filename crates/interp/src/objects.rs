//! Meeting, creating and freeing objects.

use theriac_ir::{AttrKind, GlobalId, GlobalKind, Type};

use crate::machine::{Flow, Machine};
use crate::{Byte, Layout, Object, ObjectId, ObjectKind, Pointer, Provenance, Undefined};

const MAX_STRAYS: usize = 16;
const MAX_PRIVATE_BYTES: u64 = 4096;
/// Under [`Options::forgets`](crate::Options), this many of the newest objects keep their bounds.
const REMEMBERED: u32 = 1 << 14;

impl Machine<'_> {
    /// Asks the world about an outer object that the run has not met.
    pub fn object(&mut self, id: ObjectId) -> &mut Object {
        let index = match id {
            ObjectId::Local(number) => return self.memory.recall(number),
            ObjectId::Outer(index) => index,
        };
        if !self.memory.outer.contains_key(&index) && self.meet(index) == ObjectKind::Global {
            self.identify_global(id);
        }
        self.memory.object_mut(id).expect("it was just met")
    }

    fn meet(&mut self, index: u32) -> ObjectKind {
        let outer = self.world.object(index);
        let mut object = Object::new(outer.address, outer.size, outer.kind);
        (object.alive, object.released, object.writable) =
            (outer.alive, !outer.alive, outer.writable);
        (object.escaped, object.exposed) = (true, true);
        object.clobbered = self.memory.others_clobbered.filter(|_| outer.writable);
        self.memory.outer.insert(index, object);
        outer.kind
    }

    /// Finds out which of the module's globals, if any, a pointer from outside points to.
    fn identify_global(&mut self, object: ObjectId) {
        for id in self.cx.global_ids() {
            let global = self.cx.global(id);
            let is_known = global.as_function().is_some()
                || global.as_variable().is_some_and(|v| v.is_constant);
            if is_known
                && !global.name.starts_with(b"llvm.")
                && self.global(id).object() == Some(object)
            {
                return;
            }
        }
    }

    /// Whether the module's definition of a global is the one that counts.
    pub fn is_final(&self, id: GlobalId) -> bool {
        self.options.whole_program || !self.cx.is_interposable(self.cx.global(id))
    }

    /// The address of a function or variable.
    pub fn global(&mut self, id: GlobalId) -> Pointer {
        if let Some(&pointer) = self.globals.get(&id) {
            return pointer;
        }
        let (cx, global) = (self.cx, self.cx.global(id));
        let is_function = matches!(global.kind, GlobalKind::Function(_));
        let size = if is_function { Some(1) } else { cx.alloc_size(global.value_type) };

        let layout = Layout { size: size.unwrap_or(0), align: cx.global_align(global).bytes() };
        let name = if global.name.is_empty() {
            let rank =
                cx.globals[..id.0 as usize].iter().filter(|other| other.name.is_empty()).count();
            rank.to_string().into_bytes().into()
        } else {
            global.name.clone()
        };
        if self.world.is_private(&name) {
            match self.private_variable(id, layout) {
                Some(pointer) => return *self.globals.entry(id).or_insert(pointer),
                None => self.doubt(crate::Doubt::Target),
            }
        }
        let index = self.world.global(&name, layout);
        if !self.memory.outer.contains_key(&index) {
            self.meet(index);
        }
        let object = self.object(ObjectId::Outer(index));
        object.global = Some(id);
        if global.as_variable().is_none_or(|variable| variable.is_constant) {
            (object.writable, object.clobbered) = (false, None);
        }
        let pointer = Pointer::into_object(ObjectId::Outer(index), object.address);
        self.globals.insert(id, pointer);
        pointer
    }

    /// Makes a variable a local object, which code outside can reach only once it has escaped.
    fn private_variable(&mut self, id: GlobalId, layout: Layout) -> Option<Pointer> {
        let (cx, variable) = (self.cx, self.cx.global(id).as_variable()?);
        let initializer = variable.initializer?;
        let spelled_out = if cx.is_zero(initializer) { 0 } else { layout.size };
        (spelled_out <= MAX_PRIVATE_BYTES).then_some(())?;
        let bytes = (0..spelled_out).map(|offset| self.initializer_byte(initializer, offset).ok());
        let bytes: Vec<Byte> = bytes.collect::<Option<_>>()?;
        let ty = cx.constant_type(id.into());
        let pointer = self.allocate(ObjectKind::Global, layout, ty, Byte::Bits(0)).ok()??;
        let object = self.object(pointer.object()?);
        object.write(0, bytes);
        (object.global, object.origin, object.writable) = (Some(id), None, !variable.is_constant);
        Some(pointer)
    }

    /// The number of a local object, unless it is a variable.
    pub fn allocation_number(&self, id: ObjectId) -> Option<u32> {
        let ObjectId::Local(number) = id else { return None };
        self.memory.object(id).is_none_or(|object| object.global.is_none()).then_some(number)
    }

    pub fn uninitialized(&self) -> Byte {
        if self.options.harsh {
            Byte::Poison(self.birth(crate::Cause::Uninitialized))
        } else {
            Byte::Undef
        }
    }

    /// `None` if there is no room for it.
    pub fn allocate(
        &mut self,
        kind: ObjectKind,
        layout: Layout,
        pointer: Type,
        fill: Byte,
    ) -> Flow<Option<Pointer>> {
        let width = self.index_width(pointer);
        let limit = u64::MAX >> (64 - width.min(self.width(pointer)?));
        let index = self.memory.next_local;
        if layout.size > limit / 2 || index == u32::MAX {
            return Ok(None);
        }
        let placed = self.world.place(index, self.at, layout);
        let Some(address) = placed.or_else(|| self.next_address(layout, width, limit)) else {
            return Ok(None);
        };
        let mut object = Object::new(address, layout.size, kind);
        (object.origin, object.fill) = (Some(self.at), Some(fill));
        self.forget_when_full();
        self.memory.add_local(object);
        self.changes += 1;
        Ok(Some(Pointer::into_object(ObjectId::Local(index), address)))
    }

    /// Makes room by dropping dead objects, or else doubles it, so that a sweep is paid for.
    fn forget_when_full(&mut self) {
        let (count, memory) = (self.memory.locals.len(), &mut self.memory);
        if self.options.forgets && count > REMEMBERED as usize && count == memory.locals.capacity()
        {
            memory.forget_dead(REMEMBERED);
            memory.locals.reserve(memory.locals.len());
            for frame in &mut self.frames {
                frame.scopes.retain(|&id, _| memory.object(id).is_some());
            }
        }
    }

    /// No more aligned than was asked, so that an access which assumes more is caught.
    fn next_address(&mut self, layout: Layout, width: u32, limit: u64) -> Option<u64> {
        let start =
            self.options.local_addresses.filter(|&start| start < limit).unwrap_or(limit / 4 + 1);
        let free = self.free_addresses.entry(width).or_insert(start);
        let address = free.checked_next_multiple_of(layout.align)? | layout.align;
        *free = address.checked_add(layout.size)?.checked_add(1).filter(|&end| end <= limit)?;
        Some(address)
    }

    /// A stack object that dies with the newest frame.
    pub fn allocate_on_stack(&mut self, layout: Layout, pointer: Type) -> Flow<Pointer> {
        let Some(allocated) =
            self.allocate(ObjectKind::Stack, layout, pointer, self.uninitialized())?
        else {
            let fits = layout.size >> (self.index_width(pointer).min(64) - 1) == 0;
            self.require(fits, Undefined::HugeAllocation)?;
            return self.unsupported("more stack than there is room for");
        };
        let index = self.memory.next_local - 1;
        self.frame_mut().stack.push(index);
        Ok(allocated)
    }

    pub fn release(&mut self, id: ObjectId) {
        self.object(id).release();
        self.promises.forget_types(id);
        self.changes += 1;
    }

    /// The live heap object that starts at `pointer`, if it may be freed through that.
    pub fn freeable(&mut self, pointer: Pointer) -> Flow<ObjectId> {
        let Some(id) = self.resolve(pointer) else { return self.undefined(Undefined::InvalidFree) };
        let object = self.object(id);
        let is_start =
            object.kind == ObjectKind::Heap && object.alive && object.address == pointer.address;
        let size = object.size;
        self.require(is_start, Undefined::InvalidFree)?;
        let bases = self.promises.bases_of(pointer);
        let kept = bases.iter().any(|&position| self.promises.arguments[position].no_free);
        self.require(!kept && self.frames_may_free(id), Undefined::Attribute(AttrKind::NoFree))?;
        self.check_promises(pointer, id, 0..size.max(1), true)?;
        Ok(id)
    }

    pub fn frames_may_free(&self, id: ObjectId) -> bool {
        let is_own = |first| matches!(id, ObjectId::Local(index) if index >= first);
        self.frame().frees_from.is_none_or(is_own)
    }

    /// The object that a pointer gives access to.
    pub fn resolve(&mut self, pointer: Pointer) -> Option<ObjectId> {
        match pointer.provenance {
            Provenance::None => None,
            Provenance::Object(id) => Some(id),
            Provenance::Wild => {
                let reached = |object: &&Object| {
                    object.exposed && !object.released && object.holds(pointer.address, 1)
                };
                let local = self.memory.locals.iter().rfind(reached).map(Object::local_id);
                local.or_else(|| self.world.object_at(pointer.address).map(ObjectId::Outer))
            }
        }
    }

    /// Makes the address of a pointer known as an integer. That gives a callee no way around
    /// `noalias`: an unused `ptrtoint` may be removed.
    pub fn expose(&mut self, pointer: Pointer) {
        if let Some(id @ ObjectId::Local(_)) = pointer.object() {
            let object = self.object(id);
            (object.exposed, object.escaped) = (true, true);
            self.doubt(crate::Doubt::Address);
        }
        let is_stray = match pointer.provenance {
            Provenance::Object(id) => {
                let object = self.object(id);
                !object.alive || !object.holds(pointer.address, 1)
            }
            provenance => provenance == Provenance::None,
        };
        if is_stray {
            self.strays.truncate(MAX_STRAYS - 1);
            self.strays.insert(0, pointer);
        }
    }

    /// The pointer that an integer becomes. If it came from the end of one object, it is open
    /// whether it can reach the object that starts there.
    pub fn pointer_to(&mut self, address: u64) -> Pointer {
        let stray = self.strays.iter().copied().find(|stray| stray.address == address);
        stray.filter(|_| self.harshly()).unwrap_or(Pointer::new(address, Provenance::Wild))
    }
}
