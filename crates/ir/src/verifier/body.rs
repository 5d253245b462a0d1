//! The shape of a function body: blocks, phis, and definitions that dominate their uses.

use super::{Check, Place, VerifierError, at, attachments, convergence, exceptions, instructions};
use crate::function::Node;
use crate::{Block, DominatorCache, GlobalKind, Metadata, Type, Use, Value, ValueKind, View};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_base::Op;

#[doc(alias = "verifyFunction")]
pub fn verify_function(view: View<'_>) -> Result<(), VerifierError> {
    check_body(view, &mut DominatorCache::default(), 0)
}

/// Works like [`verify_function`], but skips the type checks of instructions that are [marked as
/// verified](crate::Editor::mark_verified), and shares its dominator tree.
pub fn reverify_function(
    view: View<'_>,
    dominators: &mut DominatorCache,
) -> Result<(), VerifierError> {
    check_body(view, dominators, Node::VERIFIED)
}

/// Works like [`reverify_function`] for a body that is exactly as the parser left it. The parser
/// has already checked all there is to check about most instructions.
pub fn verify_new_function(
    view: View<'_>,
    dominators: &mut DominatorCache,
) -> Result<(), VerifierError> {
    const SEEN: u8 = Node::VERIFIED | Node::OPERANDS_DOMINATE;
    // The parser ensures that each block is defined and has a terminator.
    if view.block_address(view.entry()).is_some() || !view.is_unused(view.entry().into()) {
        return reverify_function(view, dominators);
    }
    let mut body = Body::new(view, dominators, Node::VERIFIED);
    for (index, node) in view.function.nodes.iter().enumerate() {
        let inst = Value::local(index);
        let is_seen = node.marks & SEEN == SEEN
            && !exceptions::is_eh_op(node.op)
            && has_valid_lifetime_operand(view, node.op, inst);
        if !is_seen && let Some(block) = view.block_of(inst) {
            let previous = view.previous_node(inst).map_or(Op::Phi, |node| view.op(node));
            body.check_node(block, inst, previous)
                .map_err(at(Place::Instruction { function: view.id(), inst }))?;
        }
    }
    convergence::check(view, dominators)
}

fn check_body(
    view: View<'_>,
    dominators: &mut DominatorCache,
    trusted: u8,
) -> Result<(), VerifierError> {
    let function = view.id();
    check_arguments(view).map_err(at(Place::Global(function)))?;
    for block in view.blocks() {
        check_edges(view, block).map_err(at(Place::Block { function, block }))?;
    }
    let mut body = Body::new(view, dominators, trusted);
    for block in view.blocks() {
        let mut previous = Op::Phi;
        for inst in view.nodes(block) {
            body.check_node(block, inst, previous)
                .map_err(at(Place::Instruction { function, inst }))?;
            previous = view.op(inst);
        }
    }
    convergence::check(view, dominators)
}

/// Returns false for a lifetime marker that names no `alloca`, which its types alone do not show.
#[inline(always)]
fn has_valid_lifetime_operand(view: View<'_>, op: Op, inst: Value) -> bool {
    !matches!(op, Op::LifetimeStart | Op::LifetimeEnd)
        || view.op(view.operand(inst, 0)) == Op::Alloca
}

fn check_arguments(view: View<'_>) -> Check {
    let params = view.cx.signature(view.global().value_type).map(|signature| &*signature.params);
    let arguments = view.arguments().map(|argument| view.local_type(argument));
    require!(
        view.global().as_function().is_some()
            && params.is_some_and(|params| arguments.eq(params.iter().copied())),
        "the arguments of this body do not fit the function's type"
    );
    require!(view.blocks().next().is_some(), "this function's body is empty");
    Ok(())
}

/// Checks what must hold before a dominator tree can be built.
fn check_edges(view: View<'_>, block: Block) -> Check {
    require!(
        view.last_node(block).is_some_and(|last| view.op(last).is_terminator()),
        "this block must end in a terminator, such as 'ret' or 'br'"
    );
    for successor in view.successors(block) {
        require!(
            view.has_block(successor),
            "this block branches to a block that is not in its function"
        );
        require!(successor != view.entry(), "nothing can branch to the entry block");
    }
    require!(
        block != view.entry() || view.block_address(block).is_none(),
        "the entry block's address cannot be taken"
    );
    Ok(())
}

struct Body<'a> {
    view: View<'a>,
    /// The tree is built on demand, since most functions use values only from their own block and
    /// the entry.
    dominators: &'a mut DominatorCache,
    /// A node with one of these marks skips its type checks.
    trusted: u8,
    /// The type that this function's `landingpad`s give and its `resume`s take.
    exception_type: Option<Type>,
    checked_scope_lists: FxHashSet<Metadata>,
    /// The sorted predecessors of the current block, filled at its first phi.
    predecessors: SmallVec<[Block; 16]>,
    incoming: SmallVec<[(Block, u32); 16]>,
}

