//! What a module does with each of its globals.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{Captures, Context, GlobalId, Module, Use, View};

use crate::pointers::{PointerUse, base_and_offset, uses_from};

#[derive(Default)]
pub struct Usage {
    /// The uses of each global, each with the function that it is in.
    uses: FxHashMap<GlobalId, Vec<(GlobalId, PointerUse)>>,
    /// The globals that an initializer, an alias or the like names.
    held: FxHashSet<GlobalId>,
    /// Those that an exported global holds, directly or through others.
    exported: FxHashSet<GlobalId>,
    /// Those that are held in that way by a global that is exported or captured.
    published: FxHashSet<GlobalId>,
    /// Those that are part of a constant whose uses are not followed.
    embedded: FxHashSet<GlobalId>,
    /// Those with a use that is no direct call.
    address_taken: FxHashSet<GlobalId>,
}

impl Usage {
    pub fn of(module: &Module) -> Usage {
        let (cx, mut usage) = (&module.context, Usage::default());
        usage.held.extend(cx.globals_in(cx.global_ids().flat_map(|id| cx.constants_of(id))));
        let mut others = Vec::new();
        for function in &module.functions {
            let (view, mut direct) = (View::new(cx, function), FxHashMap::<_, Vec<Use>>::default());
            for user in function.all_insts() {
                let operands = function.operands(user);
                for (index, &operand) in operands.iter().enumerate() {
                    let wrapped = operand.as_metadata().and_then(|node| cx.metadata.constant(node));
                    if !operand.is_constant() || operand.as_inline_int().is_some() {
                        others.extend(wrapped);
                        continue;
                    }
                    let (base, parts) =
                        (base_and_offset(view, operand).0, cx.constant_operands(operand));
                    let is_plain = base == operand || parts.first() == Some(&base);
                    let Some(id) = base.as_global().filter(|_| is_plain) else {
                        others.push(operand);
                        continue;
                    };
                    others.extend(parts.iter().skip(1));
                    direct.entry(id).or_default().push(Use { user, index });
                    if index + 1 < operands.len() || view.called_function(user).is_none() {
                        usage.address_taken.insert(id);
                    }
                }
            }
            for (id, direct) in direct {
                let found = uses_from(view, id.into(), direct).into_iter();
                usage.uses.entry(id).or_default().extend(found.map(|found| (function.id(), found)));
            }
        }
        usage.embedded.extend(cx.globals_in(others));
        let is_exported = |&id: &GlobalId| !cx.global(id).linkage.is_local();
        usage.exported = held_by(cx, cx.global_ids().filter(is_exported).collect());
        let is_known = |id: &GlobalId| is_exported(id) || usage.is_captured_by_code(*id);
        usage.published = held_by(cx, cx.global_ids().filter(is_known).collect());
        usage
    }

    pub fn uses(&self, id: GlobalId) -> &[(GlobalId, PointerUse)] {
        self.uses.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn is_held_by_export(&self, id: GlobalId) -> bool {
        self.exported.contains(&id)
    }

    /// Whether its address is in more than tables that the module keeps to itself.
    pub fn is_handed_out(&self, id: GlobalId) -> bool {
        self.published.contains(&id) || self.is_captured_by_code(id)
    }

    pub fn is_only_called(&self, id: GlobalId) -> bool {
        [&self.held, &self.embedded, &self.address_taken].iter().all(|set| !set.contains(&id))
    }

    /// Whether the module never gives away a global, nor looks at its address. [`Usage::uses`] then
    /// has all that is done with it.
    pub fn is_never_captured(&self, id: GlobalId) -> bool {
        !self.held.contains(&id) && !self.is_captured_by_code(id)
    }

    fn is_captured_by_code(&self, id: GlobalId) -> bool {
        let nullness = Captures::new(Captures::ADDRESS_IS_NULL, Captures::ADDRESS_IS_NULL);
        self.embedded.contains(&id)
            || self.uses(id).iter().any(|x| x.1.captures.0 & !nullness.0 != 0)
    }
}

/// Returns the globals that some others hold, directly or through others.
fn held_by(cx: &Context, mut pending: Vec<GlobalId>) -> FxHashSet<GlobalId> {
    let mut held = FxHashSet::default();
    while !pending.is_empty() {
        pending = cx.globals_in(pending.iter().flat_map(|&id| cx.constants_of(id)));
        pending.retain(|&id| held.insert(id));
    }
    held
}
