//! What `theriac prove` prints.

use theriac::prover::{Proof, RuleVerdict};

pub fn text(proofs: &[Proof], verbose: bool, max_width: u32) -> String {
    let is_proven = |proof: &Proof| proof.verdict == RuleVerdict::Proven;
    let is_listed = |x: &&Proof| verbose || !is_proven(x) || x.has_gaps && !x.is_reused;
    let mut text: String = proofs.iter().filter(is_listed).map(|x| x.to_string()).collect();
    let count = |test: &dyn Fn(&Proof) -> bool| proofs.iter().filter(|x| test(x)).count();
    text += "Summary:\n";
    for (verdict, name) in [
        (RuleVerdict::Proven, "proven"),
        (RuleVerdict::Refuted, "refuted"),
        (RuleVerdict::Vacuous, "vacuous"),
        (RuleVerdict::Unknown, "unknown"),
    ] {
        text += &format!("  {} {name}\n", count(&|x| x.verdict == verdict));
    }
    for (number, what) in [
        (count(&|x| x.is_reused), "and unchanged since an earlier proof"),
        (count(&|x| is_proven(x) && x.has_gaps), "but not at every width up to 64"),
        (count(&|x| x.fires_where_tested), "but fires at some width where it is only tested"),
        (
            count(&|x| is_proven(x) && x.needs_fast_math),
            "but for real numbers only, by fast-math licence",
        ),
    ] {
        if number > 0 {
            text += &format!("Proven, {what}: {number}\n");
        }
    }
    let (all_widths, integer) = (count(&|x| x.has_all_widths), count(&|x| x.is_integer_rule));
    if all_widths > 0 {
        text += &format!("Integer rules proven for all widths: {all_widths} of {integer}\n");
    }
    let integer = proofs.iter().filter(|x| x.is_integer_rule);
    let covers: Vec<_> = integer.map(|x| x.covers_machine_words).collect();
    let count = |answer| covers.iter().filter(|&&found| found == answer).count();
    let (proven, short, others) = (count(Some(true)), count(Some(false)), count(None));
    if proven + short > 0 && max_width >= 64 {
        let total = proven + short;
        let permille = proven * 1000 / total;
        text += &format!(
            "Integer rules proven at both i32 and i64: {proven} of {total} ({}.{}%)\n",
            permille / 10,
            permille % 10
        );
        if others > 0 {
            text += &format!("Integer rules for other widths only, such as i1: {others}\n");
        }
    }
    text
}
