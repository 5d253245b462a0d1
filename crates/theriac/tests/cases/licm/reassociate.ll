target datalayout = "p:16:16"

declare void @use(i8) memory(inaccessiblemem: readwrite) nounwind willreturn

; The invariant terms are added first, and `nsw` is lost.
define void @sum(i8 %a, i8 %b, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = add nsw i8 %i, %a
  %v = add nsw i8 %b, %x
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; `nuw` holds for any order.
define void @unsigned_sum(i8 %a, i8 %b, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = add nuw i8 %i, %a
  %v = add nuw i8 %x, %b
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The inner sum is needed anyway.
define void @shared_sum(i8 %a, i8 %b, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = add i8 %i, %a
  call void @use(i8 %x)
  %v = add i8 %x, %b
  call void @use(i8 %v)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The invariant offset is applied first. It may point backwards, so `inbounds` is lost.
define void @address(ptr noundef %p, i2 noundef %a, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = getelementptr inbounds i8, ptr %p, i8 %i
  %y = getelementptr inbounds i8, ptr %x, i2 %a
  store i8 0, ptr %y
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
