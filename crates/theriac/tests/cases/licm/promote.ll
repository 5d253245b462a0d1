target datalayout = "p:16:16"

declare void @may_throw() memory(none)
declare void @share(ptr)

; Every iteration stores, so the exit may.
define void @counter(ptr %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Another thread may own the byte if no iteration stores. Only the load goes.
define void @guarded_counter(ptr dereferenceable(1) %p, i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; No other thread can see this one, and it has been written before.
define void @guarded_private_counter(ptr noalias %p, i1 %c, i8 noundef %n) {
entry:
  store i8 0, ptr %p
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Without that, a store may trap, or strip the provenance of a pointer's byte.
define void @guarded_read_only_counter(ptr noalias dereferenceable(1) %p, i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The address has been handed out.
define void @guarded_shared_alloca(i1 %c, i8 noundef %n) {
entry:
  %p = alloca i8
  call void @share(ptr %p)
  store i8 0, ptr %p
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  call void @share(ptr %p)
  ret void
}

; The exit must not store outside the lifetime.
define void @guarded_dead_alloca(i1 %c, i8 noundef %n) {
entry:
  %p = alloca i8
  call void @llvm.lifetime.start.p0(ptr %p)
  call void @llvm.lifetime.end.p0(ptr %p)
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The caller sees each store if the call throws.
define void @seen_on_unwind(ptr %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  call void @may_throw()
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Not here.
define void @dead_on_unwind(ptr dead_on_unwind %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  call void @may_throw()
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The other load may read the counter, so the store stays.
define void @other_reader(ptr %p, ptr %q, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %old = load i8, ptr %p
  %step = load i8, ptr %q
  %new = add i8 %old, %step
  store i8 %new, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The other store may write it, so all stays.
define void @other_writer(ptr %p, ptr %q, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %old = load i8, ptr %p
  %new = add i8 %old, %i
  store i8 %new, ptr %p
  store i8 %i, ptr %q
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Accesses of different types are left alone.
define void @two_widths(ptr %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %old = load i16, ptr %p
  %new = trunc i16 %old to i8
  %sum = add i8 %new, 1
  store i8 %sum, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The counter stays in a register through both loops.
define void @nest(ptr noundef %p, i1 noundef %more, i1 noundef %again) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %old = load i8, ptr %p, !noundef !{}
  %new = add i8 %old, 1
  store i8 %new, ptr %p
  br i1 %more, label %inner, label %latch
latch:
  br i1 %again, label %outer, label %exit
exit:
  ret void
}
