target datalayout = "e-m:e-i64:64-n8:16:32:64"

define <2 x i8> @merged(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 0, i32 3>
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i8> %r
}

define <2 x i8> @one_lane_moves(<2 x i8> %v, <2 x i8> %w, i8 %x) {
  %a = insertelement <2 x i8> %w, i8 %x, i64 0
  %r = shufflevector <2 x i8> %v, <2 x i8> %a, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @splat_of_last_lane(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 1
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i8> %r
}

define <2 x i8> @built_backwards(i8 %x, i8 %y) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 0
  %b = insertelement <2 x i8> %a, i8 %y, i64 1
  %c = add <2 x i8> %b, <i8 1, i8 2>
  %r = shufflevector <2 x i8> %c, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}

define <2 x half> @negated_once(<2 x half> %v, <2 x half> %w) {
  %a = fneg nnan <2 x half> %v
  %b = fneg <2 x half> %w
  %r = shufflevector <2 x half> %a, <2 x half> %b, <2 x i32> <i32 1, i32 2>
  ret <2 x half> %r
}

define <3 x i16> @widened_once(<3 x i8> %v, i8 %x) {
  %a = zext <3 x i8> %v to <3 x i16>
  %y = zext i8 %x to i16
  %b = insertelement <3 x i16> %a, i16 %y, i64 0
  ret <3 x i16> %b
}

define <3 x i8> @constant_goes_first(<3 x i8> %v, i8 %x) {
  %a = insertelement <3 x i8> %v, i8 %x, i64 0
  %r = insertelement <3 x i8> %a, i8 7, i64 1
  ret <3 x i8> %r
}

define i8 @through_a_shuffle(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 3, i32 0>
  %r = extractelement <2 x i8> %a, i64 0
  ret i8 %r
}

define i8 @order_is_irrelevant(<2 x i8> %v) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> %a)
  ret i8 %r
}

define i8 @count(<3 x i1> %v) {
  %a = sext <3 x i1> %v to <3 x i8>
  %r = call i8 @llvm.vector.reduce.add.v3i8(<3 x i8> %a)
  ret i8 %r
}

define half @high_half(<2 x half> %v) {
  %a = bitcast <2 x half> %v to i32
  %b = lshr i32 %a, 16
  %c = trunc i32 %b to i16
  %r = bitcast i16 %c to half
  ret half %r
}

define i16 @bytes_in_reverse(<2 x i8> %v) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i8> %a to i16
  ret i16 %r
}

define <2 x i8> @low_bytes(<2 x i16> %v) {
  %a = bitcast <2 x i16> %v to <4 x i8>
  %r = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}

define i16 @logic_before_cast(<2 x i8> %v, <2 x i8> %w) {
  %a = bitcast <2 x i8> %v to i16
  %b = bitcast <2 x i8> %w to i16
  %r = xor i16 %a, %b
  ret i16 %r
}

define <2 x i8> @logic_between_casts(<2 x i8> %v, i16 %x) {
  %a = bitcast <2 x i8> %v to i16
  %b = and i16 %a, %x
  %r = bitcast i16 %b to <2 x i8>
  ret <2 x i8> %r
}

define <2 x i8> @same_lanes(<2 x i8> %v, i64 %i) {
  %x = extractelement <2 x i8> %v, i64 %i
  %a = insertelement <2 x i8> %v, i8 %x, i64 %i
  %b = call <2 x i8> @llvm.vector.reverse.v2i8(<2 x i8> %a)
  %c = call <2 x i8> @llvm.vector.reverse.v2i8(<2 x i8> %b)
  %d = call <4 x i8> @llvm.vector.insert.v4i8.v2i8(<4 x i8> poison, <2 x i8> %c, i64 2)
  %r = call <2 x i8> @llvm.vector.extract.v2i8.v4i8(<4 x i8> %d, i64 2)
  ret <2 x i8> %r
}
