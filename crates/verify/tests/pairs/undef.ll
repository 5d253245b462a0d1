; correct
define <2 x i32> @src_lanes_apart(<2 x i32> noundef %x) {
  %a = sub <2 x i32> %x, <i32 undef, i32 8>
  %r = sub <2 x i32> %a, <i32 3, i32 undef>
  ret <2 x i32> %r
}
define <2 x i32> @tgt_lanes_apart(<2 x i32> noundef %x) {
  %r = add <2 x i32> %x, undef
  ret <2 x i32> %r
}

; wrong
define i32 @src_two_uses(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}
define i32 @tgt_two_uses(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

; correct
define i32 @src_one_use(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}
define i32 @tgt_one_use(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

; correct
define i32 @src_invert(i32 noundef %x) {
  %r = add i32 undef, %x
  ret i32 %r
}
define i32 @tgt_invert(i32 noundef %x) {
  ret i32 undef
}

; correct
define i32 @src_select_undef(i1 %c, i32 noundef %x) {
  %r = select i1 %c, i32 undef, i32 %x
  ret i32 %r
}
define i32 @tgt_select_undef(i1 %c, i32 noundef %x) {
  ret i32 %x
}

; wrong: more poisonous
define i32 @src_select_undef_poison(i1 %c, i32 %x) {
  %r = select i1 %c, i32 undef, i32 %x
  ret i32 %r
}
define i32 @tgt_select_undef_poison(i1 %c, i32 %x) {
  ret i32 %x
}

; wrong: more undefined
define i8 @src_drop_freeze() {
  %r = freeze i8 undef
  ret i8 %r
}
define i8 @tgt_drop_freeze() {
  ret i8 undef
}

; correct
define i32 @src_add_freeze(i32 %x) {
  ret i32 %x
}
define i32 @tgt_add_freeze(i32 %x) {
  %r = freeze i32 %x
  ret i32 %r
}

; wrong: more undefined
define i8 @src_frozen_is_one_value() {
  %f = freeze i8 undef
  %r = sub i8 %f, %f
  ret i8 %r
}
define i8 @tgt_frozen_is_one_value() {
  %u = and i8 undef, 1
  %r = sub i8 %u, %u
  ret i8 %r
}

; wrong: more defined
define i8 @src_branch_on_undef() {
  ret i8 0
}
define i8 @tgt_branch_on_undef() {
  %c = and i1 undef, true
  br i1 %c, label %a, label %a
a:
  ret i8 0
}

; correct
define i8 @src_source_branches_on_undef(i32 %x) {
  %c = icmp eq i32 %x, 7
  br i1 %c, label %a, label %b
a:
  ret i8 1
b:
  ret i8 0
}
define i8 @tgt_source_branches_on_undef(i32 %x) {
  %c = icmp eq i32 %x, 7
  %a = zext i1 %c to i8
  %r = mul i8 %a, %a
  ret i8 %r
}

; correct
define <2 x half> @src_nan_beside_undef(<2 x half> noundef %x) {
  %sum = fadd <2 x half> %x, splat (half 1.0)
  %r = insertelement <2 x half> %sum, half poison, i64 0
  ret <2 x half> %r
}
define <2 x half> @tgt_nan_beside_undef(<2 x half> noundef %x) {
  %r = fadd <2 x half> %x, <half undef, half 1.0>
  ret <2 x half> %r
}

; correct
define <2 x i8> @src_copies_of_undef() {
  %r = shufflevector <2 x i8> <i8 undef, i8 1>, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}
define <2 x i8> @tgt_copies_of_undef() {
  ret <2 x i8> undef
}

; correct
define i16 @src_set_loaded_as_lanes(ptr noundef %p) {
  %z = select i1 undef, i16 257, i16 514
  store i16 %z, ptr %p
  %r = load i16, ptr %p
  ret i16 %r
}
define i16 @tgt_set_loaded_as_lanes(ptr noundef %p) {
  %z = select i1 undef, i16 257, i16 514
  store i16 %z, ptr %p
  %v = load <2 x i8>, ptr %p
  %r = bitcast <2 x i8> %v to i16
  ret i16 %r
}

; correct
define i1 @src_fields_of_one_store() {
  ret i1 true
}
define i1 @tgt_fields_of_one_store() {
  %p = alloca i16
  %z = select i1 undef, i16 257, i16 514
  store i16 %z, ptr %p
  %v = load { i8, i8 }, ptr %p
  %y = freeze { i8, i8 } %v
  %a = extractvalue { i8, i8 } %y, 0
  %b = extractvalue { i8, i8 } %y, 1
  %r = icmp eq i8 %a, %b
  ret i1 %r
}

; wrong
define i1 @src_fields_of_two_stores() {
  ret i1 true
}
define i1 @tgt_fields_of_two_stores() {
  %p = alloca i16
  %q = getelementptr i8, ptr %p, i64 1
  %z = select i1 undef, i8 1, i8 2
  store i8 %z, ptr %p
  store i8 %z, ptr %q
  %v = load { i8, i8 }, ptr %p
  %y = freeze { i8, i8 } %v
  %a = extractvalue { i8, i8 } %y, 0
  %b = extractvalue { i8, i8 } %y, 1
  %r = icmp eq i8 %a, %b
  ret i1 %r
}
