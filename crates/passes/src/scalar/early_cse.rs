//! `early-cse`: one walk of the dominator tree that removes repeated computations, repeated
//! loads, and stores that change nothing or are overwritten at once.
//!
//! Memory is tracked by generation: anything that may write starts a new one. With `<memssa>`,
//! alias analysis may show that an older generation's value still holds.

mod masked;

use crate::PassContext;
use crate::scalar::redundancy::{
    self, Equalities, Expression, ScopedMap, call_reads, replace_by_equal,
};
use masked::MaskedAccess;
use theriac_analysis::{AliasAnalysis, MemoryLocation};
use theriac_base::Op;
use theriac_combine::Scratch;
use theriac_ir::{AtomicOrdering, Block, DominatorTree, Editor, Fixpoint, MetadataKind, Value};

/// An instruction, and the generation of memory just after it.
#[derive(Clone, Copy)]
struct Available {
    inst: Value,
    generation: u32,
}

#[derive(Default)]
struct Tables {
    expressions: ScopedMap<Expression, Available>,
    /// The last load or store at each address.
    accesses: ScopedMap<Value, Available>,
    /// How many bytes at an address are known not to change, and from which generation.
    invariant_since: ScopedMap<Value, (u64, u32)>,
    equalities: Equalities,
    scopes: Vec<Scope>,
}

/// The state at the end of a block, which each of its children starts from.
#[derive(Clone, Copy, Default)]
struct Scope {
    marks: [usize; 3],
    equalities: redundancy::Mark,
    generation: u32,
}

impl Tables {
    fn scope(&self, generation: u32) -> Scope {
        let marks = [self.expressions.mark(), self.accesses.mark(), self.invariant_since.mark()];
        Scope { marks, equalities: self.equalities.mark(), generation }
    }

    fn rewind(&mut self, scope: Scope) {
        self.expressions.rewind(scope.marks[0]);
        self.accesses.rewind(scope.marks[1]);
        self.invariant_since.rewind(scope.marks[2]);
        self.equalities.rewind(scope.equalities);
    }
}

struct Walk<'w, 'a> {
    editor: &'w mut Editor<'a>,
    tree: &'w DominatorTree,
    fixpoint: Fixpoint,
    tables: &'w mut Tables,
    simplifier: &'w Scratch,
    aliases: Option<AliasAnalysis>,
    generation: u32,
    /// A store in this block that nothing can have observed yet.
    unobserved_store: Option<Value>,
    erased: usize,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let (tree, fixpoint) = (context.dominators(editor), *context.fixpoint());
    let aliases = context.params.flag("memssa", false).then(AliasAnalysis::default);
    let erased = context.with_scratch(|context, tables: &mut Tables| {
        context.with_scratch(|_, simplifier: &mut Scratch| {
            simplifier.start_function();
            let mut walk = Walk {
                editor,
                tree: &tree,
                fixpoint,
                tables,
                simplifier,
                aliases,
                generation: 0,
                unobserved_store: None,
                erased: 0,
            };
            for &block in tree.preorder() {
                walk.visit_block(block);
            }
            walk.tables.rewind(Scope::default());
            walk.erased
        })
    });
    fixpoint.note_all_simplified(editor.names());
    context.count("instructions erased", erased);
}

impl Walk<'_, '_> {
    fn visit_block(&mut self, block: Block) {
        self.tables.scopes.truncate(self.tree.depth(block) as usize);
        let parent = self.tables.scopes.last().copied().unwrap_or_default();
        self.tables.rewind(parent);
        (self.generation, self.unobserved_store) = (parent.generation, None);
        match self.editor.single_predecessor(block) {
            None => self.generation += 1,
            Some(from) if self.editor.op(self.editor.terminator(from)) == Op::CondBr => {
                if let Some(equality) = Equalities::on_edge(self.editor.view(), from, block) {
                    self.tables.equalities.assume(self.editor.view(), self.tree, equality, false);
                }
            }
            Some(_) => {}
        }
        self.erased += redundancy::merge_duplicate_phis(self.editor, block);
        let mut next = self.editor.first_inst(block);
        while let Some(inst) = next {
            next = self.editor.next_inst(inst);
            self.visit(inst);
            self.erased += usize::from(!self.editor.is_instruction(inst));
        }
        self.tables.equalities.substitute_outgoing(self.editor, self.tree, block, false);
        let scope = self.tables.scope(self.generation);
        self.tables.scopes.push(scope);
    }

