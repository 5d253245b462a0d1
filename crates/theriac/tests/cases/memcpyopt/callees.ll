@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; Returns a pair through memory.
define void @make(ptr noalias sret([2 x i8]) captures(none) %p, i8 %v) nounwind memory(argmem: write) {
  store i8 %v, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 3, ptr %q
  ret void
}

; Reads a pair.
define i8 @sum(ptr noalias readonly captures(none) %p) nounwind memory(argmem: read) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %r = add i8 %a, %b
  ret i8 %r
}

; Changes its own copy of a pair.
define i8 @clear(ptr byval([2 x i8]) align 1 %p) {
  %r = load i8, ptr %p
  store i8 0, ptr %p
  ret i8 %r
}

; The callee builds the result in place.
define void @slot(ptr noalias writable sret([2 x i8]) %p, i8 %v) {
  %t = alloca [2 x i8]
  call void @make(ptr sret([2 x i8]) %t, i8 %v)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 2, i1 false)
  ret void
}

; The callee reads the original.
define i8 @immutable(ptr %p) {
  %t = alloca [2 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 2, i1 false)
  %r = call i8 @sum(ptr %t)
  ret i8 %r
}

; The call makes its own copy.
define i8 @by_value(ptr %p) {
  %t = alloca [2 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 2, i1 false)
  %r = call i8 @clear(ptr byval([2 x i8]) align 1 %t)
  ret i8 %r
}

; The original has changed since the copy.
define i8 @stale(ptr %p) {
  %t = alloca [2 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 2, i1 false)
  store i8 50, ptr %p
  %r = call i8 @sum(ptr %t)
  ret i8 %r
}

; Prints what each function gives.
define i32 @main() {
  %p = alloca [2 x i8]
  call void @slot(ptr sret([2 x i8]) %p, i8 20)
  %immutable = call i8 @immutable(ptr %p)
  %immutable.wide = zext i8 %immutable to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %immutable.wide)
  %by_value = call i8 @by_value(ptr %p)
  %by_value.wide = zext i8 %by_value to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %by_value.wide)
  %stale = call i8 @stale(ptr %p)
  %stale.wide = zext i8 %stale to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %stale.wide)
  %sum = call i8 @sum(ptr %p)
  %sum.wide = zext i8 %sum to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum.wide)
  ret i32 0
}
