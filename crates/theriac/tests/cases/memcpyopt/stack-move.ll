target datalayout = "p:16:16"

; The source is not needed after the copy.
define i8 @moved(i8 %v) {
  %a = alloca i8
  %b = alloca i8, align 2
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  store i8 %v, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 1, i1 false)
  call void @llvm.lifetime.end.p0(ptr %a)
  %r = load i8, ptr %b
  call void @llvm.lifetime.end.p0(ptr %b)
  ret i8 %r
}

; The copy must keep the old value.
define i8 @source_changed(i8 %v) {
  %a = alloca i8
  %b = alloca i8, align 2
  store i8 %v, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 1, i1 false)
  store i8 0, ptr %a
  %r = load i8, ptr %b
  ret i8 %r
}

; The source must keep it.
define i8 @copy_changed(i8 %v) {
  %a = alloca i8
  %b = alloca i8, align 2
  store i8 %v, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 1, i1 false)
  store i8 0, ptr %b
  %r = load i8, ptr %a
  ret i8 %r
}

; Two objects have two addresses.
define i1 @compared(i8 %v) {
  %a = alloca i8
  %b = alloca i8, align 2
  store i8 %v, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 1, i1 false)
  %r = icmp eq ptr %a, %b
  ret i1 %r
}

; On the other path the destination keeps its own value.
define i8 @copied_on_one_path(i8 %v, i1 %c) {
  %a = alloca i8
  %b = alloca i8, align 2
  store i8 7, ptr %b
  store i8 %v, ptr %a
  br i1 %c, label %copy, label %join
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 1, i1 false)
  br label %join
join:
  %r = load i8, ptr %b
  ret i8 %r
}

; Each iteration has its own lifetime, which spans those of both.
define i8 @in_loop(i1 noundef %c) {
  %a = alloca i8
  %b = alloca i8, align 2
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 1, i1 false)
  call void @llvm.lifetime.end.p0(ptr %a)
  %r = load i8, ptr %b
  call void @llvm.lifetime.end.p0(ptr %b)
  br i1 %c, label %loop, label %exit
exit:
  ret i8 %r
}
