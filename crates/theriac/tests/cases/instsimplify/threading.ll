define i1 @over_select(i1 %c) {
  %s = select i1 %c, i8 3, i8 12
  %r = icmp ult i8 %s, 5
  ret i1 %r
}

define i8 @over_phi(i1 %c) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %p = phi i8 [ 6, %entry ], [ 9, %other ]
  %r = urem i8 %p, 3
  ret i8 %r
}

define i8 @under_equality(i8 %x, i8 %y) {
  %c = icmp eq i8 %x, 0
  %o = or i8 %x, %y
  %r = select i1 %c, i8 %y, i8 %o
  ret i8 %r
}

; Where %x is zero the product may be poison, and the select is not.
define i8 @keep_inexact(i8 %x, i8 %y) {
  %c = icmp eq i8 %x, 0
  %m = mul i8 %x, %y
  %r = select i1 %c, i8 0, i8 %m
  ret i8 %r
}

define i8 @keep_undef_arm_beside_poison(i1 %c, i8 %x) {
  %r = select i1 %c, i8 undef, i8 %x
  ret i8 %r
}

define i8 @reassociated(i8 %x, i8 %y) {
  %a = add i8 %x, 4
  %b = add i8 %y, %x
  %c = sub i8 %a, %x
  %d = sub i8 %b, %y
  %r = xor i8 %c, %d
  ret i8 %r
}

define i8 @unreachable_cycle() {
entry:
  ret i8 0
dead:
  %x = add i8 %x, 0
  br label %dead
}

define void @bounds_check_in_a_loop(ptr %p) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %latch ]
  %fits = icmp ult i64 %index, 11
  store volatile i1 %fits, ptr %p
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 11
  br i1 %more, label %latch, label %done
latch:
  br label %loop
done:
  ret void
}
