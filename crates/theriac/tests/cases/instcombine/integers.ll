; Logarithms, shared comparisons, regrouped tests and overflow checks, and where each must stop.

target datalayout = "n8:16:32:64"

define i8 @divide_by_chosen_power(i8 %x, i1 %c, i8 %n) {
  %shifted = shl i8 4, %n
  %power = select i1 %c, i8 16, i8 %shifted
  %r = udiv i8 %x, %power
  ret i8 %r
}

define i8 @multiply_by_bounded_power(i8 %x, i8 %n) {
  %shifted = shl i8 1, %n
  %power = call i8 @llvm.umin.i8(i8 %shifted, i8 8)
  %r = mul nuw i8 %x, %power
  ret i8 %r
}

; The bit may be shifted out, which makes the product zero.
define i8 @multiply_by_power_or_zero(i8 %x, i8 %n) {
  %power = shl i8 4, %n
  %r = mul i8 %x, %power
  ret i8 %r
}

; The maximum is 2 where the bit is shifted out.
define i8 @divide_by_maximum_of_power_or_zero(i8 %x, i8 %n) {
  %shifted = shl i8 4, %n
  %power = call i8 @llvm.umax.i8(i8 %shifted, i8 2)
  %r = udiv i8 %x, %power
  ret i8 %r
}

define i16 @leading_zeros_of_power(i8 %n) {
  %shifted = shl i8 2, %n
  %power = zext i8 %shifted to i16
  %r = call i16 @llvm.ctlz.i16(i16 %power, i1 true)
  ret i16 %r
}

define i1 @not_of_shared_comparison(i8 %a, i8 %b, i8 %c, ptr %p) {
  %shared = icmp eq i8 %a, %b
  %picked = select i1 %shared, i8 %c, i8 7
  store i8 %picked, ptr %p
  %own = icmp ult i8 %b, %c
  %both = select i1 %own, i1 %shared, i1 false
  %r = xor i1 %both, true
  ret i1 %r
}

; The store needs the comparison as it is.
define i1 @not_of_stored_comparison(i8 %a, i8 %b, i8 %c, ptr %p) {
  %shared = icmp eq i8 %a, %b
  store i1 %shared, ptr %p
  %own = icmp ult i8 %b, %c
  %both = and i1 %own, %shared
  %r = xor i1 %both, true
  ret i1 %r
}

define i8 @differences_with_minimum_of_nots(i8 %x, i8 %y, ptr %p) {
  %not.x = xor i8 %x, -1
  %not.y = xor i8 %y, -1
  %least = call i8 @llvm.smin.i8(i8 %not.x, i8 %not.y)
  %first = sub i8 %not.x, %least
  store i8 %first, ptr %p
  %r = sub i8 %least, %not.y
  ret i8 %r
}

define i1 @bounds_across_guard(i8 %x, i1 %c) {
  %above = icmp ugt i8 %x, 9
  %guarded = select i1 %above, i1 %c, i1 false
  %below = icmp ult i8 %x, 20
  %r = select i1 %guarded, i1 %below, i1 false
  ret i1 %r
}

; Where %c is false, poison in %y must not reach the result.
define i1 @zero_tests_across_guard(i8 %x, i8 %y, i1 %c) {
  %first = icmp eq i8 %x, 0
  %guarded = select i1 %first, i1 %c, i1 false
  %second = icmp eq i8 %y, 0
  %r = select i1 %guarded, i1 %second, i1 false
  ret i1 %r
}

define i1 @poison_two_steps_from_both_sides(i8 %x) {
  %masked = and i8 %x, 5
  %first = icmp eq i8 %masked, 0
  %moved = add i8 %x, 20
  %second = icmp ult i8 %moved, 70
  %r = select i1 %first, i1 %second, i1 false
  ret i1 %r
}

define i1 @compare_low_half(i16 %x) {
  %high = shl i16 %x, 8
  %r = icmp slt i16 %high, 1300
  ret i1 %r
}

define i8 @constant_shifted_twice(i8 %n) {
  %up = shl i8 24, %n
  %down = lshr i8 %up, 2
  %r = and i8 %down, 61
  ret i8 %r
}

define i8 @product_or_limit(i8 %a, i8 %b) {
  %wide.a = zext i8 %a to i16
  %wide.b = zext i8 %b to i16
  %product = mul i16 %wide.a, %wide.b
  %overflows = icmp ugt i16 %product, 255
  %low = trunc i16 %product to i8
  %r = select i1 %overflows, i8 -1, i8 %low
  ret i8 %r
}

; The wide product itself wraps.
define i1 @product_in_too_few_bits(i8 %a, i8 %b) {
  %wide.a = zext i8 %a to i12
  %wide.b = zext i8 %b to i12
  %product = mul i12 %wide.a, %wide.b
  %r = icmp ugt i12 %product, 255
  ret i1 %r
}

define i1 @checked_signed_sum(i8 %a, i8 %b, ptr %p) {
  %wide.a = sext i8 %a to i32
  %wide.b = sext i8 %b to i32
  %sum = add i32 %wide.a, %wide.b
  %low = trunc nuw i32 %sum to i8
  store i8 %low, ptr %p
  %biased = add i32 %sum, 128
  %r = icmp ugt i32 %biased, 255
  ret i1 %r
}

define i8 @difference_after_test(i8 %a, i8 %b) {
  %ordered = icmp ugt i8 %a, %b
  br i1 %ordered, label %subtract, label %other
subtract:
  %r = sub i8 %a, %b
  ret i8 %r
other:
  ret i8 0
}

define i8 @sum_of_sign_and_low_bit(i8 %x) {
  %ends = and i8 %x, -127
  %r = add i8 %ends, 1
  ret i8 %r
}

define <2 x i8> @negated_lanes(<2 x i8> %v, i8 %a, i8 %b) {
  %negated = sub <2 x i8> zeroinitializer, %v
  %difference = sub i8 %a, %b
  %both = insertelement <2 x i8> %negated, i8 %difference, i64 1
  %r = sub <2 x i8> zeroinitializer, %both
  ret <2 x i8> %r
}

define i8 @weights_follow_select(i1 %c, i8 %x, i8 %y) {
  %picked = select i1 %c, i8 %x, i8 %y, !prof !0
  %r = sub i8 %picked, %x
  ret i8 %r
}

!0 = !{!"branch_weights", i32 3, i32 40}
