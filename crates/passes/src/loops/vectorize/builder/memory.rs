//! Makes the recipes of loads and stores. Loads may pass each other, but never a store.

use super::Builder;
use crate::loops::vectorize::accesses::{Access, Group, Layout};
use crate::loops::vectorize::plan::{Id, Kind};
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Detail, Type, Value};

impl Builder<'_, '_> {
    pub(super) fn cluster_start(&mut self, cluster: usize) -> Id {
        self.expansion(self.accesses.clusters[cluster].start)
    }

    /// The address of a masked access may be poison if no iteration makes the access.
    fn group_start(&mut self, group: &Group) -> Id {
        let start = self.cluster_start(group.cluster);
        let is_always_used = |access: &Access| {
            !access.is_masked && access.place.is_some_and(|place| place.0 == group.cluster)
        };
        match self.accesses.all.iter().any(is_always_used) {
            true => start,
            false => self.operation(Op::Freeze, Type::PTR, &[start]),
        }
    }

    fn access_mask(&mut self, access: &Access) -> Option<Option<Id>> {
        if access.is_masked {
            self.block_mask(self.view.block_of(access.inst)?)
        } else {
            Some(None)
        }
    }

    pub(super) fn add_stores(&mut self) -> Option<()> {
        let accesses = self.accesses;
        let mut waiting_loads = SmallVec::<[usize; 8]>::new();
        for (position, access) in accesses.all.iter().enumerate() {
            let Some(index) = access.group else { continue };
            let group = &accesses.groups[index];
            if group.position != position || group.memory.layout == Layout::Invariant {
                continue;
            }
            if !access.is_store {
                waiting_loads.push(index);
                continue;
            }
            self.next_store = position;
            self.location = self.view.debug_location(access.inst);
            let mut operands: SmallVec<[Id; 4]> = smallvec::smallvec![self.group_start(group)];
            for &member in &group.members {
                let value = self.widen(self.view.operand(accesses.all[member].inst, 0))?;
                operands.push(self.bitcast(value, access.ty));
            }
            operands.extend(self.access_mask(access)?);
            for load in waiting_loads.drain(..) {
                self.load_group(load)?;
            }
            self.add(Kind::Store(group.memory), access.ty, &operands);
        }
        self.next_store = usize::MAX;
        self.location = self.plan.location;
        Some(())
    }

    pub(super) fn load(&mut self, inst: Value) -> Option<Id> {
        let access = &self.accesses.all[self.accesses.index_of(inst)?];
        let Some((index, (_, offset))) = access.group.zip(access.place) else {
            return self.gather(access);
        };
        let (whole, memory) = (self.load_group(index)?, self.accesses.groups[index].memory);
        let Layout::Contiguous { .. } = memory.layout else { return Some(whole) };
        let field = (offset - memory.offset) / access.size;
        let field = self.add(Kind::Field(memory, field as u32), self.ty(whole), &[whole]);
        Some(self.bitcast(field, access.ty))
    }

    /// The members of a group may be integers and floats of one size.
    fn bitcast(&mut self, value: Id, ty: Type) -> Id {
        if self.ty(value) == ty { value } else { self.operation(Op::BitCast, ty, &[value]) }
    }

    fn load_group(&mut self, index: usize) -> Option<Id> {
        let group = &self.accesses.groups[index];
        if self.loads[index].is_none() {
            let leader = &self.accesses.all[group.position];
            (group.position < self.next_store || group.memory.step == 0).then_some(())?;
            let mut operands: SmallVec<[Id; 2]> = smallvec::smallvec![self.group_start(group)];
            operands.extend(self.access_mask(leader)?);
            self.loads[index] = Some(self.add(Kind::Load(group.memory), leader.ty, &operands));
        }
        self.loads[index]
    }

    /// No store of the loop can change what such a load reads, so it may go anywhere.
    fn gather(&mut self, access: &Access) -> Option<Id> {
        let (view, pointer) = (self.view, self.view.operand(access.inst, 0));
        let (source, operands) = match (view.op(pointer), view.detail(pointer)) {
            (Op::GetElementPtr, Detail::Gep(source)) => (source, view.operands(pointer)),
            _ => (Type::I8, &view.operands(access.inst)[..1]),
        };
        let operands = operands.iter().map(|&operand| self.widen(operand));
        let operands: SmallVec<[Id; 3]> = operands.collect::<Option<_>>()?;
        Some(self.add(Kind::Gather(source, access.align), access.ty, &operands))
    }
}
