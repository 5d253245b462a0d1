; Calls that are replaced by their callees, given other objects, or made direct.
@shared = global i16 0
@table = constant [1 x ptr] [ptr @pure]
declare i8 @pure(i8) memory(none)
declare i8 @other(i8) memory(none)
declare void @risky()
declare void @clean_up() nounwind
declare i32 @personality(...)
declare void @fill(ptr captures(none) initializes((0, 2))) nounwind willreturn memory(argmem: write)
declare void @work(ptr captures(none) initializes((0, 2))) nounwind
declare void @keep(ptr initializes((0, 2))) nounwind
declare void @show(ptr)
declare void @look(ptr captures(none) readonly) nounwind memory(argmem: read)
declare ptr @_Znwm(i64)

define i8 @overwrite(ptr byval(i8) %copy) {
  %old = load i8, ptr %copy
  store i8 0, ptr %copy
  ret i8 %old
}

; correct
define i8 @src_byval(ptr %p) {
  %r = call i8 @overwrite(ptr byval(i8) %p)
  ret i8 %r
}
define i8 @tgt_byval(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}

; wrong
define i8 @src_byval_in_place(ptr %p) {
  %r = call i8 @overwrite(ptr byval(i8) %p)
  ret i8 %r
}
define i8 @tgt_byval_in_place(ptr %p) {
  %r = load i8, ptr %p
  store i8 0, ptr %p
  ret i8 %r
}

define i8 @apart(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

; correct
define i8 @src_noalias(ptr %p, ptr %q) {
  %r = call i8 @apart(ptr %p, ptr %q)
  ret i8 %r
}
define i8 @tgt_noalias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

; wrong
define i8 @src_noalias_outlasts_call(ptr %p, ptr %q, ptr %r) {
  call i8 @apart(ptr %p, ptr %q)
  %v = load i8, ptr %r
  ret i8 %v
}
define i8 @tgt_noalias_outlasts_call(ptr %p, ptr %q, ptr %r) {
  store i8 2, ptr %q
  %v = load i8, ptr %r
  store i8 1, ptr %p
  ret i8 %v
}

; wrong
define i8 @src_noalias_in_target(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_noalias_in_target(ptr %p, ptr %q) {
  %r = call i8 @apart(ptr %p, ptr %q)
  ret i8 %r
}

define i8 @strict(i8 noundef %x) {
  ret i8 %x
}

; wrong
define i8 @src_noundef_in_target(i8 %x) {
  ret i8 %x
}
define i8 @tgt_noundef_in_target(i8 %x) {
  %r = call i8 @strict(i8 %x)
  ret i8 %r
}

define ptr @dangle() {
  %slot = alloca i8
  ret ptr %slot
}

; wrong
define void @src_read_after_return() {
  ret void
}
define void @tgt_read_after_return() {
  %p = call ptr @dangle()
  load i8, ptr %p
  ret void
}

define void @guarded() personality ptr @personality {
  invoke void @risky() to label %done unwind label %pad
done:
  ret void
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %thrown
}

; correct
define i8 @src_invoke() personality ptr @personality {
  invoke void @guarded() to label %done unwind label %pad
done:
  ret i8 0
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i8 1
}
define i8 @tgt_invoke() personality ptr @personality {
  invoke void @risky() to label %done unwind label %pad
done:
  ret i8 0
pad:
  landingpad { ptr, i32 } cleanup catch ptr null
  call void @clean_up()
  ret i8 1
}

; wrong
define i8 @src_invoke_loses_cleanup() personality ptr @personality {
  invoke void @guarded() to label %done unwind label %pad
done:
  ret i8 0
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i8 1
}
define i8 @tgt_invoke_loses_cleanup() personality ptr @personality {
  invoke void @risky() to label %done unwind label %pad
done:
  ret i8 0
pad:
  landingpad { ptr, i32 } cleanup catch ptr null
  ret i8 1
}

; correct
define i8 @src_direct(i8 %x) {
  %callee = load ptr, ptr @table
  %r = call i8 %callee(i8 %x)
  ret i8 %r
}
define i8 @tgt_direct(i8 %x) {
  %r = call i8 @pure(i8 %x)
  ret i8 %r
}

; wrong
define i8 @src_direct_to_another(i8 %x) {
  %callee = load ptr, ptr @table
  %r = call i8 %callee(i8 %x)
  ret i8 %r
}
define i8 @tgt_direct_to_another(i8 %x) {
  %r = call i8 @other(i8 %x)
  ret i8 %r
}

; correct
define void @src_call_slot() {
  %scratch = alloca i16
  %result = alloca i16
  call void @work(ptr %scratch)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %scratch, i64 2, i1 false)
  call void @show(ptr %result)
  ret void
}
define void @tgt_call_slot() {
  %result = alloca i16
  call void @work(ptr %result)
  call void @show(ptr %result)
  ret void
}

; unknown
define void @src_call_slot_captured() {
  %scratch = alloca i16
  %result = alloca i16
  call void @keep(ptr %scratch)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %scratch, i64 2, i1 false)
  call void @show(ptr %result)
  ret void
}
define void @tgt_call_slot_captured() {
  %result = alloca i16
  call void @keep(ptr %result)
  call void @show(ptr %result)
  ret void
}

