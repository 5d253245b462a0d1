declare void @work()
declare void @keep(ptr)
declare void @look(ptr captures(none))
declare void @copy(ptr byval(i8))
declare i8 @compute(i8) memory(none)
declare i32 @setjmp(ptr) returns_twice

define void @no_frame() {
  call void @work()
  notail call void @work()
  call void @work() [ "deopt"() ]
  ret void
}

define void @until_the_address_escapes() {
  %local = alloca i8
  call void @look(ptr %local)
  call void @copy(ptr byval(i8) %local)
  call void @work()
  call void @keep(ptr %local)
  call void @work()
  call i8 @compute(i8 1)
  ret void
}

; The address that escapes in one iteration is there in the next.
define void @escapes_in_a_loop(i1 %again) {
entry:
  %local = alloca i8
  br label %loop
loop:
  call void @work()
  call void @keep(ptr %local)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define void @own_copy(ptr byval(i8) %mine) {
  call void @look(ptr %mine)
  ret void
}

define void @comes_back(ptr %buffer) {
  call i32 @setjmp(ptr %buffer)
  call void @work()
  ret void
}

define void @opted_out() "disable-tail-calls"="true" {
  call void @work()
  ret void
}
