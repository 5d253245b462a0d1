//! What older versions of LLVM wrote.

use expect_test::expect;

use crate::essentials;

#[test]
fn typed_pointers_and_attributes() {
    let text = "
        define i32* @f(i8 addrspace(1)* nocapture %p, void (i32)** %q) argmemonly readonly {
          ret i32* bitcast (i32* (i8 addrspace(1)*, void (i32)**)* @f to i32*)
        }";
    expect![[r#"
        define ptr @f(ptr addrspace(1) captures(none) %p, ptr %q) #0 {
          ret ptr @f
        }
        attributes #0 = { memory(argmem: read) }
    "#]]
    .assert_eq(&essentials(text));
}

#[test]
fn intrinsics_are_declared_and_renamed() {
    let text = "
        declare i8 @llvm.ctlz.i8(i8)
        declare void @llvm.memcpy.p0i8.p0i8.i32(i8*, i8*, i32, i32, i1)
        define void @f(i8 %x, ptr %p, <2 x i1> %m, <2 x i8> %v) {
          %a = call i8 @llvm.umin(i8 %x, i8 1)
          %b = call i8 @llvm.ctlz.i8(i8 %a)
          call void @llvm.memcpy.p0i8.p0i8.i32(i8* %p, i8* %p, i32 8, i32 4, i1 false)
          tail call void @llvm.masked.store.v2i8.p0(<2 x i8> %v, ptr %p, i32 2, <2 x i1> %m)
          %c = call i8 @llvm.experimental.vector.reduce.add.v2i8(<2 x i8> %v)
          %d = call <2 x i8> @llvm.vector.splice.v2i8(<2 x i8> %v, <2 x i8> %v, i32 -1)
          ret void
        }";
    let printed = essentials(text);
    expect![[r#"
        define void @f(i8 %x, ptr %p, <2 x i1> %m, <2 x i8> %v) {
          %a = call i8 @llvm.umin.i8(i8 %x, i8 1)
          %b = call i8 @llvm.ctlz.i8(i8 %a, i1 false)
          call void @llvm.memcpy.p0.p0.i32(ptr align 4 %p, ptr align 4 %p, i32 8, i1 false)
          tail call void @llvm.masked.store.v2i8.p0(<2 x i8> %v, ptr align 2 %p, <2 x i1> %m)
          %c = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> %v)
          %d = call <2 x i8> @llvm.vector.splice.right.v2i8(<2 x i8> %v, <2 x i8> %v, i32 1)
          ret void
        }
        declare i8 @llvm.vector.reduce.add.v2i8(<2 x i8>) #0
        declare void @llvm.masked.store.v2i8.p0(<2 x i8>, ptr captures(none), <2 x i1>) #1
        declare i8 @llvm.umin.i8(i8, i8) #2
        declare <2 x i8> @llvm.vector.splice.right.v2i8(<2 x i8>, <2 x i8>, i32 immarg) #0
        declare i8 @llvm.ctlz.i8(i8, i1 immarg) #0
        declare void @llvm.memcpy.p0.p0.i32(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i32, i1 immarg) #3
    "#]].assert_eq(&printed[..printed.find("attributes").unwrap()]);
}

#[test]
fn lifetime_markers_lose_their_size_and_need_an_alloca() {
    let text = "
        define void @f(ptr %p) {
          %a = alloca i32
          %b = bitcast i32* %a to i8*
          call void @llvm.lifetime.start.p0i8(i64 4, i8* %b)
          call void @llvm.lifetime.end.p0i8(i64 4, i8* %p)
          ret void
        }";
    expect![[r#"
        define void @f(ptr %p) {
          %a = alloca i32, align 4
          %b = bitcast ptr %a to ptr
          call void @llvm.lifetime.start.p0(ptr %a)
          ret void
        }
        declare void @llvm.lifetime.end.i64(i64)
        declare void @llvm.lifetime.start.i64(i64)
        declare void @llvm.lifetime.start.p0(ptr captures(none)) #0
        attributes #0 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
    "#]]
    .assert_eq(&essentials(text));
}

#[test]
fn an_intrinsic_that_returned_a_named_struct() {
    let text = "
        %pair = type { i8, i1 }
        declare %pair @llvm.uadd.with.overflow.i8(i8, i8)
        define %pair @f(i8 %x) {
          %sum = call %pair @llvm.uadd.with.overflow.i8(i8 %x, i8 1)
          ret %pair %sum
        }";
    expect![[r#"
        %pair = type { i8, i1 }
        define %pair @f(i8 %x) {
          %1 = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 1)
          %2 = extractvalue { i8, i1 } %1, 0
          %3 = insertvalue %pair poison, i8 %2, 0
          %4 = extractvalue { i8, i1 } %1, 1
          %5 = insertvalue %pair %3, i1 %4, 1
          ret %pair %5
        }
        declare { i8, i1 } @llvm.uadd.with.overflow.i8(i8, i8) #0
        attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
    "#]].assert_eq(&essentials(text));
}

const DEBUG_CALLS: &str = r#"
    define void @f(i32 %x) !dbg !2 {
      call void @llvm.dbg.value(metadata i32 %x, metadata !3, metadata !DIExpression()), !dbg !4
      call void @llvm.dbg.value(metadata i32 7, i64 0, metadata !3, metadata !DIExpression()), !dbg !4
      br label %loop
    loop:
      br label %loop, !dbg !4, !llvm.loop !5
    }
    !llvm.dbg.cu = !{!0}
    !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1)
    !1 = !DIFile(directory: "/", filename: "a.c")
    !2 = distinct !DISubprogram(name: "f", isLocal: true, unit: !0, type: !DISubroutineType(types: !{}))
    !3 = !DILocalVariable(scope: !2, name: "x", line: 0)
    !4 = !DILocation(line: 1, scope: !2)
    !5 = distinct !{!5, !4, !{!"llvm.loop.mustprogress"}}
"#;

#[test]
fn debug_intrinsics_become_records() {
    let text = DEBUG_CALLS.replace("i32 7, i64 0,", "i32 7,");
    let flags = "!llvm.module.flags = !{!9}\n!9 = !{i32 2, !\"Debug Info Version\", i32 3}";
    expect![[r#"
        define void @f(i32 %x) !dbg !3 {
            #dbg_value(i32 %x, !6, !DIExpression(), !7)
            #dbg_value(i32 7, !6, !DIExpression(), !7)
          br label %loop
        loop:                                             ; preds = %loop, %0
          br label %loop, !dbg !7, !llvm.loop !8
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: NoDebug)
        !1 = !DIFile(filename: "a.c", directory: "/")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(name: "f", scope: null, type: !4, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !0)
        !4 = !DISubroutineType(types: !5)
        !5 = !{}
        !6 = !DILocalVariable(name: "x", scope: !3)
        !7 = !DILocation(line: 1, scope: !3)
        !8 = distinct !{!8, !7, !9}
        !9 = !{!"llvm.loop.mustprogress"}
    "#]].assert_eq(&essentials(&format!("{DEBUG_CALLS}{flags}")));
    assert_eq!(essentials(&format!("{text}{flags}")), essentials(&format!("{DEBUG_CALLS}{flags}")));
}

#[test]
fn debug_info_without_a_version_is_dropped_with_a_warning() {
    expect![[r#"
        define void @f(i32 %x) {
          br label %loop
        loop:                                             ; preds = %loop, %0
          br label %loop, !llvm.loop !0
        }
        !0 = distinct !{!0, !1}
        !1 = !{!"llvm.loop.mustprogress"}
    "#]]
    .assert_eq(&essentials(DEBUG_CALLS));
    let reading =
        theriac_text::parse_with("a.ll", DEBUG_CALLS.as_bytes(), &Default::default()).unwrap();
    assert!(reading.warnings[0].message.contains("Debug Info Version"));
}

#[test]
fn a_debug_call_without_a_location_leaves_no_record() {
    let text = r#"
        define void @f() {
          call void @llvm.dbg.value(metadata i8 0, metadata !{}, metadata !DIExpression())
          ret void
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}"#;
    assert!(essentials(text).starts_with("define void @f() {\n  ret void\n}"));
}

#[test]
fn scalar_access_tags_and_module_flags() {
    let text = r#"
        define void @f(ptr %p) { store i8 0, ptr %p, !tbaa !0 ret void }
        !llvm.module.flags = !{!2}
        !0 = !{!"char", !1}
        !1 = !{!"root"}
        !2 = !{i32 7, !"PIC Level", i32 2}
    "#;
    expect![[r#"
        define void @f(ptr %p) {
          store i8 0, ptr %p, align 1, !tbaa !1
          ret void
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 8, !"PIC Level", i32 2}
        !1 = !{!2, !2, i64 0}
        !2 = !{!"char", !3}
        !3 = !{!"root"}
    "#]]
    .assert_eq(&essentials(text));
}

#[test]
fn a_tuple_as_an_argument_takes_its_simplest_form() {
    let text = "declare void @llvm.x(metadata, metadata)
        define void @f() { call void @llvm.x(metadata !{null}, metadata !{i8 1}) ret void }";
    assert!(essentials(text).contains("(metadata !0, metadata i8 1)"));
    assert!(essentials(text).ends_with("!0 = !{}\n"));
}
