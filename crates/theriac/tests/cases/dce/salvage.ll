; A variable whose value is erased is described through the operands.
define void @f(i32 %x, ptr %p) !dbg !3 {
  %wide = zext i32 %x to i64
  %next = add i64 %wide, 5
    #dbg_value(i64 %next, !5, !DIExpression(), !7)
  %loaded = load i64, ptr %p
    #dbg_value(i64 %loaded, !5, !DIExpression(), !7)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3, type: !6)
!6 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
