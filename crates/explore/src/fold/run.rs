//! Evaluates the nodes of a fold, on numbers or on terms.

use theriac_base::Flags;
use theriac_rules::gives_pair;
use theriac_semantics::{Domain, DomainExt, LaneOf, Operation, Scalar, eval, eval_pair};

use super::{Fold, Kind};

impl Fold {
    /// Appends to `lanes` the value of each further node up to `last`. `inputs` gives those of the
    /// variables, in their order.
    pub fn run<D: Domain>(
        &self,
        domain: &mut D,
        inputs: &mut impl Iterator<Item = LaneOf<D>>,
        last: usize,
        lanes: &mut Vec<LaneOf<D>>,
    ) {
        for node in &self.nodes[lanes.len()..=last] {
            let lane = match &node.kind {
                Kind::Variable => inputs.next().expect("each variable has an input"),
                Kind::Constant(bits) => {
                    let bits = domain.constant(bits.clone());
                    domain.defined_lane(bits)
                }
                Kind::Poison => domain.poison_lane(node.ty.width()),
                Kind::Operation(..) => self.operate(domain, lanes.len(), (node.flags, 0), lanes),
                Kind::Weaken => self.operate(domain, node.operands[0], (Flags::NONE, 0), lanes),
                &Kind::Field(field) => {
                    self.operate(domain, node.operands[0], (Flags::NONE, field), lanes)
                }
            };
            lanes.push(lane);
        }
    }

    /// The value of an operation under these flags, or one field of it.
    fn operate<D: Domain>(
        &self,
        domain: &mut D,
        index: usize,
        (flags, field): (Flags, u8),
        lanes: &[LaneOf<D>],
    ) -> LaneOf<D> {
        let node = &self.nodes[index];
        let Kind::Operation(op, predicate) = node.kind else { return lanes[index].clone() };
        let operands: Vec<_> =
            node.operands.iter().map(|&operand| lanes[operand].clone()).collect();
        let from = self.nodes[node.operands[0]].ty;
        if gives_pair(op) {
            let fields =
                eval_pair(domain, &Operation::converting(op, from, Scalar::Int(1)), &operands);
            return fields[usize::from(field)].clone();
        }
        let operation = Operation { predicate, ..Operation::converting(op, from, node.ty) };
        eval(domain, &operation, &flags.into(), &operands)
    }
}
