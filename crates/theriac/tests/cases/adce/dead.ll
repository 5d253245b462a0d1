declare void @effect()

; The sum feeds only itself. The loop stays, since it may not end.
define void @dead_cycle(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %more = add i8 %sum, %i
  %next = add i8 %i, 2
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The branch decides nothing.
define i8 @dead_diamond(i8 %x) {
entry:
  %c = icmp eq i8 %x, 0
  br i1 %c, label %a, label %b
a:
  %y = add i8 %x, 1
  br label %join
b:
  br label %join
join:
  %z = phi i8 [ %y, %a ], [ 0, %b ]
  ret i8 %x
}

; This one decides the result.
define i8 @live_phi(i1 %c) {
entry:
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %z = phi i8 [ 1, %a ], [ 0, %entry ]
  ret i8 %z
}

; The inner branch is dead, and the outer one guards a call.
define void @nested(i1 %c, i1 %d) {
entry:
  br i1 %c, label %inner, label %exit
inner:
  br i1 %d, label %skip, label %call
skip:
  br label %call
call:
  call void @effect()
  br label %exit
exit:
  ret void
}

; The phi keeps one entry for the one edge that is left.
define i8 @repeated_edges(i8 %x, i1 %c) {
entry:
  br i1 %c, label %choose, label %join
choose:
  switch i8 %x, label %join [ i8 1, label %join  i8 2, label %join ]
join:
  %z = phi i8 [ 0, %entry ], [ 1, %choose ], [ 1, %choose ], [ 1, %choose ]
  ret i8 %z
}

; One arm never returns.
define void @endless_arm(i1 %c) {
entry:
  br i1 %c, label %spin, label %exit
spin:
  br label %spin
exit:
  ret void
}

; The branch at the end of the body matters only to the next iteration.
define void @live_through_back_edge(i1 %c, i1 %again) {
entry:
  br label %loop
loop:
  %flag = phi i1 [ false, %entry ], [ %set, %latch ]
  br i1 %flag, label %call, label %body
call:
  call void @effect()
  br label %body
body:
  br i1 %c, label %mark, label %merge
mark:
  br label %merge
merge:
  %set = phi i1 [ true, %mark ], [ false, %body ]
  br label %latch
latch:
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
