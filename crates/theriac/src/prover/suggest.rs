//! What would mend a refuted rule.

use rayon::prelude::*;
use theriac_prove::{Verdict, families};
use theriac_rules::Source;

use super::{Proof, Prover, RuleFile, RuleSet};

impl Prover {
    /// Adds to each refuted rule's proof some changes, each of which is proven to mend it. `proofs`
    /// are those of `rules`, which were read from `files`. One rule gets the prover's timeout.
    pub fn suggest(&self, files: &[RuleFile], rules: &RuleSet, proofs: &mut [Proof]) {
        let all: Vec<_> = families(&rules.rules).zip(proofs).collect();
        all.into_par_iter().for_each(|(family, proof)| {
            if let Verdict::Refuted(fault) = &proof.report.verdict
                && let Some(file) = files.iter().find(|file| file.name == family[0].file)
            {
                let file = Source { name: &file.name, text: &file.text };
                let changes = theriac_explore::mend(file, family, fault, self.options.timeout);
                proof.add_suggestions(changes);
            }
        });
    }
}
