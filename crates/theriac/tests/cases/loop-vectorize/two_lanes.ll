; Two iterations fill one vector, so the checker covers these loops in full.
target triple = "x86_64-unknown-linux-gnu"

; Each lane starts at zero, and must not overflow.
define i8 @sum(ptr noundef %a, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i8 [ %k, %entry ], [ %t, %loop ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %at
  %t = add nsw i8 %s, %x
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, 2
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret i8 %t
}

; The second iteration hides a poison condition of the first.
define i8 @hidden_poison(ptr noundef %a, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i8 [ %k, %entry ], [ %t, %loop ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %at
  %c = icmp eq i8 %x, 0
  %t = select i1 %c, i8 3, i8 %s
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, 2
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret i8 %t
}

; The sum needs sixteen bits, with a sign.
define i8 @signed_clamp(ptr noundef %a, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %at
  %wide = sext i8 %x to i32
  %sum = add nsw i32 %wide, 100
  %least = call i32 @llvm.smin.i32(i32 %sum, i32 127)
  %y = trunc i32 %least to i8
  store i8 %y, ptr %at
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, 2
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret i8 0
}

; The exit may come in either iteration, or in neither.
define i8 @early_exit(ptr noundef %a, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  %bound = zext i8 %k to i64
  %inside = icmp ult i64 %i, %bound
  br i1 %inside, label %body, label %out
body:
  store i8 1, ptr %at
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, 2
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret i8 0
out:
  ret i8 1
}

; If nothing is stored, the pointer may be poison or misaligned.
define i8 @never_stored(ptr %a, i8 noundef %k) "target-features"="+avx" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %c = icmp eq i8 %k, 1
  br i1 %c, label %then, label %latch
then:
  store i32 0, ptr %at, align 4
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, 2
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret i8 0
}

!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.vectorize.width", i32 2}
!2 = !{!"llvm.loop.interleave.count", i32 1}

; The start is 1 or 2. If both parts read it, the result could have both bits.
define i8 @start_is_read_once() {
entry:
  %start = select i1 undef, i8 1, i8 2
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %bits = phi i8 [ %start, %entry ], [ %more.bits, %loop ]
  %high = shl i8 %i, 4
  %more.bits = or i8 %bits, %high
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 4
  br i1 %more, label %loop, label %done, !llvm.loop !20
done:
  ret i8 %more.bits
}

!20 = distinct !{!20, !21, !22}
!21 = !{!"llvm.loop.vectorize.width", i32 2}
!22 = !{!"llvm.loop.interleave.count", i32 2}
