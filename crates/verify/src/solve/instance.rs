//! The question as a formula over the source's choices, and ways to make those choices.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::ApInt;
use theriac_semantics::Choice;
use theriac_smt::{Limits, Term, Terms};

use super::matching::Matcher;
use crate::Stop;
use crate::encode::Behaviour;
use crate::model::{Chosen, Environment, Family};
use crate::refinement::Difference;

/// How many of the places where the source needs a well-defined value are tried at extremes.
const MAX_PROBED: usize = 16;

#[derive(Clone)]
pub struct Formula {
    /// What holds of the outer objects and of the target's.
    pub given: Vec<Term>,
    /// The condition that the source's objects lie at valid addresses.
    pub source_layout: Term,
    /// For each undefined behaviour of the source, the condition that it is avoided.
    pub defined: Vec<Term>,
    /// When the source, and the target, go past the loop bound.
    pub cuts: [Term; 2],
    pub differences: Vec<Difference>,
    /// The doubts of the source and then of the target. `unmodelled` has the same order.
    pub doubts: Vec<Term>,
    pub unmodelled: Vec<Term>,
    /// The objections to the target, which are among the differences too.
    pub objections: Vec<Term>,
    /// What each function computes, as far as that is seen outside memory.
    pub results: [Vec<Term>; 2],
    /// The variable for the value of each input that may be undef.
    inputs: FxHashMap<Family, Term>,
    /// The target's choices that those variables stand for.
    first_uses: FxHashMap<Term, Term>,
}

/// The formula with a term for each of the source's choices.
#[derive(Clone)]
pub struct Instance {
    pub formula: Formula,
    pub choices: Vec<(Term, Term)>,
    pub witnesses: Vec<Term>,
    /// Whether the source's objects lie where the target's do, or anywhere that is free. Some such
    /// place always exists, so the layout is then a premise rather than something to prove.
    pub is_laid_out: bool,
}

impl Formula {
    pub fn new(
        env: &Environment,
        source: &Behaviour,
        target: &Behaviour,
        differences: Vec<Difference>,
    ) -> Formula {
        let t = env.t;
        let conditions = |lists: [&Vec<(Term, String)>; 2]| {
            lists.into_iter().flatten().map(|entry| entry.0).collect()
        };
        let input = |chosen: &Chosen| match chosen.family {
            Family::Input(..) => Some((chosen.family, chosen.defined?)),
            _ => None,
        };
        let mut formula = Formula {
            given: vec![env.outer_layout(), target.objects.layout(env)],
            source_layout: source.objects.layout(env),
            defined: source.undefined.iter().map(|&x| t.not(x)).collect(),
            cuts: [source.cut, target.cut],
            differences,
            doubts: conditions([&source.doubts, &target.doubts]),
            unmodelled: conditions([&source.unmodelled, &target.unmodelled]),
            objections: target.objections.iter().map(|objection| objection.0).collect(),
            inputs: source.choices.all.iter().filter_map(input).collect(),
            first_uses: FxHashMap::default(),
            results: [source, target].map(Behaviour::results),
        };
        // Where a bit is undef the input's variable is free, and can stand for the target's first use.
        // A target that uses it once then gives the same terms as if it were never undef.
        let mut inputs = formula.inputs.clone();
        let used = formula.chosen(t, target).into_iter().filter(|chosen| !chosen.is_probe);
        let firsts: Vec<_> =
            used.filter_map(|x| Some((x.variable, inputs.remove(&x.family)?))).collect();
        formula = formula.substitute(t, &firsts);
        formula.first_uses = firsts.into_iter().collect();
        formula
    }

    fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let lists = [
            &mut self.given,
            &mut self.defined,
            &mut self.doubts,
            &mut self.unmodelled,
            &mut self.objections,
        ];
        let differences = self.differences.iter_mut().map(|found| &mut found.1);
        lists
            .into_iter()
            .flatten()
            .chain(&mut self.cuts)
            .chain([&mut self.source_layout])
            .chain(differences)
    }

    pub fn terms(&self) -> Vec<Term> {
        self.clone().terms_mut().map(|term| *term).collect()
    }

    pub fn substitute(&self, t: &Terms, replacements: &[(Term, Term)]) -> Formula {
        let mut copy = self.clone();
        if !replacements.is_empty() {
            let replaced =
                t.substitute(&[self.terms(), self.results.concat()].concat(), replacements);
            let mut replaced = replaced.into_iter();
            copy.terms_mut().zip(&mut replaced).for_each(|(old, new)| *old = new);
            copy.results.iter_mut().flatten().zip(replaced).for_each(|(old, new)| *old = new);
        }
        copy
    }

    /// Terms of the target as this formula has them.
    pub fn with_first_uses(&self, t: &Terms, terms: &[Term]) -> Vec<Term> {
        t.substitute(
            terms,
            &self.first_uses.iter().map(|(&from, &to)| (from, to)).collect::<Vec<_>>(),
        )
    }

    /// The choices of `side` that occur here, in the order they were made.
    pub fn chosen(&self, t: &Terms, side: &Behaviour) -> Vec<Chosen> {
        if side.choices.all.is_empty() {
            return Vec::new();
        }
        let used: FxHashSet<Term> = t.variables(&self.terms()).into_iter().collect();
        let renamed = |&chosen: &Chosen| match self.first_uses.get(&chosen.variable) {
            Some(&variable) => Some(Chosen { variable, ..chosen }),
            None => used.contains(&chosen.variable).then_some(chosen),
        };
        side.choices.all.iter().filter_map(renamed).collect()
    }

    /// Whether what holds for inputs that are not undef holds here too: the target looks at each
    /// undef once, so the source can take that value at every use, and freezes none.
    pub fn follows_from_defined_inputs(
        &self,
        env: &Environment,
        source: &Behaviour,
        target: &Behaviour,
    ) -> bool {
        let is_another_use = |x: &Chosen| {
            matches!(x.family, Family::Input(..)) && self.inputs[&x.family] != x.variable
        };
        env.undef_inputs
            && !target.depends_on_undef_bits
            && !source.freezes
            && !self.chosen(env.t, target).iter().any(is_another_use)
    }

    /// Which differences are linked to the marked ones by choices of the source. The addresses of
    /// its objects count as one choice.
    pub fn related(&self, t: &Terms, source: &Behaviour, mut is_related: Vec<bool>) -> Vec<bool> {
        let is_address = |chosen: &&Chosen| matches!(chosen.family, Family::Address(_));
        let addresses: Vec<Term> =
            source.choices.all.iter().filter(is_address).map(|x| x.variable).collect();
        let choices: FxHashSet<Term> =
            source.choices.all.iter().map(|chosen| chosen.variable).collect();

        let subterms =
            t.subterms(&self.differences.iter().map(|found| found.1).collect::<Vec<_>>());
        loop {
            let members = self.differences.iter().zip(&is_related).filter(|entry| *entry.1);
            let mut linked: FxHashSet<Term> = t
                .variables(&members.map(|entry| entry.0.1).collect::<Vec<_>>())
                .into_iter()
                .filter(|x| choices.contains(x))
                .collect();
            if addresses.iter().any(|address| linked.contains(address)) {
                linked.extend(&addresses);
            }
            for &term in &subterms {
                if t.operands(term).iter().any(|operand| linked.contains(operand)) {
                    linked.insert(term);
                }
            }
            let now = self
                .differences
                .iter()
                .zip(&is_related)
                .map(|(found, &was)| was || linked.contains(&found.1));
            let now: Vec<bool> = now.collect();
            if now == is_related {
                return now;
            }
            is_related = now;
        }
    }

    /// What the source needs to be of any concern.
    pub fn obligations(&self, t: &Terms) -> Vec<Term> {
        let covered = self.unmodelled.iter().chain(&self.cuts[..1]).map(|&x| t.not(x));
        self.defined.iter().copied().chain(covered).collect()
    }

    pub fn fails(&self, t: &Terms) -> Term {
        t.and(
            t.and_all(self.obligations(t)),
            t.or_all(self.differences.iter().map(|found| found.1)),
        )
    }

    /// The source copies the target's choices, where it can tell which correspond.
    pub fn first_instance(
        &self,
        t: &Terms,
        [source, target]: [&Behaviour; 2],
        limits: Limits,
    ) -> Result<Instance, Stop> {
        type Groups = FxHashMap<(Family, bool, u32), Vec<Chosen>>;
        let key = |x: &Chosen| {
            (
                x.family,
                x.is_probe,
                if matches!(x.family, Family::Address(_)) { 0 } else { t.width(x.variable) },
            )
        };
        let group = |all: &[Chosen]| {
            let mut groups = Groups::default();
            all.iter().for_each(|chosen| groups.entry(key(chosen)).or_default().push(*chosen));
            groups
        };
        let own = self.chosen(t, source);
        let targets = self.chosen(t, target);
        let (ours, theirs) = (group(&own), group(&targets));
        // The two functions may spell the address of one load differently.
        let strays = |all: &[Chosen], others: &Groups| {
            let is_stray = |x: &&Chosen| {
                matches!(x.family, Family::Outside(_)) && !others.keys().any(|y| y.0 == x.family)
            };
            let mut families: Vec<(Family, u32)> = Vec::new();
            for found in all.iter().filter(is_stray).map(|x| (x.family, t.width(x.variable))) {
                families.extend((!families.contains(&found)).then_some(found));
            }
            families
        };
        let (mut free, mut aliases) = (strays(&targets, &ours), FxHashMap::default());
        for (family, width) in strays(&own, &theirs) {
            let position = free.iter().position(|other| other.1 == width);
            aliases.extend(position.map(|position| (family, free.remove(position).0)));
        }
        let counterparts_of = |(&(family, is_probe, width), ours): (_, &Vec<Chosen>)| {
            let key = (aliases.get(&family).copied().unwrap_or(family), is_probe, width);
            counterparts(ours, theirs.get(&key).map_or(&[], |x| x))
        };
        let counterparts: FxHashMap<Term, Term> = ours.iter().flat_map(counterparts_of).collect();
        let mut choices = Vec::new();
        for chosen in &own {
            let (width, counterpart) =
                (t.width(chosen.variable), counterparts.get(&chosen.variable).copied());
            let usual = chosen.defined.unwrap_or_else(|| t.zero(width));
            let term = match (chosen.family, counterpart) {
                (Family::Address(number), _) => {
                    shared_address(t, [source, target], number, chosen.variable)
                }
                (_, Some(other)) => other,
                (Family::Operation(Choice::Rounding), None) => {
                    t.constant(ApInt::from_u64(width, target.approximates.into()))
                }
                (_, None) if chosen.is_probe => t.not(usual),
                (_, None) => usual,
            };
            choices.push((chosen.variable, term));
        }
        self.match_uses(t, [&own, &targets], &mut choices, limits)?;
        let witnesses = source.witnesses.iter().chain(&target.witnesses).copied().collect();
        let mut formula = self.substitute(t, &choices);
        formula.defined.extend(self.defined_at_extremes(t, [&own, &targets], &choices, limits)?);
        Ok(Instance { formula, choices, witnesses, is_laid_out: true })
    }

    /// Improves the `choices` for the uses of undef bits from outside.
    fn match_uses(
        &self,
        t: &Terms,
        uses: [&[Chosen]; 2],
        choices: &mut [(Term, Term)],
        limits: Limits,
    ) -> Result<(), Stop> {
        if uses.iter().any(|side| side.iter().all(|chosen| chosen.defined.is_none())) {
            return Ok(());
        }
        let others = uses[0].iter().zip(&*choices).filter(|entry| entry.0.defined.is_none());
        let others: Vec<(Term, Term)> = others.map(|entry| *entry.1).collect();
        let mut matcher = Matcher::new(t, &self.terms(), uses, &others);
        let differences = self.differences.iter().map(|found| found.1);
        let (shared, own): (Vec<Term>, Vec<Term>) =
            differences.partition(|&x| matcher.has_source_use(x));
        for difference in shared {
            limits.check(t)?;
            matcher.overlay(&[difference]);
        }
        // Where only the target looks at a value, the source is likely to need it defined.
        matcher.overlay(&[&self.defined[..], &own].concat());
        for (variable, term) in choices {
            *term = matcher.partners.get(variable).copied().unwrap_or(*term);
        }
        Ok(())
    }

    /// The source is undefined if any of its choices make it so. Where it needs the samples of an
    /// undef input to agree, these are the likeliest to differ.
    fn defined_at_extremes(
        &self,
        t: &Terms,
        [own, targets]: [&[Chosen]; 2],
        choices: &[(Term, Term)],
        limits: Limits,
    ) -> Result<Vec<Term>, Stop> {
        let probes: FxHashSet<Term> =
            own.iter().filter(|x| x.is_probe).map(|x| x.variable).collect();
        if probes.is_empty() {
            return Ok(Vec::new());
        }
        let mut sampled = probes;
        for term in t.subterms(&self.defined) {
            if t.operands(term).iter().any(|operand| sampled.contains(operand)) {
                sampled.insert(term);
            }
        }
        let defined: Vec<Term> =
            self.defined.iter().copied().filter(|x| sampled.contains(x)).collect();
        let probed_at = |defined: &[Term], value: &dyn Fn(&Chosen, Term) -> Term| {
            let choice = |(chosen, &(variable, usual)): (&Chosen, &(Term, Term))| {
                let bits = chosen.defined.filter(|_| chosen.is_probe);
                (variable, bits.map_or(usual, |bits| value(chosen, bits)))
            };
            limits.check(t)?;
            Ok::<_, Stop>(
                t.substitute(defined, &own.iter().zip(choices).map(choice).collect::<Vec<_>>()),
            )
        };
        let mut all = probed_at(&defined, &|_, bits| t.not(bits))?;
        for probe in targets.iter().filter(|x| x.is_probe && x.defined.is_some()).take(MAX_PROBED) {
            let copy =
                |own: &Chosen, bits| if own.family == probe.family { probe.variable } else { bits };
            all.extend(probed_at(&defined, &copy)?);
        }
        for mode in 0..8 {
            let (is_signed, alternates, is_high) = (mode & 1 != 0, mode & 2 != 0, mode & 4 != 0);
            let extreme = |chosen: &Chosen, bits: Term| {
                let Family::Input(argument, _) = chosen.family else { return bits };
                let width = t.width(bits);
                let low = if is_signed { ApInt::signed_min(width) } else { ApInt::zero(width) };
                t.constant(if is_high != (alternates && argument % 2 == 1) { !low } else { low })
            };
            all.extend(probed_at(&defined[..defined.len().min(MAX_PROBED)], &extreme)?);
        }
        Ok(all)
    }
}

