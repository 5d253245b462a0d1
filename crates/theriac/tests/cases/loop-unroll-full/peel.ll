declare void @use(i8)
declare i1 @goes_on(i8)
declare void @together() convergent

define void @separator(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %is.first = icmp eq i8 %i, 0
  %mark = select i1 %is.first, i8 91, i8 44
  call void @use(i8 %mark)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The counter comes back to 0, so the test stays.
define void @counter_wraps(i1 %again) {
entry:
  br label %loop
loop:
  %i = phi i2 [ 0, %entry ], [ %next, %loop ]
  %is.first = icmp eq i2 %i, 0
  %mark = select i1 %is.first, i8 91, i8 44
  call void @use(i8 %mark)
  %next = add i2 %i, 2
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i8 @phi_settles(i8 noundef %x) {
entry:
  br label %loop
loop:
  %last = phi i8 [ 0, %entry ], [ %x, %loop ]
  %again = call i1 @goes_on(i8 %last)
  br i1 %again, label %loop, label %done
done:
  ret i8 %last
}

define i8 @convergent(i8 %x, i1 %again) convergent {
entry:
  br label %loop
loop:
  %last = phi i8 [ 0, %entry ], [ %x, %loop ]
  call void @together()
  br i1 %again, label %loop, label %done
done:
  ret i8 %last
}

; The sum is poison in the first two iterations, and then 120. Its recurrence starts at -56 and is
; below -70 after one step, which says nothing about the later ones.
define i8 @starts_wrapped(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 100, %entry ], [ %next, %loop ]
  %sum = add nsw i8 %i, 100
  %is.low = icmp slt i8 %sum, -70
  %mark = select i1 %is.low, i8 1, i8 2
  %next = add nsw i8 %i, -40
  %more = icmp sgt i8 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %mark
}
