define i1 @transitive(i8 %i, i8 %n, i8 %length) {
entry:
  %fits = icmp ule i8 %n, %length
  %inside = icmp ult i8 %i, %n
  %both = select i1 %fits, i1 %inside, i1 false
  br i1 %both, label %yes, label %no
yes:
  %check = icmp ult i8 %i, %length
  ret i1 %check
no:
  %open = icmp ult i8 %i, %length
  ret i1 %open
}

; Neither operation has a flag, but the facts keep both from wrapping.
define i1 @arithmetic_that_cannot_wrap(i8 %i, i8 %length) {
entry:
  %is_empty = icmp eq i8 %length, 0
  br i1 %is_empty, label %no, label %some
some:
  %last = add i8 %length, -1
  %inside = icmp ult i8 %i, %last
  br i1 %inside, label %yes, label %no
yes:
  %next = add i8 %i, 1
  %check = icmp ult i8 %next, %length
  ret i1 %check
no:
  ret i1 false
}

define i1 @keeps_a_sum_that_may_wrap(i8 %i, i8 %n) {
entry:
  %later = add i8 %i, 2
  %inside = icmp ult i8 %later, %n
  br i1 %inside, label %yes, label %no
yes:
  %check = icmp ult i8 %i, %n
  ret i1 %check
no:
  ret i1 false
}

define i1 @signed_to_unsigned(i8 %i, i8 %n) {
entry:
  %below = icmp slt i8 %i, %n
  br i1 %below, label %test, label %no
test:
  %open = icmp ult i8 %i, %n
  %is_natural = icmp sge i8 %i, 0
  br i1 %is_natural, label %yes, label %negative
yes:
  %check = icmp ult i8 %i, %n
  ret i1 %check
negative:
  ret i1 %open
no:
  ret i1 false
}

define i1 @below_a_minimum(i8 %i, i8 %a, i8 %b) {
  %shorter = call i8 @llvm.umin.i8(i8 %a, i8 %b)
  %inside = icmp ult i8 %i, %shorter
  call void @llvm.assume(i1 %inside)
  %check = icmp ult i8 %i, %b
  ret i1 %check
}

; If b exceeds a, the minimum is poison and says nothing about them.
define i1 @keeps_what_only_poison_implies(i8 %a, i8 %b, i8 %c, ptr %p) {
  %difference = sub nuw i8 %a, %b
  %least = call i8 @llvm.umin.i8(i8 %difference, i8 %c)
  store i8 %least, ptr %p
  %ordered = icmp uge i8 %a, %b
  ret i1 %ordered
}

define i1 @midpoint(i8 %low, i8 %high) {
entry:
  %go = icmp ult i8 %low, %high
  br i1 %go, label %yes, label %no
yes:
  %size = sub i8 %high, %low
  %half = lshr i8 %size, 1
  %middle = add i8 %low, %half
  %check = icmp ult i8 %middle, %high
  ret i1 %check
no:
  ret i1 false
}

define { i8, i1 } @checked_subtraction(i8 noundef %a, i8 noundef %b) {
entry:
  %ordered = icmp ugt i8 %a, %b
  br i1 %ordered, label %yes, label %no
yes:
  %safe = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %a, i8 %b)
  ret { i8, i1 } %safe
no:
  %open = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %a, i8 %b)
  ret { i8, i1 } %open
}

define i1 @pointers(ptr %p, ptr %end) {
entry:
  %far = getelementptr inbounds i8, ptr %p, i64 4
  %inside = icmp ult ptr %far, %end
  br i1 %inside, label %yes, label %no
yes:
  %near = getelementptr inbounds i8, ptr %p, i64 1
  %check = icmp ult ptr %near, %end
  ret i1 %check
no:
  ret i1 false
}

define i1 @second_term(i8 %a, i8 %b) {
  %less = icmp slt i8 %a, %b
  %differ = icmp ne i8 %a, %b
  %both = select i1 %less, i1 %differ, i1 false
  ret i1 %both
}
