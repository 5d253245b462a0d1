declare void @use(i8, i8)

define void @commuted_keeps_common_flags(i8 %a, i8 %b) {
  %x = mul nuw nsw i8 %a, %b
  %y = mul nsw i8 %b, %a
  call void @use(i8 %x, i8 %y)
  ret void
}

define void @inverted_select(i8 noundef %a, i8 noundef %b, i8 %c, i8 %d) {
  %less = icmp slt i8 %a, %b
  %x = select i1 %less, i8 %c, i8 %d
  %not_less = icmp sle i8 %b, %a
  %y = select i1 %not_less, i8 %d, i8 %c
  call void @use(i8 %x, i8 %y)
  ret void
}

define void @a_flag_on_the_condition_keeps_selects_apart(i8 %a, i8 %b, i8 %c, i8 %d) {
  %less = icmp samesign ult i8 %a, %b
  %x = select i1 %less, i8 %c, i8 %d
  %not_less = icmp uge i8 %a, %b
  %y = select i1 %not_less, i8 %d, i8 %c
  call void @use(i8 %x, i8 %y)
  ret void
}

define i1 @a_branch_decides_its_condition(i8 %a, i8 %b) {
entry:
  %above = icmp ugt i8 %a, %b
  br i1 %above, label %yes, label %no
yes:
  %again = icmp ult i8 %b, %a
  ret i1 %again
no:
  ret i1 %above
}

define i8 @siblings_share_nothing(i1 %c, i8 %a) {
entry:
  br i1 %c, label %left, label %right
left:
  %x = add i8 %a, 3
  ret i8 %x
right:
  %y = add i8 %a, 3
  ret i8 %y
}
