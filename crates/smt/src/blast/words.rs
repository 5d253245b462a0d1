//! Circuits for operations on words, least significant bit first.

use super::gates::{Gates, Lit};

pub(crate) fn inverted(word: &[Lit]) -> Vec<Lit> {
    word.iter().map(|&bit| !bit).collect()
}

pub(crate) fn resized(word: &[Lit], width: usize, fill: Lit) -> Vec<Lit> {
    let mut word = word.to_vec();
    word.resize(width, fill);
    word
}

/// The word without its highest bits that are zero.
pub(crate) fn active(word: &[Lit]) -> &[Lit] {
    &word[..word.iter().rposition(|&bit| bit != Lit::FALSE).map_or(0, |top| top + 1)]
}

pub(crate) fn sign(word: &[Lit]) -> Lit {
    word[word.len() - 1]
}

/// The places and signs of a constant's digits in the form with the fewest: 7 is 8 - 1.
pub(crate) fn signed_digits(constant: &[Lit]) -> Vec<(usize, bool)> {
    let mut digits = Vec::new();
    let mut carry = false;
    for (place, &bit) in constant.iter().enumerate() {
        if (bit == Lit::TRUE) != carry {
            carry = constant.get(place + 1) == Some(&Lit::TRUE);
            digits.push((place, carry));
        }
    }
    digits
}

impl Gates {
    pub fn zip(&mut self, a: &[Lit], b: &[Lit], gate: fn(&mut Gates, Lit, Lit) -> Lit) -> Vec<Lit> {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub fn select(&mut self, condition: Lit, then: &[Lit], other: &[Lit]) -> Vec<Lit> {
        then.iter().zip(other).map(|(&a, &b)| self.mux(condition, a, b)).collect()
    }

    pub fn any(&mut self, word: &[Lit]) -> Lit {
        let mut bits = word.to_vec();
        bits.sort_unstable();
        bits.dedup();
        bits.into_iter().fold(Lit::FALSE, |any, bit| self.or(any, bit))
    }

    pub fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let differences = self.zip(a, b, Gates::xor);
        !self.any(&differences)
    }

    /// Shares its gates with the carries of `a - b`.
    pub fn less(&mut self, a: &[Lit], b: &[Lit], signed: bool) -> Lit {
        let mut carry = Lit::TRUE;
        for (index, (&x, &y)) in a.iter().zip(b).enumerate() {
            let is_sign = signed && index == a.len() - 1;
            carry = self.majority([x.invert_if(is_sign), y.invert_if(!is_sign), carry]);
        }
        !carry
    }

    /// Adds `addend` into `sum`, and returns the carry out.
    fn accumulate(&mut self, sum: &mut [Lit], addend: &[Lit], mut carry: Lit) -> Lit {
        for (a, &b) in sum.iter_mut().zip(addend) {
            let next = self.majority([*a, b, carry]);
            let half = self.xor(*a, b);
            *a = self.xor(half, carry);
            carry = next;
        }
        carry
    }

    pub fn add(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let mut sum = a.to_vec();
        self.accumulate(&mut sum, b, Lit::FALSE);
        sum
    }

    pub fn sub(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let mut difference = a.to_vec();
        self.accumulate(&mut difference, &inverted(b), Lit::TRUE);
        difference
    }

    pub fn mul(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        // A fixed order makes the circuit commutative, and the same for all widths of the result.
        let key = |word: &[Lit]| word.iter().all(|bit| bit.is_const());
        let (a, b) = if (key(a), a) <= (key(b), b) { (a, b) } else { (b, a) };
        let mut product = vec![Lit::FALSE; a.len()];
        let rows = match key(b) {
            true => {
                signed_digits(b).into_iter().map(|(at, minus)| (at, Lit::TRUE, minus)).collect()
            }
            false => {
                active(b).iter().enumerate().map(|(at, &bit)| (at, bit, false)).collect::<Vec<_>>()
            }
        };
        for (place, enabled, minus) in rows {
            if self.check_limits().is_err() {
                break;
            }
            let row =
                a[..a.len() - place].iter().map(|&bit| self.and(bit, enabled).invert_if(minus));
            let row: Vec<Lit> = row.collect();
            self.accumulate(&mut product[place..], &row, Lit::FALSE.invert_if(minus));
        }
        product
    }

