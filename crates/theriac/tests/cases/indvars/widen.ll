target datalayout = "n8:16"

declare void @use(i16)

define void @signed(i8 %start, i8 %n) {
entry:
  %any = icmp slt i8 %start, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %before = sub nsw i8 %i, 2
  %index = sext i8 %before to i16
  call void @use(i16 %index)
  %next = add nsw i8 %i, 1
  %more = icmp slt i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The narrow step wraps after the last iteration, where the result must still be 255.
define i8 @unsigned_down(i8 %last) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %last, %entry ], [ %next, %loop ]
  %index = zext i8 %i to i16
  call void @use(i16 %index)
  %next = add i8 %i, -1
  %more = icmp ne i8 %i, 0
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}

define void @may_wrap(i8 %start, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %index = zext i8 %i to i16
  call void @use(i16 %index)
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The counter may be negative, so its two extensions differ.
define void @both_extensions(i8 %start, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %unsigned = zext i8 %i to i16
  call void @use(i16 %unsigned)
  %signed = sext i8 %i to i16
  call void @use(i16 %signed)
  %next = add nsw i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; %i trails %j, and is not poison in the second iteration even if %start is.
define void @trailing_start_may_be_poison(i8 %x) {
entry:
  %start = add nsw i8 %x, -1
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %j, %loop ]
  %j = phi i8 [ %x, %entry ], [ %next, %loop ]
  %index = zext i8 %i to i16
  call void @use(i16 %index)
  %next = add i8 %j, 1
  %more = icmp ne i8 %j, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
