target triple = "x86_64-unknown-linux-gnu"

declare void @f(i8)
declare void @g(ptr)
declare i8 @pure(i8) memory(none) nounwind willreturn
declare i8 @reads(ptr) memory(argmem: read) nounwind willreturn
declare i32 @personality(...)
declare i8 @harmless(i8) speculatable
declare i32 @puts(ptr)
declare i64 @strlen(ptr)
@text = constant [3 x i8] c"hi\00"

; correct
define void @src_argument(i8 %x) {
  %y = add nuw i8 %x, 0
  call void @f(i8 %y)
  ret void
}
define void @tgt_argument(i8 %x) {
  call void @f(i8 %x)
  ret void
}

; wrong
define void @src_reorder() {
  call void @f(i8 1)
  call void @f(i8 2)
  ret void
}
define void @tgt_reorder() {
  call void @f(i8 2)
  call void @f(i8 1)
  ret void
}

; wrong
define void @src_drop() {
  call void @f(i8 1)
  ret void
}
define void @tgt_drop() {
  ret void
}

; correct
define void @src_merge_branches(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @f(i8 1)
  ret void
b:
  call void @f(i8 0)
  ret void
}
define void @tgt_merge_branches(i1 %c) {
  %x = zext i1 %c to i8
  call void @f(i8 %x)
  ret void
}

; wrong: more defined
define i8 @src_divide_before_exit(i8 noundef %x) {
  call void @f(i8 %x)
  %r = udiv i8 1, %x
  ret i8 %r
}
define i8 @tgt_divide_before_exit(i8 noundef %x) {
  %r = udiv i8 1, %x
  call void @f(i8 %x)
  ret i8 %r
}

; wrong: Value
define i8 @src_load_across(ptr %p) {
  %a = load i8, ptr %p
  call void @f(i8 0)
  %r = load i8, ptr %p, !noundef !{}
  ret i8 %r
}
define i8 @tgt_load_across(ptr %p) {
  %a = load i8, ptr %p
  call void @f(i8 0)
  %r = freeze i8 %a
  ret i8 %r
}

; correct
define i8 @src_private_local() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @f(i8 0)
  %r = load i8, ptr %a
  ret i8 %r
}
define i8 @tgt_private_local() {
  call void @f(i8 0)
  ret i8 1
}

; wrong
define void @src_callee_reads_local() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @g(ptr %a)
  ret void
}
define void @tgt_callee_reads_local() {
  %a = alloca i8
  store i8 2, ptr %a
  call void @g(ptr %a)
  ret void
}

; wrong: Value
define i8 @src_callee_writes_local() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @g(ptr %a)
  %r = load i8, ptr %a
  ret i8 %r
}
define i8 @tgt_callee_writes_local() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @g(ptr %a)
  ret i8 1
}

; wrong: Value
define i8 @src_escape_through_local() {
  %a = alloca i8
  %h = alloca ptr
  store i8 1, ptr %a
  store ptr %a, ptr %h
  call void @g(ptr %h)
  %r = load i8, ptr %a
  ret i8 %r
}
define i8 @tgt_escape_through_local() {
  %a = alloca i8
  %h = alloca ptr
  store i8 1, ptr %a
  store ptr %a, ptr %h
  call void @g(ptr %h)
  ret i8 1
}

; correct
define i8 @src_repeat_pure(i8 %x) {
  %a = call i8 @pure(i8 %x)
  call void @f(i8 0)
  %b = call i8 @pure(i8 %x)
  %r = sub i8 %a, %b
  ret i8 %r
}
define i8 @tgt_repeat_pure(i8 %x) {
  call void @f(i8 0)
  ret i8 0
}

; wrong: more defined
define void @src_introduce_pure() {
  ret void
}
define void @tgt_introduce_pure() {
  %a = call i8 @pure(i8 0)
  ret void
}

; wrong: Value
define i8 @src_repeat_past_store(ptr %p) {
  %a = call i8 @reads(ptr %p)
  store i8 0, ptr %p
  %b = call i8 @reads(ptr %p)
  %r = sub i8 %a, %b
  ret i8 %r
}
define i8 @tgt_repeat_past_store(ptr %p) {
  store i8 0, ptr %p
  ret i8 0
}

; correct
define void @src_empty_cleanup(ptr %p) personality ptr @personality {
  invoke void @f(i8 0) to label %ok unwind label %bad
ok:
  ret void
bad:
  %e = landingpad {ptr, i32} cleanup
  resume {ptr, i32} %e
}
define void @tgt_empty_cleanup(ptr %p) personality ptr @personality {
  call void @f(i8 0)
  ret void
}

