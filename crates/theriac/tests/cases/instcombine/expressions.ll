target datalayout = "e-m:e-i64:64-n8:16:32:64"

define i8 @negated_operand(i8 %x, i8 %y, i8 %z) {
  %a = sub i8 %x, %y
  %b = shl i8 %a, 2
  %r = sub i8 %z, %b
  %s = sub i8 0, %r
  ret i8 %s
}

define i8 @complement_is_absorbed(i1 %c, i8 %x, i8 %y) {
  %nx = xor i8 %x, -1
  %ny = xor i8 %y, -1
  %a = select i1 %c, i8 %nx, i8 %ny
  %r = xor i8 %a, -1
  ret i8 %r
}

define i1 @both_complemented(i8 %x, i8 %y) {
  %nx = xor i8 %x, -1
  %a = sub i8 3, %y
  %r = icmp ult i8 %nx, %a
  ret i1 %r
}

define i8 @users_are_turned(i8 %x, i8 %y, i8 %a, i8 %b) {
  %c = icmp ne i8 %x, %y
  %r = select i1 %c, i8 %a, i8 %b
  ret i8 %r
}

define i8 @select_on_not(i1 %c, i8 %a, i8 %b) {
  %n = xor i1 %c, true
  %r = select i1 %n, i8 %a, i8 %b
  ret i8 %r
}

define i8 @narrower(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %c = mul i32 7, %a
  %d = add i32 %c, %b
  %r = trunc i32 %d to i8
  ret i8 %r
}

define i16 @byte_swap(i16 %x) {
  %a = shl i16 %x, 8
  %b = lshr i16 %x, 8
  %r = or i16 %a, %b
  ret i16 %r
}

define i8 @bitwise(i8 %x, i8 %y) {
  %a = or i8 %x, %y
  %b = and i8 %x, %y
  %n = xor i8 %b, -1
  %r = and i8 %a, %n
  ret i8 %r
}

define i8 @into_the_arms(i1 %c) {
  %a = select i1 %c, i8 3, i8 10
  %r = mul i8 %a, 5
  ret i8 %r
}

define i8 @frozen_where_needed(i8 %x) {
  %a = add nsw i8 %x, 1
  %r = freeze i8 %a
  %s = xor i8 %r, %x
  ret i8 %s
}

define i8 @bounded_count(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

define <2 x i8> @zero_lane(<2 x i8> %x) {
  %r = udiv <2 x i8> %x, <i8 3, i8 0>
  ret <2 x i8> %r
}

define i8 @control(i8 %x, i1 %c, i1 %d, ptr %p) {
entry:
  %late = mul i8 %x, %x
  %both = and i1 %c, %d
  call void @llvm.assume(i1 %both)
  %k = add i8 %x, 5
  switch i8 %k, label %never [ i8 6, label %used
                               i8 9, label %other ]
used:
  ret i8 %late
other:
  ret i8 0
never:
  store i8 0, ptr %p
  unreachable
}

define i8 @frozen_constant(i8 %x) {
  %f = freeze <2 x i8> <i8 1, i8 undef>
  %y = extractelement <2 x i8> %f, i64 0
  %r = add i8 %x, %y
  ret i8 %r
}

define i8 @regrouped(i8 %x, i8 %y) {
  %a = add i8 %x, %y
  %n = sub i8 7, %y
  %r = add i8 %a, %n
  ret i8 %r
}

define i1 @comparisons_apart(i8 %x, i1 %c) {
  %a = icmp ugt i8 %x, 3
  %b = icmp ult i8 %x, 9
  %i = and i1 %a, %c
  %r = and i1 %i, %b
  ret i1 %r
}

define i8 @logic_is_turned(i1 %c, i8 %x, i8 %y, i8 %a, i8 %b) {
  %n = xor i1 %c, true
  %t = icmp ult i8 %x, %y
  %both = and i1 %n, %t
  %r = select i1 %both, i8 %a, i8 %b
  ret i8 %r
}

define <2 x i8> @frozen_lanes() {
  %r = freeze <2 x i8> <i8 1, i8 undef>
  ret <2 x i8> %r
}

define i8 @frozen_undef(i8 %x) {
  %f = freeze i8 undef
  %r = or i8 %x, %f
  ret i8 %r
}

define i8 @three_way_logic(i8 %x, i8 %y, i8 %z) {
  %a = or i8 %x, %y
  %na = xor i8 %a, -1
  %b = and i8 %na, %z
  %c = or i8 %x, %z
  %nc = xor i8 %c, -1
  %d = and i8 %nc, %y
  %r = or i8 %b, %d
  ret i8 %r
}

define half @fused_by_minus_one(half %x, half %z) {
  %r = call half @llvm.fma.f16(half %x, half -1.0, half %z)
  ret half %r
}

define half @the_sign_of_a_nan_is_seen(half %x, ptr %p) {
  %m = fmul half %x, 3.0
  store half %m, ptr %p
  %r = fneg half %m
  ret half %r
}

define i8 @long_logic(i8 %x, i8 %y, i8 %z) {
  %a = or i8 %z, %x
  %b = xor i8 %a, %y
  %c = and i8 %b, %z
  %d = or i8 %c, %z
  %r = or i8 %d, %y
  ret i8 %r
}

define i1 @logical_forms_keep_a_not_in_their_condition(i8 %x, i1 %a, i1 %b, ptr %p) {
  %positive = icmp sgt i8 %x, 0
  %not = xor i1 %a, true
  %both = and i1 %positive, %not
  %all = select i1 %both, i1 %b, i1 false
  store i1 %all, ptr %p
  %seven = icmp eq i8 %x, 7
  %other = xor i1 %b, true
  %pair = and i1 %seven, %other
  %any = select i1 %pair, i1 true, i1 %a
  ret i1 %any
}
