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

declare void @anything()
declare void @looks(ptr readonly captures(address, read_provenance))
declare void @writes(ptr)

; correct
define i8 @src_spilled_argument(ptr noalias %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  store i8 1, ptr %p
  call void @anything()
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_spilled_argument(ptr noalias %p) {
  store i8 1, ptr %p
  call void @anything()
  ret i8 1
}

; wrong
define i8 @src_shown_slot(ptr noalias %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  store i8 1, ptr %p
  call void @looks(ptr %slot)
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_shown_slot(ptr noalias %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  store i8 1, ptr %p
  call void @looks(ptr %slot)
  ret i8 1
}

; correct
define i8 @src_kept_for_reading() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @looks(ptr %slot)
  %v = load i8, ptr %slot
  ret i8 %v
}
define i8 @tgt_kept_for_reading() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @looks(ptr %slot)
  ret i8 1
}

; wrong
define void @src_read_later() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @looks(ptr %slot)
  store i8 2, ptr %slot
  call void @anything()
  ret void
}
define void @tgt_read_later() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @looks(ptr %slot)
  call void @anything()
  ret void
}

; correct
define i1 @src_compared_address(ptr noalias %p) {
  %address = ptrtoint ptr %p to i64
  %r = icmp eq i64 %address, 0
  call void @anything()
  ret i1 %r
}
define i1 @tgt_compared_address(ptr noalias %p) {
  %r = icmp eq ptr %p, null
  call void @anything()
  ret i1 %r
}

; correct
define i8 @src_made_of_an_integer(ptr noalias %p, i64 %address) {
  %q = inttoptr i64 %address to ptr
  store i8 1, ptr %p
  %v = load i8, ptr %q
  %r = add i8 %v, 0
  ret i8 %r
}
define i8 @tgt_made_of_an_integer(ptr noalias %p, i64 %address) {
  %q = inttoptr i64 %address to ptr
  store i8 1, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}

; unknown
define i8 @src_may_be_based(ptr noalias %p) {
  %address = ptrtoint ptr %p to i64
  %q = inttoptr i64 %address to ptr
  store i8 1, ptr %p
  store i8 2, ptr %q
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_may_be_based(ptr noalias %p) {
  %address = ptrtoint ptr %p to i64
  %q = inttoptr i64 %address to ptr
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

; unknown
define void @src_speculated_load(ptr noalias %p, ptr dereferenceable(1) %q) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_speculated_load(ptr noalias %p, ptr dereferenceable(1) %q) {
  %v = load i8, ptr %q
  store i8 1, ptr %p
  ret void
}

declare void @may_free()

; unknown: may or may not free
define void @src_speculated_after_a_call(ptr dereferenceable(1) %p) {
  call void @may_free()
  ret void
}
define void @tgt_speculated_after_a_call(ptr dereferenceable(1) %p) {
  call void @may_free()
  %unused = load i8, ptr %p
  ret void
}
