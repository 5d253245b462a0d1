//! `theriac cc` and `theriac c++`, beside clang itself.

use crate::support::{Finished, THERIAC, entries, finish, llvm_tool};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const MAIN: &str = "#include <stdio.h>
    #include \"sum.h\"
    int main(void) { printf(\"%d %s\\n\", sum(10), WORD); }";
const SUM: &str = "int sum(int n) { int s = 0; while (n) s += n--; return s; }";
const WORD: &str = "-DWORD=\"$a\\\\b c\"";

/// A folder of sources in which to run either compiler.
struct Project {
    folder: TempDir,
    temporaries: TempDir,
    clang: PathBuf,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Option<Project> {
        let (folder, temporaries) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let usual = [("main.c", MAIN), ("sum.c", SUM), ("sum.h", "int sum(int);")];
        for (name, text) in usual.iter().chain(files) {
            fs::write(folder.path().join(name), text).unwrap();
        }
        Some(Project { folder, temporaries, clang: llvm_tool("clang")? })
    }

    fn run(&self, command: &mut Command, stdin: &str) -> Finished {
        command.current_dir(&self.folder).env("THERIAC_CLANG", &self.clang);
        let finished = finish(command.env("TMPDIR", self.temporaries.path()), stdin);
        assert_eq!(entries(self.temporaries.path()), [] as [PathBuf; 0]);
        finished
    }

    fn theriac(&self, arguments: &[&str]) -> Finished {
        self.run(Command::new(THERIAC).args(arguments), "")
    }

    /// Its output, once it is seen to have succeeded and said nothing.
    #[track_caller]
    fn quietly(&self, arguments: &[&str]) -> String {
        let run = self.theriac(arguments);
        assert_eq!(run.stderr, "");
        run.success()
    }

    fn clang(&self, arguments: &[&str]) -> Finished {
        self.run(Command::new(&self.clang).args(arguments), "")
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.folder.path().join(name)).ok()
    }

    fn program_output(&self) -> String {
        self.run(&mut Command::new(self.folder.path().join("a.out")), "").success()
    }
}

#[test]
fn compiles_and_links_in_one_command_or_several() {
    let Some(project) = Project::new(&[("flags", "-Os -g -c")]) else { return };
    project.quietly(&["cc", "-O2", "-Werror", WORD, "main.c", "sum.c"]);
    assert_eq!(project.program_output(), "55 $a\\b c\n");
    project.quietly(&["cc", "@flags", "-DWORD=\"\"", "--", "main.c", "sum.c"]);
    project.quietly(&["cc", "main.o", "sum.o"]);
    assert_eq!(project.program_output(), "55 \n");
}

#[test]
fn cxx_links_its_library_and_unwinds() {
    let source = "extern \"C\" int puts(const char *);
        struct Guard { ~Guard() { puts(\"left\"); } };
        static void leave() { Guard guard; throw 7; }
        int main() { try { leave(); } catch (int) { puts(\"caught\"); } }";
    let Some(project) = Project::new(&[("throw.cpp", source)]) else { return };
    project.quietly(&["c++", "-O2", "throw.cpp"]);
    assert_eq!(project.program_output(), "left\ncaught\n");
}

/// Clang's own bitcode differs from what `llvm-as` makes of its text, as in the width of `inrange`.
#[test]
fn a_class_with_a_vtable_is_not_left_to_clang() {
    let source = "extern \"C\" int puts(const char *);
        struct Base { virtual void say() { puts(\"base\"); } };
        struct Derived : virtual Base { void say() override { puts(\"derived\"); } };
        int main() { Derived derived; Base *volatile base = &derived; base->say(); }";
    let Some(project) = Project::new(&[("class.cpp", source)]) else { return };
    project.quietly(&["c++", "-O2", "-g", "class.cpp"]);
    assert_eq!(project.program_output(), "derived\n");
}

#[test]
fn only_our_passes_run_and_the_back_end_keeps_its_flags() {
    let Some(project) = Project::new(&[]) else { return };
    for level in ["-O1", "-O2", "-O3", "-Os", "-Oz"] {
        let flags = [level, "-ffunction-sections", "-fPIC", "-fvectorize", "-S", "-o-"];
        let bare = [&flags[..], &["-Xclang", "-disable-llvm-passes"]].concat();
        let unoptimized = project.clang(&[&bare[..], &["-emit-llvm", "sum.c"]].concat()).success();
        let optimized = project.run(Command::new(THERIAC).args(["opt", "-S", level]), &unoptimized);
        fs::write(project.folder.path().join("sum.ll"), optimized.success()).unwrap();
        let expected = project.clang(&[&bare[..], &["sum.ll"]].concat()).success();
        assert!(expected.contains(".text.sum"));
        assert_eq!(project.quietly(&[&["cc"], &flags[..], &["sum.c"]].concat()), expected);
    }
}

#[test]
fn dependency_files_are_clangs() {
    let Some(project) = Project::new(&[]) else { return };
    let flags = ["-O2", "-MMD", "-MP", WORD, "-c", "main.c", "-o", "out.o"];
    project.clang(&flags).success();
    let expected = project.read("out.d").unwrap();
    fs::remove_file(project.folder.path().join("out.d")).unwrap();
    project.quietly(&[&["cc"], &flags[..]].concat());
    assert_eq!(project.read("out.d"), Some(expected));
}

#[test]
fn messages_and_statuses_are_clangs() {
    let files = [("bad.c", "int f(void) { return x; }"), ("warns.c", "int f(void) {}")];
    let Some(project) = Project::new(&files) else { return };
    for line in [
        "--version",
        "-O2 -E sum.c",
        "-O2 -fsyntax-only warns.c",
        "-O2 -c missing.c",
        "-O2 -c -fnonsense sum.c",
        "-O2 -c -lm -Wnonsense warns.c",
        "-O2 -c -Werror warns.c",
        "-O2 bad.c warns.c",
        "-O0 -S -o- sum.c",
    ] {
        let flags: Vec<&str> = line.split(' ').collect();
        let [ours, theirs] =
            [project.theriac(&[&["cc"], &flags[..]].concat()), project.clang(&flags)]
                .map(|run| (run.status, run.stdout, run.stderr));
        assert_eq!(ours, theirs, "{line}");
    }
    let unlinked = project.theriac(&["cc", "-O2", WORD, "main.c"]);
    assert_eq!(unlinked.status, Some(1));
    assert!(unlinked.stderr.contains("undefined reference to `sum'"), "{}", unlinked.stderr);
}

#[test]
fn an_error_of_the_back_end_shows_no_bitcode() {
    let source = "#include <stdio.h>
        void forbidden(void) __attribute__((error(\"never\")));
        void f(void) { forbidden(); }";
    let Some(project) = Project::new(&[("late.c", source)]) else { return };
    let run = project.theriac(&["cc", "-O2", "-c", "late.c"]);
    assert_eq!(run.status, Some(1));
    assert_eq!(run.stderr, "error: call to 'forbidden' declared with 'error' attribute: never\n");
}

#[test]
fn a_failed_compile_leaves_no_old_object_and_the_others_go_on() {
    let Some(project) = Project::new(&[("bad.c", "x"), ("bad.o", "old")]) else { return };
    assert_eq!(project.theriac(&["cc", "-O2", "-c", "bad.c", "sum.c"]).status, Some(1));
    assert_eq!(project.read("bad.o"), None);
    assert!(project.read("sum.o").is_some());
}

#[test]
fn the_source_may_be_standard_input() {
    let Some(project) = Project::new(&[]) else { return };
    let mut command = Command::new(THERIAC);
    command.args(["cc", "-O2", "-S", "-emit-llvm", "-o-", "-xc", "-"]);
    let text = project.run(&mut command, "int f(void) { int x = 6; return x * 7; }").success();
    assert!(text.contains("ret i32 42"), "{text}");
}

#[test]
fn what_needs_llvms_passes_goes_to_clang_with_one_note() {
    let coroutine = "#include <coroutine>
        struct Task { struct promise_type {
          Task get_return_object() { return {}; }
          std::suspend_never initial_suspend() { return {}; }
          std::suspend_never final_suspend() noexcept { return {}; }
          void return_void() {}
          void unhandled_exception() {}
        }; };
        Task start() { co_return; }";
    let Some(project) = Project::new(&[("task.cpp", coroutine)]) else { return };
    for (flag, source, cause) in [
        ("-fsanitize=address", "sum.c", "sanitizers"),
        ("-fprofile-generate", "sum.c", "profiles"),
        ("-flto=thin", "sum.c", "LTO"),
        ("-std=c++20", "task.cpp", "coro"),
    ] {
        let ours = project.theriac(&["cc", "-O2", "-S", "-fno-verbose-asm", flag, source, source]);
        assert_eq!(ours.stderr.lines().count(), 1, "{}", ours.stderr);
        assert!(ours.stderr.starts_with("theriac: note: ") && ours.stderr.contains(cause));
        ours.success();
        let output = format!("{}.s", source.split('.').next().unwrap());
        let written = project.read(&output).unwrap();
        project.clang(&["-O2", "-S", "-fno-verbose-asm", flag, source]).success();
        assert!(project.read(&output) == Some(written), "{flag}");
    }
}

#[test]
fn the_drivers_own_flags_work_in_response_files() {
    let files = [("outer", "-O2 '@in ner' -c"), ("in ner", "-MJ db.json"), ("list", "-###")];
    let Some(project) = Project::new(&files) else { return };
    project.theriac(&["cc", "-O2", "-c", "@list", "sum.c"]).success();
    assert_eq!(project.read("sum.o"), None);
    project.theriac(&["cc", "@outer", "sum.c"]).success();
    assert!(project.read("db.json").is_some());
}

#[test]
fn a_response_file_that_is_a_pipe_is_read_once() {
    let Some(project) = Project::new(&[]) else { return };
    let mut command = Command::new(THERIAC);
    let run = project.run(command.args(["cc", "-E", "@/dev/stdin", "sum.c"]), "-Dsum=total");
    assert!(run.success().contains("int total(int n)"));
}

#[test]
fn preprocessing_needs_no_temporary_folder() {
    let Some(project) = Project::new(&[]) else { return };
    let mut command = Command::new("env");
    command.args(["TMPDIR=missing", THERIAC, "cc", "-O2", "-E", "sum.c"]);
    assert!(project.run(&mut command, "").success().contains("int sum(int n)"));
}

#[test]
fn a_hangup_stays_ignored_as_under_nohup() {
    let Some(project) = Project::new(&[]) else { return };
    // Writing to the pipe waits until the front end has opened it.
    let script = "mkfifo pipe.c; trap '' HUP; \"$0\" cc -O2 -c pipe.c &
        { kill -HUP $!; cat sum.c; } > pipe.c; wait $!";
    project.run(Command::new("sh").args(["-c", script, THERIAC]), "").success();
    assert!(project.read("pipe.o").is_some());
}

#[test]
fn a_missing_clang_is_named() {
    let mut command = Command::new(THERIAC);
    let run = finish(command.args(["cc", "a.c"]).env_remove("THERIAC_CLANG").env("PATH", ""), "");
    assert_eq!(run.status, Some(1));
    assert!(run.stderr.contains("set THERIAC_CLANG"), "{}", run.stderr);
}