; wrong: memory
define void @src_lost_cleanup(ptr %p) personality ptr @personality {
  invoke void @f(i8 0) to label %ok unwind label %bad
ok:
  ret void
bad:
  %e = landingpad {ptr, i32} cleanup
  store i8 1, ptr %p
  resume {ptr, i32} %e
}
define void @tgt_lost_cleanup(ptr %p) personality ptr @personality {
  call void @f(i8 0)
  ret void
}

; unsupported: `resume` of anything but
define void @src_narrow_exception() personality ptr @personality {
  call void @f(i8 0)
  invoke void @f(i8 1) to label %ok unwind label %bad
ok:
  ret void
bad:
  %e = landingpad i16 cleanup
  resume i16 %e
}
define void @tgt_narrow_exception() personality ptr @personality {
  call void @f(i8 0)
  call void @f(i8 1)
  ret void
}

; correct
define i64 @src_strlen() {
  %r = call i64 @strlen(ptr @text)
  ret i64 %r
}
define i64 @tgt_strlen() {
  ret i64 2
}

; correct
define i64 @src_string_is_there(ptr %p) {
  %r = call i64 @strlen(ptr %p)
  ret i64 %r
}
define i64 @tgt_string_is_there(ptr %p) {
  %r = call i64 @strlen(ptr nonnull dereferenceable(1) %p)
  ret i64 %r
}

; correct
define void @src_speculate() {
  ret void
}
define void @tgt_speculate() {
  %a = call i8 @harmless(i8 0)
  ret void
}

; unknown: puts
define void @src_library() {
  %r = call i32 @puts(ptr @text)
  ret void
}
define void @tgt_library() {
  ret void
}

; correct
define i8 @src_varargs(...) {
  %l = alloca [24 x i8]
  call void @llvm.va_start.p0(ptr %l)
  %v = va_arg ptr %l, i8
  %r = add i8 %v, 0
  ret i8 %r
}
define i8 @tgt_varargs(...) {
  %l = alloca [24 x i8]
  call void @llvm.va_start.p0(ptr %l)
  %v = va_arg ptr %l, i8
  ret i8 %v
}

; correct
define i8 @src_copied_list(...) {
  %l = alloca [24 x i8]
  %m = alloca [24 x i8]
  call void @llvm.va_start.p0(ptr %l)
  call void @llvm.va_copy.p0(ptr %m, ptr %l)
  %a = va_arg ptr %l, i8
  %b = va_arg ptr %m, i8
  call void @llvm.va_end.p0(ptr %l)
  %r = sub i8 %a, %b
  ret i8 %r
}
define i8 @tgt_copied_list(...) {
  ret i8 0
}

; wrong
define i8 @src_second_argument(...) {
  %l = alloca [24 x i8]
  call void @llvm.va_start.p0(ptr %l)
  %a = va_arg ptr %l, i8
  %b = va_arg ptr %l, i8
  ret i8 %b
}
define i8 @tgt_second_argument(...) {
  %l = alloca [24 x i8]
  call void @llvm.va_start.p0(ptr %l)
  %a = va_arg ptr %l, i8
  ret i8 %a
}

; wrong: Source is more defined
define void @src_argument_of_another_type(...) {
  %l = alloca [24 x i8]
  call void @llvm.va_start.p0(ptr %l)
  %a = va_arg ptr %l, i32
  ret void
}
define void @tgt_argument_of_another_type(...) {
  %l = alloca [24 x i8]
  call void @llvm.va_start.p0(ptr %l)
  %a = va_arg ptr %l, float
  ret void
}

declare i32 @memcmp(ptr, ptr, i64)
declare i32 @bcmp(ptr, ptr, i64)

; correct
define i1 @src_equal_bytes(ptr %p, ptr %q, i64 %n) {
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 %n)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}
define i1 @tgt_equal_bytes(ptr %p, ptr %q, i64 %n) {
  %differ = call i32 @bcmp(ptr %p, ptr %q, i64 %n)
  %r = icmp eq i32 %differ, 0
  ret i1 %r
}

; correct
define i1 @src_empty_string(ptr %p) {
  %length = call i64 @strlen(ptr %p)
  %r = icmp eq i64 %length, 0
  ret i1 %r
}
define i1 @tgt_empty_string(ptr %p) {
  %first = load i8, ptr %p
  %r = icmp eq i8 %first, 0
  ret i1 %r
}

