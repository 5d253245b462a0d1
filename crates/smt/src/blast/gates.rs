//! A structurally hashed graph of gates.

use std::ops::Not;

use rustc_hash::FxHashMap;

use crate::{Limits, Unknown};

/// A gate's output or its complement.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub(crate) struct Lit(u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    pub fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_const(self) -> bool {
        self <= Lit::TRUE
    }

    pub fn invert_if(self, condition: bool) -> Lit {
        Lit(self.0 ^ u32::from(condition))
    }

    fn plain(self) -> Lit {
        Lit(self.0 & !1)
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        self.invert_if(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    False,
    Input,
    And([Lit; 2]),
    Xor([Lit; 2]),
    Mux([Lit; 3]),
    Majority([Lit; 3]),
}

impl Gate {
    pub fn inputs(&self) -> &[Lit] {
        match self {
            Gate::False | Gate::Input => &[],
            Gate::And(inputs) | Gate::Xor(inputs) => inputs,
            Gate::Mux(inputs) | Gate::Majority(inputs) => inputs,
        }
    }
}

/// A gate here, and its variable and clauses in the SAT solver.
const BYTES_PER_GATE: usize = 900;

pub(crate) struct Gates {
    gates: Vec<Gate>,
    hashed: FxHashMap<Gate, Lit>,
    pub limits: Limits,
    /// Memory in use besides the gates.
    pub other_bytes: usize,
    /// Once set, no gate is made any more and every result is meaningless.
    pub exhausted: Option<Unknown>,
}

impl Gates {
    pub fn new(limits: Limits) -> Gates {
        let hashed = FxHashMap::default();
        Gates { gates: vec![Gate::False], hashed, limits, other_bytes: 0, exhausted: None }
    }

    pub fn all(&self) -> &[Gate] {
        &self.gates
    }

    /// An estimate of all the memory in use.
    pub fn bytes(&self) -> usize {
        self.other_bytes + self.gates.len() * BYTES_PER_GATE
    }

    pub fn check_limits(&mut self) -> Result<(), Unknown> {
        self.exhausted = self.exhausted.or_else(|| self.limits.check_bytes(self.bytes()).err());
        self.exhausted.map_or(Ok(()), Err)
    }

    fn push(&mut self, gate: Gate) -> Lit {
        if self.exhausted.is_some()
            || self.gates.len().is_multiple_of(1024) && self.check_limits().is_err()
        {
            return Lit::FALSE;
        }
        self.gates.push(gate);
        Lit((self.gates.len() as u32 - 1) * 2)
    }

    fn hash(&mut self, gate: Gate) -> Lit {
        if let Some(&output) = self.hashed.get(&gate) {
            return output;
        }
        let output = self.push(gate);
        if output != Lit::FALSE {
            self.hashed.insert(gate, output);
        }
        output
    }

    pub fn input(&mut self) -> Lit {
        self.push(Gate::Input)
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b) = (a.min(b), a.max(b));
        if a == Lit::FALSE || a == !b {
            return Lit::FALSE;
        }
        if a == Lit::TRUE || a == b {
            return b;
        }
        // Only the younger gate can have the older one as an input.
        if let Gate::And([x, y]) = self.gates[b.gate()] {
            if a == !x || a == !y {
                return if b.is_inverted() { a } else { Lit::FALSE };
            }
            if (a == x || a == y) && !b.is_inverted() {
                return b;
            }
        }
        self.hash(Gate::And([a, b]))
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let inverted = a.is_inverted() != b.is_inverted();
        let (a, b) = (a.min(b).plain(), a.max(b).plain());
        let output = match self.gates[b.gate()] {
            _ if a == b => Lit::FALSE,
            _ if a == Lit::FALSE => b,
            Gate::Xor([x, y]) if x == a => y,
            Gate::Xor([x, y]) if y == a => x,
            _ => self.hash(Gate::Xor([a, b])),
        };
        output.invert_if(inverted)
    }

    pub fn mux(&mut self, condition: Lit, then: Lit, other: Lit) -> Lit {
        if condition.is_inverted() {
            self.mux(!condition, other, then)
        } else if condition == Lit::FALSE || then == other {
            other
        } else if then == !other {
            self.xor(condition, other)
        } else if then == Lit::TRUE || then == condition {
            self.or(condition, other)
        } else if then == Lit::FALSE || then == !condition {
            self.and(!condition, other)
        } else if other == Lit::TRUE || other == !condition {
            self.or(!condition, then)
        } else if other == Lit::FALSE || other == condition {
            self.and(condition, then)
        } else {
            let inverted = then.is_inverted();
            let gate = Gate::Mux([condition, then.plain(), other.invert_if(inverted)]);
            self.hash(gate).invert_if(inverted)
        }
    }

    pub fn majority(&mut self, mut inputs: [Lit; 3]) -> Lit {
        inputs.sort_unstable();
        match inputs {
            [a, b, c] if a == b || b == !c => a,
            [a, b, c] if b == c || a == !b => c,
            [Lit::FALSE, b, c] => self.and(b, c),
            [Lit::TRUE, b, c] => self.or(b, c),
            [first, ..] => {
                let inverted = first.is_inverted();
                let gate = Gate::Majority(inputs.map(|input| input.invert_if(inverted)));
                self.hash(gate).invert_if(inverted)
            }
        }
    }

    /// Extends `values` to every gate, given those of the inputs.
    pub fn simulate(&self, values: &mut Vec<bool>, mut input: impl FnMut(usize) -> bool) {
        for (index, gate) in self.gates.iter().enumerate().skip(values.len()) {
            let of = |lit: Lit| values[lit.gate()] != lit.is_inverted();
            let value = match *gate {
                Gate::False => false,
                Gate::Input => input(index),
                Gate::And([a, b]) => of(a) && of(b),
                Gate::Xor([a, b]) => of(a) != of(b),
                Gate::Mux([condition, then, other]) => of(if of(condition) { then } else { other }),
                Gate::Majority([a, b, c]) => of(if of(a) == of(b) { a } else { c }),
            };
            values.push(value);
        }
    }
}
