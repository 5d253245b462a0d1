; bounded: 4 in the source
define i8 @src_bounded(i8 noundef %n) {
entry:
  br label %head
head:
  %i = phi i8 [0, %entry], [%j, %body]
  %s = phi i8 [0, %entry], [%t, %body]
  %c = icmp ult i8 %i, %n
  br i1 %c, label %body, label %exit
body:
  %t = add i8 %s, 2
  %j = add i8 %i, 1
  br label %head
exit:
  ret i8 %s
}
define i8 @tgt_bounded(i8 noundef %n) {
  %r = shl i8 %n, 1
  ret i8 %r
}

; correct
define i8 @src_covered(i8 noundef range(i8 0, 5) %n) {
entry:
  br label %head
head:
  %i = phi i8 [0, %entry], [%j, %body]
  %s = phi i8 [0, %entry], [%t, %body]
  %c = icmp ult i8 %i, %n
  br i1 %c, label %body, label %exit
body:
  %t = add i8 %s, 2
  %j = add i8 %i, 1
  br label %head
exit:
  ret i8 %s
}
define i8 @tgt_covered(i8 noundef range(i8 0, 5) %n) {
  %r = shl i8 %n, 1
  ret i8 %r
}

; bounded
define i8 @src_one_past_the_bound(i8 noundef range(i8 0, 6) %n) {
entry:
  br label %head
head:
  %i = phi i8 [0, %entry], [%j, %body]
  %s = phi i8 [0, %entry], [%t, %body]
  %c = icmp ult i8 %i, %n
  br i1 %c, label %body, label %exit
body:
  %t = add i8 %s, 2
  %j = add i8 %i, 1
  br label %head
exit:
  ret i8 %s
}
define i8 @tgt_one_past_the_bound(i8 noundef range(i8 0, 6) %n) {
  %r = shl i8 %n, 1
  ret i8 %r
}

; correct
define i8 @src_constant_count() {
entry:
  br label %head
head:
  %i = phi i8 [0, %entry], [%j, %body]
  %s = phi i8 [0, %entry], [%t, %body]
  %c = icmp ult i8 %i, 100
  br i1 %c, label %body, label %exit
body:
  %t = add i8 %s, 2
  %j = add i8 %i, 1
  br label %head
exit:
  ret i8 %s
}
define i8 @tgt_constant_count() {
  ret i8 200
}

; wrong: Value
define i8 @src_third_iteration(i8 noundef %n) {
entry:
  br label %head
head:
  %i = phi i8 [0, %entry], [%j, %body]
  %s = phi i8 [0, %entry], [%t, %body]
  %c = icmp ult i8 %i, %n
  br i1 %c, label %body, label %exit
body:
  %t = add i8 %s, 2
  %j = add i8 %i, 1
  br label %head
exit:
  ret i8 %s
}
define i8 @tgt_third_iteration(i8 noundef %n) {
  %d = shl i8 %n, 1
  %c = icmp eq i8 %n, 3
  %r = select i1 %c, i8 0, i8 %d
  ret i8 %r
}

; correct
define i8 @src_irreducible(i1 noundef %c) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = phi i8 [0, %entry], [%y1, %b]
  %x1 = add i8 %x, 1
  br label %b
b:
  %y = phi i8 [0, %entry], [%x1, %a]
  %y1 = add i8 %y, 2
  %more = icmp ult i8 %y1, 5
  br i1 %more, label %a, label %exit
exit:
  ret i8 %y1
}
define i8 @tgt_irreducible(i1 noundef %c) {
  %r = select i1 %c, i8 6, i8 5
  ret i8 %r
}

; unknown: no execution
define void @src_never_ends() {
entry:
  br label %head
head:
  br label %head
}
define void @tgt_never_ends() {
entry:
  br label %head
head:
  br label %head
}

!0 = distinct !{}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.parallel_accesses", !0}
; unsupported: parallel_accesses
define void @src_moved_parallel_loop(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %n, %loop ]
  %n = add i32 %i, 1
  %c = icmp eq i32 %n, 2
  br i1 %c, label %m, label %loop, !llvm.loop !1
m:
  %j = phi i32 [ 0, %loop ], [ %j2, %m ]
  %v = load i32, ptr %p, !llvm.access.group !0
  %w = add i32 %v, 1
  store i32 %w, ptr %p, !llvm.access.group !0
  %j2 = add i32 %j, 1
  %d = icmp eq i32 %j2, 2
  br i1 %d, label %y, label %m
y:
  ret void
}
define void @tgt_moved_parallel_loop(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %n, %loop ]
  %n = add i32 %i, 1
  %c = icmp eq i32 %n, 2
  br i1 %c, label %m, label %loop
m:
  %j = phi i32 [ 0, %loop ], [ %j2, %m ]
  %v = load i32, ptr %p, !llvm.access.group !0
  %w = add i32 %v, 1
  store i32 %w, ptr %p, !llvm.access.group !0
  %j2 = add i32 %j, 1
  %d = icmp eq i32 %j2, 2
  br i1 %d, label %y, label %m, !llvm.loop !1
y:
  ret void
}

declare i8 @next()

; bounded
define i8 @src_test_of_an_input_alone(i1 %stay) {
entry:
  br label %again
again:
  %v = call i8 @next()
  br i1 %stay, label %again, label %done
done:
  %r = add i8 %v, 1
  ret i8 %r
}
define i8 @tgt_test_of_an_input_alone(i1 %stay) {
entry:
  br label %again
again:
  %v = call i8 @next()
  br i1 %stay, label %again, label %done
done:
  %r = sub i8 %v, -1
  ret i8 %r
}

; wrong: Value
define i8 @src_test_of_an_input_alone_and_a_slip(i1 %stay) {
entry:
  br label %again
again:
  %v = call i8 @next()
  br i1 %stay, label %again, label %done
done:
  %r = add i8 %v, 1
  ret i8 %r
}
define i8 @tgt_test_of_an_input_alone_and_a_slip(i1 %stay) {
entry:
  br label %again
again:
  %v = call i8 @next()
  br i1 %stay, label %again, label %done
done:
  %r = sub i8 %v, 1
  ret i8 %r
}
