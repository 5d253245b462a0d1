target datalayout = "e-m:e-i64:64-n8:16:32:64"

@abc = constant [4 x i8] c"abc\00"
@abd = constant [4 x i8] c"abd\00"
@unterminated = constant [2 x i8] c"ab"

declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @strcpy(ptr, ptr)
declare ptr @memcpy(ptr, ptr, i64)
declare i32 @abs(i32)
declare double @floor(double)
declare double @sqrt(double)

define i64 @length() {
  %r = call i64 @strlen(ptr getelementptr (i8, ptr @abc, i64 1))
  ret i64 %r
}

define i64 @no_terminator() {
  %r = call i64 @strlen(ptr @unterminated)
  ret i64 %r
}

define i64 @not_the_library() {
  %r = call i64 @strlen(ptr @abc) nobuiltin
  ret i64 %r
}

define i1 @order() {
  %c = call i32 @strcmp(ptr @abc, ptr @abd)
  %r = icmp slt i32 %c, 0
  ret i1 %r
}

define i1 @common_prefix(i64 %n) {
  %c = call i32 @memcmp(ptr @abc, ptr @abd, i64 %n)
  %r = icmp eq i32 %c, 0
  ret i1 %r
}

define ptr @finds_the_terminator() {
  %r = call ptr @strchr(ptr @abc, i32 256)
  ret ptr %r
}

define ptr @copies(ptr %p, ptr %q, i64 %n) {
  %a = call ptr @strcpy(ptr %p, ptr @abc)
  %r = call ptr @memcpy(ptr %q, ptr %a, i64 %n)
  ret ptr %r
}

define i32 @magnitude(i32 %x) {
  %r = call i32 @abs(i32 %x)
  ret i32 %r
}

define double @rounds(double %x) {
  %a = call double @floor(double %x)
  %b = call double @sqrt(double 4.0)
  %r = fadd double %a, %b
  ret double %r
}

define double @sets_errno() {
  %r = call double @sqrt(double -1.0)
  ret double %r
}
