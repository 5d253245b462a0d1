define i8 @operand_is_masked_away(i8 %x, i8 %y) {
  %high = shl i8 %y, 4
  %a = or i8 %x, %high
  %r = and i8 %a, 15
  ret i8 %r
}

define i8 @flags_go_with_the_bits(i8 %x, i8 %y) {
  %low = and i8 %x, 15
  %a = add nuw nsw i8 %low, %y
  %r = and i8 %a, 7
  ret i8 %r
}

define i16 @sign_is_not_read(i8 %x) {
  %a = sext i8 %x to i16
  %r = shl i16 %a, 8
  ret i16 %r
}

define i8 @shared_value_stays(i8 %x, ptr %p) {
  %a = or i8 %x, 64
  store i8 %a, ptr %p
  %r = and i8 %a, 3
  ret i8 %r
}

define i8 @exact_is_dropped(i8 %x) {
  %a = and i8 %x, -4
  %r = udiv exact i8 %a, 12
  ret i8 %r
}

define i1 @only_the_sign(i8 %x, i8 %y) {
  %small = and i8 %y, 127
  %a = xor i8 %x, %small
  %r = icmp slt i8 %a, 0
  ret i1 %r
}
