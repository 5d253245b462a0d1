//! Editing each body as it is read must give the same result as reading them all first.

use theriac_ir::{Context, DominatorCache, Function, View, verify_new_function};
use theriac_text::{BatchPrinter, BodyEditor, Options, PrintedBatch};

use crate::{CANONICAL, reprint};

#[derive(Default)]
struct Keeper {
    dominators: DominatorCache,
    printer: BatchPrinter,
    batches: Vec<PrintedBatch>,
}

impl BodyEditor for Keeper {
    fn accepts(&mut self, cx: &Context, bodies: &[Function]) -> bool {
        bodies
            .iter()
            .all(|body| verify_new_function(View::new(cx, body), &mut self.dominators).is_ok())
    }

    fn edit(&mut self, cx: &Context, bodies: &mut [Function]) -> bool {
        self.batches.push(self.printer.print(cx, bodies));
        true
    }
}

pub fn streamed(name: &str, text: &[u8], options: &Options) -> Option<String> {
    let (mut cx, keepers) =
        theriac_text::parse_and_edit(name, text, options, |_| {}, Keeper::default)?;
    let mut batches: Vec<PrintedBatch> =
        keepers.into_iter().flat_map(|keeper| keeper.batches).collect();
    let mut printed = Vec::new();
    theriac_text::write_batches(&mut cx, &mut batches, &mut printed).unwrap();
    Some(String::from_utf8(printed).unwrap())
}

/// Returns two functions with this body, each with its own text for `HOLE`. The lines of the second
/// are recognized from those of the first.
fn twice(declarations: &str, body: &str, [first, second]: [&str; 2]) -> String {
    let function = |name: &str, filling| {
        format!("define void @{name}(ptr %p, i1 %c) {{\n{}\n}}\n", body.replace("HOLE", filling))
    };
    [function("a", first), function("b", second)].concat()
        + declarations
        + "\n; sixteen bytes more\n"
}

#[track_caller]
fn assert_streams(text: &str) {
    assert_eq!(streamed("<stdin>", text.as_bytes(), &Options::default()), Some(reprint(text)));
}

#[track_caller]
fn assert_gives_up(text: &str) {
    assert_eq!(streamed("<stdin>", text.as_bytes(), &Options::default()), None);
}

#[test]
fn the_module_is_the_same() {
    CANONICAL[1..].iter().for_each(|text| assert_streams(text));
}

#[test]
fn a_familiar_line_is_still_checked_for_what_its_names_decide() {
    let cases = [
        (
            "declare void @llvm.lifetime.start.p0(ptr)",
            "  %s = alloca i8\n  call void @llvm.lifetime.start.p0(ptr HOLE)\n  ret void",
            ["%s", "%p"],
            "must name an alloca",
        ),
        (
            "",
            "  %x = load ptr, ptr HOLE\n  %y = load ptr, ptr %p\n  ret void",
            ["%p", "%y"],
            "does not dominate",
        ),
        (
            "",
            "  br i1 %c, label %l, label %r\nl:\n  %x = load ptr, ptr %p\n  ret void\nr:\n  store i8 0, ptr HOLE\n  ret void",
            ["%p", "%x"],
            "does not dominate",
        ),
        (
            "declare void @f() speculatable\ndeclare void @g()",
            "  call void HOLE() speculatable\n  ret void",
            ["@f", "@g"],
            "only if its callee is",
        ),
        (
            "declare void @f(ptr swifterror)",
            "  %s = alloca swifterror ptr\n  call void @f(ptr swifterror HOLE)\n  ret void",
            ["%s", "%p"],
            "can be passed as 'swifterror'",
        ),
        (
            "!0 = !{!1, !1, i64 0}\n!1 = !{!\"root\"}\n!2 = !{}",
            "  store i8 0, ptr %p, !tbaa HOLE\n  ret void",
            ["!0", "!2"],
            "tag cannot be empty",
        ),
    ];
    for (declarations, body, [good, bad], cause) in cases {
        assert_streams(&twice(declarations, body, [good, good]));
        let text = twice(declarations, body, [good, bad]);
        assert_gives_up(&text);
        assert!(reprint(&text).contains(cause), "{}", reprint(&text));
    }
}

