; flags: -passes=simple-loop-unswitch<nontrivial>
declare void @vote() convergent
declare void @once() noduplicate

; Each copy keeps one side, and gets a loop id of its own.
define i8 @branch(ptr %p, i8 %n, i1 noundef %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %extra, label %latch
extra:
  store volatile i8 1, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done, !llvm.loop !0
done:
  ret i8 %next
}

; A select on poison is defined, and a branch is not.
define i8 @select(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %v = select i1 %c, i8 %i, i8 3
  store volatile i8 %v, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
}

; Where %c is false, the whole test goes.
define i8 @term(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %v = icmp eq i8 %i, 1
  %both = select i1 %v, i1 %c, i1 false
  br i1 %both, label %extra, label %latch
extra:
  store volatile i8 1, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
}

; Cases with one destination share a copy.
define i8 @switch(ptr %p, i8 %n, i8 %k) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  switch i8 %k, label %latch [
    i8 1, label %extra
    i8 2, label %other
    i8 3, label %extra
  ]
extra:
  store volatile i8 1, ptr %p
  br label %latch
other:
  store volatile i8 2, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
}

; The copy that always leaves is no loop.
define i8 @late_exit(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  store volatile i8 %i, ptr %p
  br i1 %c, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 %i
}

; The code would grow.
define i8 @keep_optsize(ptr %p, i8 %n, i1 %c) optsize {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %extra, label %latch
extra:
  store volatile i8 1, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
}

; MemorySanitizer would report an uninitialized %c.
define i8 @keep_msan(ptr %p, i8 %n, i1 %c) sanitize_memory {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %extra, label %latch
extra:
  store volatile i8 1, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
}

; The threads would no longer meet at one call.
define i8 @keep_convergent(ptr %p, i8 %n, i1 %c) convergent {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  call void @vote()
  br i1 %c, label %extra, label %latch
extra:
  store volatile i8 1, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
}

; The call must not be copied.
define i8 @keep_noduplicate(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  call void @once()
  br i1 %c, label %extra, label %latch
extra:
  store volatile i8 1, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
}

; The metadata forbids it.
define i8 @keep_disabled(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %extra, label %latch
extra:
  store volatile i8 1, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done, !llvm.loop !2
done:
  ret i8 %next
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unswitch.nontrivial.disable"}
