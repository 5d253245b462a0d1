; `fls` counts from one, and gives zero for zero.

target triple = "x86_64-unknown-freebsd"

declare i32 @flsl(i64)

define i32 @of_a_constant() {
  %r = call i32 @flsl(i64 4294967296)
  ret i32 %r
}

define i32 @of_zero() {
  %r = call i32 @flsl(i64 0)
  ret i32 %r
}
