//! Calls of x86's integer vector intrinsics.

use theriac_ir::{Type, Value, View};
use theriac_semantics::x86::{IntType, Intrinsic};

use crate::calls::Invocation;
use crate::machine::{Flow, Machine};
use crate::undef::Source;
use crate::{Birth, Val};

/// The x86 intrinsic that `call` calls, if it has a meaning and the call has its types. The IR
/// verifier does not check those of a target's intrinsics.
pub fn x86_intrinsic(view: View, call: Value) -> Option<Intrinsic> {
    let intrinsic = Intrinsic::named(view.other_intrinsic_name(call)?)?;
    let as_type = |IntType { lanes, width }| {
        lanes.map_or(Type::int(width), |lanes| view.cx.vector_type(Type::int(width), lanes))
    };
    let given = view.call_arguments(call).iter().map(|&argument| view.ty(argument));
    let fits = view.ty(call) == as_type(intrinsic.result_type())
        && given.eq(intrinsic.operand_types().into_iter().map(as_type))
        && view.call_site(call).is_none_or(|site| site.calling_convention == 0);
    fits.then_some(intrinsic)
}

impl Machine<'_> {
    pub fn x86(&mut self, intrinsic: Intrinsic, call: &Invocation) -> Flow<Val> {
        let (operands, types) = (&call.arguments[..], &call.types[..]);
        if operands.iter().all(Val::is_fixed) {
            return self.x86_once(intrinsic, operands, types);
        }
        self.defer(Source::X86 { intrinsic, operands: operands.into(), types: types.into() })
    }

    /// Computes the intrinsic on one use of each operand.
    pub fn x86_once(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[Val],
        types: &[Type],
    ) -> Flow<Val> {
        let (mut lowered, mut birth) = (Vec::new(), None);
        for (operand, &ty) in operands.iter().zip(types) {
            let val = self.sample(operand, ty)?;
            birth = birth.or(val.poison());
            let lanes = val.elements().iter().map(|lane| self.lower(lane, ty));
            lowered.push(lanes.collect::<Flow<_>>()?);
        }
        let result = self.evaluate(|domain| intrinsic.eval(domain, &lowered))?;
        let mut lanes = result.into_iter().map(|lane| match lane.poison {
            true => Val::Poison(birth.unwrap_or(Birth::INPUT)),
            false => Val::Bits(lane.bits),
        });
        Ok(match intrinsic.result_type().lanes {
            Some(_) => Val::list(lanes),
            None => lanes.next().expect("a scalar is one lane"),
        })
    }
}
