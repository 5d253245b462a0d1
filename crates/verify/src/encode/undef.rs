//! Values that may differ from one use to the next, and the places that need one value.

use theriac_semantics::Choice;
use theriac_smt::{Term, Terms};

use super::{Behaviour, Encoder, Role};
use crate::model::{Family, Lane, Lanes, Provenance, Symbol, Symbols};

/// How many nested selections are looked through for bits that came from outside.
const MAX_SELECTIONS: u32 = 6;

/// The member for `pick` of an unknown set that has `bits`, and whose members differ in the bits of
/// `mask`. The usual probe finds a second member.
fn stored_member(symbols: &Symbols, [bits, mask]: [Term; 2], pick: Term) -> Term {
    let t = symbols.t;
    let any = symbols.apply(Symbol::StoredMember, t.width(bits), &[bits, mask, pick]);
    let is_missed = t.and(t.eq(pick, t.not(bits)), t.is_zero(t.and(t.xor(any, bits), mask)));
    t.ite(t.or(t.eq(pick, bits), is_missed), pick, any)
}

impl Encoder<'_, '_> {
    /// `lane` with the bits of `mask` undef. A pointer with any such bit has no object.
    pub(super) fn with_undef_bits(&mut self, lane: Lane, mask: Term, family: Family) -> Lane {
        let (t, at) = (self.t, self.site());
        let is_whole = t.is_zero(mask);
        if is_whole == Term::TRUE {
            return lane;
        }
        let (symbols, parts) = (self.env.symbols, [lane.bits, mask]);
        let is_of_memory = |x| matches!(symbols.application(x), Some((Symbol::UndefBits, _)));
        let is_set = self.env.receives_sets
            || self.env.holds_sets && t.applications(&[mask]).into_iter().any(is_of_memory);
        let member = |pick| if is_set { stored_member(symbols, parts, pick) } else { pick };
        Lane {
            bits: self.out.choices.add_undef_bits(t, parts, family, at, member),
            provenance: Provenance::ite(t, is_whole, lane.provenance, self.env.nothing),
            ..lane
        }
    }

    /// Makes the bits of `mask` undef in a lane that is read from memory or given by a callee.
    pub(super) fn with_outside_undef(&mut self, lane: Lane, mask: Term) -> Lane {
        if self.t.is_zero(mask) == Term::TRUE {
            return lane;
        }
        self.out.depends_on_undef_bits = true;
        let family = Family::Outside(self.out.choices.as_shared(self.env.symbols, lane.bits));
        self.with_undef_bits(lane, mask, family)
    }

    /// `value` as bits and a mask of those that are undef. The bits vary where that cannot be done.
    pub(super) fn split_undef_bits(&mut self, value: Term) -> [Term; 2] {
        self.split_selections(value, MAX_SELECTIONS)
    }

    fn split_selections(&mut self, value: Term, depth: u32) -> [Term; 2] {
        let (t, choices) = (self.t, &mut self.out.choices);
        if let Some(parts) = choices.partly_undef(value) {
            return parts;
        }
        let may_split = depth > 0 && self.settings.undef_inputs && choices.varies(t, value);
        match t.as_ite(value).filter(|parts| may_split && !choices.varies(t, parts[0])) {
            Some([condition, then, other]) => {
                let [then, other] = [then, other].map(|x| self.split_selections(x, depth - 1));
                [0, 1].map(|part| t.ite(condition, then[part], other[part]))
            }
            None => [value, t.zero(t.width(value))],
        }
    }

    /// One of the values that `lanes` can take.
    pub(super) fn fixed(&mut self, mut lanes: Lanes) -> Lanes {
        let at = self.site();
        self.out.choices.fix(self.t, lanes.iter_mut().flat_map(Lane::terms_mut), at);
        lanes
    }

    /// Two of the values that `lanes` can take.
    pub(super) fn samples(&mut self, lanes: Lanes) -> [Lanes; 2] {
        [self.fixed(lanes.clone()), self.probed(lanes)]
    }

    fn probed(&mut self, mut lanes: Lanes) -> Lanes {
        let at = self.site();
        self.out.choices.probe(self.t, lanes.iter_mut().flat_map(Lane::terms_mut), at);
        lanes
    }

    pub(super) fn sample_and_check(&mut self, lanes: Lanes) -> (Lanes, Term) {
        let at = self.site();
        self.out.sample_and_check(self.t, lanes, at)
    }

    pub(super) fn require_defined(&mut self, lanes: Lanes) -> Lanes {
        let (mut lanes, is_broken) = self.sample_and_check(lanes);
        self.undefined_if(is_broken);
        lanes.iter_mut().for_each(|lane| lane.poison = Term::FALSE);
        lanes
    }

    /// Where `condition` holds, the target gets an unknown function of `lane`, and the source that or
    /// `lane` itself. So the target cannot rely on the result, and the source gains nothing from it.
    pub(super) fn inexact_if(&mut self, mut condition: Term, lane: Lane, reason: usize) -> Lane {
        let (t, symbols) = (self.t, self.env.symbols);
        match self.role {
            _ if condition == Term::FALSE => return lane,
            Role::Source => {
                let chosen = self.choose(1, Family::Operation(Choice::Rounding), false);
                condition = t.and(condition, chosen);
            }
            Role::Target => self.out.approximates = true,
        }
        let other = symbols.apply(Symbol::Inexact(reason), t.width(lane.bits), &[lane.bits]);
        Lane { bits: t.ite(condition, other, lane.bits), ..lane }
    }
}

impl Behaviour {
    pub fn varies(&mut self, t: &Terms, lanes: &[Lane]) -> bool {
        let mut lanes = Lanes::from(lanes);
        lanes.iter_mut().flat_map(Lane::terms_mut).any(|term| self.choices.varies(t, *term))
    }

    /// One of the values that `lanes` can take, and when another can differ from it or either is
    /// poison. Undef bits from outside have their defined values in the first, so that it is the
    /// same term in both functions.
    pub fn sample_and_check(&mut self, t: &Terms, mut lanes: Lanes, at: u64) -> (Lanes, Term) {
        let mut is_broken = Term::FALSE;
        for lane in &mut lanes {
            if let Some([bits, mask]) = self.choices.partly_undef(lane.bits) {
                self.depends_on_undef_bits = true;
                (lane.bits, is_broken) = (bits, t.or(is_broken, t.not(t.is_zero(mask))));
            }
        }
        let mut first = lanes.clone();
        for term in first.iter_mut().flat_map(Lane::terms_mut) {
            *term = self.choices.as_defined(t, *term);
        }
        self.choices.fix(t, first.iter_mut().flat_map(Lane::terms_mut), at);
        self.choices.probe(t, lanes.iter_mut().flat_map(Lane::terms_mut), at);
        let broken = |(a, b): (&Lane, &Lane)| {
            let objects_differ = t.ne(a.provenance.object, b.provenance.object);
            t.or_all([a.poison, b.poison, t.ne(a.bits, b.bits), objects_differ])
        };
        is_broken = t.or(is_broken, t.or_all(first.iter().zip(&lanes).map(broken)));
        (first, is_broken)
    }
}
