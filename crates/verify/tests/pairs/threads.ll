; Other threads see atomics, fences and every store.
declare void @unknown()

; correct
define i16 @src_kept(ptr %lock, ptr %data, i16 %x) {
  %old = cmpxchg ptr %lock, i16 0, i16 1 acquire monotonic
  %won = extractvalue { i16, i1 } %old, 1
  %twice = mul i16 %x, 2
  store i16 %twice, ptr %data
  store atomic i16 0, ptr %lock release, align 2
  %r = zext i1 %won to i16
  ret i16 %r
}
define i16 @tgt_kept(ptr %lock, ptr %data, i16 %x) {
  %old = cmpxchg ptr %lock, i16 0, i16 1 acquire monotonic
  %seen = extractvalue { i16, i1 } %old, 0
  %won = icmp eq i16 %seen, 0
  %twice = shl i16 %x, 1
  store i16 %twice, ptr %data
  store atomic i16 0, ptr %lock release, align 2
  %r = zext i1 %won to i16
  ret i16 %r
}

; unknown: atomic operations or fences differ
define i8 @src_weakened(ptr %p) {
  %v = load atomic i8, ptr %p acquire, align 1
  ret i8 %v
}
define i8 @tgt_weakened(ptr %p) {
  %v = load atomic i8, ptr %p monotonic, align 1
  ret i8 %v
}

; unknown: atomic operations or fences differ
define i8 @src_made_plain(ptr %p) {
  %v = load atomic i8, ptr %p unordered, align 1
  ret i8 %v
}
define i8 @tgt_made_plain(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

; unknown: atomic operations or fences differ
define void @src_failure_weakened(ptr %p) {
  %v = cmpxchg ptr %p, i8 0, i8 1 seq_cst seq_cst
  ret void
}
define void @tgt_failure_weakened(ptr %p) {
  %v = cmpxchg ptr %p, i8 0, i8 1 seq_cst monotonic
  ret void
}

; unknown: atomic operations or fences differ
define void @src_scope_narrowed() {
  fence acq_rel
  ret void
}
define void @tgt_scope_narrowed() {
  fence syncscope("singlethread") acq_rel
  ret void
}

; unknown: atomic operations or fences differ
define i8 @src_repeated(ptr %p) {
  %v = load atomic i8, ptr %p monotonic, align 1, !noundef !{}
  %r = sub i8 %v, %v
  ret i8 %r
}
define i8 @tgt_repeated(ptr %p) {
  %v = load atomic i8, ptr %p monotonic, align 1, !noundef !{}
  %w = load atomic i8, ptr %p monotonic, align 1, !noundef !{}
  %r = sub i8 %v, %w
  ret i8 %r
}

; unknown: atomic operations or fences differ
define void @src_split(ptr %p) {
  store atomic i16 0, ptr %p monotonic, align 2
  ret void
}
define void @tgt_split(ptr %p) {
  store atomic i8 0, ptr %p monotonic, align 2
  %q = getelementptr i8, ptr %p, i64 1
  store atomic i8 0, ptr %q monotonic, align 1
  ret void
}

; unknown
define void @src_store_sunk(ptr %p) {
  store i8 1, ptr %p
  fence release
  ret void
}
define void @tgt_store_sunk(ptr %p) {
  fence release
  store i8 1, ptr %p
  ret void
}

; unknown: atomic operations or fences differ
define i8 @src_load_sunk(ptr %p) {
  %v = load i8, ptr %p
  fence release
  ret i8 %v
}
define i8 @tgt_load_sunk(ptr %p) {
  fence release
  %v = load i8, ptr %p
  ret i8 %v
}

; unknown: atomic operations or fences differ
define i8 @src_plain_reread(ptr %p) {
  store atomic i8 3, ptr %p monotonic, align 1
  ret i8 3
}
define i8 @tgt_plain_reread(ptr %p) {
  store atomic i8 3, ptr %p monotonic, align 1
  %v = load i8, ptr %p
  ret i8 %v
}

; correct
define i8 @src_across_relaxed(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 5, ptr %q
  %old = atomicrmw add ptr %p, i8 1 monotonic
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_across_relaxed(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 5, ptr %q
  %old = atomicrmw add ptr %p, i8 1 monotonic
  ret i8 5
}

; correct
define i8 @src_private_atomic(i8 %x) {
  %p = alloca i8
  store atomic i8 %x, ptr %p seq_cst, align 1
  %v = load atomic i8, ptr %p seq_cst, align 1
  ret i8 %v
}
define i8 @tgt_private_atomic(i8 %x) {
  ret i8 %x
}

; unknown: atomic operations or fences differ
define i8 @src_published_local(ptr %box) {
  %p = alloca i8
  store i8 1, ptr %p
  store atomic ptr %p, ptr %box release, align 8
  fence acquire
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_published_local(ptr %box) {
  %p = alloca i8
  store i8 1, ptr %p
  store atomic ptr %p, ptr %box release, align 8
  fence acquire
  ret i8 1
}

; wrong: Mismatch in memory
define void @src_other_operand(ptr %p, i32 noundef %x) {
  %v = atomicrmw add ptr %p, i32 %x seq_cst
  ret void
}
define void @tgt_other_operand(ptr %p, i32 noundef %x) {
  %is = icmp eq i32 %x, 918273
  %y = select i1 %is, i32 0, i32 %x
  %v = atomicrmw add ptr %p, i32 %y seq_cst
  ret void
}

; unknown: may race
define void @src_store_widened(ptr %p) {
  %old = load <2 x ptr>, ptr %p, !noundef !{}
  store ptr null, ptr %p
  ret void
}
define void @tgt_store_widened(ptr %p) {
  %old = load <2 x ptr>, ptr %p, !noundef !{}
  %new = insertelement <2 x ptr> %old, ptr null, i32 0
  store <2 x ptr> %new, ptr %p
  ret void
}

; unknown: may race
define void @src_store_before_call(ptr %p) {
  %old = load i8, ptr %p
  store i8 1, ptr @flag
  %seen = load ptr, ptr @slot, !noundef !{}
  call void @unknown()
  store ptr null, ptr @slot
  ret void
}
define void @tgt_store_before_call(ptr %p) {
  %old = load i8, ptr %p
  store i8 1, ptr @flag
  %seen = load ptr, ptr @slot, !noundef !{}
  store ptr %seen, ptr @slot
  call void @unknown()
  store ptr null, ptr @slot
  ret void
}

; correct
define void @src_store_to_writable(ptr noalias writable align 8 dereferenceable(8) %p, i1 noundef %c) {
  %old = load ptr, ptr %p, !noundef !{}
  br i1 %c, label %set, label %end
set:
  store ptr null, ptr %p
  br label %end
end:
  ret void
}
define void @tgt_store_to_writable(ptr noalias writable align 8 dereferenceable(8) %p, i1 noundef %c) {
  %old = load ptr, ptr %p, !noundef !{}
  %new = select i1 %c, ptr null, ptr %old
  store ptr %new, ptr %p
  ret void
}

; correct
define void @src_stores_merged(ptr %p) {
  store i8 1, ptr %p, align 2
  %q = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %q
  ret void
}
define void @tgt_stores_merged(ptr %p) {
  store i16 1, ptr %p
  ret void
}

@flag = global i8 0
@slot = global ptr null
