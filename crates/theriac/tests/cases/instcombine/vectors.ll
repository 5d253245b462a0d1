define i8 @scalarize(<4 x i8> %v) {
  %a = add nsw <4 x i8> %v, <i8 1, i8 2, i8 3, i8 4>
  %r = extractelement <4 x i8> %a, i32 2
  ret i8 %r
}

define i8 @divisor_lane_may_be_out_of_range(<2 x i8> %v, i32 %i) {
  %a = udiv <2 x i8> splat (i8 7), %v
  %r = extractelement <2 x i8> %a, i32 %i
  ret i8 %r
}

define i8 @part_of_an_integer(i32 %x) {
  %v = bitcast i32 %x to <4 x i8>
  %r = extractelement <4 x i8> %v, i64 1
  ret i8 %r
}

define <4 x i8> @inserts_are_a_shuffle(<4 x i8> %v, <4 x i8> %w) {
  %x = extractelement <4 x i8> %w, i64 0
  %y = extractelement <4 x i8> %w, i64 3
  %a = insertelement <4 x i8> %v, i8 %x, i64 1
  %r = insertelement <4 x i8> %a, i8 %y, i64 2
  ret <4 x i8> %r
}

define <3 x i8> @splat(i8 %x) {
  %a = insertelement <3 x i8> undef, i8 %x, i64 0
  %b = insertelement <3 x i8> %a, i8 %x, i64 1
  %r = insertelement <3 x i8> %b, i8 %x, i64 2
  ret <3 x i8> %r
}

define <2 x i8> @unread_lane(<2 x i8> %v, i8 %x) {
  %a = insertelement <2 x i8> %v, i8 %x, i64 0
  %b = xor <2 x i8> %a, <i8 1, i8 2>
  %r = shufflevector <2 x i8> %b, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i8> %r
}

define <3 x i8> @blend_never_divides_by_poison(<3 x i8> %v) {
  %a = udiv <3 x i8> %v, <i8 3, i8 5, i8 6>
  %b = udiv <3 x i8> %v, <i8 7, i8 9, i8 10>
  %r = shufflevector <3 x i8> %a, <3 x i8> %b, <3 x i32> <i32 0, i32 4, i32 poison>
  ret <3 x i8> %r
}

define <2 x i8> @one_shuffle(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %b = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = sub nuw <2 x i8> %a, %b
  ret <2 x i8> %r
}

define <2 x i8> @unread_divisor_may_be_zero(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> zeroinitializer
  %b = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> zeroinitializer
  %r = udiv <2 x i8> %a, %b
  ret <2 x i8> %r
}

define <2 x i8> @constant_select(<2 x i8> %v, <2 x i8> %w) {
  %r = select <2 x i1> <i1 false, i1 true>, <2 x i8> %v, <2 x i8> %w
  ret <2 x i8> %r
}

define i1 @any(<4 x i1> %v) {
  %r = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %v)
  ret i1 %r
}

define <2 x i8> @whole_mask(ptr %p, <2 x i8> %v) {
  %r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, <2 x i1> splat (i1 true), <2 x i8> %v)
  call void @llvm.masked.store.v2i8.p0(<2 x i8> %v, ptr %p, <2 x i1> zeroinitializer)
  ret <2 x i8> %r
}

define <2 x i8> @shift_is_a_product(<2 x i8> %v) {
  %a = mul nuw <2 x i8> %v, <i8 3, i8 5>
  %b = shl nsw <2 x i8> %v, <i8 1, i8 7>
  %r = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x i8> %r
}

define <2 x i8> @narrowed_shuffle(<4 x i8> %v, <4 x i8> %w) {
  %a = shufflevector <4 x i8> %v, <4 x i8> %w, <4 x i32> <i32 7, i32 2, i32 1, i32 4>
  %r = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i8> %r
}

define half @cast_twice(<2 x i8> %v) {
  %a = bitcast <2 x i8> %v to <4 x i4>
  %r = bitcast <4 x i4> %a to half
  ret half %r
}

define <2 x i8> @mirrored_blends(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 0, i32 3>
  %b = shufflevector <2 x i8> %w, <2 x i8> %v, <2 x i32> <i32 0, i32 3>
  %r = mul <2 x i8> %a, %b
  ret <2 x i8> %r
}

define <2 x float> @a_zero_that_is_seen_is_not_chosen_again(<2 x float> %v, <2 x float> %w, ptr %p) {
  %a = fneg nsz <2 x float> %v
  %b = fneg nsz <2 x float> %w
  store <2 x float> %b, ptr %p
  %r = shufflevector <2 x float> %a, <2 x float> %b, <2 x i32> <i32 1, i32 2>
  ret <2 x float> %r
}
