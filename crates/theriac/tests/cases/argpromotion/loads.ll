@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @two_fields(ptr %pair) {
  %first = load i32, ptr %pair
  %address = getelementptr i8, ptr %pair, i64 4
  %second = load i32, ptr %address
  %difference = sub i32 %first, %second
  ret i32 %difference
}

; The attributes show that callers may load it, and that it does not change.
define internal i32 @later(i1 %wanted, ptr noalias align 4 dereferenceable(4) %p) {
entry:
  br i1 %wanted, label %read, label %skip
read:
  call i32 (ptr, ...) @printf(ptr @format, i32 0)
  %value = load i32, ptr %p
  ret i32 %value
skip:
  ret i32 0
}

; The store is now through an argument.
define internal void @indirect(ptr %holder) memory(write, argmem: read) {
  %target = load ptr, ptr %holder
  %address = getelementptr i8, ptr %holder, i64 8
  %value = load i32, ptr %address
  store i32 %value, ptr %target
  ret void
}

define internal i32 @may_be_null(ptr %p) memory(read) {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %skip, label %read
read:
  %value = load i32, ptr %p
  ret i32 %value
skip:
  ret i32 0
}

define internal i32 @may_not_run(i1 %wanted, ptr %p) memory(read) {
entry:
  br i1 %wanted, label %read, label %skip
read:
  %value = load i32, ptr %p
  ret i32 %value
skip:
  ret i32 0
}

define internal i32 @may_be_overwritten(ptr dereferenceable(4) %p, ptr %q) {
  store i32 7, ptr %q
  %value = load i32, ptr %p
  ret i32 %value
}

define i32 @main() {
  %pair = alloca [2 x i32]
  %holder = alloca { ptr, i32 }
  store [2 x i32] [i32 5, i32 3], ptr %pair
  %held = insertvalue { ptr, i32 } { ptr poison, i32 9 }, ptr %pair, 0
  store { ptr, i32 } %held, ptr %holder
  %a = call i32 @two_fields(ptr %pair)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a)
  call void @indirect(ptr %holder)
  %b = call i32 @later(i1 true, ptr %pair)
  call i32 (ptr, ...) @printf(ptr @format, i32 %b)
  %c = call i32 @may_be_overwritten(ptr %pair, ptr %pair)
  call i32 (ptr, ...) @printf(ptr @format, i32 %c)
  %d = call i32 @may_be_null(ptr null)
  %e = call i32 @may_not_run(i1 false, ptr null)
  %status = or i32 %d, %e
  ret i32 %status
}
