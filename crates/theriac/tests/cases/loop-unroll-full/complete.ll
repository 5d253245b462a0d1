declare void @use(i8)
declare void @alone() noduplicate

define i8 @three_times(i8 %x) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ %x, %entry ], [ %mixed, %loop ]
  %mixed = xor i8 %sum, %i
  call void @use(i8 %mixed)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i8 %mixed
}

define i8 @tested_first_with_a_side_exit(i8 %x) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i8 %i, 2
  br i1 %more, label %body, label %done
body:
  %found = icmp eq i8 %i, %x
  br i1 %found, label %done, label %latch
latch:
  call void @use(i8 %i)
  %next = add i8 %i, 1
  br label %loop
done:
  %result = phi i8 [ -1, %loop ], [ %i, %body ]
  ret i8 %result
}

; The inner loop has a constant count only once the outer one is gone.
define void @nest() {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i8 [ 0, %outer ], [ %j.next, %inner ]
  call void @use(i8 %j)
  %j.next = add i8 %j, 1
  %again = icmp ne i8 %j, %i
  br i1 %again, label %inner, label %latch
latch:
  %i.next = add i8 %i, 1
  %more = icmp ne i8 %i.next, 2
  br i1 %more, label %outer, label %done
done:
  ret void
}

define void @scope_for_each_copy(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ 1, %loop ]
  %k = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %item = load i8, ptr %p, !alias.scope !2
  store i8 %i, ptr %q, !noalias !2
  call void @use(i8 %item)
  %next = add i8 %k, 1
  %more = icmp ne i8 %next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @counted_by_running() {
entry:
  br label %loop
loop:
  %power = phi i8 [ 1, %entry ], [ %next, %loop ]
  call void @use(i8 %power)
  %next = mul i8 %power, 3
  %more = icmp ult i8 %next, 20
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @not_duplicable() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @alone()
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @small_code() optsize {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @use(i8 %i)
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @disabled() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @use(i8 %i)
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 2
  br i1 %more, label %loop, label %done, !llvm.loop !3
done:
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
!3 = distinct !{!3, !4}
!4 = !{!"llvm.loop.unroll.disable"}
