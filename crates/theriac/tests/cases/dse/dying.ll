declare void @read(ptr captures(none)) memory(argmem: read) nounwind
declare void @write(ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @free(ptr)
declare noalias ptr @malloc(i64)

; The stack dies with the function.
define void @on_return() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @read(ptr %a)
  store i8 2, ptr %a
  ret void
}

; The second lifetime does not see the first.
define void @at_lifetime_end() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @read(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}

; Once the copy is gone, so is the store to its source.
define void @chain_of_copies() {
  %a = alloca i8
  %b = alloca i8
  store i8 1, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 1, i1 false)
  ret void
}

; Nothing reads freed memory.
define void @freed(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %q
  call void @free(ptr %p)
  ret void
}

; The caller gets this object.
define ptr @returned() {
  %p = call ptr @malloc(i64 1)
  store i8 1, ptr %p
  ret ptr %p
}

; The caller has promised not to look.
define void @dead_on_return(ptr dead_on_return %p) {
  store i8 1, ptr %p
  ret void
}

; The call only writes what dies.
define void @writing_call() {
  %a = alloca i8
  call void @write(ptr %a)
  ret void
}

; The object escapes only on a path that ends.
define i8 @captured_on_other_path(ptr %slot, i1 %c) {
  %a = alloca i8
  br i1 %c, label %cold, label %hot
cold:
  store ptr %a, ptr %slot
  ret i8 0
hot:
  store i8 1, ptr %a
  %p = load ptr, ptr %slot
  %v = load i8, ptr %p
  ret i8 %v
}
