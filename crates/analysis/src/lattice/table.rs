//! Compact storage for facts. Most values have none, and take four bytes.

use super::Lattice;

/// A place for one fact of a [`LatticeTable`]. The default holds nothing yet.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct LatticeCell(u32);

impl LatticeCell {
    pub const OVERDEFINED: LatticeCell = LatticeCell(1);
    /// The number of the cell that holds a table's first fact.
    const FIRST: u32 = 2;

    #[inline]
    pub fn is_set(self) -> bool {
        self.0 != 0
    }
}

#[derive(Default)]
pub struct LatticeTable {
    facts: Vec<Lattice>,
}

impl LatticeTable {
    pub fn clear(&mut self) {
        self.facts.clear();
    }

    /// Returns the fact in a cell. One that holds nothing gives [`Lattice::UNKNOWN`].
    #[inline]
    pub fn get(&self, cell: LatticeCell) -> Lattice {
        match cell.0.checked_sub(LatticeCell::FIRST) {
            Some(index) => self.facts[index as usize],
            None if cell.is_set() => Lattice::OVERDEFINED,
            None => Lattice::UNKNOWN,
        }
    }

    #[inline]
    pub fn set(&mut self, cell: &mut LatticeCell, fact: Lattice) {
        match cell.0.checked_sub(LatticeCell::FIRST) {
            _ if fact.is_overdefined() => *cell = LatticeCell::OVERDEFINED,
            Some(index) => self.facts[index as usize] = fact,
            None => {
                *cell = LatticeCell(self.facts.len() as u32 + LatticeCell::FIRST);
                self.facts.push(fact);
            }
        }
    }
}
