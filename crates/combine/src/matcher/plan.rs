//! Works out what a rule's result needs, decides whether it pays, and builds it.

use smallvec::SmallVec;
use theriac_analysis::fold_constant;
use theriac_base::{ApInt, Flags, FloatPredicate, Op};
use theriac_ir::{
    Attr, AttrKind, CallAttrs, CallSite, CallSiteId, Detail, Editor, MetadataKind, TailKind, Type,
    Value, is_float_operation,
};
use theriac_rules::{
    ExprId, NodeId, NodeKind, Operation, ends_with_immediate, gives_pair, int_predicate,
};

use super::{Match, Miss};

/// A value with more uses than this is taken to outlive the rewrite.
const MAX_USES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Operand {
    Existing(Value),
    /// An index into the steps.
    New(usize),
}

struct Step {
    op: Op,
    ty: Type,
    flags: Flags,
    detail: Detail,
    operands: SmallVec<[Operand; 3]>,
}

/// A rule's result, which no longer borrows the function.
pub(crate) struct Rewrite {
    pub rule: u32,
    steps: Vec<Step>,
    weakened: Vec<Value>,
    result: Operand,
}

struct Planner<'p, 'm, 'a> {
    found: &'p mut Match<'m, 'a>,
    rewrite: Rewrite,
    /// A type with the lanes of the matched instruction.
    shape: Type,
    planned: SmallVec<[(NodeId, Operand); 4]>,
}

impl Rewrite {
    /// The result, if it is there without any change to the function.
    pub fn existing_value(&self) -> Option<Value> {
        match self.result {
            Operand::Existing(value) if self.weakened.is_empty() => Some(value),
            _ => None,
        }
    }

    /// Builds the result before `root`, which is left in place.
    pub fn build(&self, editor: &mut Editor, root: Value) -> Value {
        for &inst in &self.weakened {
            editor.drop_poison_generating(inst);
            editor.set_flags(inst, Flags::NONE);
        }
        let mut built: SmallVec<[Value; 8]> = SmallVec::new();
        let value_of = |built: &[Value], operand| match operand {
            Operand::Existing(value) => value,
            Operand::New(index) => built[index],
        };
        for step in &self.steps {
            let operands: SmallVec<[Value; 3]> =
                step.operands.iter().map(|&operand| value_of(&built, operand)).collect();
            let inst =
                editor.before(root).build(step.op, step.ty, step.flags, step.detail, &operands);
            copy_select_metadata(editor, inst, root);
            built.push(inst);
        }
        value_of(&built, self.result)
    }
}

/// A new select keeps the branch weights and `!unpredictable` of the old instruction or of its
/// operand, if that is a select on the same condition.
fn copy_select_metadata(editor: &mut Editor, new: Value, old: Value) {
    if editor.op(new) != Op::Select {
        return;
    }
    let is_alike = |&value: &Value| {
        editor.op(value) == Op::Select && editor.operand(value, 0) == editor.operand(new, 0)
    };
    if let Some(old) = [old].iter().chain(editor.operands(old)).copied().find(is_alike) {
        for kind in [MetadataKind::PROF, MetadataKind::UNPREDICTABLE] {
            editor.set_attachment(new, kind, editor.attachment(old, kind));
        }
    }
}

impl Match<'_, '_> {
    #[inline(never)]
    pub(super) fn plan(&mut self) -> Result<Rewrite, Miss> {
        let (rule, root) = (self.rule, self.root);
        let shape = if gives_pair(root.op) { self.view.ty(root.operands[0]) } else { root.ty };
        let result = Operand::Existing(Value::FALSE);
        let rewrite =
            Rewrite { rule: self.form.rule, steps: Vec::new(), weakened: Vec::new(), result };
        let mut planner = Planner { found: self, rewrite, shape, planned: SmallVec::new() };
        let result = match rule.node(rule.result).kind {
            NodeKind::Poison => Operand::Existing(planner.found.view.cx.poison(root.ty)),
            _ => planner.node(rule.result, shape.is_vector()).ok_or(Miss::Result)?,
        };
        let rewrite = Rewrite { result, ..planner.rewrite };
        if !self.is_allowed(&rewrite) {
            return Err(Miss::Forbidden);
        }
        let added = rewrite.steps.len();
        if added > 1 && !rule.marks.grows {
            // A hypothetical instruction is taken to be the only user of its operands.
            let removed = root.inst.map_or(1 + root.operands.len(), |_| self.count_dying(&rewrite));
            if added > removed {
                return Err(Miss::Cost { added, removed });
            }
        }
        Ok(rewrite)
    }

    /// Checks what a proof does not see: the function's attributes, and non-integral pointers.
    fn is_allowed(&self, rewrite: &Rewrite) -> bool {
        let (rule, view) = (self.rule, self.view);
        let matched = || rule.pattern_ids().filter_map(|id| rule.node(id).kind.op());
        let mut floats =
            rewrite.steps.iter().map(|step| step.op).filter(|&op| is_float_operation(op));
        let is_float_code =
            || matched().any(is_float_operation) && matched().all(|op| op != Op::BitCast);
        let is_address = |&ty: &Type| !ty.is_pointer() || view.cx.is_plain_address(ty);
        let is_cast = |op| matches!(op, Op::PtrToInt | Op::IntToPtr);
        floats.all(|op| !view.is_strict(op) && (view.may_introduce_floats() || is_float_code()))
            && (self.types.iter().all(is_address)
                || !matched().chain(rewrite.steps.iter().map(|step| step.op)).any(is_cast))
    }