; correct
define void @src_call_slot_global() {
  %scratch = alloca i16
  call void @fill(ptr %scratch)
  call void @llvm.memcpy.p0.p0.i64(ptr @shared, ptr %scratch, i64 2, i1 false)
  ret void
}
define void @tgt_call_slot_global() {
  call void @fill(ptr @shared)
  ret void
}

; unknown
define void @src_call_slot_in_sight() {
  %scratch = alloca i16
  call void @work(ptr %scratch)
  call void @llvm.memcpy.p0.p0.i64(ptr @shared, ptr %scratch, i64 2, i1 false)
  ret void
}
define void @tgt_call_slot_in_sight() {
  call void @work(ptr @shared)
  ret void
}

; correct
define void @src_original_for_copy(ptr align 2 %p) {
  %copy = alloca i16
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %p, i64 2, i1 false)
  call void @look(ptr %copy)
  ret void
}
define void @tgt_original_for_copy(ptr align 2 %p) {
  call void @look(ptr %p)
  ret void
}

; unknown
define void @src_original_less_aligned(ptr %p) {
  %copy = alloca i16
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %p, i64 2, i1 false)
  call void @look(ptr %copy)
  ret void
}
define void @tgt_original_less_aligned(ptr %p) {
  call void @look(ptr %p)
  ret void
}

; correct
define ptr @src_new(i64 noundef %n) {
  %bytes = mul i64 %n, 8
  %p = call ptr @_Znwm(i64 %bytes)
  ret ptr %p
}
define ptr @tgt_new(i64 noundef %n) {
  %bytes = shl i64 %n, 3
  %p = call ptr @_Znwm(i64 %bytes)
  ret ptr %p
}

; unknown
define ptr @src_new_may_throw(i64 noundef %n) {
  %p = call ptr @_Znwm(i64 %n)
  ret ptr %p
}
define ptr @tgt_new_may_throw(i64 noundef %n) {
  %p = call ptr @_Znwm(i64 %n) nounwind
  ret ptr %p
}

; correct
define i32 @src_vscale() {
  %scale = call i32 @llvm.vscale.i32()
  %r = mul i32 %scale, 4
  ret i32 %r
}
define i32 @tgt_vscale() {
  %scale = call i32 @llvm.vscale.i32()
  %r = shl i32 %scale, 2
  ret i32 %r
}

; wrong
define i1 @src_vscale_is_small() {
  %scale = call i32 @llvm.vscale.i32()
  %r = icmp ult i32 %scale, 17
  ret i1 %r
}
define i1 @tgt_vscale_is_small() {
  ret i1 true
}

define void @only_reads(ptr readonly %p) {
  call void @show(ptr %p)
  ret void
}

; correct
define void @src_readonly_passed_on(ptr %p) {
  call void @only_reads(ptr %p)
  ret void
}
define void @tgt_readonly_passed_on(ptr %p) {
  call void @show(ptr readonly %p)
  ret void
}

define i16 @aligned_copy(ptr byval(i16) align 2 %copy) {
  %r = load i16, ptr %copy, align 2
  ret i16 %r
}

; correct
define i16 @src_byval_alignment(ptr %p) {
  %r = call i16 @aligned_copy(ptr byval(i16) align 2 %p)
  ret i16 %r
}
define i16 @tgt_byval_alignment(ptr %p) {
  %r = load i16, ptr %p, align 2
  ret i16 %r
}

declare void @log(...)
define void @thunk(...) {
  musttail call void (...) @log(...)
  ret void
}

; unknown
define void @src_forwarded_arguments() {
  call void (...) @thunk(i8 1)
  ret void
}
define void @tgt_forwarded_arguments() {
  call void (...) @log(i8 1)
  ret void
}

declare i32 @atexit(ptr)
define void @idle() {
  ret void
}

; unknown
define void @src_idle_handler() {
  call i32 @atexit(ptr @idle)
  ret void
}
define void @tgt_idle_handler() {
  ret void
}
