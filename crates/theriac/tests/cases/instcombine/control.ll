; Selects, phis and terminators. No edge is ever added or removed.

declare void @use(i8)

define i8 @into_select(i1 %c, i8 %x) {
  %s = select i1 %c, i8 %x, i8 4
  %r = mul i8 %s, 3
  ret i8 %r
}

; Dividing by %x would trap where the select passes it over.
define i8 @no_new_trap(i1 %c, i8 %x) {
  %s = select i1 %c, i8 %x, i8 4
  %r = udiv i8 100, %s
  ret i8 %r
}

define i8 @equal_arm_loses_its_flag(i8 %x) {
  %c = icmp eq i8 %x, 100
  %m = shl nsw i8 %x, 1
  %r = select i1 %c, i8 -56, i8 %m
  ret i8 %r
}

; Equal addresses may belong to different objects.
define ptr @equal_pointers_stay(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  %r = select i1 %c, ptr %p, ptr %q
  ret ptr %r
}

define i1 @into_phi(i1 %c, i8 %x) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %p = phi i8 [ 7, %entry ], [ %x, %other ]
  %r = icmp eq i8 %p, 7
  ret i1 %r
}

define i8 @select_becomes_phi(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %other, label %join
other:
  call void @use(i8 0)
  br label %join
join:
  %r = select i1 %c, i8 %x, i8 %y
  ret i8 %r
}

define i8 @dead_block_is_emptied(i8 %x) {
entry:
  %never = icmp ugt i8 %x, -1
  br i1 %never, label %dead, label %join
dead:
  call void @use(i8 %x)
  br label %join
join:
  %r = phi i8 [ 1, %entry ], [ %x, %dead ]
  ret i8 %r
}

define i8 @switch_undoes_and_sinks(i8 %x, i8 %y) {
entry:
  %late = mul i8 %y, %y
  %k = add i8 %x, 5
  switch i8 %k, label %rest [ i8 6, label %one ]
one:
  ret i8 %late
rest:
  ret i8 0
}

define i8 @dead_loop_and_what_follows(i8 %x) {
entry:
  br i1 true, label %join, label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %x
  br i1 %more, label %loop, label %join
join:
  %r = phi i8 [ 3, %entry ], [ %next, %loop ]
  ret i8 %r
}

; The count of the slot is read before the first place where the freeze could go.
define ptr @freeze_with_nothing_to_share(i64 %count, ptr %out) {
  %slot = alloca i8, i64 %count
  store ptr %slot, ptr %out
  %frozen = freeze i64 %count
  store i64 %frozen, ptr %slot
  ret ptr %slot
}