    /// How many instructions fewer the function has once `rewrite` is built.
    pub(super) fn savings(&self, rewrite: &Rewrite) -> isize {
        self.count_dying(rewrite) as isize - rewrite.steps.len() as isize
    }

    /// How many of the matched instructions nothing would use afterwards.
    fn count_dying(&self, rewrite: &Rewrite) -> usize {
        let is_kept = |value| {
            let value = Operand::Existing(value);
            rewrite.result == value
                || rewrite.steps.iter().any(|step| step.operands.contains(&value))
        };
        let mut dying: SmallVec<[Value; 8]> = self.root.inst.into_iter().collect();
        for id in self.rule.pattern_ids().rev().skip(1) {
            let value = self.values[id.index()];
            let mut users = self.view.users(value).enumerate();
            if self.rule.node(id).kind.op().is_some()
                && !dying.contains(&value)
                && !is_kept(value)
                && users.all(|(count, user)| count < MAX_USES && dying.contains(&user))
            {
                dying.push(value);
            }
        }
        dying.len()
    }
}

impl Planner<'_, '_, '_> {
    fn type_of(&self, id: NodeId, is_vector: bool) -> Type {
        let lane = self.found.types[self.found.rule.node(id).ty.index()];
        if is_vector { self.found.view.cx.with_scalar(self.shape, lane) } else { lane }
    }

    /// Fails where the node is a scalar but a vector is wanted, or the reverse. That happens when a
    /// scalar condition selects between vectors.
    fn node(&mut self, id: NodeId, is_vector: bool) -> Option<Operand> {
        let (rule, view) = (self.found.rule, self.found.view);
        let kind = &rule.node(id).kind;
        let ty = self.type_of(id, is_vector);
        let ty = match kind {
            NodeKind::Literal(expr) => return self.constant(*expr, ty).map(Operand::Existing),
            NodeKind::Poison => return Some(Operand::Existing(view.cx.poison(ty))),
            _ if rule.is_pair(id) => view.cx.struct_type(&[ty, view.cx.with_scalar(ty, Type::I1)]),
            _ => ty,
        };
        let earlier = self.planned.iter().find(|entry| entry.0 == id).map(|entry| entry.1);
        let operand = match *kind {
            _ if rule.in_pattern(id) => Operand::Existing(self.found.values[id.index()]),
            _ if let Some(earlier) = earlier => earlier,
            _ if let Some([condition, a, b]) = rule.choice(id) => {
                let holds = !self.uniform(condition)?.is_zero();
                self.node(if holds { a } else { b }, is_vector)?
            }
            NodeKind::Weaken(of) => {
                self.rewrite.weakened.push(self.found.values[of.index()]);
                self.node(of, is_vector)?
            }
            NodeKind::Field(pair, index) => {
                let operands = [self.node(pair, is_vector)?, self.index(index)];
                self.step(Op::ExtractValue, ty, Flags::NONE, Detail::None, &operands)
            }
            NodeKind::Pair(value, overflow) => {
                let fields = [self.node(value, is_vector)?, self.node(overflow, is_vector)?];
                let empty = Operand::Existing(view.cx.poison(ty));
                // The overflow bit goes in first, since it is usually a constant.
                [1, 0].into_iter().fold(empty, |pair, index| {
                    let operands = [pair, fields[usize::from(index)], self.index(index)];
                    self.step(Op::InsertValue, ty, Flags::NONE, Detail::None, &operands)
                })
            }
            NodeKind::Operation(ref operation) => self.operation(operation, ty, is_vector)?,
            _ => return None,
        };
        self.planned.push((id, operand));
        let found = match operand {
            Operand::Existing(value) => view.ty(value),
            Operand::New(index) => self.rewrite.steps[index].ty,
        };
        (found == ty).then_some(operand)
    }

    /// A call that stands in for a matched one keeps its `tail`, unless it is a new integer
    /// computation, as in opt. In a `strictfp` function, every call must say so too.
    fn call_site(&self, op: Op, first: Operand) -> CallSiteId {
        let (rule, view) = (self.found.rule, self.found.view);
        let same = rule
            .pattern_ids()
            .rev()
            .find(|&id| rule.node(id).kind.op() == Some(op) && self.found.is_bound(id));
        let is_edit = |&id: &NodeId| {
            let call = self.found.values[id.index()];
            id == rule.root && rule.node(rule.result).kind.op() == Some(op) && !gives_pair(op)
                || is_float_operation(op)
                || view.operands(call).first().is_some_and(|&old| first == Operand::Existing(old))
        };
        let tail =
            same.filter(is_edit).and_then(|id| view.call_site(self.found.values[id.index()]));
        let tail = tail.map(|site| site.tail).filter(|&tail| tail == TailKind::Tail);
        let is_strict = view.function_has(AttrKind::StrictFP);
        if tail.is_none() && !is_strict {
            return CallSiteId::PLAIN;
        }
        let mut site = CallSite { tail: tail.unwrap_or(TailKind::None), ..CallSite::default() };
        if is_strict {
            let function = view.cx.attr_set(vec![Attr::Flag(AttrKind::StrictFP)]);
            site.attributes = view.cx.attr_list(CallAttrs { function, ..CallAttrs::default() });
        }
        view.cx.intern_call_site(site)
    }

    fn index(&self, index: u8) -> Operand {
        Operand::Existing(self.found.view.cx.small_int(Type::I32, index.into()))
    }

    /// Whether a matched scalar goes into this node, other than as a condition.
    fn is_scalar(&self, id: NodeId) -> bool {
        let (rule, view) = (self.found.rule, self.found.view);
        let mut reached = 1u64 << id.0;
        rule.node_ids().rev().any(|id| {
            let kind = &rule.node(id).kind;
            if reached >> id.0 & 1 == 0 || matches!(kind, NodeKind::Literal(_)) {
                return false;
            }
            if rule.in_pattern(id) && !rule.is_pair(id) {
                return !view.ty(self.found.values[id.index()]).is_vector();
            }
            let skipped = usize::from(kind.op() == Some(Op::Select));
            kind.operands()[skipped..].iter().for_each(|operand| reached |= 1 << operand.0);
            false
        })
    }

    fn operation(&mut self, operation: &Operation, ty: Type, is_vector: bool) -> Option<Operand> {
        let op = operation.op;
        let mut operands: SmallVec<[Operand; 3]> = SmallVec::new();
        for (index, &operand) in operation.operands.iter().enumerate() {
            let is_scalar = match index {
                0 => is_vector && op == Op::Select && self.is_scalar(operand),
                _ => ends_with_immediate(op) || op == Op::Powi,
            };
            operands.push(self.node(operand, is_vector && !is_scalar)?);
        }
        let mut flags = operation.flags;
        for &(flag, condition) in &operation.flags_if {
            let mut lanes = self.found.live_lanes();
            flags |= flag.when(lanes.all(|lane| self.found.holds_in_lane(lane, condition)));
        }
        if op == Op::Select && !self.found.view.cx.supports_fast_math(ty) {
            flags = Flags::NONE;
        }
        let code = match operation.predicate {
            Some(predicate) => self.uniform(predicate)?.low_u64() as u8,
            None => 0,
        };
        let detail = match op {
            Op::ICmp => Detail::IntCompare(int_predicate(code)?),
            Op::FCmp => Detail::FloatCompare(FloatPredicate::from_outcomes(code)),
            _ if op.is_intrinsic() => Detail::Call(self.call_site(op, operands[0])),
            _ => Detail::None,
        };
        Some(self.step(op, ty, flags, detail, &operands))
    }

    fn step(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        detail: Detail,
        operands: &[Operand],
    ) -> Operand {
        let existing = operands.iter().map(|operand| match operand {
            Operand::Existing(value) => Some(*value),
            Operand::New(_) => None,
        });
        if let Some(values) = existing.collect::<Option<SmallVec<[Value; 3]>>>()
            && let Some(folded) = fold_constant(self.found.view, op, ty, flags, detail, &values)
        {
            return Operand::Existing(folded);
        }
        self.rewrite.steps.push(Step { op, ty, flags, detail, operands: operands.into() });
        Operand::New(self.rewrite.steps.len() - 1)
    }

    /// The value of a literal, if it is the same in all lanes.
    fn uniform(&mut self, id: NodeId) -> Option<ApInt> {
        match self.found.rule.node(id).kind {
            NodeKind::Literal(expr) => self.uniform_value(expr),
            _ => None,
        }
    }

    fn uniform_value(&mut self, expr: ExprId) -> Option<ApInt> {
        let mut lanes = self.found.live_lanes();
        let first = self.found.in_lane(lanes.next()?, expr);
        lanes.all(|lane| self.found.in_lane(lane, expr) == first).then_some(first)
    }

    fn constant(&mut self, expr: ExprId, ty: Type) -> Option<Value> {
        let cx = self.found.view.cx;
        let lane_type = cx.scalar_type(ty);
        let scalar = |bits: ApInt| match lane_type {
            _ if lane_type.is_int() => Some(cx.scalar_int(&bits)),
            _ if lane_type.is_float() => Some(cx.float(lane_type, bits)),
            _ => bits.is_zero().then(|| cx.zero(lane_type)),
        };
        if let Some(bits) = self.uniform_value(expr) {
            return Some(cx.splat(ty, scalar(bits)?));
        }
        let mut lanes = vec![cx.poison(lane_type); cx.lanes(ty)? as usize];
        for lane in self.found.live_lanes() {
            lanes[lane as usize] = scalar(self.found.in_lane(lane, expr))?;
        }
        Some(cx.aggregate(ty, &lanes))
    }
}
