; The target may drop a promise and may not add one. What passes a value must stay.
declare ptr @make(ptr, i8)
declare ptr @malloc(i64)
declare ptr @_Znwm(i64)
declare void @free(ptr)
declare void @_ZdlPv(ptr)
declare void @variadic(i32, ...)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

; unknown: adds `allocsize`
define ptr @src_size_added(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n)
  ret ptr %r
}
define ptr @tgt_size_added(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n) allocsize(1)
  ret ptr %r
}

; correct
define ptr @src_size_dropped(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n) allocsize(1)
  ret ptr %r
}
define ptr @tgt_size_dropped(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n)
  ret ptr %r
}

; unknown: promises more of the callee
define ptr @src_recursion_ruled_out(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n)
  ret ptr %r
}
define ptr @tgt_recursion_ruled_out(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n) norecurse
  ret ptr %r
}

; correct
define ptr @src_returned_dropped(ptr %p, i8 %n) {
  %r = call ptr @make(ptr returned %p, i8 %n)
  ret ptr %r
}
define ptr @tgt_returned_dropped(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n)
  ret ptr %r
}

; unknown: drops `signext` on argument 1
define ptr @src_extension_dropped(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 signext %n)
  ret ptr %r
}
define ptr @tgt_extension_dropped(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n)
  ret ptr %r
}

; correct
define ptr @src_bundle_kept(ptr %p, i8 %n) {
  %m = or i8 %n, 0
  %r = call ptr @make(ptr %p, i8 %n) [ "deopt"(i8 %m) ]
  ret ptr %r
}
define ptr @tgt_bundle_kept(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n) [ "deopt"(i8 %n) ]
  ret ptr %r
}

; unknown
define ptr @src_bundle_dropped(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n) [ "deopt"(i8 %n) ]
  ret ptr %r
}
define ptr @tgt_bundle_dropped(ptr %p, i8 %n) {
  %r = call ptr @make(ptr %p, i8 %n)
  ret ptr %r
}

; unknown: `align` on argument 0
define ptr @src_copy_realigned(ptr %p, i8 %n) {
  %r = call ptr @make(ptr byval(i64) align 1 %p, i8 %n)
  ret ptr %r
}
define ptr @tgt_copy_realigned(ptr %p, i8 %n) {
  %r = call ptr @make(ptr byval(i64) %p, i8 %n)
  ret ptr %r
}

; unknown: its type
define void @src_indirect_not_variadic(ptr %f) {
  call void (i32, ...) %f(i32 1, double 2.0)
  ret void
}
define void @tgt_indirect_not_variadic(ptr %f) {
  call void %f(i32 1, double 2.0)
  ret void
}

; unknown: calling convention
define void @src_indirect_convention(ptr %f) {
  call void %f()
  ret void
}
define void @tgt_indirect_convention(ptr %f) {
  call fastcc void %f()
  ret void
}

; unsupported: adds `inreg` on argument 0
define i8 @src_own_register(i8 %x) {
  ret i8 %x
}
define i8 @tgt_own_register(i8 inreg %x) {
  ret i8 %x
}

; unsupported: section
define i8 @src_own_section(i8 %x) section ".init" {
  ret i8 %x
}
define i8 @tgt_own_section(i8 %x) {
  ret i8 %x
}

; correct
define i8 @src_own_hint(i8 %x) cold noinline {
  ret i8 %x
}
define i8 @tgt_own_hint(i8 %x) hot optsize {
  ret i8 %x
}

; unknown: may race
define void @src_own_writable(ptr dereferenceable(1) %p) {
  %v = load i8, ptr %p
  %r = call ptr @make(ptr null, i8 0) nounwind willreturn nofree
  store i8 0, ptr %p
  ret void
}
define void @tgt_own_writable(ptr writable dereferenceable(1) %p) {
  %v = load i8, ptr %p
  %r = call ptr @make(ptr null, i8 0) nounwind willreturn nofree
  store i8 0, ptr %p
  ret void
}

; wrong: Source is more defined
define i8 @src_creates_poison(i8 %x) {
  %r = shl i8 1, %x
  ret i8 %r
}
define i8 @tgt_creates_poison(i8 %x) nocreateundeforpoison {
  %r = shl i8 1, %x
  ret i8 %r
}

; correct
define i8 @src_creates_none(i8 %x) {
  %r = add i8 1, %x
  ret i8 %r
}
define i8 @tgt_creates_none(i8 %x) nocreateundeforpoison {
  %r = add i8 1, %x
  ret i8 %r
}

