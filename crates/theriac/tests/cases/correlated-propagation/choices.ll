declare void @note(i8)

define i1 @comparison_under_a_branch(i8 %x) {
entry:
  %offset = add i8 %x, -10
  %inside = icmp ult i8 %offset, 20
  br i1 %inside, label %yes, label %no
yes:
  %small = icmp slt i8 %x, 30
  ret i1 %small
no:
  %open = icmp slt i8 %x, 30
  ret i1 %open
}

define i1 @comparison_on_each_edge(i8 %x) {
entry:
  switch i8 %x, label %other [ i8 1, label %join
                               i8 2, label %join ]
join:
  %is_low = icmp ult i8 %x, 3
  ret i1 %is_low
other:
  ret i1 false
}

define i8 @impossible_cases(i8 %x) {
entry:
  %low = urem i8 %x, 3
  switch i8 %low, label %other [ i8 0, label %zero
                                 i8 1, label %one
                                 i8 2, label %one
                                 i8 7, label %seven ]
zero:
  ret i8 10
one:
  ret i8 11
seven:
  ret i8 17
other:
  ret i8 20
}

define i8 @constant_on_an_edge(i8 %x, i8 %y) {
entry:
  %is_five = icmp eq i8 %x, 5
  br i1 %is_five, label %join, label %other
other:
  br label %join
join:
  %result = phi i8 [ %x, %entry ], [ %y, %other ]
  ret i8 %result
}

define i8 @common_value(i8 %x) {
entry:
  %is_five = icmp eq i8 %x, 5
  br i1 %is_five, label %join, label %other
other:
  call void @note(i8 0)
  br label %join
join:
  %result = phi i8 [ 5, %entry ], [ %x, %other ]
  ret i8 %result
}

define i8 @select_under_its_condition(i1 %c, i8 %x, i8 %y) {
entry:
  %chosen = select i1 %c, i8 %x, i8 %y
  br i1 %c, label %yes, label %no
yes:
  ret i8 %chosen
no:
  call void @note(i8 %chosen)
  ret i8 0
}

; A pointer that equals null may still have a provenance.
define ptr @keeps_a_pointer_equal_to_null(ptr %p, ptr %q) {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %join, label %other
other:
  br label %join
join:
  %result = phi ptr [ %p, %entry ], [ %q, %other ]
  ret ptr %result
}

define i1 @keeps_a_test_before_its_assume(i8 %x) {
  %early = icmp ult i8 %x, 9
  call void @note(i8 0)
  %small = icmp ult i8 %x, 4
  call void @llvm.assume(i1 %small)
  %late = icmp ult i8 %x, 8
  %both = xor i1 %early, %late
  ret i1 %both
}

; The sum is used only where the test held.
define i8 @decides_an_extension(i8 %i, i8 %n) {
entry:
  %more = icmp ult i8 %i, %n
  %step = zext i1 %more to i8
  %next = add i8 %i, %step
  br i1 %more, label %body, label %join
body:
  call void @note(i8 0)
  br label %join
join:
  %result = phi i8 [ %next, %body ], [ 0, %entry ]
  ret i8 %result
}

define i8 @keeps_an_extension_that_both_sides_use(i8 %i, i8 %n) {
entry:
  %more = icmp ult i8 %i, %n
  %step = zext i1 %more to i8
  br i1 %more, label %body, label %join
body:
  call void @note(i8 0)
  br label %join
join:
  ret i8 %step
}
