//! Replaces globals by others throughout a module, in one sweep however many there are.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_ir::{
    Constant, ConstantExpr, Context, Editor, GlobalId, GlobalKind, Metadata, Module, Value,
};

/// The arrays that name the globals that must stay as they are, for uses that IR does not show.
const RETAINING_ARRAYS: [&[u8]; 2] = [b"llvm.used", b"llvm.compiler.used"];

/// Returns the globals in `llvm.used` and `llvm.compiler.used`, sorted.
pub(super) fn retained_globals(cx: &Context) -> Vec<GlobalId> {
    let arrays = RETAINING_ARRAYS.iter().filter_map(|name| cx.global_named(name));
    cx.globals_in(arrays.flat_map(|id| cx.constants_of(id)))
}

/// The constants that have been rebuilt, with what became of them.
type Rebuilt = FxHashMap<Value, Value>;

/// Maps globals to others in the same address space, which are not replaced in turn.
#[doc(alias = "replaceAllUsesWith")]
#[derive(Default)]
pub(super) struct Replacements(FxHashMap<GlobalId, GlobalId>);

impl Replacements {
    pub fn insert(&mut self, old: GlobalId, new: GlobalId) {
        self.0.insert(old, new);
    }

    pub fn contains(&self, id: GlobalId) -> bool {
        self.0.contains_key(&id)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn global(&self, id: GlobalId) -> GlobalId {
        self.0.get(&id).copied().unwrap_or(id)
    }

    /// Returns what becomes of a value, unless it is a constant whose parts come first.
    #[inline]
    fn known(&self, cx: &Context, value: Value, rebuilt: &Rebuilt) -> Option<Value> {
        if let Some(id) = value.as_global() {
            return Some(self.global(id).into());
        }
        let wrapping = |constant| Some(cx.intern_constant(cx.constant_type(value), constant));
        match cx.constant(value) {
            Some(&Constant::NoCfi(id)) => wrapping(Constant::NoCfi(self.global(id))),
            Some(_) if !cx.constant_operands(value).is_empty() => rebuilt.get(&value).copied(),
            _ => Some(value),
        }
    }

    /// Returns a value with the globals in it replaced.
    pub fn apply(&self, cx: &Context, value: Value, rebuilt: &mut Rebuilt) -> Value {
        if let Some(result) = self.known(cx, value, rebuilt) {
            return result;
        }
        let mut pending: SmallVec<[Value; 8]> = smallvec::smallvec![value];
        while let Some(&constant) = pending.last() {
            let (old, waiting) = (cx.constant_operands(constant), pending.len());
            let mut parts = SmallVec::<[Value; 8]>::new();
            for &part in old {
                match self.known(cx, part, rebuilt) {
                    Some(part) => parts.push(part),
                    None => pending.push(part),
                }
            }
            if pending.len() == waiting {
                let is_same = parts[..] == *old;
                rebuilt
                    .insert(constant, if is_same { constant } else { with(cx, constant, &parts) });
                pending.pop();
            }
        }
        rebuilt[&value]
    }

    /// Replaces the globals in bodies, in other globals and in metadata, but not in `llvm.used`.
    pub fn apply_everywhere(&self, module: &mut Module) {
        let cx = &module.context;
        let in_metadata = self.in_metadata(cx);
        module.functions.par_iter_mut().for_each_init(Rebuilt::default, |rebuilt, function| {
            let mut editor = Editor::new(cx, function);
            for node in (0..editor.value_count()).map(Value::local) {
                for index in 0..editor.operands(node).len() {
                    let operand = editor.operand(node, index);
                    if operand.is_constant() {
                        editor.set_operand(node, index, self.apply(cx, operand, rebuilt));
                    } else if let Some(old) = operand.as_metadata()
                        && let Some(&new) = in_metadata.get(&old)
                    {
                        editor.set_operand(node, index, new.into());
                    }
                }
            }
        });
        let (cx, rebuilt) = (&mut module.context, &mut Rebuilt::default());
        for id in cx.global_ids() {
            if RETAINING_ARRAYS.contains(&&*cx.global(id).name) {
                continue;
            }
            let mut kind = std::mem::replace(&mut cx.global_mut(id).kind, GlobalKind::Removed);
            constants_in(&mut kind).for_each(|value| *value = self.apply(cx, *value, rebuilt));
            cx.global_mut(id).kind = kind;
        }
        replace_metadata_operands(cx, &in_metadata);
    }

    /// Maps the metadata that wraps a changed constant to that which wraps its replacement.
    fn in_metadata(&self, cx: &Context) -> FxHashMap<Metadata, Metadata> {
        let (rebuilt, wrap) = (&mut Rebuilt::default(), |value| cx.metadata.intern_constant(value));
        let constants: Vec<Value> = cx.metadata.constants().collect();
        let pairs = constants.into_iter().map(|old| (old, self.apply(cx, old, rebuilt)));
        pairs.filter(|(old, new)| old != new).map(|(old, new)| (wrap(old), wrap(new))).collect()
    }
}

fn replace_metadata_operands(cx: &mut Context, map: &FxHashMap<Metadata, Metadata>) {
    if map.is_empty() {
        return;
    }
    for handle in (0..cx.metadata.count() as u32).map(Metadata::from_index) {
        let mut is_affected = false;
        cx.metadata.node(handle).for_each_operand(|old| is_affected |= map.contains_key(&old));
        if is_affected {
            let (mut node, is_distinct) =
                (cx.metadata.node(handle).clone(), cx.metadata.is_distinct(handle));
            node.map_operands(|old| map.get(&old).copied().unwrap_or(old));
            cx.metadata.fill(handle, node, is_distinct);
        }
    }
}

fn constants_in(kind: &mut GlobalKind) -> impl Iterator<Item = &mut Value> {
    let constants = match kind {
        GlobalKind::Variable(variable) => [variable.initializer.as_mut(), None, None],
        GlobalKind::Function(header) => {
            [header.personality.as_mut(), header.prefix.as_mut(), header.prologue.as_mut()]
        }
        GlobalKind::Alias { aliasee: other } | GlobalKind::IFunc { resolver: other } => {
            [Some(other), None, None]
        }
        GlobalKind::Removed => [None, None, None],
    };
    constants.into_iter().flatten()
}

/// Returns a constant like `constant`, made of other parts.
fn with(cx: &Context, constant: Value, parts: &[Value]) -> Value {
    let ty = cx.constant_type(constant);
    match cx.constant(constant) {
        Some(Constant::Splat(_)) => cx.splat(ty, parts[0]),
        Some(Constant::PtrAuth(_)) => cx.intern_constant(ty, Constant::PtrAuth(parts.into())),
        Some(Constant::Expr(expr)) => {
            let expr = ConstantExpr { operands: parts.into(), ..(**expr).clone() };
            cx.intern_constant(ty, Constant::Expr(Box::new(expr)))
        }
        _ => cx.aggregate(ty, parts),
    }
}
