//! Lowers the right side of a rule and its conditions, where a term is a value or a constant.

use theriac_base::{Flags, Op};

use super::operations::{Head, flag_of, head, predicate_code};
use super::{Entry, Lowered, Lowering, Scoped};
use crate::error::{Checked, Span};
use crate::syntax::{Call, TermKind};
use crate::{ExprId, ExprKind, Kinds, NodeId, NodeKind};

impl<'a> Lowering<'a, '_> {
    pub(super) fn value(&mut self, at: Scoped<'a>) -> Checked<Lowered> {
        let span = at.term.span;
        self.nested(span, |this| {
            let expr = match &at.term.kind {
                TermKind::Name(path) => return this.value_name(path, at),
                TermKind::Call(call) => return this.value_call(call, at),
                TermKind::Bind(name, inner) => {
                    let lowered = this.value(at.inner(inner))?;
                    this.require_new(name, at)?;
                    this.bind(name, at, lowered);
                    return Ok(lowered);
                }
                TermKind::Typed(inner, name) => {
                    let lowered = this.value(at.inner(inner))?;
                    this.annotate(this.type_of(lowered), name, at)?;
                    return Ok(lowered);
                }
                &TermKind::Int(value) => this.int_literal(value),
                &TermKind::Float(value) => this.float_literal(value),
                TermKind::Prefix(operator, operand) => {
                    let operand = this.expr_of(at.inner(operand))?;
                    this.prefix(operator, operand, span)?
                }
                TermKind::Infix(operator @ ("==" | "!="), left, right)
                    if let Some(a) = this.opcode(at.inner(left)) =>
                {
                    let Some(b) = this.opcode(at.inner(right)) else {
                        return right.span.fail("expected the name of an operation");
                    };
                    this.truth_literal((a == b) == (*operator == "=="))
                }
                TermKind::Infix(operator, left, right) => {
                    let (a, b) = (this.expr_of(at.inner(left))?, this.expr_of(at.inner(right))?);
                    this.infix(operator, a, b, span)?
                }
            };
            Ok(Lowered::Expr(expr))
        })
    }

    /// The operation that a bare name stands for, as in `op == and`. Any other meaning of the name
    /// comes first.
    fn opcode(&self, at: Scoped<'a>) -> Option<Op> {
        let (TermKind::Name(path), span) = (&at.term.kind, at.term.span) else { return None };
        if self.lookup(path[0], at.scope).is_some() || self.is_global(path[0], span) {
            return None;
        }
        let head = head(path, span).ok()??;
        (head.flags.is_empty() && head.predicate.is_none()).then_some(head.op)
    }

    pub(super) fn node_of(&mut self, at: Scoped<'a>) -> Checked<NodeId> {
        let lowered = self.value(at)?;
        self.as_node(lowered, at.term.span)
    }

    fn as_node(&mut self, lowered: Lowered, span: Span) -> Checked<NodeId> {
        match lowered {
            Lowered::Node(node) => Ok(node),
            Lowered::Expr(expr) => {
                self.add_node(NodeKind::Literal(expr), self.expr_type(expr), span)
            }
        }
    }

    pub(super) fn expr_of(&mut self, at: Scoped<'a>) -> Checked<ExprId> {
        match self.value(at)? {
            Lowered::Expr(expr) => Ok(expr),
            Lowered::Node(_) => at.term.span.fail("expected a constant, but this is any value"),
        }
    }

    pub(super) fn truth_of(&mut self, at: Scoped<'a>) -> Checked<ExprId> {
        let expr = self.expr_of(at)?;
        self.types.require_int(self.expr_type(expr), 1, at.term.span)?;
        Ok(expr)
    }

    /// The node of the pattern that a term names.
    pub(super) fn matched(&mut self, at: Scoped<'a>) -> Checked<NodeId> {
        let lowered = self.value(at)?;
        self.as_matched(lowered, at.term.span)
    }

    fn as_matched(&self, lowered: Lowered, span: Span) -> Checked<NodeId> {
        match lowered {
            Lowered::Node(node) if node.index() < self.pattern_size => Ok(node),
            Lowered::Expr(expr) if let ExprKind::Constant(node) = self.exprs[expr.index()].kind => {
                Ok(node)
            }
            _ => span.fail("expected the name of something that the pattern matched"),
        }
    }

    /// Whether a bare name means the same everywhere in its file, and so cannot be a variable.
    pub(super) fn is_global(&self, name: &str, span: Span) -> bool {
        matches!(name, "true" | "false" | "null" | "int_min" | "inf" | "nan")
            || self.definitions.get(name, span).is_some_and(|all| all[0].parameters.is_empty())
    }

    fn value_name(&mut self, path: &[&'a str], at: Scoped<'a>) -> Checked<Lowered> {
        let span = at.term.span;
        let comparison = [Op::ICmp, Op::FCmp].into_iter().find(|op| op.name() == path[0]);
        let expr = match *path {
            [name] => return self.named_value(name, at),
            [_, name] if let Some(code) = comparison.and_then(|op| predicate_code(op, name)) => {
                let ty = self.types.int(4);
                self.add_expr(ExprKind::Int(code.into()), ty)
            }
            [name, flag] if let Some(flags) = Flags::from_name(flag) => {
                let lowered = self.named_value(name, at)?;
                let node = self.as_matched(lowered, span)?;
                let mut all = self.truth_literal(true);
                for (flag, _) in flags.iter() {
                    let has = self.has_flag(node, flag);
                    all = if flag == flags { has } else { self.infix("&&", all, has, span)? };
                }
                all
            }
            _ => {
                return span
                    .fail("expected a flag such as `x.nsw`, or a predicate such as `icmp.eq`");
            }
        };
        Ok(Lowered::Expr(expr))
    }

    fn named_value(&mut self, name: &'a str, at: Scoped<'a>) -> Checked<Lowered> {
        let span = at.term.span;
        let lowered = match self.lookup(name, at.scope) {
            Some(Entry::Done(lowered)) => lowered,
            Some(Entry::Argument(term) | Entry::Binding(term)) => {
                let lowered = self.value(term)?;
                self.set(name, at.scope, Entry::Done(lowered));
                lowered
            }
            Some(Entry::Subpattern(_)) => return span.fail(format!("`{name}` is never matched")),
            Some(Entry::Type(_)) => return span.fail(format!("`{name}` is a type")),
            None => Lowered::Expr(match name {
                "true" | "false" => self.truth_literal(name == "true"),
                "null" => self.int_literal(0),
                "inf" => self.float_literal(f64::INFINITY),
                "nan" => self.float_literal(f64::from_bits(0x7ff8 << 48)),
                "int_min" => {
                    let ty = self.types.fresh(Kinds::INT_OR_POINTER);
                    self.add_expr(ExprKind::SignedMin, ty)
                }
                "poison" => {
                    let ty = self.types.fresh(Kinds::ANY);
                    return self.add_node(NodeKind::Poison, ty, span).map(Lowered::Node);
                }
                _ if let Some(&[definition, ..]) = self.definitions.get(name, span)
                    && definition.parameters.is_empty() =>
                {
                    let scope = self.enter(definition, &[], at)?;
                    return self.value(Scoped { term: &definition.body, scope });
                }
                _ => return span.fail(format!("nothing binds `{name}`")),
            }),
        };
        Ok(match lowered {
            Lowered::Node(node) if self.nodes[node.index()].kind == NodeKind::Constant => {
                Lowered::Expr(self.add_expr(ExprKind::Constant(node), self.node_type(node)))
            }
            _ => lowered,
        })
    }

    fn has_flag(&mut self, node: NodeId, flag: Flags) -> ExprId {
        match &self.nodes[node.index()].kind {
            NodeKind::Operation(operation) if operation.op.allowed_flags().contains(flag) => {
                let ty = self.types.int(1);
                self.add_expr(ExprKind::Flag(node, flag), ty)
            }
            _ => self.truth_literal(false),
        }
    }

    fn value_call(&mut self, call: &'a Call<'a>, at: Scoped<'a>) -> Checked<Lowered> {
        let span = at.term.span;
        if let Some(head) = head(&call.path, span)? {
            return self.new_operation(&head, call, at);
        }
        let (&[name], []) = (call.path.as_slice(), call.flags.as_slice()) else {
            return span.fail(format!("`{}` is not an operation", call.path.join(".")));
        };
        let node = match (name, call.arguments.as_slice()) {
            _ if let Some(all) = self.definitions.get(name, span) => {
                let scope = self.enter(all[0], &call.arguments, at)?;
                return self.value(Scoped { term: &all[0].body, scope });
            }
            ("value" | "overflow", [pair]) => {
                let pair = self.node_of(at.inner(pair))?;
                self.field(name, pair, span)?
            }
            ("pair", [value, overflow]) => {
                let value = self.node_of(at.inner(value))?;
                let overflow = self.node_of(at.inner(overflow))?;
                self.types.require_int(self.node_type(overflow), 1, span)?;
                if self.is_pair(value) || self.is_pair(overflow) {
                    return span.fail("a pair cannot hold a pair");
                }
                self.add_node(NodeKind::Pair(value, overflow), self.node_type(value), span)?
            }
            ("weaken", [operation]) => {
                let node = self.matched(at.inner(operation))?;
                if !matches!(self.nodes[node.index()].kind, NodeKind::Operation(_)) {
                    return span.fail("only a matched operation can be weakened");
                }
                self.add_node(NodeKind::Weaken(node), self.node_type(node), span)?
            }
            _ => return self.function(name, &call.arguments, at).map(Lowered::Expr),
        };
        Ok(Lowered::Node(node))
    }

    fn new_operation(
        &mut self,
        head: &Head,
        call: &'a Call<'a>,
        at: Scoped<'a>,
    ) -> Checked<Lowered> {
        let span = at.term.span;
        let arguments = call.arguments.iter().map(|term| self.value(at.inner(term)));
        let arguments = arguments.collect::<Checked<Vec<_>>>()?;
        let constants = arguments.iter().map(|argument| match argument {
            Lowered::Expr(expr) => Some(*expr),
            Lowered::Node(_) => None,
        });
        if let Some(constants) = constants.collect::<Option<Vec<_>>>()
            && let Some(expr) = self.constant_operation(head, &constants, span)?
        {
            return Ok(Lowered::Expr(expr));
        }
        self.check_arity(head, arguments.len(), span)?;
        let arguments = arguments.into_iter().map(|argument| self.as_node(argument, span));
        let arguments = arguments.collect::<Checked<Vec<_>>>()?;
        let flags_if = self.conditional_flags(head.op, call, at)?;
        let node = self.operation(head, &arguments, span)?;
        if let NodeKind::Operation(operation) = &mut self.nodes[node.index()].kind {
            operation.flags_if = flags_if;
        }
        Ok(Lowered::Node(node))
    }

    /// Lowers the flags in square brackets. A later entry overrides an earlier one.
    fn conditional_flags(
        &mut self,
        op: Op,
        call: &'a Call<'a>,
        at: Scoped<'a>,
    ) -> Checked<Vec<(Flags, ExprId)>> {
        let mut flags_if: Vec<(Flags, ExprId)> = Vec::new();
        for (name, term) in &call.flags {
            let flags = name.map_or(Ok(op.allowed_flags()), |name| flag_of(op, name, term.span))?;
            for (flag, _) in flags.iter() {
                let condition = match name {
                    Some(_) => self.truth_of(at.inner(term))?,
                    None => self.copied_flag(flag, at.inner(term))?,
                };
                flags_if.retain(|entry| entry.0 != flag);
                flags_if.push((flag, condition));
            }
        }
        Ok(flags_if)
    }

    /// Whether `flag` is in a set such as `a & b | c`.
    fn copied_flag(&mut self, flag: Flags, at: Scoped<'a>) -> Checked<ExprId> {
        self.nested(at.term.span, |this| match &at.term.kind {
            TermKind::Infix(operator @ ("&" | "|"), left, right) => {
                let left = this.copied_flag(flag, at.inner(left))?;
                let right = this.copied_flag(flag, at.inner(right))?;
                this.infix(operator, left, right, at.term.span)
            }
            _ => {
                let node = this.matched(at)?;
                Ok(this.has_flag(node, flag))
            }
        })
    }
}
