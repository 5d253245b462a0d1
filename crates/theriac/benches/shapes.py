"""Prints modules that can be made any size, to see that time and memory grow linearly.

Usage: python3 shapes.py NAME N
"""

import sys
from collections.abc import Callable, Iterator

Lines = Callable[[int], Iterator[str]]

SHAPES: dict[str, Callable[[int], str]] = {}
USUAL: dict[str, int] = {}


def shape(usual: int) -> Callable[[Lines], Lines]:
    """Lists a generator of lines with the size at which it takes a noticeable time."""

    def add(lines: Lines) -> Lines:
        name = lines.__name__.replace("_", "-")
        SHAPES[name] = lambda n: "\n".join(lines(n)) + "\n"
        USUAL[name] = usual
        return lines

    return add


@shape(1000)
def deep_calls(n: int) -> Iterator[str]:
    """A chain of internal functions, each called once, so that all can be inlined."""
    yield "declare i32 @level0(i32)"
    for i in range(1, n + 1):
        yield f"define {'internal ' * (i < n)}i32 @level{i}(i32 %x) {{"
        yield f"  %a = xor i32 %x, {i}\n  %b = mul i32 %a, {2 * i + 1}"
        yield f"  %r = call i32 @level{i - 1}(i32 %b)\n  %s = add i32 %r, %x\n  ret i32 %s\n}}"


@shape(1000)
def doubling_calls(n: int) -> Iterator[str]:
    """Each function calls the one before it twice, so that inlining all would never end."""
    yield "declare i32 @level0(i32)"
    for i in range(1, n + 1):
        yield f"define {'internal ' * (i < n)}i32 @level{i}(i32 %x) {{"
        yield f"  %a = call i32 @level{i - 1}(i32 %x)\n  %b = call i32 @level{i - 1}(i32 %a)"
        yield "  ret i32 %b\n}"


@shape(1000)
def wide_calls(n: int) -> Iterator[str]:
    """One function that calls N others, each with a branch."""
    yield "declare void @report(i32)"
    for i in range(n):
        yield f"define internal i32 @check{i}(i32 %x) {{\n  %bad = icmp eq i32 %x, {i}"
        yield "  br i1 %bad, label %fail, label %pass\nfail:\n  call void @report(i32 %x)"
        yield f"  ret i32 {i * 7}\npass:\n  %r = mul i32 %x, 5\n  ret i32 %r\n}}"
    yield "define i32 @all(i32 %v0) {"
    yield from (f"  %v{i + 1} = call i32 @check{i}(i32 %v{i})" for i in range(n))
    yield f"  ret i32 %v{n}\n}}"


@shape(1000)
def call_cycle(n: int) -> Iterator[str]:
    """N functions in one cycle of the call graph, like the rules of a recursive parser."""
    for i in range(n):
        yield f"define {'internal ' * (i > 0)}i32 @rule{i}(ptr %p) {{\n  %c = load i8, ptr %p"
        yield f"  %mine = icmp eq i8 %c, {i % 100}\n  %next = getelementptr i8, ptr %p, i64 1"
        yield "  br i1 %mine, label %take, label %skip"
        yield f"take:\n  %a = call i32 @rule{(i * 7 + 3) % n}(ptr %next)\n  %b = xor i32 %a, {i}"
        yield f"  ret i32 %b\nskip:\n  %r = call i32 @rule{(i + 1) % n}(ptr %p)\n  ret i32 %r\n}}"


@shape(1000)
def shared_landing_pad(n: int) -> Iterator[str]:
    """N invokes of a small function that has a cleanup of its own, all with one handler."""
    yield "declare i32 @personality(...)\ndeclare void @work(i32)\ndeclare void @undo(i32) nounwind"
    yield "define internal void @guarded(i32 %x) personality ptr @personality {"
    yield "  invoke void @work(i32 %x) to label %done unwind label %pad\ndone:\n  ret void"
    yield "pad:\n  %e = landingpad { ptr, i32 } cleanup\n  call void @undo(i32 %x)"
    yield "  resume { ptr, i32 } %e\n}\ndefine void @f() personality ptr @personality {"
    for i in range(n):
        yield f"step{i}:\n  invoke void @guarded(i32 {i}) to label %step{i + 1} unwind label %pad"
    yield f"step{n}:\n  ret void\npad:"
    yield "  %step = phi i32 " + ", ".join(f"[ {i}, %step{i} ]" for i in range(n))
    yield "  %e = landingpad { ptr, i32 } cleanup\n  call void @undo(i32 %step)"
    yield "  resume { ptr, i32 } %e\n}"


@shape(1000)
def equality_tests(n: int) -> Iterator[str]:
    """A branch on a long `or` of equality tests: membership in a set."""
    yield "declare void @found()\ndefine void @f(i32 %x) {\n  %any0 = icmp eq i32 %x, -5"
    for i in range(n):
        yield f"  %is{i} = icmp eq i32 %x, {i * 37}\n  %any{i + 1} = or i1 %any{i}, %is{i}"
    yield f"  br i1 %any{n}, label %yes, label %no\nyes:\n  call void @found()\n  ret void"
    yield "no:\n  ret void\n}"