; unknown: @memcmp
define i1 @src_ordered_bytes(ptr %p, ptr %q, i64 %n) {
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 %n)
  %r = icmp slt i32 %order, 0
  ret i1 %r
}
define i1 @tgt_ordered_bytes(ptr %p, ptr %q, i64 %n) {
  %differ = call i32 @bcmp(ptr %p, ptr %q, i64 %n)
  %r = icmp slt i32 %differ, 0
  ret i1 %r
}

; correct
define void @src_bundle() {
  call void @f(i8 0) ["tag"()]
  ret void
}
define void @tgt_bundle() {
  call void @f(i8 0) ["tag"()]
  ret void
}

declare ptr @aligned(i64 allocalign)

; correct
define ptr @src_requested_alignment() {
  %p = call ptr @aligned(i64 32)
  ret ptr %p
}
define ptr @tgt_requested_alignment() {
  %p = call align 32 ptr @aligned(i64 32)
  ret ptr %p
}

; wrong: more poisonous
define ptr @src_more_than_requested() {
  %p = call ptr @aligned(i64 32)
  ret ptr %p
}
define ptr @tgt_more_than_requested() {
  %p = call align 64 ptr @aligned(i64 32)
  ret ptr %p
}

; correct
define void @src_aligned_result(ptr sret(i32) %p) {
  store i32 0, ptr %p, align 1
  ret void
}
define void @tgt_aligned_result(ptr sret(i32) %p) {
  store i32 0, ptr %p, align 4
  ret void
}

; wrong: more defined
define void @src_packed_result(ptr sret(i32) align 2 %p) {
  store i32 0, ptr %p, align 1
  ret void
}
define void @tgt_packed_result(ptr sret(i32) align 2 %p) {
  store i32 0, ptr %p, align 4
  ret void
}

; unknown
define void @src_empty_objects() {
  %a = alloca [0 x i8]
  %b = alloca [0 x i8]
  call void @g(ptr %a)
  call void @g(ptr %b)
  ret void
}
define void @tgt_empty_objects() {
  %a = alloca [0 x i8]
  call void @g(ptr %a)
  call void @g(ptr %a)
  ret void
}

; unknown
define <2 x i8> @src_no_lane_is_read(ptr dereferenceable(2) %p, <2 x i1> noundef %mask) {
  %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 2 %p, <2 x i1> %mask, <2 x i8> zeroinitializer)
  ret <2 x i8> %v
}
define <2 x i8> @tgt_no_lane_is_read(ptr dereferenceable(2) %p, <2 x i1> noundef %mask) {
  %all = load <2 x i8>, ptr %p, align 2
  %v = select <2 x i1> %mask, <2 x i8> %all, <2 x i8> zeroinitializer
  ret <2 x i8> %v
}

; unknown
define void @src_allocator_by_pointer(ptr %allocate) {
  %p = call noalias ptr %allocate(i64 4) nounwind allockind("alloc,uninitialized") allocsize(0)
  ret void
}
define void @tgt_allocator_by_pointer(ptr %allocate) {
  ret void
}

declare void @borrows(ptr captures(none)) nounwind
declare void @borrows_two(ptr captures(none), ptr captures(none)) nounwind

; unknown
define void @src_slot_in_argument(ptr noalias writable dereferenceable(2) %out) {
  %t = alloca i16, align 1
  store i16 7, ptr %t, align 1
  call void @borrows(ptr %t)
  %v = load i16, ptr %t, align 1
  store i16 %v, ptr %out, align 1
  ret void
}
define void @tgt_slot_in_argument(ptr noalias writable dereferenceable(2) %out) {
  store i16 7, ptr %out, align 1
  call void @borrows(ptr %out)
  ret void
}

; wrong
define void @src_slot_with_other_contents(ptr noalias writable dereferenceable(1) %out) {
  %t = alloca i8
  store i8 7, ptr %t
  call void @borrows(ptr %t)
  %v = load i8, ptr %t
  store i8 %v, ptr %out
  ret void
}
define void @tgt_slot_with_other_contents(ptr noalias writable dereferenceable(1) %out) {
  store i8 8, ptr %out
  call void @borrows(ptr %out)
  ret void
}

; wrong
define void @src_slot_that_the_callee_reaches(ptr writable dereferenceable(1) %out) {
  %t = alloca i8
  store i8 7, ptr %t
  store i8 7, ptr %out
  call void @borrows(ptr %t)
  %v = load i8, ptr %t
  store i8 %v, ptr %out
  ret void
}
define void @tgt_slot_that_the_callee_reaches(ptr writable dereferenceable(1) %out) {
  store i8 7, ptr %out
  call void @borrows(ptr %out)
  ret void
}

