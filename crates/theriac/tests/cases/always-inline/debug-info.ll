; Each copy says through which calls it was inlined. A caller without debug info gains none.
define internal i32 @inner(i32 %x) alwaysinline !dbg !4 {
    #dbg_value(i32 %x, !7, !DIExpression(), !8)
  %square = mul i32 %x, %x, !dbg !8
  ret i32 %square, !dbg !8
}

define internal i32 @middle(i32 %x) alwaysinline !dbg !5 {
  %result = call i32 @inner(i32 %x), !dbg !9
  ret i32 %result, !dbg !9
}

define i32 @outer(i32 %x) !dbg !6 {
  %once = call i32 @middle(i32 %x), !dbg !10
  %twice = call i32 @middle(i32 %once), !dbg !10
  ret i32 %twice, !dbg !10
}

define i32 @without(i32 %x) {
  %result = call i32 @middle(i32 %x)
  ret i32 %result
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "square.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "inner", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "middle", file: !1, line: 5, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "outer", file: !1, line: 9, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocalVariable(name: "x", arg: 1, scope: !4, file: !1, line: 1)
!8 = !DILocation(line: 2, scope: !4)
!9 = !DILocation(line: 6, scope: !5)
!10 = !DILocation(line: 10, scope: !6)
