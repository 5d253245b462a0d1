define i32 @f(i1 %c, i32 %a) !dbg !3 {
entry:
  %x = alloca i32
  %narrow = alloca i32
    #dbg_declare(ptr %x, !5, !DIExpression(), !4)
    #dbg_declare(ptr %narrow, !6, !DIExpression(), !4)
  store i32 0, ptr %x
  store i32 %a, ptr %narrow
  br i1 %c, label %then, label %join
then:
  store i32 %a, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 2, column: 7, scope: !3)
!5 = !DILocalVariable(name: "x", scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!6 = !DILocalVariable(name: "wider_than_its_slot", scope: !3, type: !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed))