; unknown: `!tbaa`
define i32 @src_tag_added(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_tag_added(ptr %p) {
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}

; unknown: `!tbaa`
define i32 @src_tag_narrowed(ptr %p) {
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}
define i32 @tgt_tag_narrowed(ptr %p) {
  %v = load i32, ptr %p, !tbaa !5
  ret i32 %v
}

; correct
define i32 @src_tag_widened(ptr %p) {
  %v = load i32, ptr %p, !tbaa !5
  ret i32 %v
}
define i32 @tgt_tag_widened(ptr %p) {
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}

; unknown: adds `!homemade`
define i32 @src_unknown_metadata(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_unknown_metadata(ptr %p) {
  %v = load i32, ptr %p, !homemade !{}
  ret i32 %v
}

; correct
define i32 @src_unknown_metadata_kept(ptr %p) {
  %v = load i32, ptr %p, !homemade !{}
  ret i32 %v
}
define i32 @tgt_unknown_metadata_kept(ptr %p) {
  %v = load i32, ptr %p, !homemade !{}
  ret i32 %v
}

; unknown
define ptr @src_dereferenceable_integer(i64 noundef %x) {
  %p = inttoptr i64 %x to ptr
  ret ptr %p
}
define ptr @tgt_dereferenceable_integer(i64 noundef %x) {
  %p = inttoptr i64 %x to ptr, !dereferenceable !{i64 8}
  ret ptr %p
}

; unknown: `!fpmath`
define float @src_accuracy_moved(float %x, float %y) {
  %a = fdiv float %x, %y, !fpmath !6
  %b = fdiv float %x, %y
  ret float %b
}
define float @tgt_accuracy_moved(float %x, float %y) {
  %a = fdiv float %x, %y, !fpmath !6
  ret float %a
}

; correct
define float @src_accuracy_kept(float %x, float %y) {
  %a = fdiv float %x, %y, !fpmath !6
  ret float %a
}
define float @tgt_accuracy_kept(float %x, float %y) {
  %a = fdiv float %x, %y, !fpmath !6
  ret float %a
}

; correct
define i8 @src_scopes_on_call_kept(ptr %p) {
  %r = call ptr @make(ptr null, i8 0), !noalias !7
  %v = load i8, ptr %p, !alias.scope !7
  ret i8 %v
}
define i8 @tgt_scopes_on_call_kept(ptr %p) {
  %r = call ptr @make(ptr null, i8 0), !noalias !7
  %v = load i8, ptr %p, !alias.scope !7
  ret i8 %v
}

; unknown: does not check
define i8 @src_scopes_on_call_used(ptr %p) {
  store i8 1, ptr %p, !alias.scope !7
  %r = call ptr @make(ptr null, i8 0) nofree, !noalias !7
  %v = load i8, ptr %p, !alias.scope !7
  ret i8 %v
}
define i8 @tgt_scopes_on_call_used(ptr %p) {
  store i8 1, ptr %p, !alias.scope !7
  %r = call ptr @make(ptr null, i8 0) nofree, !noalias !7
  ret i8 1
}

; unknown: adds `noalias`
define void @src_move_is_noalias(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 9, i1 false)
  ret void
}
define void @tgt_move_is_noalias(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr noalias %p, ptr %q, i64 9, i1 false)
  ret void
}

; unknown: `align`
define ptr @src_allocation_overaligned() {
  %p = call ptr @malloc(i64 8)
  ret ptr %p
}
define ptr @tgt_allocation_overaligned() {
  %p = call align 4096 ptr @malloc(i64 8)
  ret ptr %p
}

; unknown: frees as `new` does
define void @src_other_deallocator(ptr %p) {
  call void @free(ptr %p)
  ret void
}
define void @tgt_other_deallocator(ptr %p) {
  call void @_ZdlPv(ptr %p)
  ret void
}

; unknown: state of the allocator
define void @src_allocator_hidden(ptr %p) {
  call void @free(ptr %p)
  ret void
}
define void @tgt_allocator_hidden(ptr %p) memory(argmem: readwrite) {
  call void @free(ptr %p)
  ret void
}

!0 = !{!"types"}
!1 = !{!"byte", !0, i64 0}
!2 = !{!"word", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = !{!4, !2, i64 4}
!6 = !{float 1.5}
!7 = !{!8}
!8 = distinct !{!8, !9}
!9 = distinct !{!9}
