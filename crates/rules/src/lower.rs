//! Turns the text of a rule into checked rules, one for each choice among its patterns'
//! alternatives.

mod constants;
mod finish;
mod operations;
mod patterns;
mod types;
mod values;

use crate::definitions::Definitions;
use crate::error::{Checked, Span};
use crate::syntax::{Clauses, Definition, Member, RuleText, Term};
use crate::{
    Condition, Constraint, Expr, ExprId, ExprKind, MAX_INSTANCES, Node, NodeId, NodeKind, Rule,
    Source, TypeId,
};
pub use operations::{is_lane_wise, spelling};
use types::Types;

const MAX_NODES: usize = 64;
const MAX_STEPS: u32 = 10_000;
const MAX_DEPTH: u32 = 128;

#[derive(Clone, Copy)]
enum Lowered {
    Node(NodeId),
    Expr(ExprId),
}

/// A term, with the scope that its names belong to.
#[derive(Clone, Copy)]
struct Scoped<'a> {
    term: &'a Term<'a>,
    scope: usize,
}

impl<'a> Scoped<'a> {
    fn inner(self, term: &'a Term<'a>) -> Scoped<'a> {
        Scoped { term, scope: self.scope }
    }
}

/// What a name stands for. Terms are lowered at their first use.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Argument(Scoped<'a>),
    Binding(Scoped<'a>),
    /// The term after `name @` in a pattern. The name may be used before it.
    Subpattern(Scoped<'a>),
    Done(Lowered),
    Type(TypeId),
}

/// Work that has to wait until the whole pattern has bound its names.
enum Deferred<'a> {
    Literal(NodeId, Scoped<'a>),
    Condition(Scoped<'a>, bool),
    Equal(Scoped<'a>, Scoped<'a>),
}

struct Lowering<'a, 'c> {
    sources: &'a [Source<'a>],
    definitions: &'a Definitions<'a>,
    /// For each named pattern met so far, this has the alternative taken and how many there are.
    choices: &'c mut Vec<(usize, usize)>,
    choices_made: usize,
    scopes: Vec<Vec<(&'a str, Entry<'a>)>>,
    deferred: Vec<Deferred<'a>>,
    types: Types,
    constraints: Vec<Constraint>,
    nodes: Vec<Node>,
    node_spans: Vec<Span>,
    pattern_size: usize,
    exprs: Vec<Expr>,
    conditions: Vec<Condition>,
    steps: u32,
    depth: u32,
}

pub(crate) fn lower_rule<'a>(
    text: &'a RuleText<'a>,
    definitions: &'a Definitions<'a>,
    sources: &'a [Source<'a>],
) -> Checked<Vec<Rule>> {
    let mut rules = Vec::new();
    for member in &text.members {
        let (first, mut choices) = (rules.len(), Vec::new());
        loop {
            let mut rule = Lowering::new(sources, definitions, &mut choices).rule(text, member)?;
            while choices.last().is_some_and(|&(taken, count)| taken + 1 == count) {
                choices.pop();
            }
            if rules.len() > first || !choices.is_empty() {
                let numbered = format!("{} #{}", member.label, rules.len() - first + 1);
                rule.instance = numbered.trim_start().to_owned();
            }
            rules.push(rule);
            if rules.len() > MAX_INSTANCES {
                return text.span.fail(format!("this rule has more than {MAX_INSTANCES} forms"));
            }
            let Some((taken, _)) = choices.last_mut() else { break };
            *taken += 1;
        }
    }
    Ok(rules)
}

