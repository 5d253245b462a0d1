//! The shape of a function body: blocks, phis, and definitions that dominate their uses.

use super::{Check, Place, VerifierError, at, attachments, convergence, exceptions, instructions};
use crate::function::Node;
use crate::{Block, DominatorCache, GlobalKind, Type, Use, Value, ValueKind, View};
use smallvec::SmallVec;
use theriac_base::Op;

pub fn verify_function(view: View<'_>) -> Result<(), VerifierError> {
    check_body(view, &mut DominatorCache::default(), 0)
}

/// As [`verify_function`], but it passes over the form of what was
/// [vouched for](crate::Editor::mark_verified), and shares its dominator tree.
pub fn reverify_function(
    view: View<'_>,
    dominators: &mut DominatorCache,
) -> Result<(), VerifierError> {
    check_body(view, dominators, Node::VERIFIED)
}

/// As [`reverify_function`], for a body that is just as the reader left it. Of most instructions
/// that has seen all there is to check.
pub fn verify_new_function(
    view: View<'_>,
    dominators: &mut DominatorCache,
) -> Result<(), VerifierError> {
    const SEEN: u8 = Node::VERIFIED | Node::WELL_PLACED;
    // The reader sees to it that each block is defined and has a terminator.
    if view.block_address(view.entry()).is_some() || !view.is_unused(view.entry().into()) {
        return reverify_function(view, dominators);
    }
    let mut body = Body::new(view, dominators, Node::VERIFIED);
    for (index, node) in view.function.nodes.iter().enumerate() {
        let inst = Value::local(index);
        let is_seen = node.marks & SEEN == SEEN
            && !exceptions::concerns(node.op)
            && has_fit_object(view, node.op, inst);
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

/// False for a lifetime marker that names no `alloca`, which its form does not show.
#[inline(always)]
fn has_fit_object(view: View<'_>, op: Op, inst: Value) -> bool {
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

/// What must hold before a dominator tree can be built.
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
    /// Built on demand: most functions use values only from their own block and the entry.
    dominators: &'a mut DominatorCache,
    /// The marks that excuse a node from the checks of its form.
    trusted: u8,
    /// What this function's `landingpad`s give and its `resume`s take.
    exception_type: Option<Type>,
    /// The current block's, sorted, once it has shown a phi.
    predecessors: SmallVec<[Block; 16]>,
    incoming: SmallVec<[(Block, u32); 16]>,
}

impl<'a> Body<'a> {
    fn new(view: View<'a>, dominators: &'a mut DominatorCache, trusted: u8) -> Self {
        let (predecessors, incoming) = Default::default();
        Body { view, dominators, trusted, exception_type: None, predecessors, incoming }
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
                if op == Op::Phi || !self.plainly_precedes(operand, block, inst) {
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
        let is_trusted = node.marks & self.trusted != 0 && has_fit_object(view, op, inst);
        if !is_trusted {
            instructions::check(view, inst)?;
        }
        if exceptions::concerns(op) {
            exceptions::check(view, block, inst, &mut self.exception_type)?;
        }
        let unchecked = if is_trusted { &[] } else { view.attachments(inst) };
        unchecked.iter().try_for_each(|&found| attachments::check(view, inst, found))
    }

    /// Whether `value` is an argument, or is earlier in `block` or in the entry. It has no branches,
    /// since none could be predicted.
    #[inline(always)]
    fn plainly_precedes(&self, value: Value, block: Block, user: Value) -> bool {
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
        // Unlike that of an `invoke`, its result exists on every edge.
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
