//! Lowers the left side of a rule.

use super::operations::head;
use super::{Deferred, Entry, Lowered, Lowering, Scoped};
use crate::error::Checked;
use crate::syntax::{Call, Definition, TermKind};
use crate::{ExprId, ExprKind, Kinds, NodeId, NodeKind};

/// This is a placeholder until the pattern has bound the names that the expression uses.
const PENDING: ExprId = ExprId(u16::MAX);

impl<'a> Lowering<'a, '_> {
    /// Lowers the pattern of a rule or of a definition.
    pub(super) fn whole_pattern(&mut self, at: Scoped<'a>) -> Checked<NodeId> {
        let mut pending = vec![at.term];
        while let Some(term) = pending.pop() {
            match &term.kind {
                TermKind::Bind(name, inner) => {
                    self.require_new(name, at.inner(term))?;
                    self.set(name, at.scope, Entry::Subpattern(at.inner(inner)));
                    pending.push(inner);
                }
                TermKind::Typed(inner, _) => pending.push(inner),
                TermKind::Call(call) => pending.extend(call.arguments.iter().rev()),
                _ => {}
            }
        }
        self.pattern(at)
    }

    fn pattern(&mut self, at: Scoped<'a>) -> Checked<NodeId> {
        self.nested(at.term.span, |this| match &at.term.kind {
            TermKind::Name(path) if path.len() == 1 => this.pattern_name(path[0], at),
            TermKind::Call(call) => this.pattern_call(call, at),
            TermKind::Bind(name, _) => this.pattern_name(name, at),
            TermKind::Typed(inner, name) => {
                let node = this.pattern(at.inner(inner))?;
                this.annotate(this.node_type(node), name, at)?;
                Ok(node)
            }
            _ => this.pattern_literal(NodeKind::Literal(PENDING), at),
        })
    }

    fn pattern_literal(&mut self, kind: NodeKind, at: Scoped<'a>) -> Checked<NodeId> {
        let ty = self.types.fresh(Kinds::SCALAR);
        let node = self.add_node(kind, ty, at.term.span)?;
        self.deferred.push(Deferred::Literal(node, at));
        Ok(node)
    }

    fn pattern_name(&mut self, name: &'a str, at: Scoped<'a>) -> Checked<NodeId> {
        let span = at.term.span;
        match self.lookup(name, at.scope) {
            Some(Entry::Argument(argument)) => {
                let node = self.pattern(argument)?;
                if !matches!(self.nodes[node.index()].kind, NodeKind::Literal(_)) {
                    self.set(name, at.scope, Entry::Done(Lowered::Node(node)));
                }
                Ok(node)
            }
            Some(Entry::Subpattern(inner)) => {
                let node = self.pattern(inner)?;
                self.bind(name, at, Lowered::Node(node));
                Ok(node)
            }
            Some(Entry::Binding(bound)) if matches!(bound.term.kind, TermKind::Name(_)) => {
                self.pattern(bound)
            }
            Some(Entry::Done(Lowered::Node(node))) => {
                if self.nodes[node.index()].kind != NodeKind::Constant {
                    return Ok(node);
                }
                // Two equal constants may differ in which of their lanes are poison.
                let ty = self.node_type(node);
                let value = self.add_expr(ExprKind::Constant(node), ty);
                self.add_node(NodeKind::Literal(value), ty, span)
            }
            Some(_) => self.pattern_literal(NodeKind::Literal(PENDING), at),
            None if name == "undef" => span.fail("say which value to choose, as in `undef(0)`"),
            None if name == "poison" => {
                let ty = self.types.fresh(Kinds::ANY);
                self.add_node(NodeKind::Poison, ty, span)
            }
            None if self.is_global(name, span) => {
                self.pattern_literal(NodeKind::Literal(PENDING), at)
            }
            None => {
                let (kind, kinds) = match name.starts_with(char::is_uppercase) {
                    true => (NodeKind::Constant, Kinds::SCALAR),
                    false => (NodeKind::Variable, Kinds::ANY),
                };
                let ty = self.types.fresh(kinds);
                let node = self.add_node(kind, ty, span)?;
                if name != "_" {
                    self.bind(name, at, Lowered::Node(node));
                }
                Ok(node)
            }
        }
    }

    fn pattern_call(&mut self, call: &'a Call<'a>, at: Scoped<'a>) -> Checked<NodeId> {
        let span = at.term.span;
        if !call.flags.is_empty() {
            return span.fail("a pattern requires a flag with a dot, as in `add.nsw`");
        }
        if let Some(head) = head(&call.path, span)? {
            self.check_arity(&head, call.arguments.len(), span)?;
            let arguments = call.arguments.iter().map(|term| self.pattern(at.inner(term)));
            let arguments = arguments.collect::<Checked<Vec<_>>>()?;
            return self.operation(&head, &arguments, span);
        }
        match (call.path.as_slice(), call.arguments.as_slice()) {
            ([name @ ("value" | "overflow")], [pair]) => {
                let pair = self.pattern(at.inner(pair))?;
                self.field(name, pair, span)
            }
            (["undef"], [chosen]) => {
                self.pattern_literal(NodeKind::Undef(PENDING), at.inner(chosen))
            }
            ([name], _)
                if let Some(all) =
                    self.definitions.get(name, span).filter(|all| all[0].is_pattern) =>
            {
                let alternative = all[self.choose(all.len())];
                self.named_pattern(alternative, call, at)
            }
            _ => self.pattern_literal(NodeKind::Literal(PENDING), at),
        }
    }

    fn choose(&mut self, count: usize) -> usize {
        if self.choices_made == self.choices.len() {
            self.choices.push((0, count));
        }
        self.choices_made += 1;
        self.choices[self.choices_made - 1].0
    }

    fn named_pattern(
        &mut self,
        definition: &'a Definition<'a>,
        call: &'a Call<'a>,
        at: Scoped<'a>,
    ) -> Checked<NodeId> {
        let scope = self.enter(definition, &call.arguments, at)?;
        let node = self.whole_pattern(Scoped { term: &definition.body, scope })?;
        self.defer_conditions(&definition.clauses, scope);
        for (name, term) in &definition.clauses.bindings {
            if let Some(index) = definition.parameters.iter().position(|found| found == name) {
                self.bind_output(at.inner(&call.arguments[index]), Scoped { term, scope });
            }
        }
        Ok(node)
    }

    /// Gives a new name the value that a named pattern computed. Anything else must equal it.
    fn bind_output(&mut self, mut target: Scoped<'a>, value: Scoped<'a>) {
        while let TermKind::Name(path) = &target.term.kind
            && let &[name] = path.as_slice()
        {
            match self.lookup(name, target.scope) {
                Some(Entry::Argument(outer)) => target = outer,
                None if name == "_" => return,
                None if !self.is_global(name, target.term.span) => {
                    return self.set(name, target.scope, Entry::Binding(value));
                }
                _ => break,
            }
        }
        self.deferred.push(Deferred::Equal(target, value));
    }
}
