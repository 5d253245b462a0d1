define i8 @both_halves_of_a_condition(i8 %a, i8 %b) {
entry:
  %a_is_3 = icmp eq i8 %a, 3
  %b_is_4 = icmp eq i8 %b, 4
  %both = select i1 %a_is_3, i1 %b_is_4, i1 false
  br i1 %both, label %known, label %other
known:
  %sum = add i8 %a, %b
  ret i8 %sum
other:
  ret i8 %a
}

define i8 @a_case_fixes_its_value(i8 %a) {
entry:
  switch i8 %a, label %join [ i8 5, label %five
                              i8 6, label %shared
                              i8 7, label %shared ]
five:
  br label %join
shared:
  br label %join
join:
  %r = phi i8 [ %a, %five ], [ %a, %shared ], [ 0, %entry ]
  ret i8 %r
}

define i8 @equal_pointers_may_have_different_objects(ptr %p, ptr %q) {
entry:
  %same = icmp eq ptr %p, %q
  br i1 %same, label %read, label %skip
read:
  %v = load i8, ptr %q
  ret i8 %v
skip:
  ret i8 0
}

define float @zero_has_two_signs(float %x) {
entry:
  %is_zero = fcmp oeq float %x, 0.0
  br i1 %is_zero, label %zero, label %other
zero:
  ret float %x
other:
  %is_two = fcmp oeq float %x, 2.0
  call void @llvm.assume(i1 %is_two)
  ret float %x
}

define i8 @partly_computed(i1 %c, i8 %a) {
entry:
  br i1 %c, label %has, label %join
has:
  %x = mul nsw i8 %a, 7
  br label %join
join:
  %first = phi i8 [ %x, %has ], [ 1, %entry ]
  %y = mul i8 %a, 7
  %r = xor i8 %first, %y
  ret i8 %r
}
