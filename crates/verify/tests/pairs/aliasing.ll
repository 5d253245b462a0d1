declare void @unknown()
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}

; correct
define i32 @src_use_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_use_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; wrong: more defined
define i32 @src_add_noalias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_add_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

; correct
define i32 @src_use_types(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !4
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_use_types(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !4
  ret i32 1
}

; wrong: more defined
define i32 @src_change_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !3
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_change_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !4
  %r = load i32, ptr %p
  ret i32 %r
}

; correct
define i32 @src_use_scopes(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !7
  store i32 2, ptr %q, !noalias !7
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_use_scopes(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; wrong: more defined
define i32 @src_add_scopes(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_add_scopes(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !7
  store i32 2, ptr %q, !noalias !7
  %r = load i32, ptr %p
  ret i32 %r
}

; correct
define i8 @src_noalias_across_call(ptr noalias %p) {
  store i8 1, ptr %p
  call void @unknown()
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_noalias_across_call(ptr noalias %p) {
  store i8 1, ptr %p
  call void @unknown()
  ret i8 1
}

; wrong: more defined
define void @src_add_readonly(ptr %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_add_readonly(ptr readonly %p) {
  store i8 1, ptr %p
  ret void
}

; correct
define i8 @src_add_memory(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_add_memory(ptr readonly captures(none) %p) memory(argmem: read) {
  %r = load i8, ptr %p
  ret i8 %r
}
