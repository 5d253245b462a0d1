target triple = "x86_64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

; With n = 0 there are 256 iterations, and the trip count wraps.
define i8 @any_count(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i8 [ 1, %entry ], [ %mixed, %loop ]
  %scaled = mul i8 %hash, 5
  %mixed = xor i8 %scaled, %i
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %mixed
}

define i8 @constant_count(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i8 [ 1, %entry ], [ %mixed, %loop ]
  %scaled = mul i8 %hash, 5
  %mixed = xor i8 %scaled, %i
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 99
  br i1 %more, label %loop, label %done
done:
  ret i8 %mixed
}

define i8 @multiple_of_four(i8 %n) {
entry:
  %end = shl i8 %n, 2
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i8 [ 1, %entry ], [ %mixed, %loop ]
  %scaled = mul i8 %hash, 5
  %mixed = xor i8 %scaled, %i
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %end
  br i1 %more, label %loop, label %done
done:
  ret i8 %mixed
}

define i8 @asked_for_three(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i8 [ 1, %entry ], [ %mixed, %loop ]
  %scaled = mul i8 %hash, 5
  %mixed = xor i8 %scaled, %i
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret i8 %mixed
}

define i8 @asked_without_a_count(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i8 [ 1, %entry ], [ %mixed, %loop ]
  %scaled = mul i8 %hash, 5
  %mixed = xor i8 %scaled, %i
  %low = and i8 %mixed, 0
  %bound = or i8 %n, %low
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %bound
  br i1 %more, label %loop, label %done, !llvm.loop !4
done:
  ret i8 %mixed
}

define i8 @no_remainder_allowed(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i8 [ 1, %entry ], [ %mixed, %loop ]
  %scaled = mul i8 %hash, 5
  %mixed = xor i8 %scaled, %i
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret i8 %mixed
}

define i32 @main() noinline optnone {
entry:
  br label %loop
loop:
  %n = phi i8 [ -2, %entry ], [ %next, %loop ]
  %any_count = call i8 @any_count(i8 %n)
  call void @print(i8 %any_count)
  %constant_count = call i8 @constant_count(i8 %n)
  call void @print(i8 %constant_count)
  %multiple_of_four = call i8 @multiple_of_four(i8 %n)
  call void @print(i8 %multiple_of_four)
  %asked_for_three = call i8 @asked_for_three(i8 %n)
  call void @print(i8 %asked_for_three)
  %asked_without_a_count = call i8 @asked_without_a_count(i8 %n)
  call void @print(i8 %asked_without_a_count)
  %no_remainder_allowed = call i8 @no_remainder_allowed(i8 %n)
  call void @print(i8 %no_remainder_allowed)
  %next = add i8 %n, 1
  %more = icmp ne i8 %next, 20
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; The two pointers differ within an iteration, but one iteration reads what the last one wrote.
define void @declares_a_scope(ptr %a, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %from = getelementptr i8, ptr %a, i8 %i
  %to = getelementptr i8, ptr %a, i8 %next
  call void @llvm.experimental.noalias.scope.decl(metadata !5)
  %x = load i8, ptr %from, !alias.scope !5
  store i8 %x, ptr %to, !noalias !5
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @print(i8 %x) {
  %wide = zext i8 %x to i32
  %written = call i32 (ptr, ...) @printf(ptr @format, i32 %wide)
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 3}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.runtime.disable"}
!4 = distinct !{!4, !1}
!5 = !{!6}
!6 = distinct !{!6, !7}
!7 = distinct !{!7}