    /// Whether some `a[i] & b[j]` is set with `i + j >= a.len()`.
    pub fn has_high_partial_product(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let (mut b_reaches, mut found) = (Lit::FALSE, Lit::FALSE);
        for index in 1..a.len() {
            b_reaches = self.or(b_reaches, b[a.len() - index]);
            let here = self.and(a[index], b_reaches);
            found = self.or(found, here);
        }
        found
    }

    /// Whether an unsigned product overflows. Without a high partial product, one more bit holds
    /// the exact result.
    pub fn umul_overflows(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let [x, y] = [a, b].map(|word| resized(word, a.len() + 1, Lit::FALSE));
        let (product, far) = (self.mul(&x, &y), self.has_high_partial_product(a, b));
        self.or(far, sign(&product))
    }

    pub fn smul_overflows(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let width = a.len();
        let [x, y] = [a, b].map(|word| resized(word, width + 1, sign(word)));
        let product = self.mul(&x, &y);
        let near = self.xor(product[width], product[width - 1]);
        let [x, y] = [a, b].map(|word| self.zip(word, &vec![sign(word); width - 1], Gates::xor));
        let far = self.has_high_partial_product(&x, &y);
        self.or(far, near)
    }

    /// Quotient and remainder, by restoring division.
    pub fn divide(&mut self, a: &[Lit], b: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
        let divisor = active(b);
        let by_zero = !self.any(divisor);
        let mut quotient = vec![by_zero; a.len()];
        let mut rest: Vec<Lit> = Vec::new();
        for place in (0..active(a).len()).rev() {
            if self.check_limits().is_err() {
                break;
            }
            rest.insert(0, a[place]);
            let (low, high) = divisor.split_at(rest.len().min(divisor.len()));
            let mut reduced = rest.clone();
            let subtrahend = inverted(&resized(low, rest.len(), Lit::FALSE));
            let fits = self.accumulate(&mut reduced, &subtrahend, Lit::TRUE);
            let too_long = high.iter().rev().fold(Lit::FALSE, |any, &bit| self.or(any, bit));
            quotient[place] = self.and(fits, !too_long);
            rest = self.select(quotient[place], &reduced, &rest);
            rest.truncate(divisor.len());
        }
        let mut rest = resized(&rest, a.len(), Lit::FALSE);
        for place in divisor.len()..a.len() {
            rest[place] = self.and(by_zero, a[place]);
        }
        (quotient, rest)
    }

    pub fn shift_right(&mut self, word: &[Lit], amount: &[Lit], fill: Lit) -> Vec<Lit> {
        let width = word.len();
        let stages = width.next_power_of_two().ilog2() as usize;
        let mut word = word.to_vec();
        for (stage, &enabled) in amount[..stages].iter().enumerate() {
            word = self.select(enabled, &resized(&word[1 << stage..], width, fill), &word);
        }
        let too_far = self.any(&amount[stages..]);
        self.select(too_far, &vec![fill; width], &word)
    }

    pub fn shift_left(&mut self, word: &[Lit], amount: &[Lit]) -> Vec<Lit> {
        let mirrored: Vec<Lit> = word.iter().rev().copied().collect();
        self.shift_right(&mirrored, amount, Lit::FALSE).into_iter().rev().collect()
    }

    pub fn count_ones(&mut self, word: &[Lit]) -> Vec<Lit> {
        let mut counts: Vec<Vec<Lit>> = word.iter().map(|&bit| vec![bit]).collect();
        while counts.len() > 1 {
            let add_pair = |pair: &[Vec<Lit>]| {
                let width = pair[0].len() + 1;
                let second = pair.get(1).map_or(&[][..], |count| count);
                self.add(&resized(&pair[0], width, Lit::FALSE), &resized(second, width, Lit::FALSE))
            };
            counts = counts.chunks(2).map(add_pair).collect();
        }
        resized(&counts[0], word.len(), Lit::FALSE)
    }

    pub fn trailing_zeros(&mut self, word: &[Lit]) -> Vec<Lit> {
        let mut count = vec![Lit::FALSE; word.len().ilog2() as usize + 1];
        let mut all_zero = Lit::TRUE;
        for (index, &bit) in word.iter().chain([&Lit::TRUE]).enumerate() {
            let is_first = self.and(all_zero, bit);
            all_zero = self.and(all_zero, !bit);
            for (place, digit) in count.iter_mut().enumerate() {
                if index >> place & 1 == 1 {
                    *digit = self.or(*digit, is_first);
                }
            }
        }
        resized(&count, word.len(), Lit::FALSE)
    }
}
