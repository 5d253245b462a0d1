declare void @note(i8)

define i8 @low_bits(i8 %x) {
  %low = and i8 %x, 7
  ret i8 %low
}

; Another copy of this function may have been optimized to return something else.
define linkonce_odr i8 @not_exact() {
  %any = and i8 undef, 1
  ret i8 %any
}

define i8 @keeps_a_call_that_is_not_exact() {
  %result = call i8 @not_exact()
  ret i8 %result
}

define i8 @seven() {
  call void @note(i8 0)
  ret i8 7
}

define i8 @keeps_a_musttail_result() {
  %result = musttail call i8 @seven()
  ret i8 %result
}

define internal i8 @not_optimized(i8 %x) noinline optnone {
  ret i8 %x
}

define i8 @keeps_a_call_to_optnone() {
  %result = call i8 @not_optimized(i8 3)
  ret i8 %result
}
