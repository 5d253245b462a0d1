//! The weakest simple condition on the inputs under which a wrong pair is right.

use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Type, Value, View};
use theriac_semantics::FloatClasses;

use super::Suggestion;
use crate::editing::{PairModule, edit, label};
use crate::timed_checker::TimedChecker;

#[derive(Clone)]
enum Test {
    /// Compares an integer or pointer argument with a constant or another argument.
    Compare(IntPredicate, Value),
    NotIn(FloatClasses, &'static str),
}

/// It must hold in every lane.
#[derive(Clone)]
struct Condition {
    argument: Value,
    test: Test,
    /// The share of the values of one lane that fail it.
    excluded: f64,
}

fn share(count: &ApInt, width: u32) -> f64 {
    let dropped = count.active_bits().saturating_sub(64);
    count.lshr(dropped).low_u64() as f64 * 2f64.powi(dropped as i32 - width as i32)
}

fn candidates(view: View, pair: &PairModule) -> Vec<Condition> {
    let (cx, mut all) = (view.cx, Vec::new());
    let constants: Vec<ApInt> = pair
        .views()
        .into_iter()
        .flat_map(|view| {
            view.function.all_insts().flat_map(move |inst| {
                view.function.operands(inst).iter().filter_map(|&operand| cx.splat_int(operand))
            })
        })
        .take(8)
        .collect();
    for argument in view.arguments().filter(|&argument| !view.is_unused(argument)) {
        let ty = view.ty(argument);
        let mut add = |test, excluded| all.push(Condition { argument, test, excluded });
        if let Some(kind) = cx.scalar_type(ty).float_kind() {
            let (one_exponent, one_value) =
                (0.5f64.powi(kind.exponent_bits() as i32), 0.5f64.powi(kind.bits() as i32));
            add(Test::NotIn(FloatClasses(0x20), "-0.0"), one_value);
            add(Test::NotIn(FloatClasses::ZERO, "zero"), 2.0 * one_value);
            add(Test::NotIn(FloatClasses::INFINITE, "infinite"), 2.0 * one_value);
            add(
                Test::NotIn(FloatClasses::SIGNALING, "a signaling NaN"),
                one_exponent / 2.0 - 2.0 * one_value,
            );
            add(Test::NotIn(FloatClasses::NAN, "a NaN"), one_exponent - 2.0 * one_value);
            add(
                Test::NotIn(FloatClasses::NAN | FloatClasses::INFINITE, "a NaN or infinite"),
                one_exponent,
            );
            add(
                Test::NotIn(FloatClasses::NEGATIVE, "negative"),
                (1.0 - one_exponent) / 2.0 + one_value,
            );
            continue;
        }
        let Some(width) =
            cx.scalar_width(ty).or(cx.scalar_width(cx.index_type(ty)).filter(|_| ty.is_pointer()))
        else {
            continue;
        };
        let one_value = 0.5f64.powi(width as i32);
        add(Test::Compare(IntPredicate::Ne, cx.zero(ty)), one_value);
        if !ty.is_pointer() {
            let mut values = vec![
                ApInt::all_ones(width),
                ApInt::signed_min(width),
                ApInt::signed_max(width),
                ApInt::one(width),
            ];
            values.extend(constants.iter().filter(|constant| constant.width() == width).cloned());
            values.into_iter().for_each(|value| {
                add(Test::Compare(IntPredicate::Ne, cx.int(ty, &value)), one_value)
            });
        }
        for other in view
            .arguments()
            .filter(|&other| other.index() > argument.index() && view.ty(other) == ty)
        {
            for predicate in
                IntPredicate::ALL.into_iter().filter(|&predicate| predicate != IntPredicate::Eq)
            {
                let unequal = if predicate.is_equality() { 0.0 } else { (1.0 - one_value) / 2.0 };
                add(
                    Test::Compare(predicate, other),
                    unequal + if predicate.is_true_when_equal() { 0.0 } else { one_value },
                );
            }
        }
    }
    all.sort_by(|a, b| a.excluded.total_cmp(&b.excluded));
    all
}

impl Condition {
    /// The pair with the condition assumed at the start of the source.
    fn assumed(&self, pair: &PairModule) -> PairModule {
        let mut copy = pair.clone();
        edit(&mut copy.module, pair.source, |editor| {
            let (cx, first) =
                (editor.cx, editor.first_inst(editor.entry()).expect("a block has a terminator"));
            let (lanes, mut made) =
                (cx.with_scalar(editor.ty(self.argument), Type::I1), Vec::new());
            let mut builder = editor.before(first);
            made.push(match self.test {
                Test::Compare(predicate, other) => builder.icmp(predicate, self.argument, other),
                Test::NotIn(classes, _) => {
                    let others = cx.small_int(Type::I32, (!classes.0 & 0x3ff).into());
                    builder.op(Op::IsFPClass, lanes, Flags::NONE, &[self.argument, others])
                }
            });
            if lanes.is_vector() {
                made.push(builder.op(Op::ReduceAnd, Type::I1, Flags::NONE, &[made[0]]));
            }
            builder.op(Op::Assume, Type::VOID, Flags::NONE, &made[made.len() - 1..]);
            made.into_iter().for_each(|value| editor.names().set_name(value, b"required"));
        });
        copy
    }

