target triple = "x86_64-unknown-linux-gnu"

declare ptr @calloc(i64, i64)
declare ptr @aligned_alloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @strcpy(ptr, ptr)
declare i32 @printf(ptr, ...)
declare i64 @write(i32, ptr, i64)
declare double @frexp(double, ptr)
declare float @floorf(float)

; What a declaration already says stays.
declare double @sqrt(double) memory(none)
declare i32 @puts(ptr readnone)
declare void @abort() hot

; These are not the library's functions.
declare i32 @strlen(i32)
declare i32 @strcmp(ptr, ptr) nobuiltin
declare i32 @atoi(ptr) "no-builtin-atoi"
declare fastcc ptr @strdup(ptr)

; Some attributes follow from others.
declare i32 @lookup(ptr) willreturn memory(read)
declare i32 @vote(i1) convergent memory(none)

define ptr @malloc(i64 %size) {
  ret ptr null
}
