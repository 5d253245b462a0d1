//! Values that may differ from one use to the next, and the places that need one value.

use theriac_semantics::Choice;
use theriac_smt::{Term, Terms};

use super::{Behaviour, Encoder, Role};
use crate::model::{Escapes, Family, Lane, Lanes, Provenance, Symbol, Symbols};

/// How many nested selections are looked through for bits that came from outside.
const MAX_SELECTIONS: u32 = 6;
/// How wide a value may be whose lanes vary together.
const MAX_SET_BITS: u32 = 1 << 14;

/// A lane, and the mask of its bits that are undef.
pub(super) type Masked = (Lane, Term);

/// The member for `pick` of an unknown set that has `bits`, and whose members differ in the bits of
/// `mask`. The usual probe finds a second member.
fn stored_member(symbols: &Symbols, [bits, mask]: [Term; 2], pick: Term) -> Term {
    let t = symbols.t;
    let any = symbols.apply(Symbol::StoredMember, t.width(bits), &[bits, mask, pick]);
    let is_missed = t.and(t.eq(pick, t.not(bits)), t.is_zero(t.and(t.xor(any, bits), mask)));
    t.ite(t.or(t.eq(pick, bits), is_missed), pick, any)
}

impl Encoder<'_, '_> {
    /// One value from outside, with the bits of each lane's mask undef. `family` is given the index
    /// of a lane and the bits that are chosen with it.
    pub(super) fn with_undef_bits(
        &mut self,
        masked: &[Masked],
        family: impl Fn(&mut Self, usize, Term) -> Family,
    ) -> Lanes {
        let (t, env, at) = (self.t, self.env, self.site());
        let mut lanes: Lanes = masked.iter().map(|x| x.0).collect();
        let open: Vec<usize> =
            (0..masked.len()).filter(|&x| t.is_zero(masked[x].1) != Term::TRUE).collect();
        // Another function may have made the lanes vary together, so one pick gives them all.
        let mut together = if env.receives_sets { open.len().max(1) } else { 1 };
        if together > 1 && open.iter().map(|&x| t.width(masked[x].1)).sum::<u32>() > MAX_SET_BITS {
            let varies = t.or_all(masked.iter().map(|x| t.not(t.is_zero(x.1))));
            let what = format!("a value past {MAX_SET_BITS} bits that another function computes");
            self.unmodelled_if(varies, what);
            together = 1;
        }
        for group in open.chunks(together) {
            let parts = group.iter().map(|&x| [masked[x].0.bits, masked[x].1]);
            let joined = parts.reduce(|low, high| [0, 1].map(|i| t.concat(high[i], low[i])));
            let [bits, mask] = joined.expect("a group has a lane");
            let is_of_memory =
                |x| matches!(env.symbols.application(x), Some((Symbol::UndefBits, _)));
            let is_set = env.receives_sets
                || env.holds_sets && t.applications(&[mask]).into_iter().any(is_of_memory);
            let family = family(self, group[0], bits);
            let pick = self.out.choices.add_pick(t, bits, family, at);
            let member = if is_set { stored_member(env.symbols, [bits, mask], pick) } else { pick };
            let mut low = 0;
            for &index in group {
                let (lane, mask) = masked[index];
                let picked = t.extract(member, low, t.width(mask));
                low += t.width(mask);
                let bits = self.out.choices.add_undef_bits(t, [lane.bits, mask], picked);
                let provenance = self.member_provenance(lane, mask, bits);
                lanes[index] = Lane { bits, provenance, ..lane };
            }
        }
        lanes
    }

    /// A pointer with an undef bit has no object. But another function may have selected among
    /// pointers by undef, and then the member at each `address` has its own.
    fn member_provenance(&self, usual: Lane, mask: Term, address: Term) -> Provenance {
        let (t, env, of) = (self.t, self.env, usual.provenance);
        if !env.receives_sets || of == env.nothing {
            return Provenance::ite(t, t.is_zero(mask), of, env.nothing);
        }
        let mut escapes = self.escapes();
        escapes.locals.retain(|local| of.reach.has(local.0));
        escapes.arguments.retain(|&(index, _)| of.is_based_on(t, index) != Term::FALSE);
        let origin =
            env.symbols.apply(Symbol::MemberOrigin, Escapes::ORIGIN_BITS, &[usual.bits, address]);
        let is_usual = t.or(t.is_zero(mask), t.eq(address, usual.bits));
        Provenance::ite(t, is_usual, of, escapes.provenance(t, origin))
    }

    /// Does that for a value that is read from memory or given by a callee.
    pub(super) fn with_outside_undef(&mut self, masked: &[Masked]) -> Lanes {
        let (t, symbols) = (self.t, self.env.symbols);
        self.out.depends_on_undef_bits |= masked.iter().any(|x| t.is_zero(x.1) != Term::TRUE);
        self.with_undef_bits(masked, |encoder, _, bits| {
            Family::Outside(encoder.out.choices.as_shared(symbols, bits))
        })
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
                // The other members of a set do not matter, since to have any is to be broken.
                let Provenance { object, basis, .. } = &mut lane.provenance;
                for term in [object, basis] {
                    if self.choices.varies(t, *term) {
                        *term = t.substitute(&[*term], &[(mask, t.zero(t.width(mask)))])[0];
                    }
                }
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
