use theriac_base::ApInt;

use super::formulas::{BINARY, Generator, OVERFLOWS};
use super::{all_inputs, effort, model_of, random_value};
use crate::blast::Blaster;
use crate::model::evaluate;
use crate::{Limits, Term, Terms};

/// Checks the circuit of each node below `roots` against the meaning of that node.
fn check_circuits(t: &Terms, variables: &[Term], roots: &[Term], inputs: &[Vec<ApInt>]) {
    let mut blaster = Blaster::new(Limits::default());
    for &root in variables.iter().chain(roots) {
        blaster.blast(t, root).unwrap();
    }
    let inner = t.reachable(roots, |term| t.node(term).operands().is_empty());
    let circuits: Vec<_> = inner.iter().map(|&term| blaster.circuit(t, term)).collect();
    for input in inputs {
        let mut set = vec![false; blaster.gates.all().len()];
        for (&variable, value) in variables.iter().zip(input) {
            for (index, bit) in blaster.word(variable).unwrap().iter().enumerate() {
                set[bit.gate()] = value.bit(index as u32);
            }
        }
        let mut gates = Vec::new();
        blaster.gates.simulate(&mut gates, |index| set[index]);
        let value = |word: &[_]| crate::blast::value_of(word, &gates).unwrap();
        for (&term, circuit) in inner.iter().zip(&circuits) {
            let node = t.node(term);
            let operands = node.operands().iter().map(|&x| value(blaster.word(x).unwrap()));
            let operands: Vec<ApInt> = operands.collect();
            assert_eq!(Some(value(circuit)), evaluate(&node, &operands), "{node:?} {operands:?}");
        }
    }
}

#[test]
fn circuits_of_every_operation_on_every_small_input() {
    for width in 1..=5 {
        let t = Terms::new();
        let [x, y] = ["x", "y"].map(|name| t.var(name, width));
        let operations = BINARY.iter().chain(OVERFLOWS);
        let mut roots: Vec<Term> =
            operations.map(|operation| (operation.build)(&t, x, y)).collect();
        roots.extend([t.count_ones(x), t.leading_zeros(x), t.trailing_zeros(x), t.slt(x, y)]);
        check_circuits(&t, &[x, y], &roots, &all_inputs(width, 2).collect::<Vec<_>>());
    }
}

#[test]
fn circuits_of_random_formulas() {
    for seed in 0..150 * effort() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let width = [3, 4, 7, 8, 17][seed as usize % 5];
        let mut input = || (0..2).map(|_| random_value(&mut rng, width)).collect();
        let inputs: Vec<_> = (0..16).map(|_| input()).collect();
        let t = Terms::new();
        let mut generator = Generator::new(&t, seed, &inputs);
        let roots: Vec<Term> = (0..20).map(|_| generator.grow().term).collect();
        check_circuits(&t, &generator.variables, &roots, &inputs);
    }
}

#[test]
fn a_model_without_a_value_for_a_variable_gives_zero() {
    let t = Terms::new();
    let [x, y] = ["x", "y"].map(|name| t.var(name, 8));
    assert_eq!(model_of(&[x], &[ApInt::from_u64(8, 7)]).eval(&t, t.add(x, y)).to_u64(), Some(7));
}
