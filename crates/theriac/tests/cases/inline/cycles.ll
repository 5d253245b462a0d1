@format = private constant [4 x i8] c"%d\0A\00"
@held = constant ptr @in_a_table

declare i32 @printf(ptr, ...)

; One member of a cycle is inlined into the other, and the recursion is not unrolled.
define internal i32 @odd(i32 %n) {
  %less = sub i32 %n, 1
  %r = call i32 @even(i32 %less)
  ret i32 %r
}

define i32 @even(i32 %n) {
entry:
  %is_end = icmp slt i32 %n, 1
  br i1 %is_end, label %end, label %more

more:
  %less = sub i32 %n, 1
  %r = call i32 @odd(i32 %less)
  ret i32 %r

end:
  ret i32 %n
}

; These lose their calls, but not all their uses.
define internal i32 @in_a_table() {
  ret i32 4
}

define internal i32 @in_an_expression() {
  ret i32 5
}

define ptr @expression() {
  ret ptr getelementptr (i8, ptr @in_an_expression, i64 1)
}

; With a true condition the cycle is entered in the middle, after its top was passed over.
define internal i32 @irreducible(i1 %skip, i32 %start) {
entry:
  br i1 %skip, label %bottom, label %top

top:
  %t = phi i32 [ %start, %entry ], [ %b, %bottom ]
  %doubled = add i32 %t, %t
  br label %bottom

bottom:
  %b = phi i32 [ 1, %entry ], [ %doubled, %top ]
  %again = icmp ult i32 %b, 100
  br i1 %again, label %top, label %done

done:
  ret i32 %b
}

define i32 @main() {
  %a = call i32 @even(i32 7)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a)
  %b = call i32 @in_a_table()
  %c = call i32 @in_an_expression()
  %sum = add i32 %b, %c
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  %d = call i32 @irreducible(i1 true, i32 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 %d)
  %e = call i32 @irreducible(i1 false, i32 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 %e)
  ret i32 0
}
