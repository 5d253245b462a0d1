target datalayout = "p:16:16"

@zeros = constant [4 x i8] zeroinitializer

; The second copy reads the original.
define void @copy_of_copy(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 2, i1 false)
  ret void
}

; It reads the same part of the original.
define void @part_of_copy(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 4, i1 false)
  %q = getelementptr i8, ptr %b, i64 2
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %q, i64 2, i1 false)
  ret void
}

; The original holds only some of the bytes.
define void @more_than_was_copied(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 2, i1 false)
  ret void
}

; The original is out of date.
define void @original_changed(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 2, i1 false)
  store i8 0, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 2, i1 false)
  ret void
}

; The two ends may overlap.
define void @may_overlap(ptr %a, ptr noalias %b, ptr %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 2, i1 false)
  ret void
}

; The second copy changes nothing.
define void @there_and_back(ptr %a, ptr noalias %b) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 2, i1 false)
  ret void
}

; The copy is a `memset` too.
define void @copy_of_memset(ptr noalias %a, ptr %b, i8 %v) {
  call void @llvm.memset.p0.i64(ptr %a, i8 %v, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 2, i1 false)
  ret void
}

; So is this one.
define void @copy_of_constant(ptr %a) {
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @zeros, i64 4, i1 false)
  ret void
}

; The destination may hold poison, so it is still written.
define void @copy_of_undef(ptr %a) {
  %t = alloca i16
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %t, i64 2, i1 false)
  ret void
}

; The two cannot overlap.
define void @disjoint_move(ptr noalias %a, ptr %b) {
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %b, i64 2, i1 false)
  ret void
}

; These do.
define void @overlapping_move(ptr %a) {
  %b = getelementptr i8, ptr %a, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %b, i64 2, i1 false)
  ret void
}

; A load and a store of an aggregate are a copy.
define void @aggregate(ptr noalias %a, ptr %b) {
  %v = load [2 x i8], ptr %a
  store [2 x i8] %v, ptr %b
  ret void
}

; A volatile copy stays as it is.
define void @volatile(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 2, i1 true)
  ret void
}
