//! Builds the metadata nodes that a reader has found.
//!
//! They are read in parallel into temporary nodes, which refer to one another by position. These
//! are then interned with operands first, so that equal nodes merge as they do in LLVM.

use crate::{DebugKind, FieldValue, Metadata, MetadataNode, MetadataTable};
use rustc_hash::FxHashMap;

const FIRST_TEMPORARY: u32 = 1 << 31;
const FORWARD_DECLARATION_FLAG: u64 = 4;

/// Stands for a node that is not defined, or that needs one that is not.
pub const MISSING: Metadata = Metadata::from_index(FIRST_TEMPORARY - 1);

pub fn temporary(position: usize) -> Metadata {
    Metadata::from_index(FIRST_TEMPORARY + position as u32)
}

/// Returns the position that a temporary reference names.
pub fn position(metadata: Metadata) -> Option<usize> {
    metadata.index().checked_sub(FIRST_TEMPORARY as usize)
}

pub fn is_temporary(metadata: Metadata) -> bool {
    position(metadata).is_some()
}

pub fn is_built(metadata: Metadata) -> bool {
    metadata.index() < MISSING.index()
}

pub struct Temporary {
    pub node: MetadataNode,
    pub is_distinct: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    /// Its operands are being built.
    Open,
    Done,
}

struct Graph<'a> {
    table: &'a mut MetadataTable,
    temporaries: Vec<Temporary>,
    handles: Vec<Option<Metadata>>,
    progress: Vec<Progress>,
}

/// Interns the temporary nodes, and returns the node that each became.
pub fn build(
    table: &mut MetadataTable,
    temporaries: Vec<Temporary>,
    has_missing: bool,
) -> Vec<Metadata> {
    let count = temporaries.len();
    let mut graph = Graph {
        table,
        temporaries,
        handles: vec![None; count],
        progress: vec![Progress::Waiting; count],
    };
    if has_missing {
        graph.drop_incomplete();
    }
    graph.reserve_distinct();
    let mut pending = Vec::new();
    for root in 0..count {
        pending.push(root);
        while let Some(&top) = pending.last() {
            match graph.progress[top] {
                Progress::Waiting => graph.open(top, &mut pending),
                Progress::Open => graph.close(top),
                Progress::Done => drop(pending.pop()),
            }
        }
    }
    graph.handles.into_iter().map(|handle| handle.expect("every temporary is built")).collect()
}

impl Graph<'_> {
    fn resolve(&mut self, index: usize, handle: Metadata) {
        (self.handles[index], self.progress[index]) = (Some(handle), Progress::Done);
    }

    /// Leaves out every node from which a missing one can be reached.
    fn drop_incomplete(&mut self) {
        let mut users = vec![Vec::new(); self.temporaries.len()];
        let mut pending = Vec::new();
        for (index, temporary) in self.temporaries.iter().enumerate() {
            temporary.node.for_each_operand(|operand| match position(operand) {
                Some(used) => users[used].push(index),
                None if operand == MISSING => pending.push(index),
                None => {}
            });
        }
        while let Some(index) = pending.pop() {
            self.resolve(index, MISSING);
            pending.append(&mut users[index]);
        }
    }

    /// As in `opt`, composite types with one identifier are one distinct node: the first of them,
    /// unless that only declares the type.
    fn reserve_distinct(&mut self) {
        let mut by_identifier = FxHashMap::default();
        let is_declaration = |temporary: &Temporary| matches!(temporary.node.field("flags"), Some(FieldValue::Int(flags)) if flags & FORWARD_DECLARATION_FLAG != 0);
        for index in 0..self.temporaries.len() {
            if self.progress[index] == Progress::Done {
                continue;
            }
            let node = &self.temporaries[index].node;
            if matches!(node, MetadataNode::Debug(DebugKind::CompositeType, _))
                && let Some(identifier) = node.field("identifier")
            {
                let first: usize = *by_identifier.entry(identifier).or_insert(index);
                if first == index {
                    self.temporaries[index].is_distinct = true;
                } else if self.temporaries[first].node.field("tag") == node.field("tag") {
                    if is_declaration(&self.temporaries[first])
                        && !is_declaration(&self.temporaries[index])
                    {
                        self.temporaries[first].node = node.clone();
                    }
                    self.resolve(index, self.handles[first].expect("it is distinct"));
                    continue;
                }
            }
            if self.temporaries[index].is_distinct {
                self.handles[index] = Some(self.table.reserve());
            }
        }
    }

    fn open(&mut self, index: usize, pending: &mut Vec<usize>) {
        self.progress[index] = Progress::Open;
        let Temporary { node, is_distinct } = &mut self.temporaries[index];
        node.map_operands(|operand| {
            if let Some(used) = position(operand) {
                // LLVM cannot unique a node that names itself.
                *is_distinct |= used == index;
                match (self.handles[used], self.progress[used]) {
                    (None, Progress::Open) => self.handles[used] = Some(self.table.reserve()),
                    (None, _) => pending.push(used),
                    (Some(_), _) => {}
                }
            }
            operand
        });
    }

    fn close(&mut self, index: usize) {
        let mut node = std::mem::replace(
            &mut self.temporaries[index].node,
            MetadataNode::Tuple(Box::default()),
        );
        node.map_operands(|operand| {
            position(operand).and_then(|used| self.handles[used]).unwrap_or(operand)
        });
        let handle = match self.handles[index] {
            Some(reserved) => {
                self.table.fill(reserved, node, self.temporaries[index].is_distinct);
                reserved
            }
            None => self.table.intern(node),
        };
        self.resolve(index, handle);
    }
}
