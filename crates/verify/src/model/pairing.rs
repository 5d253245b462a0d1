//! Which allocation of the target is taken to be which of the source.
//!
//! Any pairing is sound, since it is one way for the source to lay out its objects. A poor one
//! loses proofs.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{AttrKind, Detail, Value, View};

use super::LOCAL;
use crate::pair::Role;

pub struct Pairing {
    /// The source's allocation for each of the target's that has one.
    partners: FxHashMap<Value, Value>,
    numbers: RefCell<FxHashMap<(Role, Value, u32), u64>>,
}

#[derive(PartialEq, Clone, Copy)]
enum Kind<'a> {
    Stack(Option<u64>),
    Call(Option<&'a [u8]>),
}

/// Whether the address of `allocation` is used for more than accesses.
fn is_shown(view: View, allocation: Value) -> bool {
    has_other_use(view, allocation, &[Op::Memcpy, Op::Memmove, Op::Memset])
}

/// Whether its contents leave `allocation` only through loads.
pub fn is_only_loaded(view: View, allocation: Value) -> bool {
    view.op(allocation) == Op::Alloca && !has_other_use(view, allocation, &[Op::Memset])
}

fn has_other_use(view: View, allocation: Value, transfers: &[Op]) -> bool {
    let (mut stack, mut seen) = (vec![allocation], FxHashSet::default());
    while let Some(pointer) = stack.pop() {
        for found in view.uses(pointer) {
            match view.op(found.user) {
                Op::Store if found.index == 1 => {}
                Op::Load | Op::LifetimeStart | Op::LifetimeEnd => {}
                op if transfers.contains(&op) => {}
                Op::GetElementPtr => stack.extend(seen.insert(found.user).then_some(found.user)),
                _ => return true,
            }
        }
    }
    false
}

fn allocations(view: View<'_>) -> Vec<(Value, Kind<'_>)> {
    let kind = |inst| match view.detail(inst) {
        Detail::Alloca { ty, .. } if is_shown(view, inst) => {
            let count = view.cx.unsigned_value(view.operand(inst, 0));
            Some(Kind::Stack(count.and_then(|count| view.cx.alloc_size(ty)?.checked_mul(count))))
        }
        Detail::Call(_) if view.ty(inst).is_pointer() => {
            let allocates = view.result_attr(inst, AttrKind::NoAlias).is_some()
                || crate::encode::allocates(view, inst);
            allocates.then(|| Kind::Call(view.called_function(inst).map(|callee| &*callee.name)))
        }
        _ => None,
    };
    view.function.all_insts().filter_map(|inst| Some((inst, kind(inst)?))).collect()
}

impl Pairing {
    pub fn new([source, target]: [View; 2]) -> Pairing {
        let (mut free, wanted) = (allocations(source), allocations(target));
        let mut partners: FxHashMap<Value, Value> = target.arguments().map(|x| (x, x)).collect();
        for (by_name, by_kind) in [(true, true), (false, true), (false, false)] {
            for &(inst, kind) in &wanted {
                let fits = |&(other, other_kind): &(Value, Kind)| {
                    let same_name =
                        target.name(inst).is_some_and(|x| source.name(other) == Some(x));
                    let same_storage =
                        std::mem::discriminant(&kind) == std::mem::discriminant(&other_kind);
                    same_storage && (same_name || !by_name) && (kind == other_kind || !by_kind)
                };
                if !partners.contains_key(&inst)
                    && let Some(position) = free.iter().position(fits)
                {
                    partners.insert(inst, free.remove(position).0);
                }
            }
        }
        Pairing { partners, numbers: RefCell::default() }
    }

    /// Gives an allocation of the target another partner, or none.
    pub fn set_partner(&mut self, allocation: Value, partner: Option<Value>) {
        self.partners.remove(&allocation);
        self.partners.extend(partner.map(|partner| (allocation, partner)));
    }

    /// Whether the target makes this allocation, or its partner.
    pub fn is_in_target(&self, role: Role, allocation: Value) -> bool {
        role == Role::Target || self.partners.values().any(|&partner| partner == allocation)
    }

    pub fn is_in_both(&self, role: Role, allocation: Value) -> bool {
        match role {
            Role::Source => self.is_in_target(role, allocation),
            Role::Target => self.partners.contains_key(&allocation),
        }
    }

    /// The number of the object that `allocation` makes when it is encoded for the `time`th time.
    pub fn number(&self, role: Role, allocation: Value, time: u32) -> u64 {
        let key = match self.partners.get(&allocation) {
            Some(&partner) if role == Role::Target => (Role::Source, partner, time),
            _ => (role, allocation, time),
        };
        let mut numbers = self.numbers.borrow_mut();
        let next = LOCAL + numbers.len() as u64;
        *numbers.entry(key).or_insert(next)
    }
}
