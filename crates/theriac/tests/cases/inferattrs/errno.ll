; flags: -passes=inferattrs,gvn
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)

; A failed allocation sets `errno`, which `%p` may point to.
define i32 @int_is_read_again(ptr %p, ptr %out) {
  store i32 0, ptr %p, !tbaa !0
  %block = call ptr @malloc(i64 8)
  %value = load i32, ptr %p, !tbaa !0
  store ptr %block, ptr %out
  ret i32 %value
}

define i16 @short_is_forwarded(ptr %p, ptr %out) {
  store i16 0, ptr %p, !tbaa !1
  %block = call ptr @malloc(i64 8)
  %value = load i16, ptr %p, !tbaa !1
  store ptr %block, ptr %out
  ret i16 %value
}

!llvm.errno.tbaa = !{!0}
!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"int", !4, i64 0}
!3 = !{!"short", !4, i64 0}
!4 = !{!"char", !5, i64 0}
!5 = !{!"root"}
