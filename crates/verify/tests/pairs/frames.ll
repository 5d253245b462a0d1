declare void @show(ptr)
declare void @other()
@list = external global [24 x i8]

; unknown
define void @src_tail_call_of_copy(ptr byval(i32) %copy) {
  call void @show(ptr %copy)
  ret void
}
define void @tgt_tail_call_of_copy(ptr byval(i32) %copy) {
  tail call void @show(ptr %copy)
  ret void
}

; correct
define void @src_tail_call_beside_copy(ptr byval(i32) %copy, ptr %p) {
  call void @show(ptr %p)
  ret void
}
define void @tgt_tail_call_beside_copy(ptr byval(i32) %copy, ptr %p) {
  tail call void @show(ptr %p)
  ret void
}

; unknown
define void @src_tail_call_after_list(i32 %first, ...) {
  call void @llvm.va_start.p0(ptr @list)
  call void @other()
  ret void
}
define void @tgt_tail_call_after_list(i32 %first, ...) {
  call void @llvm.va_start.p0(ptr @list)
  tail call void @other()
  ret void
}

; unsupported: another convention
define i8 @src_convention(i8 %x) {
  %a = add i8 %x, 1
  %b = add i8 %a, 1
  %c = add i8 %b, 1
  %d = add i8 %c, 1
  %e = add i8 %d, 1
  %f = add i8 %e, 1
  %g = add i8 %f, 1
  %h = add i8 %g, 1
  ret i8 %x
}
define i8 @tgt_convention(i8 %x) {
  %count = call fastcc i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %x
}

; wrong
define i8 @src_impossible_alloca(i8 %x) {
  %a = add i8 %x, 1
  %b = add i8 %a, 1
  %c = add i8 %b, 1
  %d = add i8 %c, 1
  %e = add i8 %d, 1
  %f = add i8 %e, 1
  %g = add i8 %f, 1
  %h = add i8 %g, 1
  ret i8 %x
}
define i8 @tgt_impossible_alloca(i8 %x) {
  %all = alloca i8, i64 -1
  ret i8 %x
}