; wrong
define void @src_slot_with_a_known_address(ptr noalias writable dereferenceable(1) %out) {
  %t = alloca i8
  store i8 7, ptr %t
  call void @g(ptr %t) nounwind
  %v = load i8, ptr %t
  store i8 %v, ptr %out
  ret void
}
define void @tgt_slot_with_a_known_address(ptr noalias writable dereferenceable(1) %out) {
  store i8 7, ptr %out
  call void @g(ptr %out) nounwind
  ret void
}

; unknown: other memory in place of a local
define void @src_slot_in_field() {
  %t = alloca i16, align 1
  call void @g(ptr %t)
  ret void
}
define void @tgt_slot_in_field() {
  %whole = alloca [3 x i8]
  %field = getelementptr i8, ptr %whole, i64 1
  call void @g(ptr %field)
  ret void
}

; wrong
define void @src_slot_too_small() {
  %t = alloca i16, align 1
  call void @g(ptr %t)
  ret void
}
define void @tgt_slot_too_small() {
  %whole = alloca [3 x i8]
  %field = getelementptr i8, ptr %whole, i64 2
  call void @g(ptr %field)
  ret void
}

; wrong
define void @src_slot_in_other_argument() {
  %t = alloca i8
  %whole = alloca [2 x i8]
  call void @borrows_two(ptr %t, ptr %whole)
  ret void
}
define void @tgt_slot_in_other_argument() {
  %whole = alloca [2 x i8]
  %field = getelementptr i8, ptr %whole, i64 1
  call void @borrows_two(ptr %field, ptr %whole)
  ret void
}

; correct
define void @src_shared_slot() {
  %first = alloca i8
  %second = alloca i8
  call void @borrows(ptr %first)
  %v = load i8, ptr %first
  store i8 %v, ptr %second
  call void @borrows(ptr %second)
  ret void
}
define void @tgt_shared_slot() {
  %first = alloca i8
  call void @borrows(ptr %first)
  call void @borrows(ptr %first)
  ret void
}

; wrong
define i8 @src_shared_slot_still_read() {
  %first = alloca i8
  %second = alloca i8
  store i8 1, ptr %first
  store i8 1, ptr %second
  call void @borrows(ptr %second)
  %v = load i8, ptr %first
  ret i8 %v
}
define i8 @tgt_shared_slot_still_read() {
  %second = alloca i8
  store i8 1, ptr %second
  call void @borrows(ptr %second)
  %v = load i8, ptr %second
  ret i8 %v
}

declare i64 @fwrite(ptr, i64, i64, ptr)
declare i32 @access(ptr, i32)

; correct
define i64 @src_write_nothing(ptr %p, i64 %size, ptr %file) {
  %r = call i64 @fwrite(ptr %p, i64 %size, i64 0, ptr %file)
  ret i64 %r
}
define i64 @tgt_write_nothing(ptr %p, i64 %size, ptr %file) {
  ret i64 0
}

; correct
define i8 @src_library_only_reads() {
  %name = alloca i8
  store i8 0, ptr %name
  call i32 @access(ptr %name, i32 4)
  %r = load i8, ptr %name
  ret i8 %r
}
define i8 @tgt_library_only_reads() {
  %name = alloca i8
  store i8 0, ptr %name
  call i32 @access(ptr %name, i32 4)
  ret i8 0
}

; correct
define i8 @src_no_side_effect(i8 %x) {
  call void @llvm.sideeffect() memory(none)
  ret i8 %x
}
define i8 @tgt_no_side_effect(i8 %x) {
  ret i8 %x
}