impl<'a> Body<'a> {
    fn new(view: View<'a>, dominators: &'a mut DominatorCache, trusted: u8) -> Self {
        let (predecessors, incoming) = Default::default();
        Body {
            view,
            dominators,
            trusted,
            exception_type: None,
            checked_scope_lists: FxHashSet::default(),
            predecessors,
            incoming,
        }
    }

    #[inline(always)]
    fn check_node(&mut self, block: Block, inst: Value, previous: Op) -> Check {
        let view = self.view;
        let node = &view.function.nodes[inst.index()];
        let (op, operands) = (node.op, &view.function.operands[node.slots()]);
        require!(!previous.is_terminator(), "this comes after its block's terminator");
        if op.is_record() {
            let is_live = |value: &Value| !value.is_local() || view.op(*value) != Op::Erased;
            require!(operands.iter().all(is_live), "this debug record names an erased value");
            return Ok(());
        }
        if op == Op::Phi {
            require!(
                previous == Op::Phi,
                "a phi must come before all other instructions of its block"
            );
            self.check_phi(block, inst)?;
        }
        for (index, &operand) in operands.iter().enumerate() {
            if operand.is_local() {
                if op == Op::Phi || !self.trivially_dominates(operand, block, inst) {
                    self.check_local_use(block, operand, Use { user: inst, index })?;
                }
            } else if let ValueKind::Global(id) = operand.kind() {
                let global = view.cx.global(id);
                require!(
                    !matches!(global.kind, GlobalKind::Removed),
                    "this uses a global that has been removed"
                );
                require!(
                    !(view.cx.has_reserved_name(id) && global.as_function().is_some())
                        || op.has_callee() && index >= view.call_arguments(inst).len(),
                    "an intrinsic can only be called"
                );
            }
        }
        let is_trusted =
            node.marks & self.trusted != 0 && has_valid_lifetime_operand(view, op, inst);
        if !is_trusted {
            instructions::check(view, inst)?;
        }
        if exceptions::is_eh_op(op) {
            exceptions::check(view, block, inst, &mut self.exception_type)?;
        }
        let unchecked = if is_trusted { &[] } else { view.attachments(inst) };
        let lists = &mut self.checked_scope_lists;
        unchecked.iter().try_for_each(|&found| attachments::check(view, inst, found, lists))
    }

    /// Returns whether `value` is an argument, or is earlier in `block` or in the entry. It has no
    /// branches, since none could be predicted.
    #[inline(always)]
    fn trivially_dominates(&self, value: Value, block: Block, user: Value) -> bool {
        let f = self.view.function;
        let node = &f.nodes[value.index()];
        let is_earlier = f.sides[value.index()].order < f.sides[user.index()].order;
        let is_in_entry =
            (node.block == f.first_block) & (block.0 != f.first_block) & !node.op.is_terminator();
        (node.block == block.0) & is_earlier | is_in_entry | (node.op == Op::Argument)
    }

    #[inline(never)]
    fn check_local_use(&mut self, block: Block, value: Value, found: Use) -> Check {
        let view = self.view;
        let Some(home) = view.block_of(value) else {
            require!(
                matches!(view.op(value), Op::Argument | Op::LocalMetadata),
                "this uses an instruction that is in no block"
            );
            return Ok(());
        };
        let is_from_entry =
            home == view.entry() && home != block && !view.op(value).is_terminator();
        if is_from_entry || self.dominates(value, home, block, found) {
            return Ok(());
        }
        require!(
            value != found.user || view.op(value) == Op::Phi,
            "this instruction uses its own result, which only a phi can do"
        );
        // Scripts that reduce test cases look for this sentence, so it is the one that LLVM prints.
        Err("Instruction does not dominate all uses!".into())
    }

    fn dominates(&mut self, value: Value, home: Block, block: Block, found: Use) -> bool {
        let (view, dominators) = (self.view, self.dominators.tree(self.view.function));
        if view.op(value) != Op::CallBr {
            return dominators.dominates_use(view.function, value, found);
        }
        // Unlike the result of an `invoke`, that of a `callbr` exists on every edge.
        match view.op(found.user) {
            Op::Phi => dominators.dominates(home, view.incoming_block(found.user, found.index)),
            _ => dominators.strictly_dominates(home, block) || !dominators.is_reachable(block),
        }
    }

    #[inline(never)]
    fn check_phi(&mut self, block: Block, phi: Value) -> Check {
        let view = self.view;
        if view.previous_node(phi).is_none() {
            self.predecessors.clear();
            self.predecessors.extend(view.predecessors(block));
            self.predecessors.sort_unstable();
        }
        require!(
            view.operands(phi).len() == self.predecessors.len(),
            "a phi needs exactly one value for each edge into its block"
        );
        self.incoming.clear();
        self.incoming.extend(view.incoming(phi).map(|(value, from)| (from, value.bits())));
        self.incoming.sort_unstable();
        require!(
            self.incoming.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0] == pair[1]),
            "this phi has two different values for one predecessor"
        );
        require!(
            self.incoming.iter().map(|(from, _)| from).eq(&self.predecessors),
            "the blocks that this phi lists are not those that branch here"
        );
        Ok(())
    }
}
