//! Inputs on which an expression is defined, and which tell it from most others.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use theriac_base::ApInt;
use theriac_rules::NodeId;
use theriac_semantics::{Concrete, ConcreteLane, Scalar};

use crate::fold::Fold;
use crate::instance::Inputs;

const DRAWS: usize = 200;
/// Where most inputs give poison, drawing goes on for longer.
const MAX_DRAWS: usize = 600;
const POINTS: usize = 40;

/// The value of each node of the pattern, for one input.
pub(super) type Point = Vec<ConcreteLane>;

pub(super) struct Points {
    /// Neighbours differ in the outcomes of comparisons, so that a wrong guess fails early.
    pub all: Vec<Point>,
    /// A bit for each variable that was seen to matter, by its node.
    pub relevant: u64,
}

/// `None` if the pattern gives poison or is undefined.
pub(super) fn point(fold: &Fold, input: impl Iterator<Item = ApInt>) -> Option<Point> {
    let (domain, mut lanes) = (&mut <Concrete>::default(), Vec::with_capacity(fold.nodes.len()));
    fold.run(domain, &mut input.map(ConcreteLane::defined), fold.root, &mut lanes);
    (domain.ub.is_none() && !lanes[fold.root].poison).then_some(lanes)
}

/// Which of the nodes are zero, and which equal their first operand, as a minimum may.
fn behaviour(fold: &Fold, point: &Point) -> u64 {
    let operations = fold.nodes.iter().zip(point).filter(|(node, _)| node.op().is_some());
    operations.fold(0, |all, (node, lane)| {
        let is_passed = lane.bits == point[node.operands[0]].bits;
        all << 2 | u64::from(lane.bits.is_zero()) << 1 | u64::from(is_passed)
    })
}

impl Points {
    /// Half the inputs change one variable of a point with some behaviour, which finds the rare ones.
    pub fn of(fold: &Fold) -> Points {
        let (variables, rng) = (fold.variables(), &mut Rng::with_seed(1));
        let typed: Vec<(NodeId, Scalar)> =
            variables.iter().map(|&x| (NodeId(x as u16), fold.nodes[x].ty)).collect();
        let constants: Vec<ApInt> =
            fold.nodes.iter().filter_map(|node| node.constant().cloned()).collect();
        let mut inputs = Inputs::near(typed, &constants);
        let (mut groups, mut group_of) = (Vec::<Vec<Point>>::new(), FxHashMap::default());
        let (mut relevant, mut found) = (0, 0);
        for draw in 0..MAX_DRAWS {
            if draw >= DRAWS && found >= POINTS {
                break;
            }
            let parent =
                rng.choice(&groups).and_then(|group| rng.choice(group)).filter(|_| rng.bool());
            let (changed, model) =
                (variables[rng.usize(..variables.len())], rng.usize(..=fold.root));
            let input = variables.iter().map(|&index| match parent {
                Some(parent) if index != changed => parent[index].bits.clone(),
                _ => inputs.draw(fold.nodes[index].ty, parent.map(|parent| &parent[model].bits)),
            });
            let Some(point) = point(fold, input) else { continue };
            let matters = parent.is_some_and(|parent| parent[fold.root] != point[fold.root]);
            relevant |= u64::from(matters) << changed;
            let index = *group_of.entry(behaviour(fold, &point)).or_insert(groups.len());
            groups.resize(groups.len().max(index + 1), Vec::new());
            if groups[index].len() < POINTS && !groups[index].contains(&point) {
                groups[index].push(point);
                found += 1;
            }
        }
        let in_turn =
            (0..POINTS).flat_map(|rank| groups.iter().filter_map(move |group| group.get(rank)));
        Points { all: in_turn.take(POINTS).cloned().collect(), relevant }
    }
}
