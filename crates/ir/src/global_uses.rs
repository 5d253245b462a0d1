//! Finds the uses of globals, and removes globals that are dead.
//!
//! Globals have no use lists, so that threads can edit different bodies at once. A pass that needs
//! their uses collects them for the whole module, and the result is a snapshot.

use crate::intrinsics::write_callee_name;
use crate::{
    Constant, Context, Editor, FieldValue, GlobalId, GlobalKind, Linkage, Metadata, MetadataKind,
    MetadataNode, Module, Type, Value, View,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use theriac_base::Op;

/// The attachments through which a global needs another one to exist.
const BINDING_ATTACHMENTS: [MetadataKind; 2] =
    [MetadataKind::ASSOCIATED, MetadataKind::IMPLICIT_REF];

impl Linkage {
    /// Returns whether the module may drop a definition that it does not use itself.
    #[doc(alias = "isDiscardableIfUnused")]
    pub fn is_discardable_if_unused(self) -> bool {
        use Linkage::*;
        matches!(self, Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally)
    }
}

impl Constant {
    /// Returns false for the kinds of constant that never hold a global.
    pub fn may_name_globals(&self) -> bool {
        use Constant::*;
        !matches!(self, Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_) | InlineAsm(_))
    }
}

impl Context {
    /// Returns the globals that some constants name, at any depth, sorted and without repeats.
    pub fn globals_in(&self, constants: impl IntoIterator<Item = Value>) -> Vec<GlobalId> {
        let (mut globals, mut pending, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for constant in constants {
            let mut next = Some(constant);
            while let Some(value) = next {
                globals.extend(value.as_global());
                match self.constant(value) {
                    Some(
                        &(Constant::DsoLocalEquivalent(id)
                        | Constant::NoCfi(id)
                        | Constant::BlockAddress { function: id, .. }),
                    ) => globals.push(id),
                    Some(constant) if constant.may_name_globals() && seen.insert(value) => {
                        pending.extend(self.constant_operands(value));
                    }
                    _ => {}
                }
                next = pending.pop();
            }
        }
        globals.sort_unstable();
        globals.dedup();
        globals
    }

    /// Returns the constants that a global holds outside its body.
    pub fn constants_of(&self, id: GlobalId) -> impl Iterator<Item = Value> {
        let global = self.global(id);
        let operands = match &global.kind {
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            GlobalKind::Function(header) => [header.personality, header.prefix, header.prologue],
            GlobalKind::Alias { aliasee: other } | GlobalKind::IFunc { resolver: other } => {
                [Some(*other), None, None]
            }
            GlobalKind::Removed => [None; 3],
        };
        let attached = (global.attachments.iter())
            .filter(|attachment| BINDING_ATTACHMENTS.contains(&attachment.kind))
            .filter_map(|attachment| self.metadata.tuple_constant(attachment.node, 0));
        operands.into_iter().flatten().chain(attached)
    }
}

/// The declaration of each intrinsic operation met so far, by its result and operand types.
type Declarations = FxHashMap<(Op, Type, SmallVec<[Type; 4]>), Option<GlobalId>>;

/// Returns the declaration that an intrinsic operation uses, although it has no callee.
fn declaration_of(view: View, inst: Value, known: &mut Declarations) -> Option<GlobalId> {
    let types = view.operands(inst).iter().map(|&operand| view.ty(operand)).collect();
    *known.entry((view.op(inst), view.ty(inst), types)).or_insert_with(|| {
        let mut name = Vec::new();
        write_callee_name(view, inst, &mut name);
        view.cx.global_named(&name)
    })
}

fn constants_in_body(view: View, declarations: &mut Declarations) -> Vec<Value> {
    let mut constants = Vec::new();
    for inst in view.all_insts() {
        for &operand in view.operands(inst).iter().filter(|each| each.as_inline_int().is_none()) {
            match operand.as_metadata() {
                Some(metadata) => constants.extend(view.cx.metadata.constant(metadata)),
                None => constants.extend(operand.is_constant().then_some(operand)),
            }
        }
        if view.op(inst).is_intrinsic() {
            constants.extend(declaration_of(view, inst, declarations).map(Value::from));
        }
    }
    constants
}

/// The uses of globals by other globals: in bodies, initializers, aliasees and function headers.
/// As in LLVM, a mention in debug records or in descriptive metadata is not a use.
pub struct GlobalUses {
    /// For each global, the globals that it uses.
    used: Vec<Vec<GlobalId>>,
    /// For each global, the globals that use it.
    users: Vec<Vec<GlobalId>>,
}

impl GlobalUses {
    pub fn new(module: &Module) -> GlobalUses {
        let cx = &module.context;
        let used_by = |declarations: &mut Declarations, id| {
            let body = module.body(id).map(|body| View::new(cx, body));
            let in_body = body.map(|body| constants_in_body(body, declarations));
            cx.globals_in(cx.constants_of(id).chain(in_body.unwrap_or_default()))
        };
        let ids: Vec<GlobalId> = cx.global_ids().collect();
        let used: Vec<_> = ids.into_par_iter().map_init(Declarations::default, used_by).collect();
        let mut users = vec![Vec::new(); used.len()];
        for (user, globals) in cx.global_ids().zip(&used) {
            globals.iter().for_each(|global| users[global.0 as usize].push(user));
        }
        GlobalUses { used, users }
    }

