define i4 @constants_meet(i4 %a, i4 %b) {
  %x = add nsw i4 %a, 3
  %y = sub nsw i4 %b, 1
  %sum = add nsw i4 %x, %y
  ret i4 %sum
}

define i4 @terms_cancel(i4 %a, i4 %b, i4 %c) {
  %x = sub i4 %a, %b
  %y = add i4 %c, %b
  %z = add i4 %x, %y
  %inverse = xor i4 %c, -1
  %sum = add i4 %z, %inverse
  ret i4 %sum
}

define i4 @like_terms(i4 %a, i4 %b) {
  %x = shl i4 %a, 2
  %y = add i4 %x, %b
  %sum = sub i4 %y, %a
  ret i4 %sum
}

define i4 @doubled_product(i4 %a) {
  %x = mul nsw i4 %a, 3
  %sum = add i4 %x, %x
  ret i4 %sum
}

define i4 @common_factor(i4 %a, i4 %b, i4 %c, i4 %d) {
  %x = mul nuw i4 %a, %b
  %y = add nuw i4 %x, %d
  %z = mul nuw i4 %c, %a
  %sum = add nuw i4 %y, %z
  ret i4 %sum
}

define <2 x i4> @common_coefficient(<2 x i4> %a, <2 x i4> %b) {
  %x = mul <2 x i4> %a, <i4 3, i4 5>
  %y = mul <2 x i4> %b, <i4 -3, i4 -5>
  %sum = add <2 x i4> %x, %y
  ret <2 x i4> %sum
}

define i4 @squares(i4 %a, i4 %b) {
  %x = mul i4 %a, %b
  %y = mul i4 %x, %a
  %product = mul i4 %y, %b
  ret i4 %product
}

; What does not change in the loop comes first.
define i4 @invariants_first(i4 noundef %a, i4 noundef %b, i1 noundef %again) {
entry:
  br label %loop
loop:
  %i = phi i4 [ 0, %entry ], [ %next, %loop ]
  %x = add nuw i4 %i, %a
  %next = add nuw i4 %x, %b
  br i1 %again, label %loop, label %exit
exit:
  ret i4 %next
}

; `a + b` may wrap although neither `c + a` nor the whole sum does.
define i4 @nsw_is_lost(i4 %a, i4 %b, i4 %c) {
  %x = add nsw i4 %c, %a
  %sum = add nsw i4 %x, %b
  ret i4 %sum
}

define i4 @nsw_of_one_sign(i2 %a, i2 %b, i2 %c) {
  %wide_a = zext i2 %a to i4
  %wide_b = zext i2 %b to i4
  %wide_c = zext i2 %c to i4
  %x = add nsw i4 %wide_c, %wide_a
  %sum = add nsw i4 %x, %wide_b
  ret i4 %sum
}

define i4 @already_in_order(i4 %a, i4 %b, i4 %c) {
  %x = sub nsw i4 %b, %a
  %y = add nsw i4 %c, %x
  %sum = add nsw i4 %y, 1
  ret i4 %sum
}

define i4 @shared_part_stays(i4 %a, i4 %b, ptr %p) {
  %x = add i4 %a, 1
  store i4 %x, ptr %p
  %sum = add i4 %x, %b
  ret i4 %sum
}

define i4 @opposite_bits(i4 %a, i4 %b) {
  %inverse = xor i4 %a, -1
  %x = and i4 %a, %b
  %none = and i4 %x, %inverse
  ret i4 %none
}

define i4 @masks_merge(i4 %a, i4 %b) {
  %low = and i4 %a, 3
  %high = or i4 %a, 6
  %x = xor i4 %low, %b
  %all = xor i4 %x, %high
  ret i4 %all
}

define i1 @conditions_keep_their_order(i1 %a, i1 %b, i1 %c) {
  %x = and i1 %c, %a
  %all = and i1 %x, %b
  ret i1 %all
}
