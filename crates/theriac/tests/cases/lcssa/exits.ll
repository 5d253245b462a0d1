; Both exits of the inner loop lead to the use, and one leaves the outer loop too.
define i8 @nested(i8 %n) {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %next, %again ]
  br label %inner
inner:
  %j = phi i8 [ %i, %outer ], [ %next, %tail ]
  %next = add i8 %j, 1
  %found = icmp eq i8 %next, %n
  br i1 %found, label %early, label %tail
tail:
  %odd = trunc i8 %next to i1
  br i1 %odd, label %inner, label %again
again:
  %more = icmp ult i8 %next, 6
  br i1 %more, label %outer, label %late
early:
  br label %exit
late:
  br label %exit
exit:
  ret i8 %next
}
