//! Long runs of one construct, on which a pass once did quadratic work or stopped halfway.

use crate::support::theriac;

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1) + "\n").collect()
}

/// The output, which comes with no warning, and the number of changes that transforms made.
fn optimized(pass: &str, module: &str) -> (String, usize) {
    let run = theriac(&["opt", "-S", "-stats", &format!("-passes={pass}")], module);
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    let total = run.stderr.lines().find(|line| line.ends_with("changes by transforms"));
    let changes = total.map_or(0, |line| line.split_whitespace().next().unwrap().parse().unwrap());
    (run.success(), changes)
}

#[test]
fn a_sum_behind_many_checks_sinks_a_bounded_way_and_all_is_combined() {
    let count = 400;
    let body = lines(count, |i, next| {
        format!(
            "%c{i} = icmp ugt i64 %length, {i}
            br i1 %c{i}, label %b{i}, label %fail
            b{i}:
            %q{i} = getelementptr i16, ptr %p, i64 {i}
            %v{i} = load i16, ptr %q{i}
            %s{next} = xor i16 %s{i}, %v{i}"
        )
    });
    let module = format!(
        "declare void @fail() noreturn
        define i16 @f(ptr %p, i64 %length, i16 %s0) {{
          {body} ret i16 %s{count}
        fail:
          call void @fail()
          unreachable
        }}"
    );
    let (output, changes) = optimized("instcombine", &module);
    assert!(!output.contains("getelementptr i16"));
    assert!(changes < 30_000, "{changes}");
}

#[test]
fn each_extraction_from_a_long_chain_finds_its_own_field() {
    let (count, ty) = (300, "{ i8, [301 x i32] }");
    let built = lines(count, |i, next| {
        format!(
            "%x{i} = call i32 @get()
            %v{next} = insertvalue {ty} %v{i}, i32 %x{i}, 1, {i}
            %early{i} = extractvalue {ty} %v{next}, 1, {}
            %late{i} = extractvalue {ty} %v{next}, 1, {next}
            call void @use(i32 %early{i}, i32 %late{i})",
            i / 3
        )
    });
    let read = lines(count, |i, _| {
        format!("%e{i} = extractvalue {ty} %v{count}, 1, {i}\ncall void @last(i32 {i}, i32 %e{i})")
    });
    let module = format!(
        "declare i32 @get() declare void @use(i32, i32) declare void @last(i32, i32)
        define {ty} @f({ty} %v0) {{ {built} {read} ret {ty} %v{count} }}"
    );
    let (output, changes) = optimized("instcombine", &module);
    for i in 0..count {
        assert!(
            output.contains(&format!("%late{i} = extractvalue {ty} %v0, 1, {}\n", i + 1)),
            "{i}"
        );
        assert!(output.contains(&format!("@use(i32 %x{}, i32 %late{i})", i / 3)), "{i}");
        assert!(output.contains(&format!("@last(i32 {i}, i32 %x{i})")), "{i}");
    }
    assert!(changes < 5 * count, "{changes}");
}

#[test]
fn each_lane_of_a_long_vector_is_found() {
    let ty = "<300 x i32>";
    let built = lines(300, |i, next| {
        format!("%x{i} = call i32 @get()\n%v{next} = insertelement {ty} %v{i}, i32 %x{i}, i64 {i}")
    });
    let read = lines(300, |i, _| {
        format!("%e{i} = extractelement {ty} %v300, i64 {i}\ncall void @use(i32 {i}, i32 %e{i})")
    });
    let module = format!(
        "declare i32 @get() declare void @use(i32, i32)
        define {ty} @f({ty} %v0) {{ {built} {read} ret {ty} %v300 }}"
    );
    let (output, _) = optimized("instcombine", &module);
    assert!((0..300).all(|i| output.contains(&format!("@use(i32 {i}, i32 %x{i})"))));
}

#[test]
fn slots_that_copy_each_other_are_promoted_in_either_order() {
    let copies = lines(200, |i, next| {
        format!(
            "store ptr %v{i}, ptr %a{i}
            %v{next} = load ptr, ptr %a{i}
            %n{i} = load i8, ptr %v{next}
            call void @use(i8 %n{i})"
        )
    });
    for order in [|i| i, |i| 199 - i] as [fn(usize) -> usize; 2] {
        let slots = lines(200, |i, _| format!("%a{} = alloca ptr", order(i)));
        let module = format!(
            "declare void @use(i8)
            define void @f() {{ %v0 = alloca i8 {slots} store i8 7, ptr %v0 {copies} ret void }}"
        );
        for pass in ["mem2reg", "sroa"] {
            let (output, _) = optimized(pass, &module);
            assert_eq!(output.matches("call void @use(i8 7)").count(), 200);
            assert!(!output.contains('%'), "{output}");
        }
    }
}

