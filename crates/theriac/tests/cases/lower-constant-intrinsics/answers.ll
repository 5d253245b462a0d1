@table = global [12 x i8] zeroinitializer
@replaceable = weak global [12 x i8] zeroinitializer

declare void @needs_a_constant(i8)
declare noalias ptr @allocate(i64) allocsize(0)

define i8 @guarded_code_goes(i8 %x) {
entry:
  %known = call i1 @llvm.is.constant.i8(i8 %x)
  %unknown = xor i1 %known, true
  br i1 %unknown, label %join, label %special
special:
  call void @needs_a_constant(i8 %x)
  br label %join
join:
  %result = phi i8 [ %x, %entry ], [ 0, %special ]
  ret i8 %result
}

define i8 @switch_keeps_one_edge(i8 %x) {
entry:
  %known = call i1 @llvm.is.constant.i8(i8 %x)
  %kind = zext i1 %known to i8
  switch i8 %kind, label %other [ i8 0, label %join
                                  i8 2, label %join ]
other:
  br label %join
join:
  %result = phi i8 [ %x, %entry ], [ %x, %entry ], [ 0, %other ]
  ret i8 %result
}

define i1 @one_answer_decides_the_next() {
  %size = call i64 @llvm.objectsize.i64.p0(ptr getelementptr (i8, ptr @table, i64 5), i1 false, i1 true, i1 false)
  %twice = shl i64 %size, 1
  %known = call i1 @llvm.is.constant.i64(i64 %twice)
  ret i1 %known
}

define i64 @smaller_of_two(i1 %c) {
  %local = alloca [20 x i8]
  %either = select i1 %c, ptr %local, ptr @table
  %inside = getelementptr i8, ptr %either, i64 2
  %size = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 true, i1 true, i1 false)
  ret i64 %size
}

define i64 @the_linker_may_pick_a_larger_one() {
  %size = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 false, i1 true, i1 false)
  ret i64 %size
}

define i64 @unknown_minimum(ptr %p) {
  %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 true, i1 false)
  ret i64 %size
}

define i64 @at_run_time(i64 %bytes, i64 %index) {
  %buffer = call ptr @allocate(i64 %bytes)
  %element = getelementptr i32, ptr %buffer, i64 %index
  %size = call i64 @llvm.objectsize.i64.p0(ptr %element, i1 false, i1 true, i1 true)
  ret i64 %size
}
