; The transforms that walk an expression: negation, inversion, narrowing and truth tables.

target datalayout = "n8:16:32:64"

declare void @use(i8)

define i8 @negate_select(i1 %c, i8 %a, i8 %b, i8 %x) {
  %d = sub i8 %a, %b
  %s = select i1 %c, i8 %d, i8 9
  %r = sub i8 %x, %s
  ret i8 %r
}

define i8 @invert_min(i8 %a, i8 %b) {
  %n = xor i8 %a, -1
  %s = sub i8 5, %b
  %m = call i8 @llvm.smin.i8(i8 %n, i8 %s)
  %r = xor i8 %m, -1
  ret i8 %r
}

define i8 @invert_users(i8 %a, i8 %b, i8 %x, i8 %y) {
  %c = icmp uge i8 %a, %b
  %r = select i1 %c, i8 %x, i8 %y, !prof !0
  ret i8 %r
}

define i8 @narrow(i8 %a, i8 %b) {
  %x = zext i8 %a to i32
  %y = sext i8 %b to i32
  %m = mul i32 %x, %y
  %s = shl i32 %m, 3
  %r = trunc i32 %s to i8
  ret i8 %r
}

; The high bits of the product reach the low byte.
define i8 @keep_wide(i8 %a, i8 %b) {
  %x = zext i8 %a to i32
  %y = sext i8 %b to i32
  %m = mul i32 %x, %y
  %s = lshr i32 %m, 3
  %r = trunc i32 %s to i8
  ret i8 %r
}

define i32 @widen_and_mask(i32 %a) {
  %t = trunc i32 %a to i16
  %s = lshr i16 %t, 4
  %r = zext i16 %s to i32
  ret i32 %r
}

define i8 @truth_table(i8 %a, i8 %b, i8 %c) {
  %ab = and i8 %a, %b
  %bc = or i8 %b, %c
  %x = xor i8 %ab, %bc
  %y = and i8 %x, %b
  %r = or i8 %y, %c
  ret i8 %r
}

define i1 @comparisons_merge_across(i8 %x, i1 %other) {
  %above = icmp ugt i8 %x, 9
  %below = icmp ult i8 %x, 20
  %first = and i1 %above, %other
  %r = and i1 %first, %below
  ret i1 %r
}

define i32 @bytes_reversed(i32 %x) {
  %b0 = shl i32 %x, 24
  %m1 = and i32 %x, 65280
  %b1 = shl i32 %m1, 8
  %s2 = lshr i32 %x, 8
  %b2 = and i32 %s2, 65280
  %b3 = lshr i32 %x, 24
  %high = or i32 %b0, %b1
  %low = or i32 %b2, %b3
  %r = or i32 %high, %low
  ret i32 %r
}

; Two new instructions would replace one.
define i8 @other_uses_stop_a_rule(i8 %x, i8 %y, i8 %z) {
  %a = and i8 %x, %y
  %b = and i8 %x, %z
  call void @use(i8 %a)
  call void @use(i8 %b)
  %r = or i8 %a, %b
  ret i8 %r
}

define i8 @freeze_moves_to_the_argument(i8 %x) {
  %a = add nsw i8 %x, 3
  %r = freeze i8 %a
  ret i8 %r
}

define i8 @flags_are_inferred(i8 %x) {
  %low = and i8 %x, 15
  %r = add i8 %low, 7
  ret i8 %r
}

!0 = !{!"branch_weights", i32 1, i32 99}