declare void @takes_struct({ ptr }) memory(argmem: readwrite) nounwind willreturn
; correct
define i8 @src_pointer_in_struct(ptr noundef %p) {
  store i8 1, ptr %p
  %s = insertvalue { ptr } poison, ptr %p, 0
  call void @takes_struct({ ptr } %s)
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_pointer_in_struct(ptr noundef %p) {
  store i8 1, ptr %p
  %s = insertvalue { ptr } poison, ptr %p, 0
  call void @takes_struct({ ptr } %s)
  ret i8 1
}

declare void @opens_struct({ ptr }) nounwind willreturn
; wrong
define i8 @src_pointer_in_struct_written(ptr noundef %p) {
  store i8 1, ptr %p
  %s = insertvalue { ptr } poison, ptr %p, 0
  call void @opens_struct({ ptr } %s)
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_pointer_in_struct_written(ptr noundef %p) {
  store i8 1, ptr %p
  %s = insertvalue { ptr } poison, ptr %p, 0
  call void @opens_struct({ ptr } %s)
  ret i8 1
}

declare i8 @first_listed()
declare i8 @second_listed()
; wrong
define i8 @src_other_listed_callee(ptr %f) {
  %r = call i8 %f(), !callees !{ptr @first_listed, ptr @second_listed}
  ret i8 %r
}
define i8 @tgt_other_listed_callee(ptr %f) {
  %r = call i8 @first_listed()
  ret i8 %r
}

; correct
define i8 @src_only_listed_callee(ptr %f) {
  %r = call i8 %f(), !callees !{ptr @first_listed}
  ret i8 %r
}
define i8 @tgt_only_listed_callee(ptr %f) {
  %r = call i8 @first_listed()
  ret i8 %r
}

; correct
define void @src_side_effect_past_store(ptr %p) {
  call void @llvm.sideeffect()
  store i8 0, ptr %p
  ret void
}
define void @tgt_side_effect_past_store(ptr %p) {
  store i8 0, ptr %p
  call void @llvm.sideeffect()
  ret void
}

; wrong: memory
define void @src_side_effect_dropped() {
  call void @llvm.sideeffect()
  call void @llvm.sideeffect()
  ret void
}
define void @tgt_side_effect_dropped() {
  call void @llvm.sideeffect()
  ret void
}

declare void @likely(ptr)

; correct
define void @src_promoted_call(ptr %p, ptr %f) {
  call void %f(ptr %p)
  ret void
}
define void @tgt_promoted_call(ptr %p, ptr %f) {
  %is = icmp eq ptr %f, @likely
  br i1 %is, label %direct, label %other
direct:
  call void @likely(ptr %p)
  ret void
other:
  call void %f(ptr %p)
  ret void
}

; wrong: more defined
define void @src_promoted_call_with_promise(ptr %p, ptr %f) {
  call void %f(ptr %p)
  ret void
}
define void @tgt_promoted_call_with_promise(ptr %p, ptr %f) {
  %is = icmp eq ptr %f, @likely
  br i1 %is, label %direct, label %other
direct:
  call void @likely(ptr readonly %p)
  ret void
other:
  call void %f(ptr %p)
  ret void
}

; correct
define i64 @src_strlen_peeled(ptr %p) {
  %n = call i64 @strlen(ptr %p)
  ret i64 %n
}
define i64 @tgt_strlen_peeled(ptr %p) {
  %c = load i8, ptr %p
  %end = icmp eq i8 %c, 0
  br i1 %end, label %empty, label %more
empty:
  ret i64 0
more:
  %q = getelementptr i8, ptr %p, i64 1
  %m = call i64 @strlen(ptr %q)
  %n = add i64 %m, 1
  ret i64 %n
}

; correct
define i64 @src_strlen_joined(ptr %p) {
  %c = load i8, ptr %p
  %end = icmp eq i8 %c, 0
  br i1 %end, label %empty, label %more
empty:
  ret i64 0
more:
  %q = getelementptr i8, ptr %p, i64 1
  %m = call i64 @strlen(ptr %q)
  %n = add i64 %m, 1
  ret i64 %n
}
define i64 @tgt_strlen_joined(ptr %p) {
  %n = call i64 @strlen(ptr %p)
  ret i64 %n
}

; wrong: Value
define i64 @src_strlen_peeled_miscounted(ptr %p) {
  %n = call i64 @strlen(ptr %p)
  ret i64 %n
}
define i64 @tgt_strlen_peeled_miscounted(ptr %p) {
  %c = load i8, ptr %p
  %end = icmp eq i8 %c, 0
  br i1 %end, label %empty, label %more
empty:
  ret i64 0
more:
  %q = getelementptr i8, ptr %p, i64 1
  %m = call i64 @strlen(ptr %q)
  %n = add i64 %m, 2
  ret i64 %n
}

; wrong
define i64 @src_strlen_skips_the_end(ptr %p) {
  %n = call i64 @strlen(ptr %p)
  ret i64 %n
}
define i64 @tgt_strlen_skips_the_end(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %m = call i64 @strlen(ptr %q)
  %n = add i64 %m, 1
  ret i64 %n
}

; wrong: more defined
define i64 @src_strlen_of_undef_bits() {
  ret i64 1
}
define i64 @tgt_strlen_of_undef_bits() {
  %a = alloca i16
  store i16 0, ptr %a
  %c = or i8 undef, 0
  store i8 %c, ptr %a
  %n = call i64 @strlen(ptr %a)
  ret i64 %n
}