#[test]
fn a_familiar_line_gets_its_own_access_tag() {
    let nodes = "!0 = !{!1, !1, i64 0}\n!1 = !{!\"root\"}\n!2 = !{!1, !1, i64 4}";
    let text = twice(nodes, "  store i8 0, ptr %p, !tbaa HOLE\n  ret void", ["!0", "!2"]);
    let printed = reprint(text);
    assert!(printed.contains("!tbaa !0\n") && printed.contains("!tbaa !2\n"), "{printed}");
}

#[test]
fn block_addresses_are_found_unless_one_body_names_anothers() {
    let body = "  store ptr HOLE, ptr %p\n  br label %l\nl:\n  ret void";
    let [in_a, in_b] = ["blockaddress(@a, %l)", "blockaddress(@b, %l)"];
    assert_streams(&twice("", body, [in_a, in_b]));
    assert_streams(&twice(&format!("@t = global ptr {in_b}"), body, ["null", "null"]));
    assert_gives_up(&twice("", body, [in_b, in_a]));
    assert_gives_up(&twice("@t = global ptr blockaddress(@b, %none)", body, ["null", "null"]));
}

#[test]
fn upgrades_and_warnings_are_left_to_the_ordinary_way() {
    let of = |declarations, line| twice(declarations, "  HOLE\n  ret void", [line, line]);
    assert_gives_up(&of("declare i8 @llvm.ctlz.i8(i8)", "call i8 @llvm.ctlz.i8(i8 1)"));
    assert_gives_up(&of("", "call void @llvm.trap()"));
    assert_gives_up(&of("declare void @f()", "call void @f() #7"));
    assert_gives_up(&of("!0 = !{}", "fence acquire, !dbg !DILocation(line: 1, scope: !0)"));
}

#[test]
fn a_familiar_line_may_not_use_an_invoke_in_the_entry_where_that_unwinds() {
    let function = |name, used| {
        format!(
            "define void @{name}(ptr %p) personality ptr null {{
  %x = invoke ptr %p() to label %fine unwind label %pad
fine:
  ret void
pad:
  %caught = landingpad i8 cleanup
  store i8 0, ptr {used}
  ret void
}}
"
        )
    };
    assert_streams(&(function("a", "%p") + &function("b", "%p")));
    assert_gives_up(&(function("a", "%p") + &function("b", "%x")));
}

/// Bodies of all sizes, so that batches are printed out of order. They first mention numbered
/// things in another order than the file's, and one struct only inside metadata.
fn many_batches() -> String {
    const COUNT: usize = 12;
    let mut text = String::from("%rare = type { i8 }\ndeclare void @llvm.dbg.other(metadata)\n");
    for index in 0..COUNT {
        let other = (5 * index + 7) % COUNT;
        let line = format!("  call void @0(ptr byval(%{other}) %p) #{other}, !tag !{other}\n");
        let rare = "  call void @llvm.dbg.other(metadata %rare zeroinitializer)\n";
        text += &format!(
            "%{index} = type {{ [{index} x i8] }}
declare !tag !{index} void @d{index}(%{index})
define void @f{index}(ptr %p) {{\n{}{}  ret void\n}}
attributes #{index} = {{ \"number\"=\"{index}\" }}
!{index} = !{{i32 {index}}}
",
            line.repeat(1 + index % 4 * 1500),
            if index == COUNT - 2 { rare } else { "" },
        );
    }
    text + "declare void @0(ptr)\n"
}

#[test]
fn batches_are_numbered_as_the_module_is_whatever_the_threads() {
    let text = many_batches();
    assert!(reprint(&text).contains("%rare = type { i8 }"));
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| assert_streams(&text));
    }
}

#[test]
fn a_string_may_hold_what_looks_like_the_start_of_a_piece() {
    let lines = "\ndefine void @f() {\n}".repeat(30_000);
    let text = format!("@text = global [{} x i8] c\"{lines}\"\n", lines.len());
    assert_gives_up(&text);
    assert!(reprint(&text).contains("x i8] c\"\\0Adefine void @f() {\\0A}"));
}
