; Each field that is split off describes its fragment of the source variable.
@pair = internal global { i32, i32 } zeroinitializer, align 8, !dbg !3

define i32 @shift_in(i32 %new) {
  %first = load i32, ptr @pair
  %second = load i32, ptr getelementptr (i8, ptr @pair, i64 4)
  store i32 %second, ptr @pair
  store i32 %new, ptr getelementptr (i8, ptr @pair, i64 4)
  ret i32 %first
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!3})
!1 = !DIFile(filename: "pair.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
!4 = distinct !DIGlobalVariable(name: "pair", scope: !0, file: !1, type: !5, isLocal: true, isDefinition: true)
!5 = !DICompositeType(tag: DW_TAG_structure_type, name: "Pair", size: 64)
