declare void @f(i32)

define void @else_if_chain(i32 noundef %x) {
entry:
  %is1 = icmp eq i32 %x, 1
  br i1 %is1, label %one, label %next, !prof !{!"branch_weights", i32 1, i32 4}
next:
  %not5 = icmp ne i32 %x, 5
  br i1 %not5, label %exit, label %five, !prof !{!"branch_weights", i32 3, i32 1}
one:
  call void @f(i32 1)
  br label %exit
five:
  call void @f(i32 5)
  br label %exit
exit:
  ret void
}

; With its low bit undef, %x can be compared with 8 and 20, but not switched on.
define void @or_chain(i32 %x) {
entry:
  %a = icmp eq i32 %x, 8
  %b = icmp eq i32 %x, 20
  %either = or i1 %a, %b
  br i1 %either, label %then, label %exit
then:
  call void @f(i32 0)
  br label %exit
exit:
  ret void
}

define void @and_chain_with_another_test(i8 noundef %x, i1 %c) {
entry:
  %a = icmp ugt i8 %x, 1
  %b = icmp ne i8 %x, 9
  %both = and i1 %a, %b
  %all = select i1 %both, i1 %c, i1 false
  br i1 %all, label %then, label %exit
then:
  call void @f(i32 0)
  br label %exit
exit:
  ret void
}

define void @impossible_cases(i8 %x) {
entry:
  %bits = and i8 %x, 6
  switch i8 %bits, label %default [ i8 0, label %a i8 1, label %default i8 2, label %b
                                    i8 3, label %a i8 4, label %exit i8 6, label %b ]
a:
  call void @f(i32 0)
  br label %exit
b:
  call void @f(i32 1)
  br label %exit
default:
  call void @f(i32 2)
  br label %exit
exit:
  ret void
}

define void @settled_by_the_switch_before(i8 %x) {
entry:
  switch i8 %x, label %exit [ i8 1, label %inner i8 2, label %inner ]
inner:
  call void @f(i32 0)
  switch i8 %x, label %exit [ i8 2, label %two i8 3, label %three ]
two:
  call void @f(i32 2)
  br label %exit
three:
  call void @f(i32 3)
  br label %exit
exit:
  ret void
}

define i32 @two_results(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 3, label %a i8 9, label %b ]
a:
  br label %join
b:
  br label %join
join:
  %r = phi i32 [ 10, %a ], [ 20, %b ], [ 30, %entry ]
  ret i32 %r
}

define i32 @cases_that_span_two_bits(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 1, label %a i8 3, label %a i8 9, label %a i8 11, label %a ]
a:
  br label %join
join:
  %r = phi i32 [ 10, %a ], [ 30, %entry ]
  ret i32 %r
}

define i1 @default_compares_again(i8 %x) {
entry:
  switch i8 %x, label %default [ i8 1, label %join i8 7, label %join ]
default:
  %last = icmp eq i8 %x, 20
  br label %join
join:
  %r = phi i1 [ %last, %default ], [ true, %entry ], [ true, %entry ]
  ret i1 %r
}

define void @three_way(i32 %a, i32 %b) {
entry:
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  switch i8 %order, label %exit [ i8 0, label %then i8 1, label %then ]
then:
  call void @f(i32 0)
  br label %exit
exit:
  ret void
}
