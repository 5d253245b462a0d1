target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@word = constant [6 x i8] c"tonic\00"
@two_words = constant [6 x i8] c"ab\00cd\00"
@runs = constant [4 x i8] c"xxyy"
@letter = constant [2 x i8] c"q\00"
@wide = constant [3 x i32] [i32 256, i32 65, i32 0]
@as_text = constant [3 x i8] c"%s\00"
@as_byte = constant [3 x i8] c"%c\00"

declare i64 @strlen(ptr)
declare i64 @wcslen(ptr)
declare i64 @strnlen(ptr, i64)
declare i32 @strcmp(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @strstr(ptr, ptr)
declare ptr @memchr(ptr, i32, i64)
declare ptr @memrchr(ptr, i32, i64)
declare ptr @strcat(ptr, ptr)
declare ptr @strcpy(ptr, ptr)
declare ptr @stpncpy(ptr, ptr, i64)
declare i64 @strlcpy(ptr, ptr, i64)
declare ptr @memccpy(ptr, ptr, i32, i64)
declare ptr @__strncpy_chk(ptr, ptr, i64, i64)
declare ptr @__strncat_chk(ptr, ptr, i64, i64)
declare i32 @__snprintf_chk(ptr, i64, i32, i64, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)

define i64 @length_of_a_suffix(i64 %i) {
  %p = getelementptr i8, ptr @word, i64 %i
  %r = call i64 @strlen(ptr %p)
  ret i64 %r
}

define i64 @length_past_a_terminator_stays(i64 %i) {
  %p = getelementptr i8, ptr @two_words, i64 %i
  %r = call i64 @strlen(ptr %p)
  ret i64 %r
}

define i64 @wide_length() {
  %r = call i64 @wcslen(ptr @wide)
  ret i64 %r
}

define i64 @length_up_to_one(ptr %p) {
  %r = call i64 @strnlen(ptr %p, i64 1)
  ret i64 %r
}

define i1 @compared_as_memory(ptr dereferenceable(6) %p) nofree nosync {
  %order = call i32 @strcmp(ptr %p, ptr @word)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}

define i1 @short_buffer_is_compared_as_text(ptr dereferenceable(5) %p) nofree nosync {
  %order = call i32 @strcmp(ptr %p, ptr @word)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}

define i32 @compared_bytes_are_marked(ptr %p, ptr %q) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 3)
  ret i32 %r
}

define i32 @nothing_may_be_compared(ptr %p, ptr %q, i64 %n) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 %n)
  ret i32 %r
}

define ptr @copied_bytes_are_marked(ptr %p, ptr %q) {
  %r = call ptr @strcpy(ptr %p, ptr %q)
  ret ptr %r
}

define ptr @end_of_text(ptr %p) {
  %r = call ptr @strchr(ptr %p, i32 0)
  ret ptr %r
}

define i1 @starts_with(ptr %p, i32 %c) {
  %at = call ptr @strchr(ptr %p, i32 %c)
  %r = icmp eq ptr %at, %p
  ret i1 %r
}

define ptr @search_of_a_constant(i32 %c) {
  %r = call ptr @strchr(ptr @word, i32 %c)
  ret ptr %r
}

define ptr @search_for_one_letter(ptr %p) {
  %r = call ptr @strstr(ptr %p, ptr @letter)
  ret ptr %r
}

define ptr @search_up_to_a_limit(i64 %n) {
  %r = call ptr @memchr(ptr @word, i32 110, i64 %n)
  ret ptr %r
}

define ptr @last_of_several_stays(i64 %n) {
  %r = call ptr @memrchr(ptr @runs, i32 120, i64 %n)
  ret ptr %r
}

define ptr @search_of_two_values(i32 noundef %c) {
  %r = call ptr @memrchr(ptr @runs, i32 %c, i64 4)
  ret ptr %r
}

define ptr @appended(ptr %p) {
  %r = tail call ptr @strcat(ptr %p, ptr @word)
  ret ptr %r
}

define ptr @one_byte_copied(ptr %p, ptr %q) {
  %r = call ptr @stpncpy(ptr %p, ptr %q, i64 1)
  ret ptr %r
}

define i64 @truncated_copy(ptr %p) {
  %r = call i64 @strlcpy(ptr %p, ptr @word, i64 4)
  ret i64 %r
}

define ptr @copied_until_a_match(ptr %p) {
  %r = call ptr @memccpy(ptr %p, ptr @word, i32 110, i64 6)
  ret ptr %r
}

define ptr @check_that_passes(ptr %p, ptr %q) {
  %r = call ptr @__strncpy_chk(ptr %p, ptr %q, i64 8, i64 8)
  ret ptr %r
}

define ptr @check_that_may_fail_stays(ptr %p, ptr %q) {
  %r = call ptr @__strncat_chk(ptr %p, ptr %q, i64 8, i64 8)
  ret ptr %r
}

define i32 @printed_without_a_check(ptr %p, ptr %format, double %x) {
  %r = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %p, i64 8, i32 0, i64 9, ptr %format, double %x)
  ret i32 %r
}

define i32 @checked_format_stays(ptr %p, ptr %format) {
  %r = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %p, i64 8, i32 1, i64 9, ptr %format)
  ret i32 %r
}

define i32 @printed_in_part(ptr %p) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %p, i64 4, ptr @as_text, ptr @word)
  ret i32 %r
}

define i32 @byte_printed(ptr %p, i32 %c) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @as_byte, i32 %c)
  ret i32 %r
}

define void @printed_to_a_stream(ptr %stream, ptr %p, i32 %c) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @word)
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @as_text, ptr %p)
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @as_byte, i32 %c)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
