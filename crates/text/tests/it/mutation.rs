//! Damaged modules: each is refused with a place, or read as one that prints and reads back alike.

use theriac_text::Options;

use crate::CANONICAL;

/// Set `THERIAC_MUTATIONS` for a longer run.
const DEFAULT_ROUNDS: u64 = 400;

fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for piece in text.split_inclusive(|c| " \n,()[]{}<>".contains(c)) {
        let (word, end) = piece.split_at(piece.len() - 1);
        tokens.extend([word, end].into_iter().filter(|token| !token.is_empty()));
    }
    tokens
}

fn mutate(random: &mut fastrand::Rng, original: &[&str]) -> Vec<u8> {
    const ODD: [&str; 14] = [
        "0",
        "-1",
        "4294967296",
        "void",
        "label",
        "metadata",
        "token",
        "undef",
        "zeroinitializer",
        "null",
        "<vscale x 1 x i8>",
        "{}",
        "!{}",
        "\"",
    ];
    let mut tokens = original.to_vec();
    for _ in 0..random.usize(1..3) {
        let index = random.usize(..tokens.len());
        match random.u8(..12) {
            0 => drop(tokens.remove(index)),
            1 => tokens.insert(index, original[random.usize(..original.len())]),
            2 => tokens.truncate(index + 1),
            3..6 => tokens[index] = ODD[random.usize(..ODD.len())],
            // A token that starts alike often keeps the syntax, and so reaches the later checks.
            _ => {
                let alike = original
                    .iter()
                    .filter(|other| other.as_bytes()[0] == tokens[index].as_bytes()[0]);
                tokens[index] = random.choice(alike.collect::<Vec<_>>()).unwrap_or(&"");
            }
        }
    }
    let mut bytes = tokens.concat().into_bytes();
    if random.u8(..8) == 0 && !bytes.is_empty() {
        let index = random.usize(..bytes.len());
        bytes[index] = random.u8(..);
    }
    bytes
}

#[test]
fn damaged_modules_are_refused_or_stable() {
    let rounds =
        std::env::var("THERIAC_MUTATIONS").map_or(DEFAULT_ROUNDS, |count| count.parse().unwrap());
    let originals = CANONICAL.map(tokens);
    let mut accepted = 0;
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let damaged = mutate(&mut random, &originals[seed as usize % originals.len()]);
        let options = Options { lenient: random.bool(), ..Options::default() };
        let read = |text: &[u8]| {
            theriac_text::parse_with("a.ll", text, &options)
                .map(|reading| theriac_text::to_string(&reading.module))
        };
        let quick = read(&damaged);
        // Two entities on one line defeat the guessed outline, so that only the exact one is used.
        let careful = read(&[br#"module asm "" module asm """#, &damaged[..]].concat());
        assert_eq!(careful.ok(), quick.clone().ok(), "seed {seed}");
        if let Some(streamed) = crate::streaming::streamed("a.ll", &damaged, &options) {
            assert_eq!(Some(streamed), quick.clone().ok(), "seed {seed}");
        }
        match quick {
            Ok(printed) => {
                let reread =
                    read(printed.as_bytes()).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                assert_eq!(reread, printed, "seed {seed}");
                accepted += 1;
            }
            Err(error) => {
                assert!(error.line <= damaged.split(|&byte| byte == b'\n').count(), "seed {seed}")
            }
        }
    }
    assert!(
        (rounds / 10..rounds * 9 / 10).contains(&accepted),
        "{accepted} of {rounds} were accepted"
    );
}