    /// Returns the globals that this one uses, in the module's order.
    pub fn used_by(&self, user: GlobalId) -> &[GlobalId] {
        &self.used[user.0 as usize]
    }

    /// Returns the globals that use this one, in the module's order.
    pub fn users(&self, global: GlobalId) -> &[GlobalId] {
        &self.users[global.0 as usize]
    }
}

impl Module {
    /// Deletes the globals that `is_dead` picks. No other global may [use](GlobalUses) them.
    /// Metadata that named one holds `null` in its place, and a debug record holds poison.
    #[doc(alias = "eraseFromParent")]
    pub fn remove_globals(&mut self, is_dead: impl Fn(GlobalId) -> bool + Sync) {
        let cx = &mut self.context;
        for id in cx.global_ids().filter(|&id| is_dead(id)) {
            cx.rename_global(id, b"");
            let global = cx.global_mut(id);
            (global.kind, global.comdat, global.attachments) = (GlobalKind::Removed, None, vec![]);
        }
        self.functions.retain(|function| !is_dead(function.id()));
        let cx = &self.context;
        let names_dead = |value: Value| cx.globals_in([value]).into_iter().any(&is_dead);
        self.functions.par_iter_mut().for_each(|function| {
            poison_record_operands(&mut Editor::new(cx, function), names_dead);
        });
        let dead_constants = cx.metadata.constants().filter(|&constant| names_dead(constant));
        let dead = dead_constants.map(|constant| cx.metadata.intern_constant(constant)).collect();
        clear_metadata_operands(&mut self.context, &dead);
    }
}

fn poison_record_operands(editor: &mut Editor, names_dead: impl Fn(Value) -> bool) {
    for record in (0..editor.value_count()).map(Value::local) {
        if !editor.op(record).is_record() {
            continue;
        }
        for index in 0..editor.operands(record).len() {
            let operand = editor.operand(record, index);
            if operand.is_constant() && names_dead(operand) {
                editor.set_operand(record, index, editor.cx.poison(editor.ty(operand)));
            }
        }
    }
}

/// Nodes are changed in place, so that whatever refers to them stays as it is.
fn clear_metadata_operands(cx: &mut Context, dead: &FxHashSet<Metadata>) {
    if dead.is_empty() {
        return;
    }
    for handle in (0..cx.metadata.count() as u32).map(Metadata::from_index) {
        let mut is_affected = false;
        cx.metadata.node(handle).for_each_operand(|operand| is_affected |= dead.contains(&operand));
        if !is_affected {
            continue;
        }
        let mut node = cx.metadata.node(handle).clone();
        match &mut node {
            MetadataNode::Tuple(operands) => {
                for operand in operands {
                    operand.take_if(|operand| dead.contains(operand));
                }
            }
            MetadataNode::Debug(_, fields) => {
                for field in fields {
                    if matches!(field.value, FieldValue::Metadata(value) if dead.contains(&value)) {
                        field.value = FieldValue::Null;
                    }
                }
            }
            _ => {}
        }
        let is_distinct = cx.metadata.is_distinct(handle);
        cx.metadata.fill(handle, node, is_distinct);
    }
}
