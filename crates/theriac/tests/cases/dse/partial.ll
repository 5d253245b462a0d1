target datalayout = "p:16:16"

; The last eight bytes are overwritten.
define void @shorter_end(ptr %p, i64 %v) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 16, i1 false)
  %q = getelementptr i8, ptr %p, i64 8
  store i64 %v, ptr %q, align 1
  ret void
}

; So are the first eight here.
define void @later_start(ptr noalias %p, ptr %from, i64 %v) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %from, i64 16, i1 false)
  store i64 %v, ptr %p, align 1
  ret void
}

; The byte becomes part of the wider constant.
define void @merged(ptr %p) {
  store i32 u0x11223344, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 u0x55, ptr %q
  ret void
}

; The load must see the old byte.
define i8 @read_before_merge(ptr %p) {
  store i16 u0x1122, ptr %p
  %v = load i8, ptr %p
  store i8 u0x55, ptr %p
  ret i8 %v
}
