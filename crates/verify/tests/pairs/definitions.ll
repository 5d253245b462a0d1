; Only an exact definition says what a global is, and only the library is the library.
@declared = external global i8
@replaceable = weak global i8 0
@replaceable_too = weak global i8 0
@exact = global i8 0
@word = constant [3 x i8] c"hi\00"
declare i64 @strlen(ptr)
declare i16 @abs(i16)

define internal i32 @strcmp(ptr %a, ptr %b) {
  ret i32 9
}

define i8 @doubled(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}

define weak i8 @perhaps_doubled(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}

; wrong
define i8 @src_declared_size(i64 noundef %i) {
  %p = getelementptr i8, ptr @declared, i64 %i
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_declared_size(i64 noundef %i) {
  %v = load i8, ptr @declared
  ret i8 %v
}

; wrong
define i8 @src_replaceable_size(i64 noundef %i) {
  %p = getelementptr i8, ptr @replaceable, i64 %i
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_replaceable_size(i64 noundef %i) {
  %v = load i8, ptr @replaceable
  ret i8 %v
}

; correct
define i8 @src_exact_size(i64 noundef %i) {
  %p = getelementptr i8, ptr @exact, i64 %i
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_exact_size(i64 noundef %i) {
  %v = load i8, ptr @exact
  ret i8 %v
}

; wrong: Value mismatch
define i1 @src_replaceable_addresses() {
  %r = icmp eq ptr @replaceable, @replaceable_too
  ret i1 %r
}
define i1 @tgt_replaceable_addresses() {
  ret i1 false
}

; correct
define i64 @src_library() {
  %r = call i64 @strlen(ptr @word)
  ret i64 %r
}
define i64 @tgt_library() {
  ret i64 2
}

; wrong
define i64 @src_opted_out() "no-builtin-strlen" {
  %r = call i64 @strlen(ptr @word)
  ret i64 %r
}
define i64 @tgt_opted_out() "no-builtin-strlen" {
  ret i64 2
}

; wrong
define i16 @src_other_prototype() {
  %r = call i16 @abs(i16 -1)
  ret i16 %r
}
define i16 @tgt_other_prototype() {
  ret i16 1
}

; wrong: Value mismatch
define i32 @src_own_function() {
  %r = call i32 @strcmp(ptr @word, ptr @word)
  ret i32 %r
}
define i32 @tgt_own_function() {
  ret i32 0
}

; correct
define i8 @src_inlined(i8 noundef %x) {
  %r = call i8 @doubled(i8 %x)
  ret i8 %r
}
define i8 @tgt_inlined(i8 noundef %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}

; wrong: Value mismatch
define i8 @src_inlined_wrongly(i8 noundef %x) {
  %r = call i8 @doubled(i8 %x)
  ret i8 %r
}
define i8 @tgt_inlined_wrongly(i8 noundef %x) {
  %r = add i8 %x, 1
  ret i8 %r
}

; wrong
define i8 @src_replaceable_inlined(i8 noundef %x) {
  %r = call i8 @perhaps_doubled(i8 %x)
  ret i8 %r
}
define i8 @tgt_replaceable_inlined(i8 noundef %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}
