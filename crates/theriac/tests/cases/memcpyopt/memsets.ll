target datalayout = "p:16:16"

declare void @may_throw() memory(none)

; The stores are in any order.
define void @four_stores(ptr %p) {
  store i8 0, ptr %p
  %a = getelementptr i8, ptr %p, i64 1
  %b = getelementptr i8, ptr %p, i64 2
  %c = getelementptr i8, ptr %p, i64 3
  store i8 0, ptr %b
  store i8 0, ptr %a
  store i8 0, ptr %c
  ret void
}

; The store extends the `memset`.
define void @beside_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 -1, i64 2, i1 false)
  %q = getelementptr i8, ptr %p, i64 2
  store i16 -1, ptr %q, align 1
  ret void
}

; The last store differs, and three bytes are too few.
define void @other_byte(ptr %p) {
  store i8 0, ptr %p
  %a = getelementptr i8, ptr %p, i64 1
  %b = getelementptr i8, ptr %p, i64 2
  %c = getelementptr i8, ptr %p, i64 3
  store i8 0, ptr %b
  store i8 0, ptr %a
  store i8 1, ptr %c
  ret void
}

; The first stores must be done before the call.
define void @throw_between(ptr %p) {
  store i8 0, ptr %p
  %a = getelementptr i8, ptr %p, i64 1
  %b = getelementptr i8, ptr %p, i64 2
  %c = getelementptr i8, ptr %p, i64 3
  store i8 0, ptr %b
  store i8 0, ptr %a
  call void @may_throw()
  store i8 0, ptr %c
  ret void
}

; The function may be what `memset` calls.
define void @no_builtins(ptr %p) "no-builtins" {
  store i8 0, ptr %p
  %a = getelementptr i8, ptr %p, i64 1
  %b = getelementptr i8, ptr %p, i64 2
  %c = getelementptr i8, ptr %p, i64 3
  store i8 0, ptr %b
  store i8 0, ptr %a
  store i8 0, ptr %c
  ret void
}
