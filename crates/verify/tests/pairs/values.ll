; correct
define i32 @src_drop_flag(i32 %x) {
  %r = add nsw i32 %x, 1
  ret i32 %r
}
define i32 @tgt_drop_flag(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

; wrong: more poisonous
define i32 @src_add_flag(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}
define i32 @tgt_add_flag(i32 %x) {
  %r = add nsw i32 %x, 1
  ret i32 %r
}

; wrong: Value
define i1 @src_needle(i32 noundef %x) {
  %m = mul i32 %x, 7919
  %r = icmp eq i32 %m, 123456789
  ret i1 %r
}
define i1 @tgt_needle(i32 noundef %x) {
  ret i1 false
}

; wrong: more defined
define i8 @src_hoist_division(i8 noundef %x, i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  %d = udiv i8 9, %x
  ret i8 %d
b:
  ret i8 0
}
define i8 @tgt_hoist_division(i8 noundef %x, i1 noundef %c) {
  %d = udiv i8 9, %x
  %r = select i1 %c, i8 %d, i8 0
  ret i8 %r
}

; wrong: more poisonous
define i1 @src_select_to_and(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
define i1 @tgt_select_to_and(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}

; correct
define i8 @src_switch(i2 %x) {
  switch i2 %x, label %d [i2 0, label %a i2 1, label %a]
a:
  ret i8 0
d:
  ret i8 1
}
define i8 @tgt_switch(i2 %x) {
  %h = lshr i2 %x, 1
  %r = zext i2 %h to i8
  ret i8 %r
}

; correct
define i16 @src_shuffle(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}
define i16 @tgt_shuffle(<2 x i8> %v) {
  %b = bitcast <2 x i8> %v to i16
  %r = call i16 @llvm.bswap.i16(i16 %b)
  ret i16 %r
}

; correct
define i1 @src_overflow_field(i8 %x) {
  %p = call {i8, i1} @llvm.uadd.with.overflow.i8(i8 %x, i8 1)
  %r = extractvalue {i8, i1} %p, 1
  ret i1 %r
}
define i1 @tgt_overflow_field(i8 %x) {
  %r = icmp eq i8 %x, -1
  ret i1 %r
}

; correct
define i8 @src_assume(i8 %x) {
  %c = icmp ult i8 %x, 4
  call void @llvm.assume(i1 %c)
  %r = and i8 %x, 3
  ret i8 %r
}
define i8 @tgt_assume(i8 %x) {
  ret i8 %x
}

; wrong: Value
define half @src_negative_zero(half noundef nofpclass(nan) %x) {
  %r = fadd half %x, 0.0
  ret half %r
}
define half @tgt_negative_zero(half noundef nofpclass(nan) %x) {
  ret half %x
}

; correct
define half @src_nsz(half noundef %x) {
  %r = fadd nsz half %x, 0.0
  ret half %r
}
define half @tgt_nsz(half noundef %x) {
  ret half %x
}

; unknown
define half @src_new_reassoc(half noundef %x) {
  %r = fadd half %x, 1.0
  ret half %r
}
define half @tgt_new_reassoc(half noundef %x) {
  %r = fadd reassoc half %x, 1.0
  ret half %r
}

; correct
define <vscale x 2 x i8> @src_scalable(<vscale x 2 x i8> %v) {
  %r = xor <vscale x 2 x i8> %v, zeroinitializer
  ret <vscale x 2 x i8> %r
}
define <vscale x 2 x i8> @tgt_scalable(<vscale x 2 x i8> %v) {
  ret <vscale x 2 x i8> %v
}

; unknown: vscale
define i1 @src_large_vscale() {
  %v = call i32 @llvm.vscale.i32()
  %r = icmp ult i32 %v, 1000
  ret i1 %r
}
define i1 @tgt_large_vscale() {
  ret i1 true
}

; unsupported: denormal
define half @src_other_denormals(half %x) "denormal-fp-math"="positive-zero" {
  ret half %x
}
define half @tgt_other_denormals(half %x) {
  ret half %x
}

; wrong
define i1 @src_scalable_size() {
  %r = icmp eq ptr getelementptr (<vscale x 1 x i8>, ptr null, i64 1), inttoptr (i64 1 to ptr)
  ret i1 %r
}
define i1 @tgt_scalable_size() {
  ret i1 true
}

; unsupported: x86_fp80
define i64 @src_class_of_odd_bits(x86_fp80 noundef nofpclass(nan inf sub norm) %x) {
  %bits = bitcast x86_fp80 %x to i80
  %low = trunc i80 %bits to i64
  ret i64 %low
}
define i64 @tgt_class_of_odd_bits(x86_fp80 noundef nofpclass(nan inf sub norm) %x) {
  ret i64 0
}

; unknown
define half @src_order_of_lanes(<3 x half> noundef %x) {
  %turned = shufflevector <3 x half> %x, <3 x half> poison, <3 x i32> <i32 2, i32 1, i32 0>
  %r = call nsz half @llvm.vector.reduce.fmin.v3f16(<3 x half> %turned)
  ret half %r
}
define half @tgt_order_of_lanes(<3 x half> noundef %x) {
  %r = call nsz half @llvm.vector.reduce.fmin.v3f16(<3 x half> %x)
  ret half %r
}
