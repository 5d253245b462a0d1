declare void @use(i8)
declare void @fail(i8)

define i8 @last_value(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 5, %entry ], [ %more.sum, %loop ]
  %more.sum = add i8 %sum, 3
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %more.sum
}

; Without a back edge the result is 0, even if the step is poison.
define i4 @step_may_be_poison(i4 %n, i4 %step) {
entry:
  br label %loop
loop:
  %i = phi i4 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i4 [ 0, %entry ], [ %more.sum, %loop ]
  %more.sum = add i4 %sum, %step
  %next = add i4 %i, 1
  %more = icmp ne i4 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret i4 %sum
}

define i4 @sum_of_counter(i4 %n) {
entry:
  br label %loop
loop:
  %i = phi i4 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i4 [ 0, %entry ], [ %more.sum, %loop ]
  %more.sum = add i4 %sum, %i
  %next = add i4 %i, 1
  %more = icmp ne i4 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret i4 %more.sum
}

; A step of 2 can jump over 255 and wrap, so there is no count.
define i8 @may_wrap(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}

; The loop only reads, so the check that will fail can fail at once.
define i8 @predicated(ptr %p, i8 %n, i8 %len) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 0, %entry ], [ %more.sum, %body ]
  %inside = icmp ult i8 %i, %len
  br i1 %inside, label %body, label %panic
body:
  %address = getelementptr i8, ptr %p, i8 %i
  %item = load i8, ptr %address
  %more.sum = add i8 %sum, %item
  %next = add i8 %i, 1
  %more = icmp ne i8 %i, %n
  br i1 %more, label %loop, label %done
panic:
  call void @fail(i8 %i)
  unreachable
done:
  ret i8 %more.sum
}

; From an unknown start, that takes a maximum, which is no linear test for a loop around this one.
define i8 @not_predicated(ptr %p, i8 %start, i8 %n, i8 %len) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %body ]
  %sum = phi i8 [ 0, %entry ], [ %more.sum, %body ]
  %inside = icmp ult i8 %i, %len
  br i1 %inside, label %body, label %panic
body:
  %address = getelementptr i8, ptr %p, i8 %i
  %item = load i8, ptr %address
  %more.sum = add i8 %sum, %item
  %next = add i8 %i, 1
  %more = icmp ne i8 %i, %n
  br i1 %more, label %loop, label %done
panic:
  call void @fail(i8 0)
  unreachable
done:
  ret i8 %more.sum
}

define void @calls_before_the_failure(i8 %n, i8 %len) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i8 %i, %len
  br i1 %inside, label %body, label %panic
body:
  call void @use(i8 %i)
  %next = add i8 %i, 1
  %more = icmp ne i8 %i, %n
  br i1 %more, label %loop, label %done
panic:
  call void @fail(i8 0)
  unreachable
done:
  ret void
}

; The index only falls, so the first check decides them all.
define void @backwards(i8 %last, i8 %len) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %last, %entry ], [ %next, %body ]
  %inside = icmp ult i8 %i, %len
  br i1 %inside, label %body, label %panic
body:
  call void @use(i8 %i)
  %next = add i8 %i, -1
  %more = icmp ne i8 %i, 0
  br i1 %more, label %loop, label %done
panic:
  call void @fail(i8 0)
  unreachable
done:
  ret void
}

; Here the check is what stops the index, when it wraps.
define void @backwards_until_it_wraps(i8 %last, i8 %len) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %last, %entry ], [ %next, %loop ]
  call void @use(i8 %i)
  %next = add i8 %i, -1
  %inside = icmp ult i8 %i, %len
  br i1 %inside, label %loop, label %done
done:
  ret void
}