#[test]
fn a_chain_of_blocks_is_merged_whatever_its_layout() {
    let blocks = lines(50, |i, _| {
        let at = i * 7 % 50;
        format!("b{at}:\ncall void @use(i8 {at})\nbr label %b{}", at + 1)
    });
    let module =
        format!("declare void @use(i8) define void @f() {{ br label %b0 {blocks} b50: ret void }}");
    let calls = lines(50, |i, _| format!("  call void @use(i8 {i})"));
    assert!(optimized("gvn", &module).0.contains(&(calls + "  ret void")));
}

#[test]
fn every_join_of_a_long_ladder_is_threaded() {
    let count = 1500;
    let body = lines(count, |i, next| {
        format!(
            "%bad{i} = icmp eq i32 %v{i}, 0
            br i1 %bad{i}, label %fail{i}, label %pass{i}
            fail{i}:
            call void @report()
            br label %join{i}
            pass{i}:
            %r{i} = call i32 @step(i32 %v{i})
            br label %join{i}
            join{i}:
            %v{next} = phi i32 [ 7, %fail{i} ], [ %r{i}, %pass{i} ]"
        )
    });
    let module = format!(
        "declare void @report()
        declare i32 @step(i32)
        define i32 @f(i32 %v0) {{
          {body} ret i32 %v{count}
        }}"
    );
    let (output, _) = optimized("jump-threading", &module);
    // Only the first test is of an argument. Each other one now sees nothing but its own call.
    let tests = output.lines().filter(|line| line.contains("icmp eq i32 %r"));
    assert_eq!(tests.count(), count - 1);
}

#[test]
fn a_load_finds_its_store_at_any_distance_unless_something_may_have_overwritten_it() {
    let fields = lines(1100, |i, _| {
        format!("%f{i} = getelementptr i32, ptr %p, i64 {i}\nstore i32 {i}, ptr %f{i}")
    });
    // What comes between lies out of a search's reach too.
    let finds_store_past = |between: &str| {
        let module = format!(
            "declare void @write(ptr) memory(argmem: write)
            define i32 @f(ptr %p, ptr %alias, ptr noalias %apart) {{
              %wanted = getelementptr i8, ptr %p, i64 -8
              %below = getelementptr i8, ptr %p, i64 -10
              %above = getelementptr i8, ptr %p, i64 -5
              store i32 77, ptr %wanted
              {between}
              {fields}
              %found = load i32, ptr %wanted
              ret i32 %found
            }}"
        );
        let (output, _) = optimized("gvn", &module);
        assert_ne!(output.contains("ret i32 77"), output.contains("ret i32 %found"));
        output.contains("ret i32 77")
    };
    for harmless in
        ["", "store i16 0, ptr %below", "store i32 0, ptr %apart", "call void @write(ptr %apart)"]
    {
        assert!(finds_store_past(harmless), "{harmless}");
    }
    for clobber in [
        "store i32 0, ptr %below",
        "store i8 0, ptr %above",
        "store i8 0, ptr %alias",
        "call void @write(ptr %p)",
        "fence acquire",
    ] {
        assert!(!finds_store_past(clobber), "{clobber}");
    }
}

#[test]
fn the_functions_of_a_cycle_do_not_take_copies_of_copies() {
    let count = 100;
    let rules = lines(count, |i, next| {
        format!(
            "define i8 @rule{i}(ptr %p) {{
              %c = load i8, ptr %p
              %mine = icmp eq i8 %c, {i}
              br i1 %mine, label %take, label %skip
            take:
              %rest = getelementptr i8, ptr %p, i64 1
              %a = call i8 @rule{}(ptr %rest)
              ret i8 %a
            skip:
              %b = call i8 @rule{}(ptr %p)
              ret i8 %b
            }}",
            (7 * i + 3) % count,
            next % count
        )
    });
    let copies = optimized("inline", &rules).0.matches("load i8").count();
    assert!(count < copies && copies <= 3 * count, "{copies}");
}
