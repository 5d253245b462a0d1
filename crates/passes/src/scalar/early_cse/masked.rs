//! `llvm.masked.load` and `llvm.masked.store`, compared lane by lane.

use theriac_ir::{Value, View};

#[derive(Clone, Copy)]
pub(super) struct MaskedAccess {
    pub inst: Value,
    pub pointer: Value,
    /// What the enabled lanes of memory hold afterwards.
    pub contents: Value,
    pub is_store: bool,
    mask: Value,
}

impl MaskedAccess {
    pub fn of(view: View, inst: Value) -> Option<MaskedAccess> {
        let name = view.other_intrinsic_name(inst)?.strip_prefix(b"masked.")?;
        match *view.call_arguments(inst) {
            [pointer, mask, _] if name.starts_with(b"load.") => {
                Some(MaskedAccess { inst, pointer, contents: inst, is_store: false, mask })
            }
            [contents, pointer, mask] if name.starts_with(b"store.") => {
                Some(MaskedAccess { inst, pointer, contents, is_store: true, mask })
            }
            _ => None,
        }
    }

    /// Whether it accesses every lane that `other` does.
    pub fn covers(self, view: View, other: MaskedAccess) -> bool {
        let (cx, ty) = (view.cx, view.ty(self.contents));
        let covers_lane = |lane| {
            cx.element(self.mask, lane) == Some(Value::TRUE)
                || cx.element(other.mask, lane) == Some(Value::FALSE)
        };
        (self.pointer, ty) == (other.pointer, view.ty(other.contents))
            && (self.mask == other.mask && self.mask.is_local()
                || cx.element_count(ty).is_some_and(|lanes| (0..lanes).all(covers_lane)))
    }

    /// Whether it stores what `earlier` left there, or loads what may be replaced by that.
    pub fn repeats(self, view: View, earlier: MaskedAccess) -> bool {
        if !earlier.covers(view, self) {
            return false;
        }
        if self.is_store {
            return self.contents == earlier.contents;
        }
        // A disabled lane gives the third argument; the earlier value may be poison there.
        let filler = view.operand(self.inst, 2);
        let is_same_load = !earlier.is_store
            && earlier.mask == self.mask
            && view.operand(earlier.inst, 2) == filler;
        let is_never_poison = || theriac_analysis::Query::new(view).is_not_poison(earlier.contents);
        is_same_load || view.cx.is_poison(filler) || view.cx.is_undef(filler) && is_never_poison()
    }
}
