//! Finds a contradiction among inequalities, taking each monomial for a real unknown of its own.
//!
//! An inequality enters the tableau only once the current solution breaks it, earlier ones first.
//! The search is not trusted: the combination that it finds is checked by adding it up.

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

use super::algebra::{Monomial, Sum, content};

const MAX_PIVOTS: usize = 300;
/// Columns below this are the values of the inequalities, which are at least zero.
const FIRST_MONOMIAL: usize = 1 << 24;

/// States that `constant + Σ coefficient · column` is zero.
#[derive(Clone)]
struct Row {
    /// The column that no other row has. Its coefficient is negative.
    basic: usize,
    constant: BigInt,
    entries: Vec<(usize, BigInt)>,
}

impl Row {
    fn coefficient(&self, column: usize) -> Option<&BigInt> {
        let position = self.entries.binary_search_by_key(&column, |entry| entry.0).ok()?;
        Some(&self.entries[position].1)
    }

    /// Removes the basic column of `pivot` by adding a multiple of it.
    fn eliminate(&mut self, pivot: &Row) {
        let (Some(factor), Some(other)) =
            (self.coefficient(pivot.basic), pivot.coefficient(pivot.basic))
        else {
            return;
        };
        let (scale, factor) = (-other, factor.clone());
        let mut added =
            pivot.entries.iter().map(|(column, value)| (*column, value * &factor)).peekable();
        let mut merged = Vec::with_capacity(self.entries.len() + pivot.entries.len());
        for (column, value) in self.entries.drain(..) {
            merged.extend(std::iter::from_fn(|| added.next_if(|entry| entry.0 < column)));
            let same =
                added.next_if(|entry| entry.0 == column).map_or(BigInt::ZERO, |entry| entry.1);
            let sum = if scale.is_one() { value } else { value * &scale } + same;
            if !sum.is_zero() {
                merged.push((column, sum));
            }
        }
        merged.extend(added);
        self.constant = &self.constant * &scale + &pivot.constant * &factor;
        self.entries = merged;
        if !scale.is_one() {
            let numbers = self.entries.iter().map(|entry| &entry.1).chain([&self.constant]);
            let divisor = content(numbers.filter(|number| !number.is_zero()));
            if !divisor.is_one() {
                self.entries.iter_mut().for_each(|entry| entry.1 /= &divisor);
                self.constant /= &divisor;
            }
        }
    }
}

/// A simplex tableau. Its solution has zero in every column that is not basic.
#[derive(Clone, Default)]
pub(super) struct Tableau {
    columns: FxHashMap<Monomial, usize>,
    /// The inequalities so far, over columns.
    inequalities: Vec<(BigInt, Vec<(usize, BigInt)>)>,
    rows: Vec<Row>,
}

impl Tableau {
    /// The indices of some of the `sums` that cannot all be at least zero. The sums of an earlier
    /// call must come first.
    pub fn contradiction(&mut self, sums: &[&Sum]) -> Option<Vec<usize>> {
        for sum in &sums[self.inequalities.len()..] {
            let entries = sum.variable_part().iter().map(|(monomial, coefficient)| {
                let next = FIRST_MONOMIAL + self.columns.len();
                (*self.columns.entry(monomial.clone()).or_insert(next), coefficient.clone())
            });
            self.inequalities.push((sum.constant_part(), entries.collect()));
        }
        for _ in 0..MAX_PIVOTS {
            let is_broken = |row: &Row| row.basic < FIRST_MONOMIAL && row.constant < BigInt::ZERO;
            // Bland's rule, which cannot cycle.
            let broken = self.rows.iter().enumerate().filter(|(_, row)| is_broken(row));
            let row = match broken.min_by_key(|(_, row)| row.basic) {
                Some((position, _)) => self.rows.swap_remove(position),
                None => self.row(self.first_broken()?),
            };
            let free = row.entries.last().filter(|entry| entry.0 >= FIRST_MONOMIAL);
            let Some(&(column, _)) =
                free.or_else(|| row.entries.iter().find(|entry| entry.1 > BigInt::ZERO))
            else {
                return checked(sums, &row);
            };
            self.pivot(row, column);
        }
        None
    }

    fn first_broken(&self) -> Option<usize> {
        let monomials = || self.rows.iter().filter(|row| row.basic >= FIRST_MONOMIAL);
        let denominator =
            |row: &Row| row.coefficient(row.basic).map_or(BigInt::one(), |value| -value);
        let common = monomials().map(denominator).fold(BigInt::one(), |common, next| {
            &next / content([&common, &next].into_iter()) * common
        });
        let mut values = vec![BigInt::ZERO; self.columns.len()];
        for row in monomials() {
            values[row.basic - FIRST_MONOMIAL] = &common / denominator(row) * &row.constant;
        }
        self.inequalities.iter().position(|(constant, entries)| {
            let products = entries
                .iter()
                .map(|(column, coefficient)| &values[column - FIRST_MONOMIAL] * coefficient);
            products.fold(constant * &common, |sum, product| sum + product) < BigInt::ZERO
        })
    }

    fn row(&self, index: usize) -> Row {
        let (constant, mut entries) = self.inequalities[index].clone();
        entries.push((index, -BigInt::one()));
        entries.sort_unstable_by_key(|entry| entry.0);
        let mut row = Row { basic: index, constant, entries };
        self.rows
            .iter()
            .filter(|row| row.basic >= FIRST_MONOMIAL)
            .for_each(|pivot| row.eliminate(pivot));
        row
    }

    fn pivot(&mut self, mut pivot: Row, column: usize) {
        pivot.basic = column;
        if pivot.coefficient(column) > Some(&BigInt::ZERO) {
            pivot.constant = -pivot.constant;
            pivot.entries.iter_mut().for_each(|entry| entry.1 = -&entry.1);
        }
        self.rows.iter_mut().for_each(|row| row.eliminate(&pivot));
        self.rows.push(pivot);
    }
}

fn checked(sums: &[&Sum], row: &Row) -> Option<Vec<usize>> {
    let mut total = Sum::default();
    for (index, coefficient) in &row.entries {
        (coefficient.is_negative()).then_some(())?;
        total = total + *sums.get(*index)? * Sum::constant(-coefficient);
    }
    let is_negative = total.degree() == 0 && total.constant_part() < BigInt::ZERO;
    is_negative.then(|| row.entries.iter().map(|entry| entry.0).collect())
}