impl<'a, 'c> Lowering<'a, 'c> {
    fn new(
        sources: &'a [Source<'a>],
        definitions: &'a Definitions<'a>,
        choices: &'c mut Vec<(usize, usize)>,
    ) -> Self {
        Lowering {
            sources,
            definitions,
            choices,
            choices_made: 0,
            scopes: Vec::new(),
            deferred: Vec::new(),
            types: Types::default(),
            constraints: Vec::new(),
            nodes: Vec::new(),
            node_spans: Vec::new(),
            pattern_size: 0,
            exprs: Vec::new(),
            conditions: Vec::new(),
            steps: 0,
            depth: 0,
        }
    }

    fn rule(mut self, text: &RuleText, member: &'a Member<'a>) -> Checked<Rule> {
        let scope = self.open_scope(&member.clauses);
        let root = self.whole_pattern(Scoped { term: &member.pattern, scope })?;
        if self.nodes[root.index()].kind.op().is_none() {
            return member.pattern.span.fail("a pattern must start with an operation");
        }
        self.pattern_size = self.nodes.len();
        self.defer_conditions(&member.clauses, scope);
        for deferred in std::mem::take(&mut self.deferred) {
            self.resolve(deferred)?;
        }
        let result = self.node_of(Scoped { term: &member.result, scope })?;
        self.types.unify(self.node_type(root), self.node_type(result), member.result.span)?;
        let is_poison = self.nodes[result.index()].kind == NodeKind::Poison;
        if !is_poison && self.is_pair(root) != self.is_pair(result) {
            return member.result.span.fail("only one side is a value with an overflow bit");
        }
        self.finish(text, member, root, result)
    }

    fn resolve(&mut self, deferred: Deferred<'a>) -> Checked<()> {
        let (expr, is_legality, span) = match deferred {
            Deferred::Literal(node, at) => {
                let expr = self.expr_of(at)?;
                if let NodeKind::Literal(placeholder) | NodeKind::Undef(placeholder) =
                    &mut self.nodes[node.index()].kind
                {
                    *placeholder = expr;
                }
                return self.types.unify(self.node_type(node), self.expr_type(expr), at.term.span);
            }
            Deferred::Condition(at, is_legality) => (self.truth_of(at)?, is_legality, at.term.span),
            Deferred::Equal(left, right) => {
                let (a, b) = (self.expr_of(left)?, self.expr_of(right)?);
                (self.infix("==", a, b, left.term.span)?, true, right.term.span)
            }
        };
        let words: Vec<_> = span.text(self.sources).split_whitespace().collect();
        self.conditions.push(Condition { expr, is_legality, text: words.join(" ") });
        Ok(())
    }

    fn open_scope(&mut self, clauses: &'a Clauses<'a>) -> usize {
        let scope = self.scopes.len();
        let bindings = clauses.bindings.iter();
        self.scopes.push(
            bindings.map(|(name, term)| (*name, Entry::Binding(Scoped { term, scope }))).collect(),
        );
        scope
    }

    /// Opens the scope of a use of `definition`. A parameter that it binds itself is an output.
    fn enter(
        &mut self,
        definition: &'a Definition<'a>,
        arguments: &'a [Term<'a>],
        at: Scoped<'a>,
    ) -> Checked<usize> {
        let count = definition.parameters.len();
        if arguments.len() != count {
            return at.term.span.fail(format!("`{}` takes {count} arguments", definition.name));
        }
        let scope = self.open_scope(&definition.clauses);
        for (name, argument) in definition.parameters.iter().zip(arguments) {
            self.scopes[scope].push((name, Entry::Argument(at.inner(argument))));
        }
        Ok(scope)
    }

    fn defer_conditions(&mut self, clauses: &'a Clauses<'a>, scope: usize) {
        for (term, is_legality) in &clauses.conditions {
            self.deferred.push(Deferred::Condition(Scoped { term, scope }, *is_legality));
        }
    }

    fn lookup(&self, name: &str, scope: usize) -> Option<Entry<'a>> {
        self.scopes[scope].iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    fn set(&mut self, name: &'a str, scope: usize, entry: Entry<'a>) {
        match self.scopes[scope].iter_mut().find(|found| found.0 == name) {
            Some(found) => found.1 = entry,
            None => self.scopes[scope].push((name, entry)),
        }
    }

    fn require_new(&self, name: &str, at: Scoped<'a>) -> Checked<()> {
        match self.lookup(name, at.scope) {
            Some(_) => at.term.span.fail(format!("`{name}` is already bound")),
            None => Ok(()),
        }
    }

    fn bind(&mut self, name: &'a str, at: Scoped<'a>, lowered: Lowered) {
        if let Lowered::Node(node) = lowered
            && self.nodes[node.index()].name.is_empty()
        {
            self.nodes[node.index()].name = name.to_owned();
        }
        self.set(name, at.scope, Entry::Done(lowered));
    }

    /// Runs one step of lowering, within limits that end definitions which use themselves.
    fn nested<T>(&mut self, span: Span, step: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.steps += 1;
        self.depth += 1;
        if self.depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return span.fail("this expands without end, or to too much");
        }
        let result = step(self);
        self.depth -= 1;
        result
    }

    fn add_node(&mut self, kind: NodeKind, ty: TypeId, span: Span) -> Checked<NodeId> {
        if self.nodes.len() == MAX_NODES {
            return span.fail(format!("a rule may have at most {MAX_NODES} nodes"));
        }
        self.nodes.push(Node { kind, ty, name: String::new() });
        self.node_spans.push(span);
        Ok(NodeId(self.nodes.len() as u16 - 1))
    }

    fn add_expr(&mut self, kind: ExprKind, ty: TypeId) -> ExprId {
        self.exprs.push(Expr { kind, ty });
        ExprId(self.exprs.len() as u16 - 1)
    }

    fn node_type(&self, node: NodeId) -> TypeId {
        self.nodes[node.index()].ty
    }

    fn expr_type(&self, expr: ExprId) -> TypeId {
        self.exprs[expr.index()].ty
    }

    fn type_of(&self, lowered: Lowered) -> TypeId {
        match lowered {
            Lowered::Node(node) => self.node_type(node),
            Lowered::Expr(expr) => self.expr_type(expr),
        }
    }

    fn is_pair(&self, node: NodeId) -> bool {
        crate::is_pair(&self.nodes, node)
    }
}
