define i16 @signed_to_unsigned(i8 %x) {
entry:
  %positive = icmp sgt i8 %x, 0
  br i1 %positive, label %yes, label %no
yes:
  %less = add i8 %x, -1
  %third = sdiv i8 %less, 3
  %half = ashr i8 %third, 1
  %shifted = shl i8 %half, 2
  %wide = sext i8 %shifted to i16
  ret i16 %wide
no:
  ret i16 0
}

define i12 @narrow_division(i12 range(i12 0, 16) %x, i12 range(i12 1, 8) %y) {
  %quotient = udiv i12 %x, %y
  ret i12 %quotient
}

; In eight bits, -128 divided by -1 would overflow.
define i12 @keeps_a_wide_signed_division(i12 range(i12 -128, 0) %x, i12 range(i12 -2, 0) %y) {
  %quotient = sdiv i12 %x, %y
  ret i12 %quotient
}

define i8 @remainder_of_less_than_twice(i8 range(i8 0, 20) %x) {
  %rest = urem i8 %x, 10
  ret i8 %rest
}

define { i8, i1 } @addition_that_cannot_overflow(i8 %x) {
entry:
  %small = icmp ult i8 %x, 250
  br i1 %small, label %yes, label %no
yes:
  %sum = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 6)
  ret { i8, i1 } %sum
no:
  %wraps = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 5)
  ret { i8, i1 } %wraps
}

define i1 @operand_of_a_checked_product(i8 %x) {
entry:
  %pair = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 -3)
  %overflows = extractvalue { i8, i1 } %pair, 1
  br i1 %overflows, label %no, label %yes
yes:
  %above = icmp sgt i8 %x, -43
  %open = icmp slt i8 %x, 42
  %both = and i1 %above, %open
  ret i1 %both
no:
  ret i1 false
}

define i8 @intrinsics(i8 range(i8 -20, 0) %x, i8 range(i8 0, 50) %y) {
  %magnitude = call i8 @llvm.abs.i8(i8 %x, i1 false)
  %greater = call i8 @llvm.smax.i8(i8 %x, i8 %y)
  %sum = call i8 @llvm.sadd.sat.i8(i8 %magnitude, i8 %greater)
  %masked = and i8 %sum, 127
  ret i8 %masked
}

define i8 @only_where_it_is_chosen(i8 noundef %x) {
  %less = call i8 @llvm.usub.sat.i8(i8 %x, i8 3)
  %large = icmp uge i8 %x, 3
  %result = select i1 %large, i8 %less, i8 99
  ret i8 %result
}

; The undef may be any number, so neither the mask nor the wrapping can go.
define i8 @keeps_what_undef_needs(i1 %c, i8 range(i8 0, 8) %x) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %value = phi i8 [ undef, %entry ], [ %x, %other ]
  %masked = and i8 %value, 15
  %sum = add i8 %value, 1
  %result = and i8 %masked, %sum
  ret i8 %result
}
