//! What a rule must say about itself: its effect on size, and how it treats undef.

use theriac_base::Op;

use crate::{ExprKind, Fact, NodeId, NodeKind, Rule};

impl Rule {
    /// For each node, whether the result still needs it.
    pub fn needed_nodes(&self) -> Vec<bool> {
        let mut needed = vec![false; self.nodes.len()];
        needed[self.result.index()] = true;
        for id in self.node_ids().rev() {
            if needed[id.index()] {
                self.node(id).kind.operands().iter().for_each(|used| needed[used.index()] = true);
            }
        }
        needed
    }

    /// For a new `select` on a constant, which only picks one of two results: its operands.
    pub fn choice(&self, id: NodeId) -> Option<[NodeId; 3]> {
        match &self.node(id).kind {
            NodeKind::Operation(operation)
                if operation.op == Op::Select && !self.in_pattern(id) =>
            {
                let operands: [NodeId; 3] = operation.operands[..].try_into().ok()?;
                matches!(self.node(operands[0]).kind, NodeKind::Literal(_)).then_some(operands)
            }
            _ => None,
        }
    }

    /// The set of instructions that `id` needs, with the larger side of each choice.
    fn instructions_under(&self, id: NodeId) -> u64 {
        let mut sets: Vec<u64> = Vec::with_capacity(self.nodes.len());
        for current in self.node_ids() {
            let kind = &self.node(current).kind;
            sets.push(match self.choice(current) {
                Some([_, a, b]) => {
                    std::cmp::max_by_key(sets[a.index()], sets[b.index()], |set| set.count_ones())
                }
                None => (kind.operands().iter())
                    .fold(u64::from(kind.op().is_some()) << current.0, |set, operand| {
                        set | sets[operand.index()]
                    }),
            });
        }
        sets[id.index()]
    }

    /// Instructions after, less instructions before, where nothing else uses the matched ones.
    pub fn growth(&self) -> i32 {
        let count = |id| self.instructions_under(id).count_ones() as i32;
        count(self.result) - count(self.root)
    }

    /// The variables for which a proof without undef is not enough: the result reads them more than
    /// once, or the pattern freezes them, and no condition says that they are not undef.
    ///
    /// A proof for these must let each read see a value of its own. It is sound to let each read in
    /// the pattern choose among the values that the result's reads saw.
    pub fn reread_variables(&self) -> Vec<NodeId> {
        let is_settled = |id: NodeId| {
            let settles = ExprKind::Fact(Fact::NotUndef, id, id);
            (self.conditions.iter())
                .any(|condition| condition.is_legality && self.expr(condition.expr).kind == settles)
        };
        let mut reads = vec![0u8; self.nodes.len()];
        reads[self.result.index()] = 1;
        for id in self.node_ids().rev() {
            let kind = &self.node(id).kind;
            let is_freeze = kind.op() == Some(Op::Freeze);
            if is_freeze && self.in_pattern(id) {
                reads[id.index()] = 2;
            } else if is_freeze || is_settled(id) {
                reads[id.index()] = reads[id.index()].min(1);
            }
            for operand in kind.operands() {
                reads[operand.index()] = (reads[operand.index()] + reads[id.index()]).min(2);
            }
        }
        let is_reread =
            |&id: &NodeId| self.node(id).kind == NodeKind::Variable && reads[id.index()] > 1;
        self.pattern_ids().filter(is_reread).collect()
    }
}

/// The first thing wrong with a rule that has the right types.
pub(crate) fn lint(rule: &Rule) -> Result<(), String> {
    let needed = rule.needed_nodes();
    if needed[rule.root.index()] {
        return Err("the result uses the instruction that it replaces".into());
    }
    if !crate::table::count_is_reasonable(rule) {
        return Err("this pattern has too many commuted forms".into());
    }
    let keeps_undef =
        |id: NodeId| needed[id.index()] && matches!(rule.node(id).kind, NodeKind::Undef(_));
    if rule.pattern_ids().any(keeps_undef) {
        return Err("the result keeps an `undef` whose value the rule chose".into());
    }
    if let Some(&variable) = rule.reread_variables().first().filter(|_| !rule.marks.rereads) {
        let name = &rule.node(variable).name;
        return Err(format!(
            "`{name}` may be undef, and its reads may then differ: freeze it, \
             require `not_undef({name})`, or mark the rule `rereads`"
        ));
    }
    match rule.growth() {
        0 if !rule.marks.canonical && !rule.marks.grows => {
            Err("this leaves as many instructions as it removes: mark it `canonical`".into())
        }
        1.. if !rule.marks.grows => {
            Err("this leaves more instructions than it removes: mark it `grows`".into())
        }
        _ => Ok(()),
    }
}
