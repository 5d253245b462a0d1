; Any bit that comes from outside may be undef.
declare i8 @get()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; wrong
define i8 @src_loaded(ptr %p) {
  %x = load i8, ptr %p
  %r = and i8 %x, 0
  ret i8 %r
}
define i8 @tgt_loaded(ptr %p) {
  %x = load i8, ptr %p
  %r = xor i8 %x, %x
  ret i8 %r
}

; wrong
define i8 @src_returned() {
  %x = call i8 @get()
  %r = and i8 %x, 0
  ret i8 %r
}
define i8 @tgt_returned() {
  %x = call i8 @get()
  %r = sub i8 %x, %x
  ret i8 %r
}

; correct
define i8 @src_returned_defined() {
  %x = call noundef i8 @get()
  %r = and i8 %x, 0
  ret i8 %r
}
define i8 @tgt_returned_defined() {
  %x = call noundef i8 @get()
  %r = sub i8 %x, %x
  ret i8 %r
}

; wrong: Value mismatch
define i8 @src_part_of_an_argument(i8 %x) {
  %r = mul i8 %x, 3
  ret i8 %r
}
define i8 @tgt_part_of_an_argument(i8 %x) {
  %twice = shl i8 %x, 1
  %r = add i8 %twice, %x
  ret i8 %r
}

; wrong: Source is more defined
define void @src_part_of_a_load(ptr %p) {
  %x = load i8, ptr %p
  %c = icmp slt i8 %x, 0
  br i1 %c, label %end, label %end
end:
  ret void
}
define void @tgt_part_of_a_load(ptr %p) {
  %x = load i8, ptr %p, !noundef !{}
  ret void
}

; correct
define i32 @src_loads_merged(ptr %p) {
  %a = load i32, ptr %p
  %b = load i32, ptr %p
  %h = lshr i32 %b, 3
  %s = or i32 %a, %h
  %t = lshr i32 %s, 7
  %r = mul i32 %s, %t
  ret i32 %r
}
define i32 @tgt_loads_merged(ptr %p) {
  %a = load i32, ptr %p
  %h = lshr i32 %a, 3
  %s = or i32 %a, %h
  %t = lshr i32 %s, 7
  %r = mul i32 %s, %t
  ret i32 %r
}

; correct
define void @src_stored_back(ptr %p) {
  %x = load i32, ptr %p
  store i32 %x, ptr %p
  ret void
}
define void @tgt_stored_back(ptr %p) {
  ret void
}

; correct
define void @src_copied(ptr %p, ptr noalias %q) {
  %x = load i8, ptr %q
  store i8 %x, ptr %p
  ret void
}
define void @tgt_copied(ptr %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 1, i1 false)
  ret void
}

; correct
define i8 @src_pointer_chased(ptr %p) {
  %q = load ptr, ptr %p
  %again = load ptr, ptr %p
  %at = getelementptr i8, ptr %again, i64 1
  %a = load i8, ptr %q
  %b = load i8, ptr %at
  %r = add i8 %a, %b
  ret i8 %r
}
define i8 @tgt_pointer_chased(ptr %p) {
  %q = load ptr, ptr %p
  %at = getelementptr i8, ptr %q, i64 1
  %a = load i8, ptr %q
  %b = load i8, ptr %at
  %r = add i8 %b, %a
  ret i8 %r
}
