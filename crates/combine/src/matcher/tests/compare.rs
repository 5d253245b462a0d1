//! Runs an example before and after a change, on random inputs.

use theriac_analysis::fold_constant;
use theriac_base::{Flags, Float, Op};
use theriac_ir::{Constant, Context, Function, Value, View};

use super::example::{Example, Shape};
use super::{fire, module, table_of};

const INPUTS: usize = 6;

/// What a function stores.
struct Stored {
    value: Value,
    /// Whether `nsz` let an operation take a zero for the other one.
    has_free_zero: bool,
}

fn lanes(cx: &Context, value: Value) -> Vec<Value> {
    match cx.element_count(cx.constant_type(value)) {
        Some(count) => {
            (0..count).flat_map(|at| lanes(cx, cx.element(value, at).unwrap())).collect()
        }
        None => vec![value],
    }
}

fn as_float(cx: &Context, lane: Value) -> Option<Float> {
    let kind = cx.constant_type(lane).float_kind()?;
    match cx.constant(lane)? {
        Constant::Float(bits) => Some(Float::from_apint(kind, bits)),
        Constant::Zero => Some(Float::from_f64(kind, 0.0)),
        _ => None,
    }
}

/// Gives `None` where the function traps, or has more of a choice than which NaN or zero it gives.
fn run(view: View, arguments: &[Value]) -> Option<Stored> {
    let (cx, mut values) = (view.cx, arguments.to_vec());
    values.resize(view.value_count(), Value::FALSE);
    let has = |value: &Value, test: fn(Float) -> bool| {
        lanes(cx, *value).into_iter().filter_map(|lane| as_float(cx, lane)).any(test)
    };
    let (mut has_free_nan, mut has_free_zero) = (false, false);
    for inst in view.all_insts() {
        let known =
            |&operand: &Value| if operand.is_local() { values[operand.index()] } else { operand };
        let (op, flags) = (view.op(inst), view.flags(inst));
        let operands: Vec<Value> = view.operands(inst).iter().map(known).collect();
        if op == Op::Store {
            return Some(Stored { value: operands[0], has_free_zero });
        }
        let is_licensed =
            !(flags & (Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN)).is_empty();
        let shows_sign = matches!(op, Op::BitCast | Op::CopySign | Op::IsFPClass);
        let shows_choice = (has_free_nan || has_free_zero) && (shows_sign || op == Op::Freeze);
        let reads = |test: fn(&Context, Value) -> bool| {
            operands.iter().flat_map(|&operand| lanes(cx, operand)).any(|lane| test(cx, lane))
        };
        let picks = reads(Context::is_undef) || op == Op::Freeze && reads(Context::is_poison);
        if is_licensed || shows_choice || picks || op == Op::FMulAdd {
            return None;
        }
        let result = fold_constant(view, op, view.ty(inst), flags, view.detail(inst), &operands)?;
        if op.is_division() && lanes(cx, result).into_iter().any(|lane| cx.is_poison(lane)) {
            return None;
        }
        // The folder leaves the flags of a `select` aside.
        if flags.contains(Flags::NNAN) && has(&result, Float::is_nan)
            || flags.contains(Flags::NINF) && has(&result, Float::is_infinite)
        {
            return None;
        }
        has_free_nan |= has(&result, Float::is_nan);
        has_free_zero |= flags.contains(Flags::NSZ)
            && operands.iter().chain([&result]).any(|value| has(value, Float::is_zero));
        values[inst.index()] = result;
    }
    None
}

/// Asserts that `changed` refines the example, and says whether there was anything to compare.
pub(super) fn assert_refines(
    example: &Example,
    changed: &Function,
    what: &str,
    rng: &mut fastrand::Rng,
) -> bool {
    let (cx, mut is_compared) = (example.cx, false);
    for _ in 0..INPUTS {
        let arguments = example.random_arguments(rng);
        let [before, after] =
            [&example.function, changed].map(|f| run(View::new(cx, f), &arguments));
        let Some((before, after)) = before.zip(after) else { continue };
        for (expected, found) in lanes(cx, before.value).into_iter().zip(lanes(cx, after.value)) {
            if cx.is_undef_or_poison(expected) {
                continue;
            }
            let floats = as_float(cx, expected).zip(as_float(cx, found));
            let is_a_choice = floats.is_some_and(|(expected, found)| {
                expected.is_nan() && found.is_nan()
                    || before.has_free_zero && expected.abs().to_apint() == found.abs().to_apint()
            });
            assert!(
                found == expected || is_a_choice,
                "{what} gives {} for {} on {:?} in\n{}",
                theriac_text::constant_to_string(cx, found),
                theriac_text::constant_to_string(cx, expected),
                arguments
                    .iter()
                    .map(|&each| theriac_text::constant_to_string(cx, each))
                    .collect::<Vec<_>>(),
                example.text(),
            );
            is_compared = true;
        }
    }
    is_compared
}

#[test]
#[should_panic(expected = "the wrong rule gives 0.000000e+00 for -0.000000e+00")]
fn the_sign_of_a_zero_is_compared() {
    let (module, mut rng) = (module(), fastrand::Rng::with_seed(0));
    let table = table_of("rule wrong canonical: fneg(x: float) => fsub(0.0, x)");
    for _ in 0..200 {
        let example = Example::new(&module, table.rule(0), Shape::PLAIN, &mut rng).unwrap();
        assert_refines(&example, &fire(&table, 0, &example).unwrap(), "the wrong rule", &mut rng);
    }
}
