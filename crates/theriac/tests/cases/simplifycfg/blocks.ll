declare void @f(i32)
declare i1 @more()

define i32 @constant_branch(i32 %a) {
entry:
  br i1 true, label %live, label %dead
live:
  br label %join
dead:
  br i1 false, label %dead, label %join
join:
  %r = phi i32 [ %a, %live ], [ 0, %dead ]
  ret i32 %r
}

define i32 @forwarded(i1 %c, i1 %d) {
entry:
  br i1 %c, label %empty, label %work
work:
  call void @f(i32 0)
  br i1 %d, label %empty, label %other
other:
  call void @f(i32 1)
  br label %join
empty:
  %p = phi i32 [ 1, %entry ], [ 2, %work ]
  br label %join
join:
  %r = phi i32 [ %p, %empty ], [ 3, %other ]
  %same = phi i32 [ 3, %other ], [ %p, %empty ]
  %sum = add i32 %r, %same
  ret i32 %sum
}

define void @latch_is_kept(i1 %c) {
entry:
  br label %head
head:
  %go = call i1 @more()
  br i1 %go, label %body, label %exit
body:
  call void @f(i32 0)
  br i1 %c, label %extra, label %latch
extra:
  call void @f(i32 1)
  br label %latch
latch:
  br label %head
exit:
  ret void
}

define void @threaded(i1 %c, i1 %d) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @f(i32 0)
  br label %test
right:
  call void @f(i32 1)
  br label %test
test:
  %known = phi i1 [ true, %left ], [ %d, %right ]
  %which = phi i32 [ 10, %left ], [ 20, %right ]
  %next = add i32 %which, 1
  call void @f(i32 %next)
  br i1 %known, label %yes, label %exit
yes:
  call void @f(i32 2)
  br label %exit
exit:
  ret void
}

define void @implied(i32 %x) {
entry:
  %small = icmp ult i32 %x, 4
  br i1 %small, label %inner, label %exit
inner:
  call void @f(i32 0)
  %large = icmp ugt i32 %x, 9
  br i1 %large, label %never, label %exit
never:
  call void @f(i32 1)
  br label %exit
exit:
  ret void
}

define void @indirect(i1 %c) {
entry:
  %to = select i1 %c, ptr blockaddress(@indirect, %a), ptr blockaddress(@indirect, %b)
  indirectbr ptr %to, [label %a, label %b, label %a, label %nowhere]
a:
  call void @f(i32 0)
  ret void
b:
  call void @f(i32 1)
  ret void
nowhere:
  call void @f(i32 2)
  ret void
}
