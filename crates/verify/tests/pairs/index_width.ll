target datalayout = "p:32:32:32:16"

; correct
define ptr @src_offset_wraps(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 65537
  ret ptr %q
}
define ptr @tgt_offset_wraps(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 1
  ret ptr %q
}

; wrong: Value
define ptr @src_offset_differs(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 32769
  ret ptr %q
}
define ptr @tgt_offset_differs(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 1
  ret ptr %q
}

; correct
define ptr @src_no_carry(ptr %p) {
  %h = getelementptr i8, ptr %p, i16 -32768
  %q = getelementptr i8, ptr %h, i16 -32768
  ret ptr %q
}
define ptr @tgt_no_carry(ptr %p) {
  ret ptr %p
}

; correct
define i1 @src_inbounds_goes_up(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i32 4
  %r = icmp ugt ptr %q, %p
  ret i1 %r
}
define i1 @tgt_inbounds_goes_up(ptr %p) {
  ret i1 true
}

; wrong: Value
define i1 @src_address_wraps(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 4
  %r = icmp ugt ptr %q, %p
  ret i1 %r
}
define i1 @tgt_address_wraps(ptr %p) {
  ret i1 true
}

; wrong: Value
define i1 @src_inbounds_is_not_always_poison(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i32 4
  %r = icmp ugt ptr %q, %p
  ret i1 %r
}
define i1 @tgt_inbounds_is_not_always_poison(ptr %p) {
  ret i1 false
}

; correct
define i1 @src_addresses_are_compared(ptr %p, ptr %q) {
  %r = icmp slt ptr %p, %q
  ret i1 %r
}
define i1 @tgt_addresses_are_compared(ptr %p, ptr %q) {
  %a = ptrtoaddr ptr %p to i16
  %b = ptrtoaddr ptr %q to i16
  %r = icmp slt i16 %a, %b
  ret i1 %r
}

; wrong: Value
define ptr @src_other_bits_count(ptr noundef %p) {
  %is = icmp eq ptr %p, null
  %r = select i1 %is, ptr null, ptr %p
  ret ptr %r
}
define ptr @tgt_other_bits_count(ptr noundef %p) {
  ret ptr %p
}

; unsupported: not plain addresses
define i8 @src_access(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_access(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
