target datalayout = "p:16:16"

; Only the last value is used.
define i8 @last_value(i8 %a, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = mul i8 %i, %a
  %v = xor i8 %x, 9
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %v
}

; Nothing writes, so the load can wait too.
define i8 @last_load(ptr noundef %p, i8 noundef range(i8 0, 3) %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %v = load i8, ptr %at
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %v
}

; This load must come before the store.
define i8 @overwritten_load(ptr %p, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %v = load i8, ptr %at
  store i8 0, ptr %at
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %v
}
