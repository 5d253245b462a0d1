target datalayout = "E-n8:16:32"

define i32 @joined(i8 %first, i24 %rest) {
  %s = alloca i32
  %next = getelementptr i8, ptr %s, i64 1
  store i8 %first, ptr %s
  store i24 %rest, ptr %next, align 1
  %r = load i32, ptr %s
  ret i32 %r
}

define i8 @first_byte(i32 %a) {
  %s = alloca i32
  store i32 %a, ptr %s
  %r = load i8, ptr %s
  ret i8 %r
}
