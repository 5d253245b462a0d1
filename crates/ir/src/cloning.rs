//! Clones instructions and whole bodies, with a map from the originals to their copies.

use crate::{Block, Detail, Editor, Position, Type, Value, View};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::Op;

/// Maps each original value or block to its replacement in a copy.
#[doc(alias = "ValueToValueMapTy")]
#[derive(Clone, Default)]
pub struct ValueMap(FxHashMap<Value, Value>);

impl ValueMap {
    pub fn insert(&mut self, original: impl Into<Value>, copy: impl Into<Value>) {
        self.0.insert(original.into(), copy.into());
    }

    pub fn get(&self, original: impl Into<Value>) -> Option<Value> {
        self.0.get(&original.into()).copied()
    }

    /// Returns the copy of a value, or the value itself if it has none.
    pub fn map(&self, value: Value) -> Value {
        self.get(value).unwrap_or(value)
    }

    pub fn block(&self, original: Block) -> Option<Block> {
        self.get(original)?.as_block()
    }
}

/// Customizes how a body is cloned. A method returns `None` to abandon the clone.
#[doc(alias = "ValueMapper", alias = "ValueMapTypeRemapper")]
pub trait Remapper {
    /// Returns what is added to the name of each instruction and block.
    fn name_suffix(&self) -> &str {
        ""
    }

    /// Returns whether debug records and debug locations are copied.
    fn keeps_debug_info(&self) -> bool {
        true
    }

    fn ty(&self, source: View, inst: Value) -> Option<Type> {
        Some(source.ty(inst))
    }

    fn detail(&self, source: View, inst: Value) -> Option<Detail> {
        Some(source.detail(inst))
    }

    /// Returns the replacement for the constant that is operand `index` of `inst`.
    fn constant(&self, source: View, inst: Value, index: usize) -> Option<Value> {
        Some(source.operand(inst, index))
    }

    /// Returns the one successor that the copy of a `br` or `switch` in this block goes to, if that
    /// is known. What only the other successors reach is not copied.
    fn taken_successor(&self, _: Block) -> Option<Block> {
        None
    }

    /// Adjusts a copy once it is in its block. A phi has no operands yet.
    fn finish(&mut self, _: &mut Editor, _copy: Value) {}
}

impl Editor<'_> {
    /// Copies an instruction or a debug record of this function to `position`. The copy has no
    /// name. Its operands go through `map`, which then also has the copy.
    #[doc(alias = "RemapInstruction")]
    pub fn clone_inst(&mut self, inst: Value, map: &mut ValueMap, position: Position) -> Value {
        let copy = self.duplicate(inst);
        for index in 0..self.operands(inst).len() {
            self.set_operand(copy, index, map.map(self.operand(inst, index)));
        }
        self.insert(copy, position);
        map.insert(inst, copy);
        copy
    }

    /// Copies the reachable blocks of another function to before `next`, or to the end. It returns
    /// the copies in their order, so the first is the entry's.
    ///
    /// `map` must have every argument that is used. An instruction that it already has is left out.
    /// After `None` this function is half built: the remapper gave up, or the address of a block
    /// is taken.
    #[doc(alias = "CloneFunctionInto", alias = "CloneBasicBlock")]
    pub fn clone_body(
        &mut self,
        source: View,
        map: &mut ValueMap,
        next: Option<Block>,
        remapper: &mut dyn Remapper,
    ) -> Option<Vec<Block>> {
        if source.blocks().any(|block| source.block_address(block).is_some()) {
            return None;
        }
        let order = source.reverse_postorder_by(|block| {
            let taken = remapper.taken_successor(block);
            source.successors(block).filter(move |&next| taken.is_none_or(|taken| taken == next))
        });
        map.0.reserve(source.value_count().min(16 * order.len()));
        let mut is_reachable = vec![false; source.block_count()];
        order.iter().for_each(|block| is_reachable[block.index()] = true);
        let mut cloner = Cloner { editor: self, source, map, remapper };
        let reachable = source.blocks().filter(|block| is_reachable[block.index()]);
        let blocks = reachable.map(|block| cloner.add_block(block, next)).collect();

        // In this order a definition comes before its uses, except those by phis and debug records.
        let mut incomplete = Vec::new();
        for node in order.into_iter().flat_map(|block| source.function.nodes(block)) {
            let op = source.op(node);
            if cloner.map.get(node).is_some()
                || op.is_record() && !cloner.remapper.keeps_debug_info()
            {
                continue;
            }
            let copy = cloner.add_node(node)?;
            if op == Op::Phi || op.is_record() {
                incomplete.push((node, copy));
            }
        }
        for (node, copy) in incomplete {
            cloner.complete(node, copy)?;
        }
        Some(blocks)
    }
}

