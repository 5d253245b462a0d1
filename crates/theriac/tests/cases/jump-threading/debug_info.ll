declare void @note(i8)

; The record in the copy follows the copy. The one after the join gets no phi, and loses its value.
define void @records(i1 %a, i1 %b, i8 %x) !dbg !3 {
entry:
  br i1 %a, label %left, label %join
left:
  call void @note(i8 1), !dbg !7
  br label %join
join:
  %go = phi i1 [ true, %left ], [ %b, %entry ]
  %square = mul i8 %x, %x, !dbg !7
    #dbg_value(i8 %square, !5, !DIExpression(), !7)
  call void @note(i8 %square), !dbg !7
  br i1 %go, label %yes, label %no, !dbg !7
yes:
    #dbg_value(i8 %square, !5, !DIExpression(), !7)
  call void @note(i8 2), !dbg !7
  ret void
no:
    #dbg_value(i8 %square, !5, !DIExpression(), !7)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "records.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "records", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "square", scope: !3, type: !6)
!6 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!7 = !DILocation(line: 2, scope: !3)
