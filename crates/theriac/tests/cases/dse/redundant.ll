declare noalias ptr @calloc(i64, i64)
declare noalias ptr @malloc(i64)

; The memory holds the value already.
define void @stored_back(ptr %p) {
  %v = load i8, ptr %p
  store i8 %v, ptr %p
  ret void
}

; Not after a store that may change it.
define void @restored(ptr %p, ptr %q) {
  %v = load i8, ptr %p
  store i8 0, ptr %q
  store i8 %v, ptr %p
  ret void
}

; The `memset` wrote these zeros.
define void @within_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  %q = getelementptr i8, ptr %p, i64 2
  store i16 0, ptr %q, align 1
  ret void
}

; So did the allocator.
define ptr @after_calloc() {
  %p = call ptr @calloc(i64 1, i64 2)
  store i8 0, ptr %p
  ret ptr %p
}

; The branch has shown that the value is there.
define void @after_test(ptr %p) {
  %v = load i8, ptr %p
  %c = icmp eq i8 %v, 7
  br i1 %c, label %a, label %b
a:
  store i8 7, ptr %p
  ret void
b:
  ret void
}

; Equal pointers may differ in provenance.
define void @after_pointer_test(ptr %p, ptr %q) {
  %v = load ptr, ptr %p
  %c = icmp eq ptr %v, %q
  br i1 %c, label %a, label %b
a:
  store ptr %q, ptr %p
  ret void
b:
  ret void
}

; The allocator can do the zeroing.
define ptr @into_calloc() {
  %p = call ptr @malloc(i64 4)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret ptr %p
}

; The first store does not zero the padding.
define i8 @keeps_a_store_to_padding(ptr %p) {
  store { i8, i16 } zeroinitializer, ptr %p
  %padding = getelementptr i8, ptr %p, i64 1
  %old = load i8, ptr %padding
  store i8 0, ptr %padding
  ret i8 %old
}
