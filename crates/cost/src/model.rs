//! Dispatches each instruction to the part of the model that prices it.

use crate::operand::Operand;
use crate::{Cost, CostKind, Feature, Legal, Shape, Table, Target};
use theriac_base::{Op, OpClass};
use theriac_ir::{Detail, Type, Value, View};

/// Branches cost no throughput: they are assumed to be predicted.
pub(crate) const CONTROL_FLOW: Cost = Cost([0, 1, 1, 1]);
/// Calls to these become an instruction or two.
const INLINED_LIBRARY_CALLS: &str = "copysign fabs fmin fmax sin cos tan asin acos atan atan2 sinh \
    cosh tanh sqrt exp10 pow exp2";
const INLINED_EXACT_NAMES: &str = "floor floorf ceil round ffs ffsl abs labs llabs";

#[doc(alias("TargetTransformInfo", "TTI"))]
#[derive(Clone, Copy)]
pub struct Model<'a> {
    table: &'a Table,
    pub target: Target,
}

impl Model<'static> {
    pub fn new(target: Target) -> Model<'static> {
        Model { table: Table::x86(), target }
    }
}

impl<'a> Model<'a> {
    pub fn with_table(table: &'a Table, target: Target) -> Model<'a> {
        Model { table, target }
    }

    /// Returns the cost of an instruction, or `None` if x86 cannot do it, as with scalable vectors.
    #[doc(alias = "getInstructionCost")]
    pub fn instruction(self, view: View<'_>, inst: Value) -> Option<Cost> {
        let (op, operands) = (view.op(inst), view.operands(inst));
        let shape = |value| Shape::of(view.cx, view.ty(value));
        Some(match op {
            Op::Phi | Op::ExtractValue | Op::Freeze => Cost::FREE,
            Op::Ret | Op::Br | Op::CondBr | Op::Switch | Op::InsertValue => CONTROL_FLOW,
            Op::Alloca => {
                let is_static = view.block_of(inst) == Some(view.entry())
                    && view.cx.int_value(operands[0]).is_some();
                Cost::flat((!is_static).into())
            }
            Op::Load | Op::Store => self.access(view, inst)?,
            Op::GetElementPtr => self.address(view, inst),
            Op::Call | Op::Invoke | Op::CallBr => match view.other_intrinsic_name(inst) {
                Some(_) if op == Op::Call => self.named_intrinsic(view, inst)?,
                _ => call(view, inst),
            },
            Op::FNeg => self.arithmetic(op, shape(inst)?, Operand::ANY),
            Op::ICmp | Op::FCmp => {
                let right = Operand::of(view, operands[1]);
                match view.detail(inst) {
                    Detail::IntCompare(predicate) => {
                        self.icmp(predicate, shape(operands[0])?, right)
                    }
                    _ => self.fcmp(view.float_predicate(inst)?, shape(operands[0])?),
                }
            }
            Op::Select => self.select_instruction(view, inst)?,
            Op::ExtractElement | Op::InsertElement => self.lane_instruction(view, inst)?,
            Op::ShuffleVector => self.shuffle_instruction(view, inst)?,
            _ => match op.class() {
                OpClass::Binary => self.binary_instruction(view, inst)?,
                OpClass::Cast => self.cast_instruction(view, inst)?,
                OpClass::PureIntrinsic | OpClass::EffectIntrinsic => self.intrinsic(view, inst)?,
                _ => Cost::BASIC,
            },
        })
    }

    fn select_instruction(self, view: View<'_>, select: Value) -> Option<Cost> {
        let (cx, ty) = (view.cx, view.ty(select));
        if ty.is_aggregate() {
            return Some(Cost::BASIC);
        }
        let shape = Shape::of(cx, ty)?;
        let [condition, if_true, if_false] = view.matches(select, Op::Select)?;
        let is_logical = view.ty(condition) == ty
            && (cx.is_zero(if_false) || cx.splat_value(if_true) == Some(Value::TRUE));
        Some(if is_logical {
            self.arithmetic(Op::And, shape, Operand::ANY)
        } else {
            self.select(shape)
        })
    }

    pub(crate) fn has(self, feature: Feature) -> bool {
        self.target.has(feature)
    }

    pub(crate) fn legal(self, shape: Shape) -> Legal {
        shape.legalize(self.target)
    }

    /// Looks up the cost of an operation on the registers that `shape` is legalized to.
    pub(crate) fn measured(self, operation: &str, shape: Shape) -> Option<Cost> {
        let Legal { parts, part, register } = self.legal(shape);
        let row = self.table.find(self.target.features, operation, &[part, register])?;
        Some(row.for_parts(parts))
    }

    /// Looks up the cost of an operation on `shape` itself, whether or not it is legal.
    pub(crate) fn measured_exactly(self, operation: &str, shape: Shape) -> Option<Cost> {
        self.table.find(self.target.features, operation, &[shape]).map(|row| row.first)
    }

    /// Prices an operation that takes `each` cycles for each register.
    pub(crate) fn per_register(self, shape: Shape, each: u32) -> Cost {
        Cost::BASIC.with(CostKind::Throughput, i64::from(self.legal(shape).parts) * i64::from(each))
    }
}

fn call(view: View<'_>, call: Value) -> Cost {
    let Some(callee) = view.called_function(call) else {
        return Cost::BASIC * view.operands(call).len() as u32;
    };
    let name = str::from_utf8(&callee.name).unwrap_or_default();
    let has_type_suffix = |stem| matches!(name.strip_prefix(stem), Some("" | "f" | "l"));
    let is_inlined = !callee.linkage.is_local()
        && (INLINED_LIBRARY_CALLS.split_ascii_whitespace().any(has_type_suffix)
            || INLINED_EXACT_NAMES.split(' ').any(|known| known == name)
            || name.starts_with("llvm."));
    let params = view.cx.signature(callee.value_type).map_or(0, |signature| signature.params.len());
    if is_inlined { Cost::BASIC } else { Cost::BASIC * (params as u32 + 1) }
}

/// Returns the shapes of an instruction's arguments that are vectors in registers, each value once.
pub(crate) fn variable_vectors(view: View<'_>, call: Value) -> Vec<Shape> {
    let arguments = view.call_arguments(call);
    let is_new =
        |&(index, value): &(usize, &Value)| value.is_local() && !arguments[..index].contains(value);
    let types = arguments.iter().enumerate().filter(is_new).map(|(_, &value)| view.ty(value));
    types.filter(|&ty| Type::is_vector(ty)).filter_map(|ty| Shape::of(view.cx, ty)).collect()
}
