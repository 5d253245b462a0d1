; flags: -passes=early-cse<memssa>
define i8 @past_a_store_elsewhere(ptr %p) {
  %x = load i8, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  store i8 9, ptr %next
  %y = load i8, ptr %p
  %r = mul i8 %x, %y
  ret i8 %r
}
