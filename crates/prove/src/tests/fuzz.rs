//! Damaged rules get an error or a verdict, and never a panic.
//!
//! Each case is a built-in rule with the definitions that it needs, changed at a few tokens.

use std::panic::catch_unwind;

use fastrand::Rng;
use theriac_base::Op;
use theriac_rules::{Source, Table, check};

use super::{built_in_texts, effort};
use crate::{Fingerprint, encode, families, typing};

const ODDITIES: &str = "( ) [ ] , : @ . => = if when with for in rule def pattern _ - ! ~ é # 0x \
    0 1 -1 64 0.0 1.5 9223372036854775807 1e999 inf nan poison undef null true int_min fast \
    :i1 :i4 :i7 :i16 :i129 :i1024 :half :x86_fp80 :ppc_fp128 :ptr :fp :int :T pair weaken value \
    overflow width bits from_bits grows rereads";

/// The tokens of a rule or a definition. The second is its name.
type Item<'a> = Vec<&'a str>;

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Runs of spaces, of letters and digits, and single other characters.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while let Some(first) = text.chars().next() {
        let goes_on = |c: char| is_word(c) && is_word(first) || c == ' ' && first == ' ';
        let (token, rest) = text.split_at(text.find(|c| !goes_on(c)).unwrap_or(text.len()).max(1));
        all.push(token);
        text = rest;
    }
    all
}

struct Corpus<'a> {
    rules: Vec<Item<'a>>,
    definitions: Vec<Item<'a>>,
    /// What a mutation may insert.
    words: Vec<&'a str>,
}

impl<'a> Corpus<'a> {
    fn new(texts: &'a [String]) -> Self {
        let mut items: Vec<Item> = Vec::new();
        for line in texts.iter().flat_map(|text| text.lines().skip(1)) {
            match items.last_mut() {
                _ if line.is_empty() || line.starts_with('#') => {}
                Some(item) if line.starts_with(' ') => item.extend(tokens(line)),
                _ => items.push(tokens(line)),
            }
        }
        let (rules, definitions) = items.into_iter().partition(|item| item[0] == "rule");
        let mut words: Vec<&str> = Op::ALL.iter().map(|op| op.name()).collect();
        words.extend(ODDITIES.split(' ').cycle().take(3 * words.len()));
        Corpus { rules, definitions, words }
    }

    /// A rule, and the definitions that it uses.
    fn sample(&self, rng: &mut Rng) -> Vec<Item<'a>> {
        let mut items = vec![self.rules[rng.usize(..self.rules.len())].clone()];
        let mut unused: Vec<&Item> = self.definitions.iter().collect();
        let mut next = 0;
        while let Some(user) = items.get(next).cloned() {
            items.extend(unused.extract_if(.., |item| user.contains(&item[2])).cloned());
            next += 1;
        }
        items
    }

    fn mutate(&self, rng: &mut Rng, item: &mut Item<'a>) {
        let other = &self.rules[rng.usize(..self.rules.len())];
        let words: Vec<usize> =
            (0..item.len()).filter(|&at| item[at].starts_with(is_word)).collect();
        let [word, second] = [(); 2].map(|()| rng.choice(&words).copied().unwrap_or(0));
        let any = self.words[rng.usize(..self.words.len())];
        let at = rng.usize(..item.len());
        let run = at..item.len().min(at + rng.usize(1..12));
        match rng.u8(..12) {
            0 | 1 => item[word] = any,
            2 | 3 => item[word] = item[second],
            4 => item[word] = other[rng.usize(..other.len())],
            5 => item.insert(word + 1, any),
            6 => {
                let end = (word..item.len()).find(|&at| matches!(item[at], "," | ")"));
                let types: Vec<_> = ODDITIES.split(' ').filter(|w| w.starts_with(':')).collect();
                item.insert(end.unwrap_or(word) + rng.usize(..2), types[rng.usize(..types.len())]);
            }
            7 => drop(item.splice(term_at(item, word), [any])),
            8 => {
                let start = rng.usize(..other.len());
                item.splice(term_at(item, word), other[term_at(other, start)].iter().copied());
            }
            9 => drop(item.splice(term_at(item, word), item[term_at(item, second)].to_vec())),
            10 => drop(item.splice(run, [" "])),
            _ => drop(item.splice(at..at, item[run].repeat(1 << rng.u32(..10)))),
        }
    }
}

/// The range from `start` up to the comma, space or bracket that ends a term.
fn term_at(item: &[&str], start: usize) -> std::ops::Range<usize> {
    let mut open = 0;
    let length = item[start + 1..].iter().position(|&token| {
        open += i32::from(matches!(token, "(" | "[")) - i32::from(matches!(token, ")" | "]"));
        open < 0 || open == 0 && matches!(token, "," | " ")
    });
    start..length.map_or(item.len(), |length| start + 1 + length)
}

/// Whether the checker accepts it.
fn digest(text: &str) -> bool {
    let rules = match check(&[Source { name: "fuzzed", text }]) {
        Ok(rules) => rules,
        Err(errors) => {
            let lines = text.lines().count() as u32;
            assert!(errors.iter().all(|error| (1..=lines + 1).contains(&error.line)));
            assert!(errors[0].to_string().starts_with("fuzzed:"));
            return false;
        }
    };
    assert_eq!(Table::new(&rules).rules().count(), rules.len());
    for family in families(&rules) {
        Fingerprint::of(&family[..1]);
        for typing in typing::typings(&family[0], 1).iter().take(2) {
            let _ = encode::encode(&theriac_smt::Terms::new(), &family[0], typing);
        }
    }
    true
}

/// `THERIAC_TEST_EFFORT` multiplies the number of cases.
#[test]
fn damaged_rules_cause_no_panic() {
    let texts = built_in_texts();
    let corpus = Corpus::new(&texts);
    let (cases, mut accepted, mut failures) = (1500 * effort(), 0, Vec::new());
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed as u64);
        let mut items = corpus.sample(&mut rng);
        if rng.bool() {
            // Otherwise most changes of size end at the lints.
            let colon = items[0].iter().position(|&token| token == ":" || token == "for");
            items[0].insert(colon.unwrap_or(0), " grows rereads ");
        }
        for _ in 0..rng.usize(1..4).min(rng.usize(1..4)) {
            let index = if rng.bool() { 0 } else { rng.usize(..items.len()) };
            corpus.mutate(&mut rng, &mut items[index]);
        }
        let text =
            items.iter().fold("version 1".to_owned(), |text, item| text + "\n" + &item.concat());
        match catch_unwind(|| digest(&text)) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => failures.push(text.clone()),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    println!("{accepted} of {cases} were accepted");
    assert!((cases / 20..cases / 2).contains(&accepted));
}
