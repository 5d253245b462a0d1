//! Counts an exit by running the loop, where its condition depends on constants alone.

use super::ScalarEvolution;
use crate::{fold_constant, load_from_constant};
use smallvec::{SmallVec, smallvec};
use theriac_base::{Flags, Op};
use theriac_ir::{Loop, Value, View};

const MAX_ITERATIONS: u64 = 64;
const MAX_INSTRUCTIONS: usize = 12;

/// Instructions with their values in one iteration.
type State = SmallVec<[(Value, Value); MAX_INSTRUCTIONS]>;

impl ScalarEvolution<'_> {
    /// Returns the first iteration in which `condition` is not `holds`.
    #[doc(alias = "computeExitCountExhaustively")]
    pub(super) fn first_failure(
        &self,
        view: View,
        id: Loop,
        condition: Value,
        holds: bool,
    ) -> Option<u64> {
        let (mut needed, mut done): (SmallVec<[Value; MAX_INSTRUCTIONS]>, _) =
            (smallvec![condition], 0);
        let (mut state, mut nexts) = (State::new(), SmallVec::<[Value; 4]>::new());
        while let Some(&inst) = needed.get(done) {
            done += 1;
            (done <= MAX_INSTRUCTIONS && !self.forest.is_invariant(&view, id, inst))
                .then_some(())?;
            let operands = match self.header_phi(view, inst) {
                Some((own, start, next, _)) if own == id && start.is_constant() => {
                    state.push((inst, start));
                    nexts.push(next);
                    &[next]
                }
                _ if view.op(inst) == Op::Phi => return None,
                _ if view.op(inst).is_pure() || view.op(inst) == Op::Load => view.operands(inst),
                _ => return None,
            };
            for &operand in operands {
                if operand.is_local() && !needed.contains(&operand) {
                    needed.push(operand);
                }
            }
        }
        for iteration in 0..MAX_ITERATIONS {
            let outcome = evaluate(view, &mut state, condition)?;
            if outcome != Value::bool(holds) {
                return (outcome == Value::bool(!holds)).then_some(iteration);
            }
            let mut following = State::new();
            for (index, &next) in nexts.iter().enumerate() {
                following.push((state[index].0, evaluate(view, &mut state, next)?));
            }
            state = following;
        }
        None
    }
}

/// Folds without flags, which refines what would be poison. `None` at undef or poison.
fn evaluate(view: View, state: &mut State, value: Value) -> Option<Value> {
    let is_defined = |&constant: &Value| !view.cx.is_undef_or_poison(constant);
    if let Some(known) = state
        .iter()
        .find(|it| it.0 == value)
        .map(|it| it.1)
        .or(value.is_constant().then_some(value))
    {
        return Some(known).filter(is_defined);
    }
    let operands = view.operands(value).iter().map(|&operand| evaluate(view, state, operand));
    let operands: SmallVec<[Value; 3]> = operands.collect::<Option<_>>()?;
    let (op, ty) = (view.op(value), view.ty(value));
    let result = match op {
        // A frozen poison need not be the number that the operation gives without its flags.
        Op::Freeze => None,
        Op::Load if !view.is_volatile(value) => load_from_constant(view.cx, operands[0], ty),
        _ if ty.is_int() || ty.is_pointer() => {
            let has_floats = operands.iter().any(|&it| view.cx.scalar_type(view.ty(it)).is_float());
            fold_constant(view, op, ty, Flags::NONE, view.detail(value), &operands)
                .filter(|_| !has_floats)
        }
        _ => None,
    };
    state.push((value, result.filter(is_defined)?));
    result
}
