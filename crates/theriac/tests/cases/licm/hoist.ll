target datalayout = "p:16:16"

declare void @use(i8) memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @may_stop() memory(inaccessiblemem: readwrite)
declare i8 @peek(ptr) memory(argmem: read) nounwind willreturn
declare i8 @lane() convergent memory(none) nounwind willreturn

; Invariant arithmetic leaves, even from under a condition.
define void @chain(i8 %a, i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = mul nsw i8 %a, 3
  %v = xor i8 %x, 5
  call void @use(i8 %v)
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A division that runs in every iteration may run first.
define void @certain_division(i8 %a, i8 %b, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = udiv i8 %a, %b
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Not this one: the divisor may be zero.
define void @guarded_division(i8 %a, i8 %b, i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %v = udiv i8 %a, %b
  call void @use(i8 %v)
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Nor this one: the call may not return.
define void @division_after_call(i8 %a, i8 %b, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @may_stop()
  %v = udiv i8 %a, %b
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The store cannot reach the loaded byte.
define void @load_beside_store(ptr noalias %p, ptr %q, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = load i8, ptr %p
  %to = getelementptr i8, ptr %q, i8 %i
  store i8 %v, ptr %to
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Here it can.
define void @clobbered_load(ptr %p, ptr %q, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = load i8, ptr %p
  %to = getelementptr i8, ptr %q, i8 %i
  store i8 %i, ptr %to
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A speculated load loses `!noundef`.
define void @speculated_load(ptr dereferenceable(1) %p, i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %v = load i8, ptr %p, !noundef !{}
  call void @use(i8 %v)
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The pointer may dangle.
define void @guarded_load(ptr %p, i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %v = load i8, ptr %p
  call void @use(i8 %v)
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A sanitizer would see the new load.
define void @sanitized_load(ptr dereferenceable(1) %p, i1 %c, i8 noundef %n) sanitize_thread {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %v = load i8, ptr %p
  call void @use(i8 %v)
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Another thread may write between the iterations.
define void @load_after_acquire(ptr %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  fence acquire
  %v = load i8, ptr %p
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Each volatile load stays.
define void @volatile_load(ptr %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = load volatile i8, ptr %p
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A call that only reads is hoisted like a load.
define void @reading_call(ptr %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = call i8 @peek(ptr %p)
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Not if the loop writes what it reads.
define void @clobbered_call(ptr %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = call i8 @peek(ptr %p)
  store i8 %i, ptr %p
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A convergent call stays under its branches.
define void @convergent_call(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = call i8 @lane()
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The first store of a value is the only one needed.
define void @invariant_store(ptr %p, i8 %a, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store i8 %a, ptr %p
  call void @may_stop()
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The scope says nothing of a store in an iteration that skips the load.
define void @scope_of_one_iteration(ptr dereferenceable(1) %p, ptr %q, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %to = getelementptr i8, ptr %q, i8 %i
  store i8 %i, ptr %to, !noalias !0
  %c = trunc i8 %i to i1
  br i1 %c, label %then, label %latch
then:
  %v = load i8, ptr %p, !alias.scope !0
  call void @use(i8 %v)
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; It does if each iteration loads.
define void @scope_of_every_iteration(ptr %p, ptr %q, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %v = load i8, ptr %p, !alias.scope !0
  %to = getelementptr i8, ptr %q, i8 %i
  store i8 %v, ptr %to, !noalias !0
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The first iteration passes the test, so it reaches the load.
define void @exit_not_taken_at_first(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i8 %i, 2
  br i1 %more, label %body, label %exit
body:
  %v = load i8, ptr %p
  call void @use(i8 %v)
  %next = add i8 %i, 1
  br label %loop
exit:
  ret void
}

; The inner loop may never end, and then the division never runs.
define void @after_endless_loop(i8 %a, i8 %b, i1 %c, i1 %d) {
entry:
  br label %loop
loop:
  br label %spin
spin:
  br i1 %c, label %spin, label %latch
latch:
  %v = udiv i8 %a, %b
  call void @use(i8 %v)
  br i1 %d, label %loop, label %exit
exit:
  ret void
}

define void @memset(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The next iteration must clear the byte again.
define void @memset_and_store(ptr %p, ptr %q, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  %at = getelementptr i8, ptr %q, i8 %i
  store i8 1, ptr %at
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
