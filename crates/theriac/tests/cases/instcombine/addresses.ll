target datalayout = "e-m:e-i64:64-n8:16:32:64"

%record = type { i32, [4 x i16], i64 }

define ptr @split(ptr %p, i64 %i, i32 %j) {
  %r = getelementptr inbounds %record, ptr %p, i64 %i, i32 1, i32 %j
  ret ptr %r
}

define ptr @merge(ptr %p) {
  %a = getelementptr inbounds i32, ptr %p, i64 3
  %r = getelementptr inbounds i8, ptr %a, i64 -4
  ret ptr %r
}

define ptr @merge_across_loses_inbounds(ptr %p, i64 %i) {
  %a = getelementptr inbounds i8, ptr %p, i64 8
  %b = getelementptr inbounds i32, ptr %a, i64 %i
  %r = getelementptr inbounds i8, ptr %b, i64 4
  ret ptr %r
}

define ptr @sum_loses_inbounds(ptr %p, i64 %i) {
  %j = add nsw i64 %i, 3
  %r = getelementptr inbounds i32, ptr %p, i64 %j
  ret ptr %r
}

define ptr @exact_division(ptr %p, i64 %bytes) {
  %i = ashr exact i64 %bytes, 2
  %r = getelementptr i32, ptr %p, i64 %i
  ret ptr %r
}

define i1 @ordered_offsets(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %p, i64 %j
  %r = icmp ult ptr %a, %b
  ret i1 %r
}

define i1 @offsets_that_may_wrap(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 %i
  %r = icmp ult ptr %a, %p
  ret i1 %r
}

define i64 @difference(ptr %p, i64 %i) {
  %q = getelementptr inbounds i16, ptr %p, i64 %i
  %a = ptrtoint ptr %q to i64
  %b = ptrtoint ptr %p to i64
  %r = sub i64 %a, %b
  ret i64 %r
}

define i32 @narrow_address(i64 %a, i64 %i) {
  %p = inttoptr i64 %a to ptr
  %q = getelementptr i8, ptr %p, i64 %i
  %r = ptrtoint ptr %q to i32
  ret i32 %r
}

define ptr @two_masks(ptr %p, i64 %m) {
  %a = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 %m)
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %a, i64 -8)
  ret ptr %r
}

define ptr @step_or_stay(i1 %c, ptr %p, i64 %i) {
  %a = getelementptr inbounds i8, ptr %p, i64 %i
  %r = select i1 %c, ptr %a, ptr %p
  ret ptr %r
}

define i1 @only_compared(ptr %p, ptr %q, ptr %end) {
  %a = ptrtoint ptr %q to i64
  %b = ptrtoint ptr %p to i64
  %d = sub i64 %a, %b
  %s = getelementptr i8, ptr %p, i64 %d
  %r = icmp eq ptr %s, %end
  ret i1 %r
}

define ptr @masked_offset(ptr align 8 %p) {
  %a = getelementptr i8, ptr %p, i64 13
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %a, i64 -4)
  ret ptr %r
}
