; A volatile access may use any address, and says nothing about memory.
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; correct
define i8 @src_device_kept(i8 %x) {
  %y = add i8 %x, %x
  store volatile i8 %y, ptr inttoptr (i64 4096 to ptr)
  %v = load volatile i8, ptr null
  ret i8 %v
}
define i8 @tgt_device_kept(i8 %x) {
  %y = shl i8 %x, 1
  store volatile i8 %y, ptr inttoptr (i64 4096 to ptr)
  %v = load volatile i8, ptr null
  ret i8 %v
}

; wrong: Mismatch in memory
define void @src_load_of_null_dropped() {
  %v = load volatile i8, ptr null
  ret void
}
define void @tgt_load_of_null_dropped() {
  ret void
}

; wrong: Value mismatch
define i1 @src_proves_not_null(ptr %p) {
  %v = load volatile i8, ptr %p
  %r = icmp eq ptr %p, null
  ret i1 %r
}
define i1 @tgt_proves_not_null(ptr %p) {
  %v = load volatile i8, ptr %p
  ret i1 false
}

; wrong: Source is more defined
define i8 @src_division_hoisted(ptr %p, i8 noundef %x) {
  store volatile i8 0, ptr %p
  %r = udiv i8 7, %x
  ret i8 %r
}
define i8 @tgt_division_hoisted(ptr %p, i8 noundef %x) {
  %r = udiv i8 7, %x
  store volatile i8 0, ptr %p
  ret i8 %r
}

; correct
define i8 @src_division_above_load(ptr %p, i8 noundef %x) {
  %v = load volatile i8, ptr %p
  %r = udiv i8 7, %x
  ret i8 %r
}
define i8 @tgt_division_above_load(ptr %p, i8 noundef %x) {
  %r = udiv i8 7, %x
  %v = load volatile i8, ptr %p
  ret i8 %r
}

; wrong: Mismatch in memory
define i32 @src_float_to_integer(ptr %p) {
  %v = load volatile float, ptr %p
  %r = bitcast float %v to i32
  ret i32 %r
}
define i32 @tgt_float_to_integer(ptr %p) {
  %r = load volatile i32, ptr %p
  ret i32 %r
}

; unknown: volatile accesses differ
define i8 @src_forwarded(ptr %p) {
  store volatile i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_forwarded(ptr %p) {
  store volatile i8 1, ptr %p
  ret i8 1
}

; wrong
define i8 @src_store_before_dropped(ptr %p) {
  store i8 77, ptr %p
  %v = load volatile i8, ptr %p
  store i8 2, ptr %p
  ret i8 %v
}
define i8 @tgt_store_before_dropped(ptr %p) {
  %v = load volatile i8, ptr %p
  store i8 2, ptr %p
  ret i8 %v
}

; correct
define i8 @src_local_kept(i8 %x) {
  %p = alloca i8
  %y = or i8 %x, 0
  store volatile i8 %y, ptr %p
  %v = load volatile i8, ptr %p
  ret i8 %v
}
define i8 @tgt_local_kept(i8 %x) {
  %p = alloca i8
  store volatile i8 %x, ptr %p
  %v = load volatile i8, ptr %p
  ret i8 %v
}

; wrong: Value mismatch
define i8 @src_pointer_through_local() {
  %a = alloca i8
  %p = alloca ptr
  store i8 0, ptr %a
  store volatile ptr %a, ptr %p
  %q = load volatile ptr, ptr %p
  store i8 1, ptr %q
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_pointer_through_local() {
  %a = alloca i8
  %p = alloca ptr
  store i8 0, ptr %a
  store volatile ptr %a, ptr %p
  %q = load volatile ptr, ptr %p
  store i8 1, ptr %q
  ret i8 0
}

; unknown
define void @src_copy_proves_safe(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 true)
  ret void
}
define void @tgt_copy_proves_safe(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 true)
  %v = load i8, ptr %q
  ret void
}

; correct
define i8 @src_atomic_kept(ptr %p) {
  %v = atomicrmw volatile or ptr %p, i8 1 seq_cst
  %r = add i8 %v, 0
  ret i8 %r
}
define i8 @tgt_atomic_kept(ptr %p) {
  %v = atomicrmw volatile or ptr %p, i8 1 seq_cst
  ret i8 %v
}
