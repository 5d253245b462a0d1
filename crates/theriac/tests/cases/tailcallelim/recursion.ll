@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @gcd(i32 %a, i32 %b) {
entry:
  %done = icmp eq i32 %b, 0
  br i1 %done, label %exit, label %again
again:
  %rest = urem i32 %a, %b
  %inner = call i32 @gcd(i32 %b, i32 %rest)
  br label %exit
exit:
  %result = phi i32 [ %a, %entry ], [ %inner, %again ]
  ret i32 %result
}

define i32 @power(i32 %base, i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %less = sub i32 %n, 1
  %inner = call i32 @power(i32 %base, i32 %less)
  %product = mul nsw i32 %base, %inner
  ret i32 %product
exit:
  ret i32 1
}

; The outermost level that ignores the inner result decides, after the sums outside it.
define i32 @sum_until_multiple(i32 %n) {
entry:
  %less = sub i32 %n, 1
  %low = and i32 %n, 3
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %test
test:
  %is_multiple = icmp eq i32 %low, 0
  br i1 %is_multiple, label %ignore, label %add
ignore:
  %ignored = call i32 @sum_until_multiple(i32 %less)
  ret i32 %n
add:
  %inner = call i32 @sum_until_multiple(i32 %less)
  %sum = add i32 %inner, %n
  ret i32 %sum
exit:
  ret i32 1000
}

define i32 @not_associative(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %less = sub i32 %n, 1
  %inner = call i32 @not_associative(i32 %less)
  %difference = sub i32 %n, %inner
  ret i32 %difference
exit:
  ret i32 0
}

; The call may never return, and then nothing is divided.
define i32 @division_stays_after(i32 %n, i32 %divisor) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %less = sub i32 %n, 1
  %inner = call i32 @division_stays_after(i32 %less, i32 %divisor)
  %share = udiv i32 %n, %divisor
  %sum = add i32 %inner, %share
  ret i32 %sum
exit:
  ret i32 0
}

define i32 @needs_its_frame(ptr %outer, i32 %n) {
entry:
  %mine = alloca i32
  store i32 %n, ptr %mine
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %less = sub i32 %n, 1
  %inner = call i32 @needs_its_frame(ptr %mine, i32 %less)
  ret i32 %inner
exit:
  %value = load i32, ptr %outer
  ret i32 %value
}

define i32 @main() {
  %a = call i32 @gcd(i32 84, i32 36)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a)
  %b = call i32 @power(i32 3, i32 5)
  call i32 (ptr, ...) @printf(ptr @format, i32 %b)
  %c = call i32 @sum_until_multiple(i32 10)
  call i32 (ptr, ...) @printf(ptr @format, i32 %c)
  %d = call i32 @sum_until_multiple(i32 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 %d)
  %e = call i32 @not_associative(i32 5)
  call i32 (ptr, ...) @printf(ptr @format, i32 %e)
  %f = call i32 @division_stays_after(i32 5, i32 2)
  call i32 (ptr, ...) @printf(ptr @format, i32 %f)
  %g = call i32 @needs_its_frame(ptr null, i32 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 %g)
  ret i32 0
}
