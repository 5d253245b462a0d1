declare void @use(i8)
declare void @fail()

; i < n <= len, so the bounds check cannot fail.
define void @bounds_check(i8 %n, i8 %len) {
entry:
  %fits = icmp ule i8 %n, %len
  %any = icmp ne i8 %n, 0
  %go = and i1 %fits, %any
  br i1 %go, label %loop, label %done
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i8 %i, %len
  br i1 %inside, label %body, label %panic
body:
  call void @use(i8 %i)
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done
panic:
  call void @fail()
  unreachable
done:
  ret void
}

; With n = len, the last i + 1 is out of bounds.
define void @keeps_check_one_ahead(i8 %n, i8 %len) {
entry:
  %fits = icmp ule i8 %n, %len
  %any = icmp ne i8 %n, 0
  %go = and i1 %fits, %any
  br i1 %go, label %loop, label %done
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %next = add i8 %i, 1
  %inside = icmp ult i8 %next, %len
  br i1 %inside, label %body, label %panic
body:
  call void @use(i8 %i)
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done
panic:
  call void @fail()
  unreachable
done:
  ret void
}

define void @checked_counter(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %done
body:
  call void @use(i8 %i)
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %i, i8 1)
  %next = extractvalue { i8, i1 } %pair, 0
  %overflow = extractvalue { i8, i1 } %pair, 1
  br i1 %overflow, label %panic, label %loop
panic:
  call void @fail()
  unreachable
done:
  ret void
}

define void @unsigned_division(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %third = sdiv i8 %i, 3
  call void @use(i8 %third)
  %below = sub nsw i8 %i, 1
  %signed = srem i8 %below, 3
  call void @use(i8 %signed)
  %next = add i8 %i, 1
  %more = icmp slt i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The two reads of %x may differ, so %spread is not %i, and the subtraction may wrap.
define void @undef_is_read_twice(i8 %x) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 1, %entry ], [ %next, %loop ]
  %moved = add i8 %i, %x
  %spread = sub i8 %moved, %x
  %less = sub i8 %spread, 1
  call void @use(i8 %less)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}

; %j does not become poison at 128, so the counter that stays loses its flag.
define i8 @equal_counters(i8 %start, i1 %again) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %i.next, %loop ]
  %j = phi i8 [ %start, %entry ], [ %j.next, %loop ]
  %i.next = add nsw i8 %i, 1
  %j.next = add i8 %j, 1
  call void @use(i8 %j)
  br i1 %again, label %loop, label %done
done:
  ret i8 %j.next
}

; If %u is undef, %same is any number, and only the remainder and the minimum keep it small.
define void @keeps_bounds_on_undef(i8 %u) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %moved = add i8 %i, %u
  %same = sub i8 %moved, %u
  %rest = urem i8 %same, 4
  call void @use(i8 %rest)
  %least = call i8 @llvm.umin.i8(i8 %same, i8 4)
  call void @use(i8 %least)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}
