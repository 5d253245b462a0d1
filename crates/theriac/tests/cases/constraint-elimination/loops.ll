declare void @note(i1)

define void @tested_at_the_top(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, %n
  br i1 %done, label %exit, label %body
body:
  %check = icmp ult i8 %i, %n
  call void @note(i1 %check)
  %next = add i8 %i, 1
  br label %loop
exit:
  ret void
}

define void @tested_at_the_bottom(i8 %start, i8 %n) {
entry:
  %go = icmp ult i8 %start, %n
  br i1 %go, label %loop, label %exit
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %below = icmp ult i8 %i, %n
  call void @note(i1 %below)
  %above = icmp uge i8 %i, %start
  call void @note(i1 %above)
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @counting_down(i8 %n) {
entry:
  br label %loop
loop:
  %left = phi i8 [ %n, %entry ], [ %i, %body ]
  %done = icmp eq i8 %left, 0
  br i1 %done, label %exit, label %body
body:
  %i = add i8 %left, -1
  %check = icmp ult i8 %i, %n
  call void @note(i1 %check)
  br label %loop
exit:
  ret void
}

; Nothing says that the first iteration is below the limit.
define void @keeps_an_unguarded_loop(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %check = icmp ult i8 %i, %n
  call void @note(i1 %check)
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; A step of two may pass an odd limit.
define void @keeps_a_long_step(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, %n
  br i1 %done, label %exit, label %body
body:
  %check = icmp ult i8 %i, %n
  call void @note(i1 %check)
  %next = add i8 %i, 2
  br label %loop
exit:
  ret void
}
