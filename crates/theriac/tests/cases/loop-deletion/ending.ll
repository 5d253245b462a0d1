define i8 @counted(i8 %n, i8 %x) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %head ]
  %same = mul i8 %x, 3
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %exit
exit:
  ret i8 %same
}

; An odd bound is never met.
define void @kept_may_hang(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %head ]
  %next = add i8 %i, 2
  %more = icmp ne i8 %next, %n
  br i1 %more, label %head, label %exit
exit:
  ret void
}

define void @must_progress(i8 %n) mustprogress {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %head ]
  %next = add i8 %i, 2
  %more = icmp ne i8 %next, %n
  br i1 %more, label %head, label %exit
exit:
  ret void
}

define void @kept_inner_may_hang(i1 %c) {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 3
  br i1 %more, label %outer, label %exit
exit:
  ret void
}
