//! Checks that a rule's marks fit its effect on size, and that it treats undef soundly.

use theriac_base::Op;

use crate::{Condition, ExprKind, Fact, NodeId, NodeKind, Rule};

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

    /// The operands of a new `select` on a constant, which only picks one of two results.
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

    /// The set of instructions that `id` needs, with the smaller side of each choice.
    fn instructions_under(&self, id: NodeId) -> u64 {
        let mut sets: Vec<u64> = Vec::with_capacity(self.nodes.len());
        for current in self.node_ids() {
            let kind = &self.node(current).kind;
            sets.push(match self.choice(current) {
                Some([_, a, b]) => {
                    std::cmp::min_by_key(sets[a.index()], sets[b.index()], |set| set.count_ones())
                }
                None if self.folds_to_constant(current) => 0,
                None => (kind.operands().iter())
                    .fold(u64::from(kind.op().is_some()) << current.0, |set, operand| {
                        set | sets[operand.index()]
                    }),
            });
        }
        sets[id.index()]
    }

    /// Whether a new operation has only operands that are required to be constants.
    fn folds_to_constant(&self, id: NodeId) -> bool {
        let is_constant = |&operand: &NodeId| {
            matches!(self.node(operand).kind, NodeKind::Literal(_))
                || self.requires(Fact::IsConstant, operand).is_some()
        };
        !self.in_pattern(id) && self.node(id).kind.operands().iter().all(is_constant)
    }

    /// Finds the condition that consists of this fact alone.
    fn requires(&self, fact: Fact, of: NodeId) -> Option<&Condition> {
        self.conditions
            .iter()
            .find(|condition| self.expr(condition.expr).kind == ExprKind::Fact(fact, of, of))
    }

    /// How many instructions the rule adds, if nothing else uses the matched ones.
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
        let is_variable = |&id: &NodeId| self.node(id).kind == NodeKind::Variable;
        self.pattern_ids().filter(is_variable).filter(|&id| self.is_reread(id)).collect()
    }

    fn is_reread(&self, variable: NodeId) -> bool {
        // For each node, how many times it reads the variable, up to two.
        let mut reads: Vec<u32> = Vec::with_capacity(self.nodes.len());
        let is_not_undef =
            |id| self.requires(Fact::NotUndef, id).is_some_and(|found| found.is_legality);
        if is_not_undef(variable) {
            return false;
        }
        let mut fixed_reads = 0u32;
        let needed = self.needed_nodes();
        for id in self.node_ids() {
            let kind = &self.node(id).kind;
            let count = match self.choice(id) {
                Some([_, a, b]) => reads[a.index()].max(reads[b.index()]),
                None => kind.operands().iter().map(|operand| reads[operand.index()]).sum(),
            };
            let is_freeze = kind.op() == Some(Op::Freeze);
            if is_freeze && self.in_pattern(id) && count > 0 {
                return true;
            }
            // However often such a node is used, it is computed once.
            let is_fixed = is_freeze || is_not_undef(id);
            fixed_reads += if is_fixed && needed[id.index()] { count } else { 0 };
            reads.push(if is_fixed { 0 } else { count.min(2) + u32::from(id == variable) });
        }
        fixed_reads + reads[self.result.index()] > 1
    }
}

/// Reports the first fault of a rule that has the right types.
pub(crate) fn lint(rule: &Rule) -> Result<(), String> {
    let needed = rule.needed_nodes();
    if needed[rule.root.index()] {
        return Err("the result uses the instruction that it replaces".into());
    }
    if !crate::table::has_few_enough_forms(rule) {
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
