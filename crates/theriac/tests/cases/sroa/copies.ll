target datalayout = "e-i64:64-n8:16:32:64"

define i32 @copied_in(ptr %in) {
  %s = alloca [4 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr align 16 %in, i64 16, i1 false)
  %third = getelementptr i32, ptr %s, i64 2
  %r = load i32, ptr %third
  ret i32 %r
}

define void @filled_and_copied_out(ptr %out, i16 %a) {
  %s = alloca [12 x i8], align 2
  call void @llvm.memset.p0.i64(ptr %s, i8 1, i64 12, i1 false)
  store i16 %a, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %s, i64 12, i1 false)
  ret void
}

define half @filled_with_a_variable(i8 %byte) {
  %s = alloca [2 x half]
  call void @llvm.memset.p0.i64(ptr %s, i8 %byte, i64 4, i1 false)
  %r = load half, ptr %s
  ret half %r
}

define void @padding_is_overwritten(ptr %out, i8 %a, i16 %b) {
  %s = alloca { i8, i16 }
  %second = getelementptr i8, ptr %s, i64 2
  store i8 %a, ptr %s
  store i16 %b, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %s, i64 4, i1 false)
  ret void
}

define i32 @chain_of_copies(i32 %a) {
  %first = alloca [2 x i32]
  %second = alloca [2 x i32]
  %third = alloca [2 x i32]
  store i32 %a, ptr %first
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %third, ptr %second, i64 8, i1 false)
  %r = load i32, ptr %third
  ret i32 %r
}

; No register can carry any four bytes unchanged: one may be poison, or part of a pointer.
define void @passed_through(ptr %out, ptr %in) {
  %s = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %in, i64 4, i1 false)
  store i8 0, ptr %in
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %s, i64 4, i1 false)
  ret void
}

define i16 @copied_within(i16 %a) {
  %s = alloca [2 x i16]
  %second = getelementptr i16, ptr %s, i64 1
  store i16 %a, ptr %s
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %s, i64 2, i1 false)
  %r = load i16, ptr %second
  ret i16 %r
}

define i32 @volatile_copy(ptr %in) {
  %s = alloca [2 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %in, i64 8, i1 true)
  %r = load i32, ptr %s
  ret i32 %r
}

; %out may overlap %in.
define void @copied_straight_on(ptr %out, ptr %in) {
  %s = alloca [24 x i8]
  %tail = getelementptr i8, ptr %s, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr align 16 %in, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %tail, i64 16, i1 false)
  ret void
}

declare void @fill(ptr)

define void @source_lives_until_it_is_copied(ptr %out) {
  %source = alloca [24 x i8]
  %s = alloca [24 x i8]
  call void @llvm.lifetime.start.p0(ptr %source)
  call void @fill(ptr %source)
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %source, i64 24, i1 false)
  call void @llvm.lifetime.end.p0(ptr %source)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %s, i64 24, i1 false)
  ret void
}