struct Cloner<'c, 'e> {
    editor: &'c mut Editor<'e>,
    source: View<'c>,
    map: &'c mut ValueMap,
    remapper: &'c mut dyn Remapper,
}

impl Cloner<'_, '_> {
    fn record_copy(&mut self, original: Value, copy: Value) {
        self.map.insert(original, copy);
        if let Some(name) = self.source.name(original) {
            // The name of a copy of a copy must not grow, or a long chain takes quadratic room.
            let suffix = self.remapper.name_suffix().as_bytes();
            let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
            let stem =
                name[..name.len() - digits].strip_suffix(suffix).filter(|_| !suffix.is_empty());
            let mut name = SmallVec::<[u8; 64]>::from_slice(stem.unwrap_or(name));
            name.extend_from_slice(suffix);
            self.editor.names().set_name(copy, &name);
        }
    }

    fn add_block(&mut self, block: Block, next: Option<Block>) -> Block {
        let copy = self.editor.add_block(next);
        self.record_copy(block.into(), copy.into());
        copy
    }

    fn operand(&mut self, node: Value, index: usize) -> Option<Value> {
        let (source, operand) = (self.source, self.source.operand(node, index));
        if operand.is_constant() {
            self.remapper.constant(source, node, index)
        } else if operand.as_metadata().is_some() {
            Some(operand)
        } else if source.op(operand) == Op::LocalMetadata {
            // `metadata ptr %x` is a node in no block, whose operands need not dominate the call.
            let wrapped: SmallVec<[Value; 2]> =
                source.operands(operand).iter().map(|&value| self.described(value)).collect();
            let (flags, detail) = (source.flags(operand), source.detail(operand));
            Some(self.editor.create(Op::LocalMetadata, Type::METADATA, flags, detail, &wrapped))
        } else if source.op(node).is_record() {
            Some(self.described(operand))
        } else {
            self.map.get(operand)
        }
    }

    /// Maps a value that is used as metadata. A local that has no copy yet becomes poison.
    fn described(&self, value: Value) -> Value {
        match (self.map.get(value), self.source.ty(value)) {
            (Some(copy), _) => copy,
            _ if !value.is_local() => value,
            (_, ty) => self.source.cx.poison(if ty == Type::TOKEN { Type::I1 } else { ty }),
        }
    }

    fn add_node(&mut self, node: Value) -> Option<Value> {
        let source = self.source;
        let (op, flags, ty) =
            (source.op(node), source.flags(node), self.remapper.ty(source, node)?);
        let block = source.block_of(node)?;
        if op.is_terminator()
            && let Some(taken) = self.remapper.taken_successor(block)
        {
            let location = source.debug_location(node).filter(|_| self.remapper.keeps_debug_info());
            let (end, taken) = (Position::End(self.map.block(block)?), self.map.block(taken)?);
            return Some(self.editor.at(end).located(location).br(taken));
        }
        let copy = if op == Op::Phi {
            self.editor.create_phi(ty, flags, &[])
        } else {
            let operands = (0..source.operands(node).len()).map(|index| self.operand(node, index));
            let operands: SmallVec<[Value; 8]> = operands.collect::<Option<_>>()?;
            self.editor.create(op, ty, flags, self.remapper.detail(source, node)?, &operands)
        };
        self.editor.insert(copy, Position::End(self.map.block(block)?));
        self.editor.set_attachments(copy, source.attachments(node));
        if self.remapper.keeps_debug_info() {
            self.editor.set_debug_location(copy, source.debug_location(node));
        }
        self.record_copy(node, copy);
        self.remapper.finish(self.editor, copy);
        Some(copy)
    }

    /// Returns the copy of the block that an entry of a phi comes from, if its edge has a copy. A
    /// folded `switch` has one edge left, however many of its cases shared the destination.
    fn copied_edge(&self, phi: Value, index: usize, copy: Value) -> Option<Block> {
        let original = self.source.incoming_block(phi, index);
        let from = self.map.block(original)?;
        let is_kept = self.remapper.taken_successor(original).is_none_or(|taken| {
            self.source.block_of(phi) == Some(taken)
                && self.editor.incoming_value(copy, from).is_none()
        });
        is_kept.then_some(from)
    }

    /// Gives a phi or a debug record the operands that were copied after it.
    fn complete(&mut self, node: Value, copy: Value) -> Option<()> {
        let source = self.source;
        for (index, &operand) in source.operands(node).iter().enumerate() {
            if source.op(node) != Op::Phi {
                if let Some(location) = self.map.get(operand) {
                    self.editor.set_operand(copy, index, location);
                }
            } else if let Some(from) = self.copied_edge(node, index, copy) {
                let value = self.operand(node, index)?;
                self.editor.add_incoming(copy, value, from);
            }
        }
        Some(())
    }
}