    fn describe(&self, view: View) -> String {
        let argument = label(view, self.argument);
        let test = match self.test {
            Test::NotIn(_, what) => format!("{argument} is not {what}"),
            Test::Compare(predicate, other) => {
                let constant = || {
                    view.cx.splat_int(other).map_or("null".into(), |value| {
                        if predicate.is_unsigned() {
                            value.to_unsigned_string()
                        } else {
                            value.to_signed_string()
                        }
                    })
                };
                format!(
                    "`icmp {} {argument}, {}`",
                    predicate.name(),
                    if other.is_local() { label(view, other) } else { constant() }
                )
            }
        };
        let percent = 100.0 * self.excluded;
        let amount = if percent < 0.01 {
            format!("1 in 2^{:.0}", -self.excluded.log2())
        } else if percent > 99.99 {
            "over 99.99%".into()
        } else {
            format!("{percent:.2}%")
        };
        let lanes = if view.ty(self.argument).is_vector() { " in every lane" } else { "" };
        format!("assume {test}{lanes}, which excludes {amount} of the values, and poison and undef")
    }
}

/// The weakest bound of this kind on an argument, if one excludes less than `best` does.
fn weakest_bound(
    pair: &PairModule,
    checker: &TimedChecker,
    argument: Value,
    predicate: IntPredicate,
    best: f64,
) -> Option<Condition> {
    let view = pair.views()[0];
    let (ty, width) =
        (view.ty(argument), view.cx.scalar_width(view.ty(argument)).filter(|&width| width <= 128)?);
    let excluding = |count: &ApInt| {
        let least =
            if predicate.is_signed() { ApInt::signed_min(width) } else { ApInt::zero(width) };
        let bound = if matches!(predicate, IntPredicate::Uge | IntPredicate::Sge) {
            least + count
        } else {
            !(least + count)
        };
        Condition {
            argument,
            test: Test::Compare(predicate, view.cx.int(ty, &bound)),
            excluded: share(count, width),
        }
    };
    // Excluding `fails` values is not enough, and `holds` is. One value left is no condition.
    let (mut fails, mut holds) =
        (ApInt::zero(width), ApInt::all_ones(width).decremented().umax(&ApInt::one(width)));
    checker.prove(&excluding(&holds).assumed(pair))?;
    while (&holds - &fails).ugt(&ApInt::one(width)) && share(&fails, width) < best {
        let middle = &fails + (&holds - &fails).lshr(1);
        if checker.prove(&excluding(&middle).assumed(pair)).is_some() {
            holds = middle
        } else {
            fails = middle
        }
    }
    Some(excluding(&holds)).filter(|found| found.excluded < best)
}

pub(super) fn weakest(pair: &PairModule, checker: &TimedChecker) -> Option<Suggestion> {
    let view = pair.views()[0];
    let mut best = candidates(view, pair)
        .into_iter()
        .find(|condition| checker.prove(&condition.assumed(pair)).is_some());
    for argument in view.arguments() {
        for predicate in
            [IntPredicate::Ule, IntPredicate::Uge, IntPredicate::Sle, IntPredicate::Sge]
        {
            let to_beat = best.as_ref().map_or(1.1, |best| best.excluded);
            best = weakest_bound(pair, checker, argument, predicate, to_beat).or(best);
        }
    }
    let (change, pair) = best.map(|best| (best.describe(view), best.assumed(pair)))?;
    Some(Suggestion { change, proof: checker.with_one_more_check().prove(&pair)?, pair })
}
