define i8 @two_entries_two_latches(i1 %c, i8 %n) {
entry:
  br i1 %c, label %head, label %other
other:
  br i1 %c, label %exit, label %head
head:
  %i = phi i8 [ 0, %entry ], [ 1, %other ], [ %one, %head ], [ %two, %tail ]
  %one = add i8 %i, 1
  %small = icmp ult i8 %one, 3
  br i1 %small, label %head, label %tail
tail:
  %two = add i8 %i, 2
  %more = icmp ult i8 %two, %n
  br i1 %more, label %head, label %exit, !llvm.loop !0
exit:
  %r = phi i8 [ 9, %other ], [ %two, %tail ]
  ret i8 %r
}

; The edges of an indirectbr cannot be redirected.
define void @indirect(ptr %to) {
entry:
  indirectbr ptr %to, [label %head, label %exit]
head:
  indirectbr ptr %to, [label %head, label %exit]
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
