target datalayout = "e-n8:16:32:64"

declare void @use(<2 x i8>)

define <4 x i8> @overwritten_undef_lane(i8 %x) {
  %r = insertelement <4 x i8> undef, i8 %x, i64 2
  ret <4 x i8> %r
}

define <4 x i8> @halves_are_divided_apart(<2 x i8> %a, <2 x i8> %b, <2 x i8> %c, <2 x i8> %d) {
  %top = shufflevector <2 x i8> %a, <2 x i8> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %bottom = shufflevector <2 x i8> %c, <2 x i8> %d, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %r = udiv <4 x i8> %top, %bottom
  ret <4 x i8> %r
}

define <2 x i8> @splats_are_grouped(<2 x i8> %x, <2 x i8> %y) {
  %splat = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  %more = add nsw <2 x i8> %y, splat (i8 9)
  %r = add nsw <2 x i8> %more, %splat
  ret <2 x i8> %r
}

define <3 x i1> @compared_before_the_splat(<2 x i8> %x) {
  %splat = shufflevector <2 x i8> %x, <2 x i8> poison, <3 x i32> <i32 1, i32 poison, i32 1>
  %r = icmp ugt <3 x i8> %splat, splat (i8 20)
  ret <3 x i1> %r
}

define <2 x half> @cast_before_the_shuffle(<2 x i16> %x) {
  %swapped = shufflevector <2 x i16> %x, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i16> %swapped to <2 x half>
  ret <2 x half> %r
}

define <2 x i8> @select_before_the_blend(<2 x i1> %c, <2 x i8> %x, <2 x i8> %y) {
  %blend = shufflevector <2 x i8> %x, <2 x i8> %y, <2 x i32> <i32 0, i32 3>
  %r = select <2 x i1> %c, <2 x i8> %y, <2 x i8> %blend
  ret <2 x i8> %r
}

define <3 x i8> @poison_lane_keeps_the_select(<3 x i1> %c, <3 x i8> %x, <3 x i8> %y) {
  %blend = shufflevector <3 x i8> %x, <3 x i8> %y, <3 x i32> <i32 0, i32 4, i32 poison>
  %r = select <3 x i1> %c, <3 x i8> %x, <3 x i8> %blend
  ret <3 x i8> %r
}

define <2 x i8> @narrow_select(<2 x i1> %c, <3 x i8> %x, <3 x i8> %y) {
  %wide = shufflevector <2 x i1> %c, <2 x i1> poison, <3 x i32> <i32 0, i32 1, i32 poison>
  %chosen = select <3 x i1> %wide, <3 x i8> %x, <3 x i8> %y
  %r = shufflevector <3 x i8> %chosen, <3 x i8> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i8> %r
}

define i8 @any_lane_of_a_splat(<4 x i8> %x, i8 %i) {
  %splat = shufflevector <4 x i8> %x, <4 x i8> poison, <2 x i32> <i32 3, i32 3>
  %r = extractelement <2 x i8> %splat, i8 %i
  ret i8 %r
}

define <4 x i8> @upper_half_moves_down(<4 x i8> %x, <4 x i8> %y) {
  %half = call <2 x i8> @llvm.vector.extract(<4 x i8> %x, i64 2)
  %r = call <4 x i8> @llvm.vector.insert(<4 x i8> %y, <2 x i8> %half, i64 0)
  ret <4 x i8> %r
}

define i16 @two_lanes_are_one(<6 x i8> %x) {
  %pair = shufflevector <6 x i8> %x, <6 x i8> poison, <2 x i32> <i32 4, i32 5>
  %r = bitcast <2 x i8> %pair to i16
  ret i16 %r
}

define <2 x i8> @bytes_of_an_inserted_scalar(<2 x i16> %v, i16 %x) {
  %with = insertelement <2 x i16> %v, i16 %x, i64 1
  %bytes = bitcast <2 x i16> %with to <4 x i8>
  %r = shufflevector <4 x i8> %bytes, <4 x i8> poison, <2 x i32> <i32 2, i32 3>
  ret <2 x i8> %r
}

define <4 x i8> @swapped_back_as_bytes(<2 x i16> %x) {
  %swapped = shufflevector <2 x i16> %x, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %bytes = bitcast <2 x i16> %swapped to <4 x i8>
  %r = shufflevector <4 x i8> %bytes, <4 x i8> poison, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
  ret <4 x i8> %r
}

define i1 @repeated_digit(<2 x i4> %x) {
  %splat = shufflevector <2 x i4> %x, <2 x i4> poison, <2 x i32> <i32 1, i32 1>
  %packed = bitcast <2 x i4> %splat to i8
  %r = icmp sgt i8 %packed, -86
  ret i1 %r
}

define i1 @all_lanes_equal(<4 x i8> %x, <4 x i8> %y) {
  %same = icmp eq <4 x i8> %x, %y
  %r = call i1 @llvm.vector.reduce.and(<4 x i1> %same)
  ret i1 %r
}

define i1 @extension_is_zero(<2 x i2> %x) {
  %wide = sext <2 x i2> %x to <2 x i8>
  %packed = bitcast <2 x i8> %wide to i16
  %r = icmp eq i16 %packed, 0
  ret i1 %r
}

