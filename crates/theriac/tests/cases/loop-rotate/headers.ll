@seen = global i8 0
declare void @once() noduplicate

define i8 @guarded_with_break(i8 %n, i8 %stop) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %square = mul i8 %i, %i
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %exit
body:
  %hit = icmp eq i8 %square, %stop
  br i1 %hit, label %exit, label %latch
latch:
  %next = add i8 %i, 1
  br label %head, !llvm.loop !0
exit:
  ret i8 %square
}

; The first test always holds, and the phis swap in each iteration.
define i8 @swapping(i8 %x, i8 %y) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %a = phi i8 [ %x, %entry ], [ %b, %body ]
  %b = phi i8 [ %y, %entry ], [ %a, %body ]
  %more = icmp ult i8 %i, 3
  br i1 %more, label %body, label %exit
body:
  %next = add i8 %i, 1
  store volatile i8 %b, ptr @seen
  br label %head
exit:
  ret i8 %a
}

define void @kept(i1 %c) {
entry:
  br label %head
head:
  call void @once()
  br i1 %c, label %body, label %exit
body:
  store volatile i8 0, ptr @seen
  br label %head
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
