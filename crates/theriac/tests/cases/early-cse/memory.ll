declare void @writes()
declare i8 @reads(ptr) memory(read) nounwind willreturn

define i8 @forwarded(ptr %p, i8 %v) {
  store i8 0, ptr %p
  store i8 %v, ptr %p
  %x = load i8, ptr %p
  store i8 %x, ptr %p
  ret i8 %x
}

define i8 @a_call_comes_between(ptr %p) {
  %x = load i8, ptr %p
  call void @writes()
  %y = load i8, ptr %p
  %r = sub i8 %x, %y
  ret i8 %r
}

define i8 @a_read_keeps_the_store(ptr %p) {
  store i8 1, ptr %p
  %x = call i8 @reads(ptr %p)
  %y = call i8 @reads(ptr %p)
  store i8 2, ptr %p
  %r = add i8 %x, %y
  ret i8 %r
}

define i8 @volatile_and_atomic_stay(ptr %p) {
  %x = load i8, ptr %p
  %y = load atomic i8, ptr %p unordered, align 1
  %z = load volatile i8, ptr %p
  %s = add i8 %x, %y
  %r = add i8 %s, %z
  ret i8 %r
}
