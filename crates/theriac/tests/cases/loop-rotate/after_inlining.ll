declare void @llvm.experimental.noalias.scope.decl(metadata)

; The step moves before the test, and nothing is copied.
define i8 @step_in_latch(ptr %p) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %p, i8 %i
  %byte = load i8, ptr %at
  %end = icmp eq i8 %byte, 0
  br i1 %end, label %done, label %latch
latch:
  %next = add nuw i8 %i, 1
  br label %head
done:
  ret i8 %i
}

; The load and the store differ within one iteration only, so each copy gets its own scope.
define void @declares_scope(ptr %p, ptr %q) {
entry:
  br label %head
head:
  %from = phi ptr [ %p, %entry ], [ %to, %body ]
  %to = phi ptr [ %q, %entry ], [ %from, %body ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %byte = load i8, ptr %from, !alias.scope !0
  %end = icmp eq i8 %byte, 0
  br i1 %end, label %done, label %body
body:
  %half = lshr i8 %byte, 1
  store i8 %half, ptr %to, !noalias !0
  br label %head
done:
  ret void
}

; The guard of the inner loop becomes the test of the outer one, which then rotates too.
define i8 @nested(i8 %n, i8 %k) {
entry:
  br label %outer
outer:
  %start = phi i8 [ 0, %entry ], [ %skipped, %skip ]
  br label %inner
inner:
  %i = phi i8 [ %start, %outer ], [ %next, %latch ]
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %done
body:
  %hit = icmp eq i8 %i, %k
  br i1 %hit, label %skip, label %latch
latch:
  %next = add i8 %i, 1
  br label %inner
skip:
  %skipped = mul i8 %i, 3
  br label %outer
done:
  ret i8 %i
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
