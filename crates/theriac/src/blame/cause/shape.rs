//! Telling causes apart by the operations of a reduced pair.

use std::collections::BTreeMap;

use theriac_base::Op;
use theriac_ir::{AttrKind, Detail};
use theriac_verify::Side;

use super::Cause;

/// A larger source may hold a known shape and be wrong for another reason.
const MAX_KNOWN_SIZE: usize = 12;

/// A heading of `docs/differences.md`, and the words that its pair loses, gains and has at all. `|`
/// separates alternatives. A pair that loses or gains any other operation is another fault.
#[rustfmt::skip]
pub const KNOWN: [(&str, [&str; 3]); 13] = [
    ("A select becomes `minnum`", ["select fcmp", "minnum|maxnum", ""]),
    ("A narrow load is taken from a wider one", ["load|getelementptr", "trunc|lshr", "load"]),
    ("A pointer is stored as an integer", ["store|getelementptr store", "phi|ptrtoint ptrtoint", ""]),
    ("A narrow counter counts down with `nsw`", ["", "ctpop|phi|sub|add|icmp|zext|trunc ctpop nsw", "phi"]),
    ("Multiplying by one ignores the denormal mode", ["fmul", "", "denormal-fp-math"]),
    ("A NaN or a zero is chosen twice", ["fptrunc", "", "fpext"]),
    ("The sign or payload of a float is taken as known", ["fabs|copysign", "", "maxnum|minnum|sqrt|fsub"]),
    ("`fabs` moves before a conversion", ["", "", "fabs fpext"]),
    ("A fast-math flag reaches other lanes", ["shufflevector", "", "ninf|nnan"]),
    ("An operation that can be undefined loses its poison", ["select", "", "umul.fix|smul.fix"]),
    ("An allocation with a bad alignment succeeds", ["icmp call", "", "allocalign"]),
    ("`frem` of undef is undef", ["frem", "", "undef"]),
    ("Undef lanes become another vector's", ["vector.insert|vector.extract vector.insert", "", "vector.extract undef"]),
];

/// How often a function has each operation, flag and predicate, and some other telling things.
fn words(side: Side) -> BTreeMap<String, usize> {
    let (view, mut words) = (side.view(), BTreeMap::new());
    let mut count = |word: &str| *words.entry(word.to_owned()).or_default() += 1;
    for inst in view.function.all_insts() {
        match (view.op(inst), view.other_intrinsic_name(inst)) {
            (_, Some(name)) => count(&String::from_utf8_lossy(name)),
            (op, _) if op.is_terminator() && op != Op::Unreachable => {}
            (op, _) => count(op.name()),
        }
        view.flags(inst).iter().for_each(|(_, flag)| count(flag));
        match view.detail(inst) {
            Detail::IntCompare(predicate) => count(predicate.name()),
            Detail::FloatCompare(predicate) => count(predicate.name()),
            Detail::Call(_) if view.first_param_with(inst, AttrKind::AllocAlign).is_some() => {
                count("allocalign");
            }
            _ => {}
        }
        if view.operands(inst).iter().any(|&operand| view.cx.is_undef(operand)) {
            count("undef");
        }
    }
    if view.function_attrs().string("denormal-fp-math").is_some() {
        count("denormal-fp-math");
    }
    words
}

/// The known fault of a pair that loses, gains and has these words.
fn known(words: [&[String]; 3]) -> Option<&'static str> {
    let has_all = |(wanted, found): (&&str, &[String])| {
        let is_found = |choices: &str| choices.split('|').any(|x| found.iter().any(|y| x == y));
        wanted.split_whitespace().all(is_found)
    };
    let has_no_other = |(wanted, found): (&&str, &[String])| {
        let mut operations =
            found.iter().filter(|word| Op::ALL.iter().any(|op| op.name() == *word));
        operations.all(|word| wanted.split([' ', '|']).any(|listed| listed == word))
    };
    let fits = |lists: &[&str; 3]| {
        lists.iter().zip(words).all(has_all) && lists[..2].iter().zip(words).all(has_no_other)
    };
    KNOWN.iter().find(|row| fits(&row.1)).map(|row| row.0)
}

impl Cause {
    /// It does not depend on names, types or constants, nor on the order of the instructions.
    pub(in crate::blame) fn by_shape(sides: [Side; 2]) -> Cause {
        let [source, target] = &sides.map(words);
        let beyond = |[more, fewer]: [&BTreeMap<String, usize>; 2]| -> Vec<String> {
            let kept = more.iter().filter(|&(word, count)| Some(count) > fewer.get(word));
            kept.map(|(word, _)| word.clone()).collect()
        };
        let (lost, gained) = (beyond([source, target]), beyond([target, source]));
        let all: Vec<String> = source.keys().cloned().collect();
        if sides[0].function.all_insts().count() <= MAX_KNOWN_SIZE
            && let Some(heading) = known([&lost, &gained, &all])
        {
            return Cause::Known(heading);
        }
        let is_kept = |word: &String| source.get(word) == target.get(word);
        let kept: Vec<String> = all.into_iter().filter(is_kept).collect();
        let listed =
            |words: &[String]| if words.is_empty() { "nothing".into() } else { words.join(" ") };
        let beside =
            if kept.is_empty() { String::new() } else { format!(", beside {}", listed(&kept)) };
        Cause::Other(format!("{} => {}{beside}", listed(&lost), listed(&gained)))
    }
}
