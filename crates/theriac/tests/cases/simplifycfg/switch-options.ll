; flags: -passes=simplifycfg<switch-range-to-icmp;forward-switch-cond;switch-to-lookup>
target datalayout = "e-n8:16:32:64"

declare void @f()

define void @wrapping_range(i8 %x) {
entry:
  switch i8 %x, label %exit [ i8 -1, label %then i8 0, label %then i8 1, label %then ]
then:
  call void @f()
  br label %exit
exit:
  ret void
}

define i8 @own_value(i8 %x) {
entry:
  switch i8 %x, label %other [ i8 1, label %a i8 50, label %b ]
a:
  br label %join
b:
  br label %join
other:
  call void @f()
  br label %join
join:
  %r = phi i8 [ 1, %a ], [ 50, %b ], [ 0, %other ]
  ret i8 %r
}

define i32 @linear(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 4, label %a i8 5, label %b i8 6, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [ 10, %a ], [ 13, %b ], [ 16, %c ], [ -1, %entry ]
  ret i32 %r
}

define i8 @packed_with_a_hole(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 0, label %a i8 1, label %b i8 3, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i8 [ 7, %a ], [ 2, %b ], [ 90, %c ], [ 5, %entry ]
  ret i8 %r
}