@shape(500)
def wide_struct(n: int) -> Iterator[str]:
    """A local struct of N fields that is filled, copied and read."""
    yield "%record = type { " + ", ".join(("i32", "i64")[i % 2] for i in range(n)) + " }"
    yield "define i64 @f(i32 %i32, i64 %i64) {\n  %a = alloca %record\n  %b = alloca %record"
    for i in range(n):
        ty = ("i32", "i64")[i % 2]
        yield f"  %to{i} = getelementptr %record, ptr %a, i32 0, i32 {i}"
        yield f"  store {ty} %{ty}, ptr %to{i}"
    yield "  %whole = load %record, ptr %a\n  store %record %whole, ptr %b\n  %sum0 = add i64 0, 0"
    for i in range(n // 2):
        yield f"  %from{i} = getelementptr %record, ptr %b, i32 0, i32 {2 * i + 1}"
        yield f"  %v{i} = load i64, ptr %from{i}\n  %sum{i + 1} = add i64 %sum{i}, %v{i}"
    yield f"  ret i64 %sum{n // 2}\n}}"


@shape(500)
def alias_scopes(n: int) -> Iterator[str]:
    """N scopes that each make one load redundant, and N calls that add more when inlined."""
    yield "define internal i32 @step(ptr noalias %to, ptr noalias %from) {"
    yield "  %a = load i32, ptr %from\n  store i32 %a, ptr %to\n  ret i32 %a\n}"
    yield "declare void @llvm.experimental.noalias.scope.decl(metadata)"
    yield "define i32 @f(ptr %table, i32 %s0) {"
    for i in range(n):
        yield f"  %slot{i} = getelementptr ptr, ptr %table, i64 {i}"
        yield f"  %p{i} = load ptr, ptr %slot{i}\n  %q{i} = load ptr, ptr %p{i}"
        yield f"  call void @llvm.experimental.noalias.scope.decl(metadata !{2 * i + 2})"
        yield f"  %a{i} = load i32, ptr %p{i}, !alias.scope !{2 * i + 2}"
        yield f"  store i32 %s{i}, ptr %q{i}, !noalias !{2 * i + 2}"
        yield f"  %b{i} = load i32, ptr %p{i}, !alias.scope !{2 * i + 2}"
        yield f"  %c{i} = call i32 @step(ptr %q{i}, ptr %p{i})\n  %d{i} = sub i32 %a{i}, %b{i}"
        yield f"  %s{i + 1} = add i32 %c{i}, %d{i}"
    yield f"  ret i32 %s{n}\n}}\n!0 = distinct !{{!0}}"
    for i in range(n):
        yield f"!{2 * i + 1} = distinct !{{!{2 * i + 1}, !0}}\n!{2 * i + 2} = !{{!{2 * i + 1}}}"


@shape(500)
def long_scope_list(n: int) -> Iterator[str]:
    """N stores that all list N scopes as not aliased, between two loads in each of those scopes."""
    yield "define i32 @f(ptr %p, ptr %q, i32 %s0) {"
    for i in range(n):
        yield f"  %at{i} = getelementptr i32, ptr %p, i64 {i}"
        yield f"  %a{i} = load i32, ptr %at{i}, !alias.scope !{2 * i + 3}"
        yield f"  store volatile i32 %a{i}, ptr %q, !noalias !1"
        yield f"  %b{i} = load i32, ptr %at{i}, !alias.scope !{2 * i + 3}"
        yield f"  %d{i} = sub i32 %a{i}, %b{i}\n  %s{i + 1} = add i32 %s{i}, %d{i}"
    yield f"  ret i32 %s{n}\n}}\n!0 = distinct !{{!0}}"
    yield "!1 = !{" + ", ".join(f"!{2 * i + 2}" for i in range(n)) + "}"
    for i in range(n):
        yield f"!{2 * i + 2} = distinct !{{!{2 * i + 2}, !0}}\n!{2 * i + 3} = !{{!{2 * i + 2}}}"


@shape(100)
def loops_in_a_row(n: int) -> Iterator[str]:
    """N loops in one function, each of which can be rotated, hoisted from and vectorized."""
    yield 'target triple = "x86_64-unknown-linux-gnu"'
    yield "define void @f(ptr noalias %to, ptr noalias %from, i64 %n) {\nafter0:\n  br label %test1"
    for i in range(1, n + 1):
        yield f"test{i}:\n  %i{i} = phi i64 [ 0, %after{i - 1} ], [ %next{i}, %body{i} ]"
        yield f"  %more{i} = icmp slt i64 %i{i}, %n"
        yield f"  br i1 %more{i}, label %body{i}, label %after{i}\nbody{i}:"
        yield f"  %k{i} = getelementptr inbounds i32, ptr %from, i64 {i}"
        yield f"  %s{i} = load i32, ptr %k{i}"
        yield f"  %p{i} = getelementptr inbounds i32, ptr %to, i64 %i{i}"
        yield f"  %v{i} = load i32, ptr %p{i}"
        yield f"  %w{i} = xor i32 %v{i}, %s{i}\n  store i32 %w{i}, ptr %p{i}"
        yield f"  %next{i} = add nsw i64 %i{i}, 1\n  br label %test{i}\nafter{i}:"
        yield f"  br label %test{i + 1}" if i < n else "  ret void\n}"


@shape(1000)
def many_globals(n: int) -> Iterator[str]:
    """N internal settings that are never written, and N counters that are never read."""
    for i in range(n):
        yield f"@setting{i} = internal global i32 {i % 50}\n@counter{i} = internal global i32 0"
        yield f"define i32 @get{i}(i32 %x) {{\n  store i32 %x, ptr @counter{i}"
        yield f"  %v = load i32, ptr @setting{i}\n  ret i32 %v\n}}"


if __name__ == "__main__":
    sys.stdout.write(SHAPES[sys.argv[1]](int(sys.argv[2])))
