target datalayout = "p:16:16"

declare void @make(ptr captures(none)) memory(argmem: write)
declare void @keep(ptr) nounwind
declare void @peek(ptr) nounwind

; The `memset` writes to the destination.
define void @filled(ptr %p, i8 %v) {
  %t = alloca [2 x i8]
  call void @llvm.lifetime.start.p0(ptr %t)
  call void @llvm.memset.p0.i64(ptr %t, i8 %v, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 2, i1 false)
  call void @llvm.lifetime.end.p0(ptr %t)
  ret void
}

; The other byte is undef, and must not stay poison.
define void @partly_filled(ptr %p, i8 %v) {
  %t = alloca [2 x i8]
  call void @llvm.memset.p0.i64(ptr %t, i8 %v, i64 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 2, i1 false)
  ret void
}

; If the call throws, the caller must find its memory unchanged.
define void @seen_on_unwind(ptr noalias writable dereferenceable(2) %p) {
  %t = alloca [2 x i8]
  call void @make(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 2, i1 false)
  ret void
}

; The load must see the old value.
define i8 @read_between(ptr %p) {
  %t = alloca [2 x i8]
  call void @make(ptr %t) nounwind willreturn
  %v = load i8, ptr %p
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 2, i1 false)
  ret i8 %v
}

; The callee may keep the pointer, and use it later.
define void @kept() {
  %t = alloca [2 x i8]
  %d = alloca [2 x i8]
  call void @keep(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 2, i1 false)
  call void @peek(ptr %d)
  ret void
}

; The temporary keeps what an earlier call wrote.
define void @carried_round_loop(ptr %p, i1 %c) {
  %t = alloca [2 x i8]
  br label %loop
loop:
  store i8 0, ptr %p
  call void @make(ptr %t) nounwind willreturn
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 2, i1 false)
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; If the call does not return, nothing says that the destination is aligned.
define void @aligned_only_by_the_copy(ptr noalias writable dead_on_unwind dereferenceable(2) %p) {
  %temporary = alloca i16, align 2
  call void @make(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr align 2 %p, ptr align 2 %temporary, i64 2, i1 false)
  ret void
}
