//! Chooses conditions that together reject every instance that fails, and few of those that hold.
//!
//! That is a weighted set cover. A greedy choice is improved by taking conditions out again.

/// A set of instances, by their numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Set<const WORDS: usize>([u128; WORDS]);

impl<const WORDS: usize> Set<WORDS> {
    pub const EMPTY: Self = Set([0; WORDS]);
    pub const CAPACITY: usize = WORDS * 128;

    pub fn insert(&mut self, number: usize) {
        self.0[number / 128] |= 1 << (number % 128);
    }

    fn union(self, other: &Self) -> Self {
        Set(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    /// The size of the union.
    fn count_with(&self, other: &Self) -> usize {
        let (mut count, mut index) = (0, 0);
        while index < WORDS {
            count += (self.0[index] | other.0[index]).count_ones();
            index += 1;
        }
        count as usize
    }
}

pub(super) type Holding = Set<2>;
pub(super) type Failing = Set<5>;

/// The instances for which a condition, or some condition of several, is false.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Rejected {
    pub holding: Holding,
    pub failing: Failing,
}

/// One unit of cost is worth this share of the instances that hold. Without that price, long
/// conditions would win that fit the sample by chance.
const PRICE: f64 = 0.007;
const MAX_CONDITIONS: usize = 12;
/// How many different first choices are tried.
const STARTS: usize = 4;

pub(super) struct Cover<'a> {
    /// What each condition rejects, and its cost.
    pub options: &'a [(Rejected, u32)],
    pub holding: usize,
    pub failing: usize,
}

impl Cover<'_> {
    fn rejected(&self, chosen: &[usize]) -> Rejected {
        let none = Rejected { holding: Set::EMPTY, failing: Set::EMPTY };
        chosen.iter().map(|&index| &self.options[index].0).fold(none, |all, next| Rejected {
            holding: all.holding.union(&next.holding),
            failing: all.failing.union(&next.failing),
        })
    }

    /// The share of the instances that hold which the choice rejects.
    pub fn loss(&self, chosen: &[usize]) -> f64 {
        self.rejected(chosen).holding.count_with(&Set::EMPTY) as f64 / self.holding as f64
    }

    /// Lower is better.
    fn score(&self, chosen: &[usize]) -> f64 {
        let cost: u32 = chosen.iter().map(|&index| self.options[index].1).sum();
        self.loss(chosen) + PRICE * f64::from(cost)
    }

    fn is_complete(&self, chosen: &[usize]) -> bool {
        self.rejected(chosen).failing.count_with(&Set::EMPTY) == self.failing
    }

    /// The option that rejects the most failing instances for its price, and the cheapest of those
    /// that reject all.
    fn next_choices(&self, chosen: &[usize], banned: &[usize]) -> [Option<usize>; 2] {
        let so_far = self.rejected(chosen);
        let lost = so_far.holding.count_with(&Set::EMPTY);
        let done = so_far.failing.count_with(&Set::EMPTY);
        let mut best = [(None, 0.0); 2];
        for (index, (rejected, cost)) in self.options.iter().enumerate() {
            let gain = so_far.failing.count_with(&rejected.failing) - done;
            if gain == 0 {
                continue;
            }
            let loss = so_far.holding.count_with(&rejected.holding) - lost;
            let worth =
                gain as f64 / (loss as f64 / self.holding as f64 + PRICE * f64::from(*cost));
            if worth > best[0].1 && !banned.contains(&index) {
                best[0] = (Some(index), worth);
            }
            if done + gain == self.failing && worth > best[1].1 && !banned.contains(&index) {
                best[1] = (Some(index), worth);
            }
        }
        best.map(|(index, _)| index)
    }

    fn pruned(&self, mut chosen: Vec<usize>) -> Vec<usize> {
        loop {
            let smaller = (0..chosen.len()).map(|index| without(&chosen, &[chosen[index]]));
            match self.best(smaller.filter(|smaller| self.is_complete(smaller))) {
                Some(smaller) => chosen = smaller,
                None => return chosen,
            }
        }
    }

    fn best(&self, choices: impl IntoIterator<Item = Vec<usize>>) -> Option<Vec<usize>> {
        choices.into_iter().min_by(|a, b| self.score(a).total_cmp(&self.score(b)))
    }

    fn completed(&self, mut chosen: Vec<usize>, banned: &[usize]) -> Option<Vec<usize>> {
        let mut complete = Vec::new();
        while !self.is_complete(&chosen) && chosen.len() < MAX_CONDITIONS {
            let [Some(greedy), last] = self.next_choices(&chosen, banned) else { break };
            complete.extend(last.map(|last| [&chosen[..], &[last]].concat()));
            chosen.push(greedy);
        }
        complete.extend(Some(chosen).filter(|chosen| self.is_complete(chosen)));
        self.best(complete.into_iter().map(|chosen| self.pruned(chosen)))
    }

    /// The indices of the best options found, unless some failing instance passes them all.
    pub fn solve(&self) -> Option<Vec<usize>> {
        let (mut starts, mut banned) = (Vec::new(), Vec::new());
        for _ in 0..STARTS {
            starts.extend(self.completed(Vec::new(), &banned));
            banned.extend(self.next_choices(&[], &banned)[0]);
        }
        let mut best = self.best(starts)?;
        loop {
            let pairs = (0..best.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
            let mut neighbours = pairs.filter_map(|(a, b)| {
                let banned = if a == b { &best[a..=a] } else { &[] };
                self.completed(without(&best, &[best[a], best[b]]), banned)
            });
            match neighbours.find(|other| self.score(other) < self.score(&best) - 1e-9) {
                Some(better) => best = better,
                None => return Some(best),
            }
        }
    }
}

fn without(chosen: &[usize], removed: &[usize]) -> Vec<usize> {
    chosen.iter().copied().filter(|index| !removed.contains(index)).collect()
}
