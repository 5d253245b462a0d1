@table = constant [4 x i16] [i16 1, i16 3, i16 5, i16 7]
@g = global i32 0
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @memcmp(ptr, ptr, i64)

; correct
define i32 @src_forward(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_forward(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  ret i32 %x
}

; wrong: Value
define i32 @src_forward_past_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_forward_past_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; wrong: Value
define i16 @src_partial_overlap(ptr %p, ptr %q) {
  %d = icmp ne ptr %p, %q
  call void @llvm.assume(i1 %d)
  store i16 0, ptr %p, align 1
  store i16 -1, ptr %q, align 1
  %r = load i16, ptr %p, align 1
  ret i16 %r
}
define i16 @tgt_partial_overlap(ptr %p, ptr %q) {
  store i16 0, ptr %p, align 1
  store i16 -1, ptr %q, align 1
  ret i16 0
}

; correct
define i8 @src_narrow_load(ptr %p) {
  %w = load i32, ptr %p
  %h = lshr i32 %w, 8
  %r = trunc i32 %h to i8
  ret i8 %r
}
define i8 @tgt_narrow_load(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  %r = load i8, ptr %q
  ret i8 %r
}

; wrong: more defined
define i8 @src_widen_load(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_widen_load(ptr %p) {
  %w = load i16, ptr %p, align 1
  %r = trunc i16 %w to i8
  ret i8 %r
}

; wrong: more defined
define void @src_raise_alignment(ptr %p) {
  store i32 0, ptr %p, align 1
  ret void
}
define void @tgt_raise_alignment(ptr %p) {
  store i32 0, ptr %p, align 4
  ret void
}

; wrong: memory
define void @src_drop_store() {
  store i32 1, ptr @g
  ret void
}
define void @tgt_drop_store() {
  ret void
}

; correct
define i32 @src_promote(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %r = load i32, ptr %a
  ret i32 %r
}
define i32 @tgt_promote(i32 %x) {
  ret i32 %x
}

; correct
define i16 @src_table(i64 %i) {
  %p = getelementptr inbounds i16, ptr @table, i64 %i
  %r = load i16, ptr %p
  ret i16 %r
}
define i16 @tgt_table(i64 %i) {
  %t = trunc i64 %i to i16
  %d = shl i16 %t, 1
  %r = or i16 %d, 1
  ret i16 %r
}

; correct
define ptr @src_join_offsets(ptr %p) {
  %a = getelementptr inbounds i8, ptr %p, i64 4
  %r = getelementptr inbounds i8, ptr %a, i64 -1
  ret ptr %r
}
define ptr @tgt_join_offsets(ptr %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 3
  ret ptr %r
}

; wrong: more poisonous
define ptr @src_add_inbounds(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 3
  ret ptr %r
}
define ptr @tgt_add_inbounds(ptr %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 3
  ret ptr %r
}

; wrong: Value
define ptr @src_equal_address_other_object(ptr noundef %p, ptr noundef %q) {
  %c = icmp eq ptr %p, %q
  %r = select i1 %c, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt_equal_address_other_object(ptr noundef %p, ptr noundef %q) {
  ret ptr %q
}

; correct
define void @src_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 2, i1 false)
  ret void
}
define void @tgt_memset(ptr %p) {
  store i16 257, ptr %p, align 1
  ret void
}

; wrong: memory
define void @src_copy_as_integer(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 2, i1 false)
  ret void
}
define void @tgt_copy_as_integer(ptr %p, ptr %q) {
  %v = load i16, ptr %q, align 1
  store i16 %v, ptr %p, align 1
  ret void
}

; wrong: more defined
define void @src_move_to_copy(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}
define void @tgt_move_to_copy(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}

; wrong: more defined
define i8 @src_use_after_free(ptr %p) {
  %r = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %r
}
define i8 @tgt_use_after_free(ptr %p) {
  call void @free(ptr %p)
  %r = load i8, ptr %p
  ret i8 %r
}

