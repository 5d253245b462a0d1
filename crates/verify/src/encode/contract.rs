//! What is compared between a call of the target and the call of the source that it stands for,
//! beside what the model encodes.

use theriac_base::Op;
use theriac_ir::classes::{Class, Subject};
use theriac_ir::{AttrKind, Detail, TailKind, Value};

use super::{Call, Encoder};
use crate::interface::{self, Attribute, Feature, Item, Position};

#[derive(Clone, Default, PartialEq, Debug)]
pub struct Contract {
    features: Vec<Feature>,
    /// Which exceptions it catches, as the personality is told. `None` if it cannot unwind.
    clauses: Option<(bool, Vec<usize>)>,
    is_tied_to_place: bool,
}

impl Contract {
    /// Whether a callee gets its arguments from both in the same way.
    pub fn passes_like(&self, other: &Contract) -> bool {
        let is_interface = |feature: &&Feature| feature.class == Some(Class::Interface);
        self.features.iter().filter(is_interface).eq(other.features.iter().filter(is_interface))
    }

    fn difference(&self, target: &Contract) -> Option<String> {
        let catches_otherwise =
            matches!((&self.clauses, &target.clauses), (Some(a), Some(b)) if a != b);
        interface::difference(&self.features, &target.features)
            .or(catches_otherwise
                .then(|| "the target changes the clauses of its `landingpad`".into()))
    }
}

impl Encoder<'_, '_> {
    /// The `landingpad` to which the current call unwinds.
    pub(super) fn own_landing_pad(&self) -> Option<Value> {
        let (view, inst) = (self.view, self.inst);
        let block =
            (view.op(inst) == Op::Invoke).then(|| self.destination(view.operands(inst).len() - 2));
        view.first_non_phi(block?).filter(|&pad| view.op(pad) == Op::LandingPad)
    }

    /// The contract of the current call.
    pub(super) fn contract(&self) -> Contract {
        let (view, inst, numbering) = (self.view, self.inst, &self.env.numbering);
        let Some(site) = view.call_site(inst).filter(|_| self.settings.is_strict) else {
            return Contract::default();
        };
        let number = |item| numbering.number(self.role, item);
        let argument = |&value: &Value| match value.as_metadata() {
            Some(node) => number(Item::Node(node)),
            None => number(Item::Type(view.ty(value))),
        };
        let arguments: Vec<usize> = view.call_arguments(inst).iter().map(argument).collect();
        let mut features = vec![
            Feature::interface("its calling convention", site.calling_convention),
            Feature::interface("its type", number(Item::Type(site.function_type))),
            Feature::interface("its arguments' types or metadata", format!("{arguments:?}")),
        ];
        if matches!(site.tail, TailKind::MustTail | TailKind::NoTail) {
            features.push(Feature::interface(format!("`{}`", site.tail.name()), ""));
        }
        for (rank, (tag, operands)) in view.bundles(inst).enumerate() {
            let (class, label) = (Class::of(Subject::Bundle, tag), tag.escape_ascii());
            let operands: Vec<usize> = operands.iter().map(argument).collect();
            features.push(Feature::new(
                class,
                format!("the bundle \"{label}\""),
                format!("{rank} {operands:?}"),
            ));
        }
        let [written, declared] =
            view.call_attr_lists(inst).map(|x| interface::attributes(numbering, self.role, x));
        // How a callee is compiled is its own affair, and its ABI must be repeated on the call.
        let binds_callers = |x: &Attribute| {
            x.feature.class == Some(Class::Promise)
                || x.position != Position::Function
                    && !written.iter().any(|own| own.feature == x.feature)
        };
        let of_callee = |Attribute { feature, .. }| match feature.class {
            Some(Class::Promise) => feature,
            _ => Feature { label: format!("the callee's {}", feature.label), ..feature },
        };
        features.extend(declared.into_iter().filter(binds_callers).map(of_callee));
        features.extend(written.into_iter().map(|x| x.feature));
        features.extend(self.call_tags());
        features.retain(|x| !matches!(x.class, Some(Class::Modelled | Class::Hint)));

        let pad = self.own_landing_pad().filter(|&pad| !view.operands(pad).is_empty());
        let clauses = pad.map_or((true, Vec::new()), |pad| {
            let clauses = view.operands(pad).iter().map(|&x| number(Item::Constant(x)));
            (view.detail(pad) == Detail::Cleanup, clauses.collect())
        });
        let clauses = (!view.call_has(inst, AttrKind::NoUnwind)).then_some(clauses);
        Contract { features, clauses, is_tied_to_place: self.is_tied_to_place() }
    }

    /// Objects to a call of the target wherever it stands for one whose contract it does not keep.
    pub(super) fn check_contract(&mut self, call: &Call) {
        let t = self.t;
        let Some(source) = self.source.filter(|_| self.settings.is_strict) else { return };
        let candidates: Vec<(usize, &Call)> =
            source.calls.iter().enumerate().filter(|entry| entry.1.may_be(call)).collect();
        let partner = call.contract.is_tied_to_place.then(|| self.claim(call, &candidates));
        for (index, other) in candidates {
            let is_elsewhere = partner.is_some_and(|partner| partner != Some(index))
                || other.contract.is_tied_to_place && partner.is_none();
            let moved = || {
                "the target splits or merges a `convergent`, `noduplicate` or `nomerge` call".into()
            };
            let promises_more = !other.promises.implies(&call.promises);
            let why = (other.contract.difference(&call.contract))
                .or(is_elsewhere.then(moved))
                .or(promises_more.then(|| "the target promises more of the callee".into()));
            let Some(why) = why else { continue };
            let is_it = t.and(other.guard, t.eq(other.id, call.id));
            self.object_if(is_it, format!("in {}, {why}", call.callee.describe()));
        }
    }

    /// The one call of the source that this one may stand for. The threads that reach the two are
    /// then the same. Any choice is sound that takes no call twice.
    fn claim(&mut self, call: &Call, candidates: &[(usize, &Call)]) -> Option<usize> {
        let free = candidates.iter().filter(|entry| !self.claimed_calls.contains(&entry.0));
        let unlikeness =
            |other: &Call| (other.guard != call.guard, other.positions != call.positions);
        let index = free.min_by_key(|entry| unlikeness(entry.1))?.0;
        self.claimed_calls.insert(index);
        Some(index)
    }
}
