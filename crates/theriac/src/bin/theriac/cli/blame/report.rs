//! What `blame` prints.

use std::path::Path;

use serde_json::{Value, json};
use theriac::Verdict;
use theriac::blame::{Finding, Opt, Trouble};

use crate::cli::{Failure, output};

pub struct Reporter<'r> {
    pub opt: &'r Opt,
    pub folder: Option<&'r Path>,
    pub json: bool,
    pub verbose: bool,
}

/// Safe as part of a file's name.
fn tamed(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_ascii_alphanumeric() || "-_".contains(*character))
        .take(60)
        .collect()
}

impl Reporter<'_> {
    /// `number` is the file's place among all files, whatever the shard.
    pub fn file(
        &self,
        number: usize,
        path: &Path,
        findings: &[Finding],
        trouble: Option<&Trouble>,
    ) -> Result<String, Failure> {
        let (file, mut text) = (path.display().to_string(), String::new());
        for (index, finding) in findings.iter().enumerate() {
            let stem = tamed(&path.file_stem().unwrap_or_default().to_string_lossy());
            let saved = self.folder.map(|folder| {
                folder.join(format!("{stem}.{}.{number}-{index}.ll", tamed(&finding.function)))
            });
            if let (Some(saved), Some(evidence)) = (&saved, &finding.evidence) {
                output::write(saved, &[&evidence.module])?;
            }
            text += &self.finding(&file, finding, saved.map(|saved| saved.display().to_string()));
        }
        if let Some(trouble) = trouble {
            let (verdict, reason) = match trouble {
                Trouble::Refused(why) => ("error", why),
                Trouble::Failed(why) => ("unknown", why),
            };
            text += &match self.json {
                true => format!(
                    "{}\n",
                    json!({"file": file, "function": null, "verdict": verdict, "reason": reason})
                ),
                false => format!("{file}: {verdict}: {reason}\n"),
            };
        }
        Ok(text)
    }

    fn finding(&self, file: &str, finding: &Finding, saved: Option<String>) -> String {
        let Finding { function, verdict, pass, reason, not_checked, evidence, .. } = finding;
        let (name, saved) =
            (verdict.map_or("unchanged", Verdict::name), saved.filter(|_| evidence.is_some()));
        let passes = evidence.as_ref().and_then(|evidence| evidence.passes.as_ref());
        let command = passes
            .map(|passes| self.opt.command_line(passes, saved.as_deref().unwrap_or("pair.ll")));
        if self.json {
            let pass =
                Some(pass).filter(|pass| !pass.is_empty() && *verdict != Some(Verdict::Correct));
            let mut object = json!({"file": file, "function": &function[1..], "verdict": name, "pass": pass, "reason": reason, "not_checked": not_checked});
            if let Some(evidence) = evidence {
                object["module"] = evidence.module.clone().into();
                let outcome = evidence.outcome.to_json().parse::<Value>();
                object["counterexample"] = outcome.expect("it is JSON")["counterexample"].take();
                (object["command"], object["saved"]) = (command.into(), saved.into());
            }
            return format!("{object}\n");
        }
        match (verdict, evidence) {
            (Some(Verdict::Wrong), Some(evidence)) => {
                let how = match (command, saved) {
                    (Some(command), Some(_)) => format!("To see @src become @tgt:\n  {command}"),
                    (Some(command), None) => format!("To see @src become @tgt, save the pair as pair.ll and run:\n  {command}"),
                    (None, _) => "The pass does this only within the pipeline, and to the unreduced function.".into(),
                };
                format!(
                    "{file}: {pass} breaks {function}: {reason}\n\n{}\n{}{how}\n\n",
                    evidence.module, evidence.outcome
                )
            }
            (Some(Verdict::Wrong), None) => {
                format!("{file}: {pass} breaks {function}: {reason}\n\n")
            }
            (Some(Verdict::Correct) | None, _) => String::new(),
            _ if !self.verbose => String::new(),
            _ if pass.is_empty() => format!("{file}: {function} is {name}: {reason}\n"),
            _ => format!("{file}: {function} is {name} after {pass}: {reason}\n"),
        }
    }
}

#[derive(Default)]
pub struct Tally {
    verdicts: Vec<Option<Verdict>>,
    /// Among the unknown functions.
    not_checked: usize,
    refused: usize,
    failed: usize,
}

impl Tally {
    pub fn add(&mut self, findings: &[Finding], trouble: Option<&Trouble>) {
        self.verdicts.extend(findings.iter().map(|finding| finding.verdict));
        self.not_checked +=
            findings.iter().filter(|finding| finding.reason.starts_with("not checked")).count();
        self.refused += usize::from(matches!(trouble, Some(Trouble::Refused(_))));
        self.failed += usize::from(matches!(trouble, Some(Trouble::Failed(_))));
    }

    fn count(&self, verdict: Option<Verdict>) -> usize {
        self.verdicts.iter().filter(|&&other| other == verdict).count()
    }

    pub fn summary(&self) -> String {
        let rows = [
            (self.count(Some(Verdict::Wrong)), "functions broken by a pass"),
            (self.count(Some(Verdict::Correct)), "proven"),
            (self.count(Some(Verdict::Bounded)), "proven within a loop bound"),
            (self.not_checked, "with changes across functions, which are not checked"),
            (self.count(Some(Verdict::Unknown)) - self.not_checked, "unknown"),
            (self.count(Some(Verdict::Unsupported)), "unsupported"),
            (self.count(None), "unchanged"),
            (self.refused, "files refused"),
            (self.failed, "files on which opt crashed, hung or printed what cannot be read"),
        ];
        let shown = rows.iter().enumerate().filter(|(index, row)| *index < 2 || row.0 > 0);
        shown.fold("Summary:\n".into(), |text, (_, (count, what))| {
            format!("{text}  {count} {what}\n")
        })
    }

    /// A proof within a loop bound passes only if the user asked for one.
    pub fn status(&self, is_bounded: bool) -> u8 {
        match self.verdicts.iter().flatten().min() {
            Some(Verdict::Wrong) => 1,
            _ if self.refused > 0 => 2,
            Some(Verdict::Unknown | Verdict::Unsupported) => 3,
            Some(Verdict::Bounded) if !is_bounded => 3,
            _ if self.failed > 0 => 3,
            _ => 0,
        }
    }
}
