//! A search for rules and transforms that undo each other, also where the analyses know nothing.

use theriac_ir::{DominatorTree, Editor};
use theriac_rules::Table;

use super::compare::assert_refines;
use super::example::{Example, Shape};
use super::{combined, module, table_of};
use crate::{Log, Scratch, builtin_rules, instcombine};

/// How many examples are made for each member of a family, and how many more for each family.
const EXAMPLES: (usize, usize) = (2, 8);

/// The first example on which instcombine warns, with the warning.
fn search(table: &Table, effort: usize) -> Option<String> {
    let (module, mut scratch, rules) =
        (module(), Scratch::default(), Vec::from_iter(table.rules()));
    for family in rules.chunk_by(|a, b| a.name == b.name) {
        // A seed of its own keeps a family's examples when other rules come and go.
        let seed =
            family[0].name.bytes().fold(0, |seed: u64, byte| seed.rotate_left(7) ^ u64::from(byte));
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = effort * (EXAMPLES.0 * family.len() + EXAMPLES.1);
        for rule in family.iter().cycle().take(count) {
            let shape = Shape::unusual(&mut rng);
            let Some(example) = Example::new(&module, rule, shape, &mut rng) else { continue };
            let (result, warning) = combined(&example, table, &mut scratch);
            if !warning.is_empty() {
                return Some(warning + &example.text());
            }
            if rng.u8(..4) == 0 {
                assert_refines(&example, &result, "instcombine", &mut rng);
            }
        }
    }
    None
}

#[test]
fn no_built_in_rules_cycle_at_wide_types_or_on_vectors() {
    let effort = std::env::var("THERIAC_TEST_EFFORT").map_or(1, |factor| factor.parse().unwrap());
    if let Some(found) = search(builtin_rules(), effort) {
        panic!("{found}");
    }
}

#[test]
fn the_search_finds_a_cycle_that_only_wide_vectors_have() {
    let table = table_of(
        "rule there canonical: xor(x, int_min) => add(x, int_min) when (width(x): i32) >u 128
         rule back canonical: add(x, int_min) => xor(x, int_min) when is_vector(x)",
    );
    assert!(search(&table, 4).unwrap().contains("rule back"));
}

#[test]
fn a_cycle_is_named_and_does_not_stop_the_rest_of_the_function() {
    let table = table_of(
        "rule there canonical: xor(x, int_min) => add(x, int_min)
         rule back canonical: add(x, int_min) => xor(x, int_min)
         rule later: mul(x, 1) => x",
    );
    let source = "define i8 @f(i8 %x) {
        %a = xor i8 %x, -128
        %b = udiv i8 %a, %x
        %c = xor i8 %b, -128
        %d = mul i8 %c, 1
        ret i8 %d
    }";
    let mut module = theriac_text::parse("loop.ll", source.as_bytes()).unwrap();
    let dominators = DominatorTree::new(&module.functions[0]);
    let mut editor = Editor::new(&module.context, &mut module.functions[0]);
    for _ in 0..2 {
        let before = editor.value_count();
        let mut log = Log::default();
        instcombine(
            &mut editor,
            &mut Default::default(),
            &dominators,
            &table,
            &mut Scratch::default(),
            &mut log,
        );
        assert!(editor.value_count() - before < 700);
        assert_eq!(editor.all_insts().count(), 4);
        assert_eq!(log.text.lines().count(), 1);
        let parts = ["warning", "@f", "rule there", "rule back"];
        assert!(parts.iter().all(|part| log.text.contains(part)), "{}", log.text);
    }
}
