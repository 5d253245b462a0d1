//! FileCheck's lines for a function, in the layout of LLVM's `update_test_checks.py`.

use rustc_hash::FxHashMap;

/// Turns each local name into a variable of FileCheck.
#[derive(Default)]
struct Variables(FxHashMap<String, String>);

impl Variables {
    fn mention(&mut self, name: &str) -> String {
        if let Some(variable) = self.0.get(name) {
            return format!("[[{variable}]]");
        }
        let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { "TMP" } else { "" };
        let mut variable = prefix.to_owned() + &name.to_uppercase().replace('.', "_");
        while self.0.values().any(|taken| *taken == variable) {
            variable.push('_');
        }
        self.0.insert(name.to_owned(), variable.clone());
        format!("[[{variable}:%.*]]")
    }

    fn pattern(&mut self, line: &str) -> String {
        let mut pieces = line.split('%');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |pattern, piece| {
            let rest =
                piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "._".contains(c));
            pattern + &self.mention(&piece[..piece.len() - rest.len()]) + rest
        })
    }
}

/// The function `before`, with the lines that expect it to become `after`.
pub(super) fn with_check_lines(before: &str, after: &str) -> String {
    let (header, body) = before.split_once('\n').expect("a function has a body");
    let (mut lines, mut variables) = (after.lines(), Variables::default());
    let first = lines.next().unwrap_or_default();
    let (label, parameters) = first.split_at(first.find('(').map_or(0, |at| at + 1));
    let mut text = format!("{header}\n; CHECK-LABEL: {label}\n");
    text += &format!("; CHECK-SAME: {}\n", variables.pattern(parameters));
    for line in lines.take_while(|&line| line != "}") {
        text += &format!("; CHECK-NEXT:  {}\n", variables.pattern(line));
    }
    text + ";\n" + body
}

#[cfg(test)]
mod tests {
    use super::with_check_lines;

    #[test]
    fn names_that_differ_only_in_case_get_their_own_variables() {
        let before = "define i8 @f(i8 %a, i8 %A) {\n  ret i8 %a\n}\n";
        let after = "define i8 @f(i8 %a, i8 %A) {\n  %1 = or i8 %A, %a\n  ret i8 %1\n}\n";
        let expected = "define i8 @f(i8 %a, i8 %A) {
; CHECK-LABEL: define i8 @f(
; CHECK-SAME: i8 [[A:%.*]], i8 [[A_:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = or i8 [[A_]], [[A]]
; CHECK-NEXT:    ret i8 [[TMP1]]
;
  ret i8 %a
}
";
        assert_eq!(with_check_lines(before, after), expected);
    }
}