    fn visit(&mut self, inst: Value) {
        let op = self.editor.op(inst);
        if op != Op::Phi {
            self.tables.equalities.substitute(self.editor, inst);
        }
        if theriac_analysis::is_dead(self.editor.view(), inst) {
            return self.editor.erase(inst);
        }
        if (op == Op::Phi || !self.fixpoint.is_unchanged(self.editor, inst))
            && let Some(simpler) = self.simplifier.simplify(self.editor.view(), self.tree, inst)
        {
            self.editor.replace_all_uses(inst, simpler);
            if theriac_analysis::is_dead(self.editor.view(), inst) {
                return self.editor.erase(inst);
            }
        }
        match op {
            _ if op.is_pure() => self.visit_expression(inst, false),
            Op::Phi | Op::Br | Op::CondBr | Op::Alloca | Op::NoAliasScopeDecl | Op::SideEffect => {}
            Op::LifetimeStart | Op::LifetimeEnd => {
                (self.generation, self.unobserved_store) = (self.generation + 1, None);
            }
            Op::Assume => self.assume(self.editor.operand(inst, 0)),
            Op::Load => self.visit_load(inst),
            Op::Store => self.visit_store(inst),
            _ => self.visit_other(inst),
        }
    }

    fn assume(&mut self, condition: Value) {
        self.tables.equalities.assume(
            self.editor.view(),
            self.tree,
            (condition, Value::TRUE),
            false,
        );
    }

    fn available(&self, inst: Value) -> Available {
        Available { inst, generation: self.generation }
    }

    /// Whether `later` would find memory as `earlier` left it.
    fn memory_is_unchanged(&mut self, earlier: Available, later: Value) -> bool {
        let view = self.editor.view();
        let invariant_since = || {
            let location = MemoryLocation::of(view, later)?;
            let &(bytes, since) = self.tables.invariant_since.get(&location.pointer)?;
            (location.size? <= bytes).then_some(since)
        };
        let since = if self.tables.invariant_since.mark() > 0 { invariant_since() } else { None };
        earlier.generation == self.generation
            || view.op(later) == Op::Load
                && view.attachment(later, MetadataKind::INVARIANT_LOAD).is_some()
            || since.is_some_and(|since| since <= earlier.generation)
            || self.aliases.as_mut().is_some_and(|aliases| {
                redundancy::is_unchanged_between(view, aliases, earlier.inst, later)
            })
    }

    fn visit_expression(&mut self, inst: Value, reads_memory: bool) {
        let expression = Expression::of(self.editor.view(), inst);
        if matches!(self.editor.op(inst), Op::ICmp | Op::FCmp)
            && let Some(outcome) = self.tables.equalities.decided(&expression)
        {
            return self.editor.replace(inst, outcome);
        }
        if let Some(&earlier) = self.tables.expressions.get(&expression)
            && (!reads_memory || self.memory_is_unchanged(earlier, inst))
            && replace_by_equal(self.editor, inst, earlier.inst)
        {
            return;
        }
        self.tables.expressions.insert(expression, self.available(inst));
    }

    /// The value that an earlier access to the same address shows `inst` to find there.
    fn known_contents(
        &mut self,
        inst: Value,
        pointer: Value,
        ty: theriac_ir::Type,
    ) -> Option<(Value, Value)> {
        let earlier = *self.tables.accesses.get(&pointer)?;
        let (first, second) = (self.editor.access(earlier.inst)?, self.editor.access(inst)?);
        let value = if self.editor.op(earlier.inst) == Op::Store {
            self.editor.operand(earlier.inst, 0)
        } else {
            earlier.inst
        };
        let fits = second.is_unordered()
            && (first.is_atomic() || !second.is_atomic())
            && self.editor.ty(value) == ty;
        (fits && self.memory_is_unchanged(earlier, inst)).then_some((earlier.inst, value))
    }