define <4 x i8> @packed_by_shifts(i8 %a, i8 %b) {
  %low = zext i8 %a to i32
  %wide = zext i8 %b to i32
  %high = shl i32 %wide, 24
  %both = or i32 %low, %high
  %all = or i32 %both, 1792
  %r = bitcast i32 %all to <4 x i8>
  ret <4 x i8> %r
}

define <4 x i8> @both_halves(i16 %x) {
  %low = trunc i16 %x to i8
  %shifted = lshr i16 %x, 8
  %high = trunc i16 %shifted to i8
  %one = insertelement <4 x i8> poison, i8 %high, i64 3
  %r = insertelement <4 x i8> %one, i8 %low, i64 2
  ret <4 x i8> %r
}

define <4 x i8> @lanes_of_a_shorter_vector(<4 x i8> %v, <2 x i8> %short) {
  %a = extractelement <2 x i8> %short, i64 1
  %b = extractelement <2 x i8> %short, i64 0
  %one = insertelement <4 x i8> %v, i8 %a, i64 0
  %r = insertelement <4 x i8> %one, i8 %b, i64 2
  ret <4 x i8> %r
}

define <3 x i8> @lane_returns_to_its_place(<2 x i8> %x, i8 %y) {
  %wide = shufflevector <2 x i8> %x, <2 x i8> poison, <3 x i32> <i32 poison, i32 1, i32 poison>
  %first = extractelement <2 x i8> %x, i64 0
  %one = insertelement <3 x i8> %wide, i8 %first, i64 0
  %r = insertelement <3 x i8> %one, i8 %y, i64 2
  ret <3 x i8> %r
}

define <4 x i8> @constants_share_a_blend(<4 x i8> %x) {
  %blend = shufflevector <4 x i8> %x, <4 x i8> <i8 0, i8 5, i8 6, i8 0>, <4 x i32> <i32 0, i32 5, i32 6, i32 3>
  %r = insertelement <4 x i8> %blend, i8 7, i64 3
  ret <4 x i8> %r
}

define <3 x i8> @blend_of_divisions_with_a_hole(<3 x i8> %x, <3 x i8> %y) {
  %a = sdiv <3 x i8> %x, <i8 3, i8 -1, i8 5>
  %b = sdiv <3 x i8> %y, <i8 7, i8 9, i8 11>
  %r = shufflevector <3 x i8> %a, <3 x i8> %b, <3 x i32> <i32 0, i32 poison, i32 5>
  ret <3 x i8> %r
}

define i8 @first_lane_is_there_already(<2 x i8> %x, <2 x i8> %y) {
  %splat = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> zeroinitializer
  %twin = xor <2 x i8> %splat, %y
  call void @use(<2 x i8> %twin)
  %own = xor <2 x i8> %x, %y
  %r = extractelement <2 x i8> %own, i64 0
  ret i8 %r
}

define i8 @twin_has_more_flags(<2 x i8> %x, <2 x i8> %y) {
  %splat = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> zeroinitializer
  %twin = add nuw <2 x i8> %splat, %y
  call void @use(<2 x i8> %twin)
  %own = add <2 x i8> %x, %y
  %r = extractelement <2 x i8> %own, i64 0
  ret i8 %r
}

define i8 @one_lane_goes_round(<2 x i8> %start) {
entry:
  br label %loop
loop:
  %v = phi <2 x i8> [ %start, %entry ], [ %next, %loop ]
  %lane = extractelement <2 x i8> %v, i64 1
  %next = lshr <2 x i8> %v, <i8 1, i8 4>
  %done = icmp ult i8 %lane, 3
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %lane
}

define i8 @difference_of_sums(<2 x i8> %a, <2 x i8> %b) {
  %first = call i8 @llvm.vector.reduce.add(<2 x i8> %a)
  %second = call i8 @llvm.vector.reduce.add(<2 x i8> %b)
  %r = sub nsw i8 %first, %second
  ret i8 %r
}

define i1 @greatest_of_bits(<vscale x 2 x i1> %bits) {
  %r = call i1 @llvm.vector.reduce.smax(<vscale x 2 x i1> %bits)
  ret i1 %r
}

define i16 @one_cast_after_the_select(i1 %c, half %a, half %b) {
  %first = bitcast half %a to i16
  %second = bitcast half %b to i16
  %r = select i1 %c, i16 %first, i16 %second
  ret i16 %r
}

define i64 @wide_vscale() {
  %narrow = call i16 @llvm.vscale.i16()
  %r = zext i16 %narrow to i64
  ret i64 %r
}

define <2 x i8> @shuffle_of_constant_arms(i1 %c) {
  %chosen = select i1 %c, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
  %r = shufflevector <2 x i8> %chosen, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}

define <3 x i8> @other_source_outlives_a_poison_condition(i1 %c) {
  %chosen = select i1 %c, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
  %r = shufflevector <2 x i8> %chosen, <2 x i8> splat (i8 9), <3 x i32> <i32 1, i32 0, i32 2>
  ret <3 x i8> %r
}

define <4 x i8> @rest_outlives_a_poison_condition(i1 %c) {
  %chosen = select i1 %c, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
  %r = call <4 x i8> @llvm.vector.insert(<4 x i8> splat (i8 9), <2 x i8> %chosen, i64 0)
  ret <4 x i8> %r
}
