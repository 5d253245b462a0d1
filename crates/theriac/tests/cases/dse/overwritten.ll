declare void @may_throw() memory(none)
declare void @fill(ptr initializes((0, 1))) nounwind memory(argmem: readwrite)

; The first store is never read.
define void @same_block(ptr %p) {
  store i8 1, ptr %p
  store i8 2, ptr %p
  ret void
}

; The load may read it.
define void @read_between(ptr %p, ptr %q) {
  store i8 1, ptr %p
  %v = load i8, ptr %q
  store i8 %v, ptr %p
  ret void
}

; Each path overwrites it.
define void @both_arms(ptr %p, i1 %c) {
  store i8 1, ptr %p
  br i1 %c, label %a, label %b
a:
  store i8 2, ptr %p
  ret void
b:
  store i16 3, ptr %p
  ret void
}

; One path does not.
define void @one_arm(ptr %p, i1 %c) {
  store i8 1, ptr %p
  br i1 %c, label %a, label %b
a:
  store i8 2, ptr %p
  ret void
b:
  ret void
}

; Two stores cover it together.
define void @in_halves(ptr %p, i16 %w, i8 %v) {
  store i16 %w, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %v, ptr %q
  store i8 %v, ptr %p
  ret void
}

; The caller sees it if the call throws.
define void @seen_on_unwind(ptr %p) {
  store i8 1, ptr %p
  call void @may_throw()
  store i8 2, ptr %p
  ret void
}

; Not here.
define void @dead_on_unwind(ptr dead_on_unwind %p) {
  store i8 1, ptr %p
  call void @may_throw()
  store i8 2, ptr %p
  ret void
}

; Another thread may read it after the release.
define void @published(ptr %p, ptr noalias %flag) {
  store i8 1, ptr %p
  store atomic i8 1, ptr %flag release, align 1
  store i8 2, ptr %p
  ret void
}

; A volatile store stays.
define void @volatile(ptr %p) {
  store volatile i8 1, ptr %p
  store i8 2, ptr %p
  ret void
}

; The callee writes before it reads.
define void @initialized(ptr %p) {
  store i8 1, ptr %p
  call void @fill(ptr %p)
  ret void
}

; The length is unknown, but it is the same.
define void @same_length(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 2, i64 %n, i1 false)
  ret void
}

; The address of the next iteration is another one.
define void @next_iteration(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ 1, %body ]
  %q = getelementptr i8, ptr %p, i64 %i
  store i8 2, ptr %q
  %last = icmp eq i64 %i, 1
  br i1 %last, label %exit, label %body
body:
  store i8 1, ptr %q
  br label %loop
exit:
  ret void
}