; correct
define i8 @src_heap_to_register() {
  %p = call ptr @malloc(i64 1)
  store i8 5, ptr %p
  %r = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %r
}
define i8 @tgt_heap_to_register() {
  ret i8 5
}

; wrong: more defined
define void @src_store_after_lifetime() {
  ret void
}
define void @tgt_store_after_lifetime() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  store i8 0, ptr %a
  ret void
}

; wrong: more defined
define void @src_compare_unwritten() {
  %a = alloca i8
  %r = call i32 @memcmp(ptr %a, ptr %a, i64 1)
  ret void
}
define void @tgt_compare_unwritten() {
  unreachable
}

; unknown: atomic operations or fences differ
define i8 @src_exchange(ptr %p) {
  %r = atomicrmw and ptr %p, i8 -1 monotonic
  ret i8 %r
}
define i8 @tgt_exchange(ptr %p) {
  %r = load atomic i8, ptr %p monotonic, align 1
  ret i8 %r
}

; wrong
define void @src_drop_volatile(ptr %p) {
  %r = load volatile i8, ptr %p
  ret void
}
define void @tgt_drop_volatile(ptr %p) {
  ret void
}

; unknown
define i8 @src_round_trip(ptr noundef %p) {
  %address = ptrtoint ptr %p to i64
  %q = inttoptr i64 %address to ptr
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_round_trip(ptr noundef %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

@large = global [17 x i8] zeroinitializer
@replaceable = weak global [17 x i8] zeroinitializer

; correct
define i8 @src_large_variable() {
  %v = load i8, ptr @large
  ret i8 %v
}
define i8 @tgt_large_variable() {
  %v = load i8, ptr @large, align 16
  ret i8 %v
}

; wrong: more defined
define i8 @src_replaceable_variable() {
  %v = load i8, ptr @replaceable
  ret i8 %v
}
define i8 @tgt_replaceable_variable() {
  %v = load i8, ptr @replaceable, align 16
  ret i8 %v
}

; correct
define i1 @src_global_where_null_is_valid() null_pointer_is_valid {
  %r = icmp eq ptr @large, null
  ret i1 %r
}
define i1 @tgt_global_where_null_is_valid() null_pointer_is_valid {
  ret i1 false
}

; correct
define i1 @src_local_where_null_is_valid() null_pointer_is_valid {
  %slot = alloca i8
  %r = icmp eq ptr %slot, null
  ret i1 %r
}
define i1 @tgt_local_where_null_is_valid() null_pointer_is_valid {
  ret i1 false
}

; correct
define ptr @src_lane_stride(ptr %p) {
  %q = getelementptr <4 x i24>, ptr %p, i64 0, i64 1
  ret ptr %q
}
define ptr @tgt_lane_stride(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 3
  ret ptr %q
}

; wrong
define ptr @src_padded_lane_stride(ptr %p) {
  %q = getelementptr <4 x i24>, ptr %p, i64 0, i64 1
  ret ptr %q
}
define ptr @tgt_padded_lane_stride(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  ret ptr %q
}

; correct
define i8 @src_memcmp_of_unwritten_byte(ptr %p) {
  %a = alloca i16
  store i8 7, ptr %a
  %r = call i32 @memcmp(ptr %a, ptr %p, i64 2)
  ret i8 1
}
define i8 @tgt_memcmp_of_unwritten_byte(ptr %p) {
  ret i8 1
}

; wrong: Value
define i8 @src_memcmp_of_unwritten_byte_is_defined() {
  %a = alloca i16
  %b = alloca i16
  store i8 7, ptr %a
  store i16 7, ptr %b
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 2)
  ret i8 1
}
define i8 @tgt_memcmp_of_unwritten_byte_is_defined() {
  ret i8 2
}

; wrong: memory
define void @src_byte_of_pointer_as_integer(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 1, i1 false)
  ret void
}
define void @tgt_byte_of_pointer_as_integer(ptr %to, ptr %from) {
  %v = load i8, ptr %from
  store i8 %v, ptr %to
  ret void
}

