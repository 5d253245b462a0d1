; The parameter loses its location, and a debugger may no longer call the function.
define internal i8 @second(i8 %unused, i8 %x) !dbg !3 {
    #dbg_value(i8 %unused, !5, !DIExpression(), !7)
    #dbg_value(i8 %x, !6, !DIExpression(), !7)
  ret i8 %x, !dbg !7
}

define i8 @caller(i8 %x) {
  %result = call i8 @second(i8 1, i8 %x)
  ret i8 %result
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "second.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "second", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "unused", arg: 1, scope: !3)
!6 = !DILocalVariable(name: "x", arg: 2, scope: !3)
!7 = !DILocation(line: 1, scope: !3)
