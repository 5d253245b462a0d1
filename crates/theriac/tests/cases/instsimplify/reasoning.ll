define i1 @decided_by_the_branch(i8 %x, i1 %d) {
entry:
  %c = icmp ult i8 %x, 4
  br i1 %c, label %small, label %other
small:
  %t = icmp slt i8 %x, 9
  %r = select i1 %c, i1 %t, i1 %d
  ret i1 %r
other:
  ret i1 false
}

define i8 @equal_by_assumption(i8 %x, i8 %y) {
  %c = icmp eq i8 %x, %y
  call void @llvm.assume(i1 %c)
  %r = sub i8 %x, %y
  ret i8 %r
}

define i8 @equal_in_one_arm(i8 %x, i8 %y) {
  %c = icmp eq i8 %x, 0
  %a = add i8 %x, %y
  %r = select i1 %c, i8 %y, i8 %a
  ret i8 %r
}

define i1 @equal_in_one_operand(i8 %x, i8 %y) {
  %c = icmp eq i8 %x, 0
  %a = mul i8 %x, %y
  %t = icmp eq i8 %a, 0
  %r = and i1 %c, %t
  ret i1 %r
}

define i8 @part_of_itself(i8 %x, i8 %y) {
  %a = and i8 %x, %y
  %b = xor i8 %x, %y
  %c = and i8 %a, %b
  %r = or i8 %c, %x
  ret i8 %r
}

define i8 @cancels(i8 %x, i8 %y) {
  %a = add i8 %x, 1
  %r = add i8 %a, -1
  ret i8 %r
}

define i8 @same_on_both_arms(i1 %c, i8 %x) {
  %a = select i1 %c, i8 %x, i8 -1
  %r = and i8 %a, %x
  ret i8 %r
}

define i8 @same_on_both_edges(i1 %c, i8 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %a = phi i8 [ %x, %entry ], [ -1, %side ]
  %r = and i8 %a, %x
  ret i8 %r
}

define i8 @any_sum(i8 %x) {
  %r = add i8 %x, undef
  ret i8 %r
}

define i8 @fixed_point_one(i8 %x) {
  %r = call i8 @llvm.smul.fix.i8(i8 %x, i8 4, i32 2)
  ret i8 %r
}

define float @constrained(float %x) strictfp {
  %a = call float @llvm.experimental.constrained.fadd.f32(float %x, float -0.0, metadata !"round.tonearest", metadata !"fpexcept.ignore") strictfp
  %r = call float @llvm.experimental.constrained.fadd.f32(float %a, float -0.0, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  ret float %r
}
