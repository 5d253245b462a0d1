target datalayout = "e-m:e-i64:64-n8:16:32:64"

@table = constant [4 x i8] c"abcd"

declare void @use(ptr)
declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare void @free(ptr allocptr) allockind("free") "alloc-family"="malloc"

define float @forward(ptr %p, ptr noalias %q, i32 %x) {
  store i32 %x, ptr %p
  store i32 0, ptr %q
  %r = load float, ptr %p
  ret float %r
}

define i32 @clobbered(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p
  store i32 0, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i8 @reload_drops_the_range(ptr %p) {
  %a = load i8, ptr %p, !range !0
  %b = load i8, ptr %p
  %f = freeze i8 %a
  %r = xor i8 %f, %b
  ret i8 %r
}

define void @overwritten(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  store i8 3, ptr %p
  ret void
}

define void @stored_back(ptr %p) {
  %x = load i8, ptr %p
  store i8 %x, ptr %p
  ret void
}

define void @undef_may_hide_poison(ptr %p) {
  store i8 undef, ptr %p
  ret void
}

define i8 @through_null() {
  %r = load i8, ptr null
  ret i8 %r
}

define void @diamond(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  store i8 1, ptr %p
  br label %join
right:
  store i8 2, ptr %p
  br label %join
join:
  ret void
}

define i8 @either(i1 %c, ptr dereferenceable(1) %p) {
  %q = select i1 %c, ptr %p, ptr @table
  %r = load i8, ptr %q
  ret i8 %r
}

define void @fields(ptr %p, i16 %x, i16 %y) {
  %a = insertvalue { i16, i16 } poison, i16 %x, 0
  %b = insertvalue { i16, i16 } %a, i16 %y, 1
  store { i16, i16 } %b, ptr %p
  ret void
}

define i32 @one_field(ptr %p) {
  %s = load { i8, i32 }, ptr %p
  %r = extractvalue { i8, i32 } %s, 1
  ret i32 %r
}

define void @never_read(i8 %x) {
  %a = alloca i8, i32 4
  call void @llvm.lifetime.start.p0(ptr %a)
  %b = getelementptr i8, ptr %a, i64 1
  store i8 %x, ptr %b
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}

define void @never_needed() {
  %p = call ptr @malloc(i64 4)
  call void @free(ptr %p)
  ret void
}

define i8 @copy_of_a_constant(i64 %i) {
  %a = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @table, i64 3, i1 false)
  %p = getelementptr i8, ptr %a, i64 %i
  %r = load i8, ptr %p
  ret i8 %r
}

define void @small_writes(ptr %p, ptr %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr @table, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 0, i1 false)
  ret void
}

define void @bytes_keep_their_own_poison(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 2, i1 false)
  ret void
}

define i64 @size() {
  %a = alloca [8 x i8]
  %p = getelementptr i8, ptr %a, i64 3
  call void @use(ptr %p)
  %r = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 false, i1 false)
  ret i64 %r
}

!0 = !{i8 0, i8 4}