    fn visit_load(&mut self, load: Value) {
        let (pointer, ty) = (self.editor.operand(load, 0), self.editor.ty(load));
        if self.editor.attachment(load, MetadataKind::INVARIANT_LOAD).is_some() {
            self.start_invariant(pointer, self.editor.cx.store_size(ty));
        }
        if let Some((earlier, value)) = self.known_contents(load, pointer, ty) {
            if earlier == value {
                self.editor.merge_into(earlier, load, false);
            }
            return self.editor.replace(load, value);
        }
        self.generation += u32::from(self.editor.view().may_write_memory(load));
        self.unobserved_store = None;
        self.tables.accesses.insert(pointer, self.available(load));
    }

    fn visit_store(&mut self, store: Value) {
        let (value, pointer) = (self.editor.operand(store, 0), self.editor.operand(store, 1));
        let ty = self.editor.ty(value);
        let known = self.known_contents(store, pointer, ty);
        if known.is_some_and(|(_, contents)| contents == value) {
            return self.editor.erase(store);
        }
        let is_unordered = self.editor.access(store).is_some_and(|access| access.is_unordered());
        if let Some(previous) = self.unobserved_store.filter(|_| is_unordered)
            && self.editor.accessed_pointer(previous) == Some(pointer)
            && self.editor.ty(self.editor.operand(previous, 0)) == ty
        {
            self.editor.erase(previous);
            self.erased += 1;
        }
        self.generation += 1;
        self.unobserved_store = is_unordered.then_some(store);
        self.tables.accesses.insert(pointer, self.available(store));
    }

    fn visit_other(&mut self, inst: Value) {
        let view = self.editor.view();
        let name = view.other_intrinsic_name(inst).unwrap_or_default();
        if name.starts_with(b"invariant.start") {
            // A region that is never ended keeps its contents.
            let size =
                view.cx.unsigned_value(view.operand(inst, 0)).filter(|_| view.is_unused(inst));
            return self.start_invariant(view.operand(inst, 1), size);
        }
        if let Some(masked) = MaskedAccess::of(view, inst) {
            return self.visit_masked(masked);
        }
        let access = view.memory_access(inst);
        // What neither reads nor unwinds cannot show the store to anyone, even if it never returns.
        if access.reads() || view.may_throw(inst) || view.op(inst) == Op::Trap {
            self.unobserved_store = None;
        }
        // A release fence lets later loads move above it.
        let is_release = view.op(inst) == Op::Fence
            && view.access(inst).is_some_and(|fence| fence.ordering == AtomicOrdering::Release);
        match call_reads(view, inst) {
            Some(reads) => self.visit_expression(inst, reads),
            None if name == b"experimental.guard" => self.assume(view.operand(inst, 0)),
            None => self.generation += u32::from(access.writes() && !is_release),
        }
    }

    fn start_invariant(&mut self, pointer: Value, size: Option<u64>) {
        if let (Some(bytes), None) = (size, self.tables.invariant_since.get(&pointer)) {
            self.tables.invariant_since.insert(pointer, (bytes, self.generation));
        }
    }

    fn visit_masked(&mut self, access: MaskedAccess) {
        let view = self.editor.view();
        let earlier = self
            .tables
            .accesses
            .get(&access.pointer)
            .filter(|earlier| earlier.generation == self.generation);
        let earlier = earlier.and_then(|earlier| MaskedAccess::of(view, earlier.inst));
        if earlier.is_some_and(|earlier| access.repeats(view, earlier)) {
            return match earlier {
                Some(earlier) if !access.is_store => {
                    if !earlier.is_store {
                        self.editor.merge_into(earlier.inst, access.inst, false);
                    }
                    self.editor.replace(access.inst, earlier.contents);
                }
                _ => self.editor.erase(access.inst),
            };
        }
        let overwritten =
            self.unobserved_store.take().and_then(|store| MaskedAccess::of(view, store));
        if access.is_store {
            if let Some(previous) = overwritten.filter(|&previous| access.covers(view, previous)) {
                self.editor.erase(previous.inst);
            }
            self.generation += 1;
            self.unobserved_store = Some(access.inst);
        }
        self.tables.accesses.insert(access.pointer, self.available(access.inst));
    }
}
