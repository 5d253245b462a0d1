@format = private constant [4 x i8] c"%d\0A\00"
@table = global ptr @address_taken

declare i32 @printf(ptr, ...)

define internal i32 @middle_unused(i32 noundef %a, i64 noundef %unused, i8 signext %b) {
  %wide = sext i8 %b to i32
  %sum = add i32 %a, %wide
  ret i32 %sum
}

; `%passed_on` and the result only feed themselves.
define internal noundef i32 @count_down(i32 %passed_on, i32 returned %n) {
entry:
  call i32 (ptr, ...) @printf(ptr @format, i32 %n)
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %next = sub i32 %n, 1
  %ignored = call noundef i32 @count_down(i32 %passed_on, i32 %next), !range !{i32 0, i32 9}
  br label %exit
exit:
  ret i32 %n
}

define internal i32 @ignores_varargs(i32 %x, ...) {
  ret i32 %x
}

define internal i32 @starts_varargs(i32 %unused, ...) {
  %list = alloca [4 x i64]
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  call void @llvm.va_end.p0(ptr %list)
  ret i32 %first
}

; These keep their signatures, but need no value for the first argument.
define i32 @exported(i32 noundef %unused, i32 %x) {
  ret i32 %x
}

define internal i32 @address_taken(i32 %unused, i32 %x) {
  ret i32 %x
}

; Another module's copy may use the argument.
define linkonce_odr i32 @inexact(i32 %unused, i32 %x) {
  ret i32 %x
}

define i32 @copies(ptr byval(i32) %unused, i32 %x) {
  ret i32 %x
}

define i32 @main() {
  %slot = alloca i32
  %a = call i32 @middle_unused(i32 noundef 5, i64 noundef 6, i8 signext -2)
  %ignored = call i32 @count_down(i32 %a, i32 2)
  %b = call i32 (i32, ...) @ignores_varargs(i32 %a, double 1.0, ptr nonnull %slot)
  %c = call i32 (i32, ...) @starts_varargs(i32 1, i32 %b)
  %d = call i32 @exported(i32 noundef %c, i32 %c)
  %e = call i32 @address_taken(i32 %d, i32 %d)
  %f = call i32 @inexact(i32 %e, i32 %e)
  %g = call i32 @copies(ptr byval(i32) %slot, i32 %f)
  call i32 (ptr, ...) @printf(ptr @format, i32 %g)
  ret i32 0
}
