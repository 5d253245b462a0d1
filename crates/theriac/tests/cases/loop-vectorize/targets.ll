; verify: @pragma_width
target triple = "x86_64-unknown-linux-gnu"

; AVX has masked accesses.
define i32 @masked(ptr noalias %a, ptr %b, i64 %n, i64 %m) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %odd = trunc i32 %x to i1
  br i1 %odd, label %then, label %latch
then:
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %y = load i32, ptr %pb
  %z = mul i32 %x, %y
  store i32 %z, ptr %pa
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret i32 0
}

; The attribute halves the registers.
define i32 @prefers_narrow(ptr %a, ptr %b, i64 %n, i64 %m) "target-cpu"="x86-64-v3" "prefer-vector-width"="128" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 1, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret i32 0
}

; The metadata decides the width, and overrides optsize.
define i32 @pragma_width(ptr %a, ptr %b, i64 %n, i64 %m) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 1, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop, !llvm.loop !2
done:
  ret i32 0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.interleave.count", i32 1}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.vectorize.width", i32 2}