/// The target's choice for each of the source's in one family, where there is a likely one.
fn counterparts(ours: &[Chosen], theirs: &[Chosen]) -> Vec<(Term, Term)> {
    // The earliest is last, to be taken first.
    let mut by_path: FxHashMap<u64, Vec<Term>> = FxHashMap::default();
    theirs.iter().rev().for_each(|x| by_path.entry(x.path).or_default().push(x.variable));
    let paths_agree =
        ours.len() != theirs.len() || ours.iter().all(|x| by_path.contains_key(&x.path));
    let counterpart = |(rank, chosen): (usize, &Chosen)| {
        let by_rank = match chosen.family {
            _ if ours.len() == theirs.len() => theirs.get(rank),
            Family::Input(..) | Family::Outside(_) if ours.len().is_multiple_of(theirs.len()) => {
                theirs.get(rank % theirs.len())
            }
            Family::Input(..) | Family::Outside(_) => theirs.first(),
            // The last operations are the likeliest to correspond.
            _ => theirs.get((rank + theirs.len()).saturating_sub(ours.len())),
        };
        let same_path = by_path.get_mut(&chosen.path).filter(|_| paths_agree).and_then(Vec::pop);
        Some((chosen.variable, same_path.or(by_rank.map(|other| other.variable))?))
    };
    ours.iter().enumerate().filter_map(counterpart).collect()
}

/// The high bits of the target's address for an object, if the source's fits there.
fn shared_address(t: &Terms, sides: [&Behaviour; 2], number: u64, own: Term) -> Term {
    let [Some(ours), Some(theirs)] = sides.map(|side| side.objects.locals.get(&number)) else {
        return own;
    };
    let zeros = t.width(ours.base) - t.width(own);
    let is_aligned = t.unsigned_bounds(theirs.base).1.trailing_zeros() >= zeros;
    let is_too_large = t.ult(theirs.size, ours.size) == Term::TRUE;
    if is_aligned && !is_too_large { t.extract(theirs.base, zeros, t.width(own)) } else { own }
}

impl Instance {
    /// The premises of this instance, sorted.
    pub fn premises(&self, t: &Terms) -> Vec<Term> {
        let mut all =
            [&self.formula.given[..], &self.formula.obligations(t), &[self.formula.source_layout]]
                .concat();
        all.retain(|&premise| premise != Term::TRUE);
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The condition that this way of choosing does not match the target.
    pub fn fails(&self, t: &Terms) -> Term {
        let (layout, fails) = (self.formula.source_layout, self.formula.fails(t));
        if self.is_laid_out { t.and(layout, fails) } else { t.implies(layout, fails) }
    }
}
