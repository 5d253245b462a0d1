; flags: -passes=sroa<preserve-cfg>
define i32 @other_arm_may_be_invalid(i1 %c, i32 %a, ptr %other) {
  %x = alloca i32
  store i32 %a, ptr %x
  %p = select i1 %c, ptr %x, ptr %other
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @other_arm_is_valid(i1 %c, i32 %a, ptr dereferenceable(4) align 4 %other) {
  %x = alloca i32
  store i32 %a, ptr %x
  %p = select i1 %c, ptr %x, ptr %other
  %r = load i32, ptr %p
  ret i32 %r
}
