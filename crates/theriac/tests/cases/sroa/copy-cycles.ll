; Two allocas are copied into each other, as the accumulator of a fold is.

; Nothing reads the padding.
define i8 @closed(ptr %p, ptr %q, i1 %keep, i1 %again, i8 %x) {
entry:
  %acc = alloca [4 x i8]
  %new = alloca [4 x i8]
  store i8 0, ptr %acc
  br label %loop
loop:
  br i1 %keep, label %copy, label %replace
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %acc, i64 4, i1 false)
  br label %latch
replace:
  store i8 %x, ptr %new
  br label %latch
latch:
  call void @llvm.memcpy.p0.p0.i64(ptr %acc, ptr %new, i64 4, i1 false)
  br i1 %again, label %loop, label %done
done:
  %r = load i8, ptr %acc
  ret i8 %r
}

; Anyone may read the result, but each writer stores an i16.
define i16 @same_writers(ptr %p, ptr %q, i1 %keep, i1 %again, i8 %x) {
entry:
  %acc = alloca [4 x i8]
  %new = alloca [4 x i8]
  store i16 0, ptr %acc
  br label %loop
loop:
  br i1 %keep, label %copy, label %replace
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %acc, i64 4, i1 false)
  br label %latch
replace:
  store i16 7, ptr %new
  br label %latch
latch:
  call void @llvm.memcpy.p0.p0.i64(ptr %acc, ptr %new, i64 4, i1 false)
  br i1 %again, label %loop, label %done
done:
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %acc, i64 4, i1 false)
  %r = load i16, ptr %acc
  ret i16 %r
}

; The first value may be anything, but each reader loads an i16.
define i16 @same_readers(ptr %p, ptr %q, i1 %keep, i1 %again, i8 %x) {
entry:
  %acc = alloca [4 x i8]
  %new = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %acc, ptr %p, i64 4, i1 false)
  br label %loop
loop:
  br i1 %keep, label %copy, label %replace
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %acc, i64 4, i1 false)
  br label %latch
replace:
  store i16 7, ptr %new
  br label %latch
latch:
  call void @llvm.memcpy.p0.p0.i64(ptr %acc, ptr %new, i64 4, i1 false)
  br i1 %again, label %loop, label %done
done:
  %r = load i16, ptr %acc
  ret i16 %r
}

; One poison byte of the source must not spread in the copy.
define i16 @keeps_bytes_that_pass_through(ptr %p, ptr %q, i1 %keep, i1 %again, i8 %x) {
entry:
  %acc = alloca [4 x i8]
  %new = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %acc, ptr %p, i64 4, i1 false)
  br label %loop
loop:
  br i1 %keep, label %copy, label %replace
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %acc, i64 4, i1 false)
  br label %latch
replace:
  store i16 7, ptr %new
  br label %latch
latch:
  call void @llvm.memcpy.p0.p0.i64(ptr %acc, ptr %new, i64 4, i1 false)
  br i1 %again, label %loop, label %done
done:
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %acc, i64 4, i1 false)
  %r = load i16, ptr %acc
  ret i16 %r
}

; The narrow store may replace the one byte that is poison.
define i16 @keeps_bytes_that_are_partly_replaced(ptr %p, ptr %q, i1 %keep, i1 %again, i8 %x) {
entry:
  %acc = alloca [4 x i8]
  %new = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %acc, ptr %p, i64 4, i1 false)
  br label %loop
loop:
  br i1 %keep, label %copy, label %replace
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %acc, i64 4, i1 false)
  br label %latch
replace:
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %acc, i64 4, i1 false)
  store i8 %x, ptr %new
  br label %latch
latch:
  call void @llvm.memcpy.p0.p0.i64(ptr %acc, ptr %new, i64 4, i1 false)
  br i1 %again, label %loop, label %done
done:
  %r = load i16, ptr %acc
  ret i16 %r
}
