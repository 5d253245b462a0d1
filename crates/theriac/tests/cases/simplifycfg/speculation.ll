declare void @f(i32)

define i32 @returns_become_a_select(i1 %c, i32 %a) {
entry:
  br i1 %c, label %then, label %else
then:
  %x = add nsw i32 %a, 1
  ret i32 %x
else:
  %y = shl i32 %a, 2
  ret i32 %y
}

define i32 @division_may_trap(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = udiv i32 %a, %b
  br label %join
join:
  %r = phi i32 [ %x, %then ], [ 0, %entry ]
  ret i32 %r
}

define i32 @load_loses_noundef(i1 %c, ptr dereferenceable(4) align 4 %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = load i32, ptr %p, !noundef !{}
  br label %join
join:
  %r = phi i32 [ %x, %then ], [ 0, %entry ]
  ret i32 %r
}

; The inner pointer is dereferenceable only when %c holds.
define i8 @promise_of_a_speculated_load(i1 %c, ptr dereferenceable(8) align 8 %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %q = load ptr, ptr %p, !dereferenceable !{i64 1}
  %x = load i8, ptr %q
  br label %join
join:
  %r = phi i8 [ %x, %then ], [ 0, %entry ]
  ret i8 %r
}

define i32 @rare_arm_stays(i1 %c, i32 %a) {
entry:
  br i1 %c, label %then, label %join, !prof !{!"branch_weights", i32 1, i32 1000}
then:
  %x = add i32 %a, 1
  br label %join
join:
  %r = phi i32 [ %x, %then ], [ 0, %entry ]
  ret i32 %r
}

define void @second_store(i1 %c, ptr %p, i32 %a, i32 %b) {
entry:
  store i32 %a, ptr %p
  br i1 %c, label %then, label %join
then:
  store i32 %b, ptr %p
  br label %join
join:
  ret void
}

define void @two_guarded_stores(i1 %c, i1 %d, ptr %p) {
entry:
  br i1 %c, label %first, label %middle
first:
  store i32 1, ptr %p
  br label %middle
middle:
  br i1 %d, label %exit, label %second
second:
  store i32 2, ptr %p
  br label %exit
exit:
  ret void
}

; %b may be poison when %a is zero, so the conditions are joined by a select.
define void @common_destination(i32 %a, i32 %b) {
entry:
  %first = icmp eq i32 %a, 0
  br i1 %first, label %exit, label %second, !prof !{!"branch_weights", i32 1, i32 3}
second:
  %less = icmp slt i32 %b, 5
  br i1 %less, label %work, label %exit, !prof !{!"branch_weights", i32 2, i32 1}
work:
  call void @f(i32 0)
  br label %exit
exit:
  ret void
}

define void @mirrored(i1 %c, i1 %d) {
entry:
  br i1 %c, label %left, label %right
left:
  br i1 %d, label %same, label %different
right:
  br i1 %d, label %different, label %same
same:
  call void @f(i32 0)
  ret void
different:
  call void @f(i32 1)
  ret void
}

define void @identical_arms(i1 %c, i32 %a) {
entry:
  br i1 %c, label %then, label %else
then:
  %x = add nuw nsw i32 %a, 1
  call void @f(i32 %x)
  br label %exit
else:
  %y = add nsw i32 1, %a
  call void @f(i32 %y)
  br label %exit
exit:
  ret void
}

; Storing %old back would spread the poison of %byte to its neighbour.
define i8 @loaded_value_may_be_poison(i1 %c, i8 %byte) {
entry:
  %s = alloca i16
  %next = getelementptr i8, ptr %s, i64 1
  store i8 %byte, ptr %s
  store i8 1, ptr %next
  %old = load i16, ptr %s
  br i1 %c, label %then, label %join
then:
  store i16 5, ptr %s
  br label %join
join:
  %r = load i8, ptr %next
  ret i8 %r
}

define ptr @assumption_is_given_up(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %field = getelementptr i8, ptr %p, i64 8
  %inner = load ptr, ptr %field
  %is_set = icmp ne ptr %inner, null
  call void @llvm.assume(i1 %is_set)
  br label %join
join:
  %r = phi ptr [ %field, %then ], [ null, %entry ]
  ret ptr %r
}
