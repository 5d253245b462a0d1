//! Numbers a lowered rule's types, and merges its equal expressions.

use rustc_hash::FxHashMap;
use theriac_base::Op;

use super::Lowering;
use crate::error::Checked;
use crate::syntax::{Member, RuleText};
use crate::{
    Constraint, Expr, ExprId, ExprKind, FixedType, Kinds, NodeId, NodeKind, Rule, TypeId,
    TypeVariable,
};

const MAX_OPEN_TYPES: usize = 4;
const MAX_TREE_SIZE: u32 = 20_000;
const MAX_TREE_DEPTH: u32 = 128;

impl Lowering<'_, '_> {
    pub(super) fn finish(
        mut self,
        text: &RuleText,
        member: &Member,
        root: NodeId,
        result: NodeId,
    ) -> Checked<Rule> {
        let types = self.number_types(text)?;
        let mut rule = Rule {
            name: text.name.to_owned(),
            instance: member.label.clone(),
            file: self.sources[text.span.source as usize].name.to_owned(),
            line: text.line,
            set: text.set.to_owned(),
            marks: text.marks,
            types,
            constraints: self.constraints,
            proven_types: None,
            nodes: self.nodes,
            root,
            result,
            exprs: self.exprs,
            conditions: self.conditions,
        };
        merge_exprs(&mut rule);
        if !exprs_are_small(&rule) {
            return text.span.fail("a constant expression of this rule expands to too much");
        }
        if may_confuse_provenance(&rule) {
            let ty = rule.node(root).ty;
            let kinds = &mut rule.types[ty.index()].kinds;
            kinds.0 &= !Kinds::POINTER.0;
            if kinds.0 == 0 {
                return text.span.fail("equal addresses need not be the same pointer");
            }
        }
        Ok(rule)
    }

    /// Numbers the distinct types from zero, and rewrites every mention of one.
    fn number_types(&mut self, text: &RuleText) -> Checked<Vec<TypeVariable>> {
        let pattern = &self.nodes[..self.pattern_size];
        let bound: Vec<TypeId> = pattern.iter().map(|node| self.types.find(node.ty)).collect();
        let is_open = |this: &Self, ty| {
            this.types.get(ty).fixed.is_none() && !bound.contains(&this.types.find(ty))
        };
        if let Some(index) = self.nodes.iter().position(|node| is_open(self, node.ty)) {
            return self.node_spans[index]
                .fail("nothing gives this a type: write one after a colon");
        }
        for index in 0..self.exprs.len() {
            if is_open(self, self.exprs[index].ty) {
                self.types.require_int(self.exprs[index].ty, 32, text.span)?;
            }
        }
        let (mut variables, mut representatives) = (Vec::<TypeVariable>::new(), Vec::new());
        let mut renumber = |ty: &mut TypeId| {
            let (representative, variable) = (self.types.find(*ty), self.types.get(*ty));
            let known = match variable.fixed {
                Some(_) => variables.iter().position(|&found| found == variable),
                None => representatives.iter().position(|&found| found == representative),
            };
            *ty = TypeId(known.unwrap_or_else(|| {
                variables.push(variable);
                representatives.push(representative);
                variables.len() - 1
            }) as u16);
        };
        self.nodes.iter_mut().for_each(|node| renumber(&mut node.ty));
        for expr in &mut self.exprs {
            renumber(&mut expr.ty);
            if let ExprKind::Width(of) = &mut expr.kind {
                renumber(of);
            }
        }
        for constraint in &mut self.constraints {
            match constraint {
                Constraint::Narrower(a, b) | Constraint::SameWidth(a, b) => {
                    [a, b].into_iter().for_each(&mut renumber);
                }
                Constraint::MultipleOf(ty, _) | Constraint::AtLeast(ty, _) => renumber(ty),
            }
        }
        self.constraints.dedup();
        if variables.iter().filter(|variable| variable.fixed.is_none()).count() > MAX_OPEN_TYPES {
            return text.span.fail(format!("a rule may have at most {MAX_OPEN_TYPES} open types"));
        }
        let is_impossible = |constraint: &Constraint| match *constraint {
            Constraint::Narrower(narrow, wide) => {
                narrow == wide
                    || variables[wide.index()].fixed == Some(FixedType::Int(1))
                    || self.constraints.contains(&Constraint::Narrower(wide, narrow))
            }
            _ => false,
        };
        if self.constraints.iter().any(is_impossible) {
            return text.span.fail("no widths suit all the casts of this rule");
        }
        Ok(variables)
    }
}

fn merge_exprs(rule: &mut Rule) {
    let mut ids: FxHashMap<Expr, ExprId> = FxHashMap::default();
    let mut renamed: Vec<ExprId> = Vec::with_capacity(rule.exprs.len());
    for old in std::mem::take(&mut rule.exprs) {
        let expr = Expr { kind: old.kind.map_operands(|id| renamed[id.index()]), ty: old.ty };
        renamed.push(*ids.entry(expr).or_insert_with(|| {
            rule.exprs.push(expr);
            ExprId(rule.exprs.len() as u16 - 1)
        }));
    }
    let rename = |id: &mut ExprId| *id = renamed[id.index()];
    rule.conditions.iter_mut().for_each(|condition| rename(&mut condition.expr));
    for node in &mut rule.nodes {
        match &mut node.kind {
            NodeKind::Literal(id) | NodeKind::Undef(id) => rename(id),
            NodeKind::Operation(operation) => {
                operation.flags_if.iter_mut().for_each(|entry| rename(&mut entry.1));
            }
            _ => {}
        }
    }
}

/// Bounds the size and depth of each expression, since it is evaluated as a tree, by recursion.
fn exprs_are_small(rule: &Rule) -> bool {
    let mut measures: Vec<(u32, u32)> = Vec::with_capacity(rule.exprs.len());
    rule.exprs.iter().all(|expr| {
        let (mut size, mut depth) = (1, 1);
        expr.kind.for_each_operand(|operand| {
            size += measures[operand.index()].0;
            depth = depth.max(measures[operand.index()].1 + 1);
        });
        measures.push((size, depth));
        size <= MAX_TREE_SIZE && depth <= MAX_TREE_DEPTH
    })
}

/// Whether the rule looks at the bits of values of the type that it gives. A proof over addresses
/// could then exchange two pointers that point into different objects.
fn may_confuse_provenance(rule: &Rule) -> bool {
    let has_result_type = |id: NodeId| rule.node(id).ty == rule.node(rule.root).ty;
    let in_nodes = rule.nodes.iter().any(|node| match &node.kind {
        NodeKind::Operation(operation) => {
            matches!(operation.op, Op::ICmp | Op::PtrToInt)
                && has_result_type(operation.operands[0])
        }
        _ => false,
    });
    in_nodes
        || rule.exprs.iter().any(|expr| match expr.kind {
            ExprKind::Fact(fact, operand, _) => !fact.ignores_value() && has_result_type(operand),
            _ => false,
        })
}
