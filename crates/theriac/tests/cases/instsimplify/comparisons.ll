; Comparisons that the analyses decide, and selects that an equality decides.

@table = global [16 x i8] zeroinitializer

declare ptr @same(ptr returned)

; Both reads of an undef may be chosen alike, so the constant is one of the results.
define i1 @a_square_is_not_negative(i8 %x) {
  %square = mul nsw i8 %x, %x
  %r = icmp slt i8 %square, 0
  ret i1 %r
}

; Here the choice has been made already.
define i1 @a_frozen_square_may_be(i8 %x) {
  %square = mul nsw i8 %x, %x
  %frozen = freeze i8 %square
  %r = icmp slt i8 %frozen, 0
  ret i1 %r
}

define i1 @an_odd_step_changes_the_low_bit(i8 %x, i8 %y) {
  %odd = or i8 %y, 1
  %next = add i8 %x, %odd
  %common = and i8 %x, %next
  %r = icmp eq i8 %common, 5
  ret i1 %r
}

define i1 @the_negation_bounds_the_lowest_bit(i8 noundef %x) {
  %minus = sub i8 0, %x
  %bit = and i8 %minus, 4
  %set = icmp ne i8 %bit, 0
  call void @llvm.assume(i1 %set)
  %lowest = and i8 %x, %minus
  %r = icmp ugt i8 %lowest, 7
  ret i1 %r
}

define i1 @an_order_gives_the_sign_of_a_difference(i8 %x, i8 %y) {
  %less = icmp sgt i8 %y, %x
  call void @llvm.assume(i1 %less)
  %gap = sub nsw i8 %x, %y
  %r = icmp slt i8 %gap, 0
  ret i1 %r
}

define i1 @not_if_it_may_wrap(i8 %x, i8 %y) {
  %less = icmp sgt i8 %y, %x
  call void @llvm.assume(i1 %less)
  %gap = sub i8 %x, %y
  %r = icmp slt i8 %gap, 0
  ret i1 %r
}

define i1 @nor_does_an_unsigned_order(i8 %x, i8 %y) {
  %less = icmp ugt i8 %y, %x
  call void @llvm.assume(i1 %less)
  %gap = sub nsw i8 %x, %y
  %r = icmp slt i8 %gap, 0
  ret i1 %r
}

define i1 @a_signed_bound_gives_the_unsigned_one(i8 %x) {
  %signed = icmp sgt i8 %x, 20
  %unsigned = icmp ugt i8 %x, 20
  %r = select i1 %signed, i1 %unsigned, i1 true
  ret i1 %r
}

define i1 @a_mask_in_a_loop_keeps_the_bits_that_it_has(i1 %again) {
entry:
  br label %loop
loop:
  %bits = phi i8 [ 67, %entry ], [ %rest, %loop ]
  %rest = and i8 %bits, 65
  br i1 %again, label %loop, label %end
end:
  %r = icmp ult i8 %bits, 65
  ret i1 %r
}

define i1 @addresses_in_one_object(ptr %p) {
  %later = getelementptr inbounds i8, ptr %p, i64 6
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %later to i64
  %r = icmp ult i64 %a, %b
  ret i1 %r
}

define i1 @truncated_addresses_may_wrap(ptr %p) {
  %later = getelementptr inbounds i8, ptr %p, i64 6
  %a = ptrtoint ptr %p to i8
  %b = ptrtoint ptr %later to i8
  %r = icmp ult i8 %a, %b
  ret i1 %r
}

define i1 @a_returned_argument(ptr %p) {
  %q = call ptr @same(ptr %p)
  %later = getelementptr i8, ptr %q, i64 2
  %r = icmp eq ptr %later, %p
  ret i1 %r
}

define i1 @an_address_computed_as_an_integer() {
  %r = icmp eq ptr getelementptr (i8, ptr @table, i64 5), inttoptr (i64 add (i64 ptrtoint (ptr getelementptr (i8, ptr @table, i64 2) to i64), i64 3) to ptr)
  ret i1 %r
}

define i64 @the_address_that_an_offset_leads_to(ptr %p, i64 %goal) {
  %start = ptrtoint ptr %p to i64
  %gap = sub i64 %goal, %start
  %end = getelementptr i8, ptr %p, i64 %gap
  %r = ptrtoint ptr %end to i64
  ret i64 %r
}

define i1 @an_address_above_zero_is_not_null(ptr %p) {
  %address = ptrtoint ptr %p to i32
  %some = icmp ne i32 %address, 0
  call void @llvm.assume(i1 %some)
  %r = icmp eq ptr %p, null
  ret i1 %r
}

define i1 @readable_bytes_are_not_at_null(ptr %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i64 2) ]
  %r = icmp eq ptr %p, null
  ret i1 %r
}

define i1 @no_bytes_may_be(ptr %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i64 0) ]
  %r = icmp eq ptr %p, null
  ret i1 %r
}

define i4 @a_rotation_needs_no_guard(i4 %x, i4 %n) {
  %moves = icmp ne i4 %n, 0
  %turned = call i4 @llvm.fshr.i4(i4 %x, i4 %x, i4 %n)
  %r = select i1 %moves, i4 %turned, i4 %x
  ret i4 %r
}

define i4 @but_its_range_does(i4 %x, i4 %n) {
  %moves = icmp ne i4 %n, 0
  %turned = call range(i4 1, 5) i4 @llvm.fshr.i4(i4 %x, i4 %x, i4 %n)
  %r = select i1 %moves, i4 %turned, i4 %x
  ret i4 %r
}
