//! Random edits, after each of which the use lists and the order must match a plain model.

use crate::{Context, Editor, Function, GlobalId, Position, Type, Use, Value};
use theriac_base::{Flags, Op};

fn assert_consistent(function: &Function, expected_order: &[Value]) {
    assert!(function.all_insts().eq(expected_order.iter().copied()));
    assert!(expected_order.windows(2).all(|pair| function.comes_before(pair[0], pair[1])));
    let key = |found: &Use| (found.user.index(), found.index);
    for value in function.arguments().chain(function.all_insts()) {
        let slots = function.all_insts().flat_map(|user| {
            (0..function.operands(user).len()).map(move |index| Use { user, index })
        });
        let mut expected: Vec<Use> =
            slots.filter(|slot| function.operand(slot.user, slot.index) == value).collect();
        let mut listed: Vec<Use> = function.uses(value).collect();
        expected.sort_by_key(key);
        listed.sort_by_key(key);
        assert_eq!(listed, expected);
    }
}

#[test]
fn edits_keep_uses_and_order_true() {
    let (cx, mut random) = (Context::default(), fastrand::Rng::with_seed(2));
    let mut function = Function::new(GlobalId(0), &[Type::I8, Type::I8]);
    let mut editor = Editor::new(&cx, &mut function);
    let block = editor.add_block(None);
    let phi = editor.at(Position::End(block)).phi(Type::I8, &[]);
    let mut order = vec![phi];
    for _ in 0..1500 {
        let values: Vec<Value> =
            editor.arguments().chain(order.clone()).chain([cx.zero(Type::I8)]).collect();
        let [a, b] = [(); 2].map(|()| values[random.usize(..values.len())]);
        let place = random.usize(..order.len());
        let (inst, entries) = (order[place], editor.operands(phi).len());
        match random.u8(..7) {
            0 | 1 if order.len() < 20 => {
                order.insert(
                    place + 1,
                    editor.at(Position::After(inst)).binary(Op::Add, Flags::NONE, a, b),
                );
            }
            2 if inst != phi && a != inst => editor.replace(order.remove(place), a),
            3 if inst != phi => editor.set_operands(inst, &[b, a]),
            4 => editor.add_incoming(phi, a, block),
            5 if entries > 0 => editor.remove_incoming(phi, random.usize(..entries)),
            6 if random.u8(..8) == 0 => editor.retain_incoming(phi, |value, _| value != a),
            _ => continue,
        }
        assert_consistent(&editor, &order);
    }
}

#[test]
fn inserting_at_one_place_never_runs_out_of_order_numbers() {
    let cx = Context::default();
    let mut function = Function::new(GlobalId(0), &[Type::I8]);
    let mut editor = Editor::new(&cx, &mut function);
    let block = editor.add_block(None);
    let last = editor.at(Position::End(block)).unreachable();
    for position in [Position::Before(last), Position::Start(block)] {
        for _ in 0..3000 {
            editor.at(position).freeze(Value::local(0));
        }
    }
    let order: Vec<Value> = editor.all_insts().collect();
    assert_eq!(order.len(), 6001);
    assert!(order.windows(2).all(|pair| editor.comes_before(pair[0], pair[1])));
}