; correct
define void @src_integer_as_copied_byte(ptr %to, ptr %from) {
  %v = load i8, ptr %from
  store i8 %v, ptr %to
  ret void
}
define void @tgt_integer_as_copied_byte(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 1, i1 false)
  ret void
}

; wrong: more defined
define i1 @src_allocas_in_turn() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  %same = icmp eq ptr %a, %b
  ret i1 %same
}
define i1 @tgt_allocas_in_turn() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  %same = icmp eq ptr %a, %b
  %other = xor i1 %same, true
  call void @llvm.assume(i1 %other)
  ret i1 %same
}

; correct
define i1 @src_allocas_at_once() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  %same = icmp eq ptr %a, %b
  ret i1 %same
}
define i1 @tgt_allocas_at_once() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  %same = icmp eq ptr %a, %b
  %other = xor i1 %same, true
  call void @llvm.assume(i1 %other)
  ret i1 %same
}

; correct
define i8 @src_allocation_fails_on_both_sides() {
  %m = call ptr @malloc(i64 1)
  %fails = icmp eq ptr %m, null
  %r = select i1 %fails, i8 1, i8 0
  ret i8 %r
}
define i8 @tgt_allocation_fails_on_both_sides() {
  %m = call ptr @malloc(i64 1)
  %fails = icmp eq ptr %m, null
  %r = zext i1 %fails to i8
  ret i8 %r
}

; wrong: Value
define i8 @src_allocation_need_not_fail() {
  %m = call ptr @malloc(i64 1)
  %fails = icmp eq ptr %m, null
  %r = select i1 %fails, i8 1, i8 0
  ret i8 %r
}
define i8 @tgt_allocation_need_not_fail() {
  %m = call ptr @malloc(i64 1)
  %fails = icmp eq ptr %m, null
  ret i8 1
}

; correct
define i16 @src_constant_through_equal_pointer(ptr %p) {
  %is = icmp eq ptr %p, @table
  call void @llvm.assume(i1 %is)
  %v = load i16, ptr %p
  ret i16 %v
}
define i16 @tgt_constant_through_equal_pointer(ptr %p) {
  ret i16 1
}

; wrong: Value
define i16 @src_other_element_through_equal_pointer(ptr %p) {
  %is = icmp eq ptr %p, @table
  call void @llvm.assume(i1 %is)
  %v = load i16, ptr %p
  ret i16 %v
}
define i16 @tgt_other_element_through_equal_pointer(ptr %p) {
  ret i16 3
}

; wrong
define i16 @src_variable_through_equal_pointer(ptr %p) {
  %is = icmp eq ptr %p, @g
  call void @llvm.assume(i1 %is)
  %v = load i16, ptr %p
  ret i16 %v
}
define i16 @tgt_variable_through_equal_pointer(ptr %p) {
  ret i16 0
}

; correct
define i5 @src_load_after_other_odd_type(ptr %p) {
  store i6 9, ptr %p
  %v = load i5, ptr %p
  ret i5 %v
}
define i5 @tgt_load_after_other_odd_type(ptr %p) {
  store i6 9, ptr %p
  ret i5 4
}

; wrong: Value
define i5 @src_load_after_same_odd_type(ptr %p) {
  store i5 9, ptr %p
  %v = load i5, ptr %p
  ret i5 %v
}
define i5 @tgt_load_after_same_odd_type(ptr %p) {
  store i5 9, ptr %p
  ret i5 4
}

@no_flags = constant [4 x i1] zeroinitializer

; wrong
define i1 @src_zeros_have_any_type(i32 noundef %x) {
  %flag = load i1, ptr @no_flags
  ret i1 %flag
}
define i1 @tgt_zeros_have_any_type(i32 noundef %x) {
  %is = icmp eq i32 %x, 77777
  ret i1 %is
}
