target datalayout = "e-i64:64"

declare void @may_exit() memory(none)

define i8 @from_both_arms(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  store i8 1, ptr %p
  br label %join
right:
  store i16 515, ptr %p
  br label %join
join:
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @moved_to_the_other_edge(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %join
left:
  store i8 1, ptr %p
  br label %join
join:
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @not_moved_above_an_exit(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %join
left:
  store i8 1, ptr %p
  br label %join
join:
  call void @may_exit()
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @out_of_a_loop(ptr %p) {
entry:
  br label %loop
loop:
  %sum = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = load i8, ptr %p
  %next = add i8 %sum, %v
  %done = icmp ugt i8 %next, 100
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %next
}

define i8 @through_a_phi_of_addresses(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %p1 = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %p1
  br label %join
right:
  br label %join
join:
  %base = phi ptr [ %p, %left ], [ %q, %right ]
  %address = getelementptr i8, ptr %base, i64 1
  %v = load i8, ptr %address
  ret i8 %v
}

define i8 @part_of_a_lane(ptr %p, <2 x i16> %v) {
  store <2 x i16> %v, ptr %p
  %last = getelementptr i8, ptr %p, i64 3
  %byte = load i8, ptr %last
  ret i8 %byte
}

define i16 @a_poison_neighbour_would_spoil_the_byte(ptr %p) {
  %wide = load i16, ptr %p
  %narrow = load i8, ptr %p
  %fixed = freeze i16 %wide
  %extended = zext i8 %narrow to i16
  %r = add i16 %fixed, %extended
  ret i16 %r
}

define i32 @from_a_memset(ptr %p, i8 %byte) {
  call void @llvm.memset.p0.i64(ptr %p, i8 %byte, i64 8, i1 false)
  %tail = getelementptr i8, ptr %p, i64 4
  %v = load i32, ptr %tail
  ret i32 %v
}
