define i32 @f(i32 %a, i32 %b) !dbg !3 {
  %s = alloca { i32, i32, i32 }
    #dbg_declare(ptr %s, !5, !DIExpression(), !4)
  %second = getelementptr i8, ptr %s, i64 4
  %third = getelementptr i8, ptr %s, i64 8
  store i32 %a, ptr %s
  store volatile i32 %b, ptr %second
  store i32 7, ptr %third
  %r = load i32, ptr %s
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 2, column: 7, scope: !3)
!5 = !DILocalVariable(name: "s", scope: !3, type: !DICompositeType(tag: DW_TAG_structure_type, name: "S", size: 96))
