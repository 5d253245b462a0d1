target datalayout = "E"

; The byte becomes part of the wider constant.
define void @merged(ptr %p) {
  store i32 u0x11223344, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 u0x55, ptr %q
  ret void
}
