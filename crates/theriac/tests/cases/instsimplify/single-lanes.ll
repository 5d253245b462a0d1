; What is known about one lane, and the intrinsics that move lanes.

define i1 @one_lane_has_a_bit_set(<3 x i8> %v) {
  %set = or <3 x i8> %v, <i8 0, i8 0, i8 16>
  %turned = call <3 x i8> @llvm.vector.reverse.v3i8(<3 x i8> %set)
  %lane = extractelement <3 x i8> %turned, i32 0
  %r = icmp ult i8 %lane, 16
  ret i1 %r
}

define i1 @another_lane_has_not(<3 x i8> %v) {
  %set = or <3 x i8> %v, <i8 0, i8 0, i8 16>
  %turned = call <3 x i8> @llvm.vector.reverse.v3i8(<3 x i8> %set)
  %lane = extractelement <3 x i8> %turned, i32 2
  %r = icmp ult i8 %lane, 16
  ret i1 %r
}

define i1 @a_variable_lane_may_be_any(<2 x i8> %v, i32 %i) {
  %set = or <2 x i8> %v, <i8 16, i8 0>
  %lane = extractelement <2 x i8> %set, i32 %i
  %r = icmp ult i8 %lane, 16
  ret i1 %r
}

define <2 x i1> @only_lanes_above_zero_are_picked(<2 x i8> %v, <2 x i8> %w) {
  %a = add nuw <2 x i8> %v, <i8 0, i8 3>
  %b = add nuw <2 x i8> %w, <i8 5, i8 0>
  %both = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 1, i32 2>
  %r = icmp ne <2 x i8> %both, zeroinitializer
  ret <2 x i1> %r
}

define <2 x i1> @a_lane_that_may_be_zero_is_picked(<2 x i8> %v, <2 x i8> %w) {
  %a = add nuw <2 x i8> %v, <i8 0, i8 3>
  %b = add nuw <2 x i8> %w, <i8 5, i8 0>
  %both = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 1, i32 3>
  %r = icmp ne <2 x i8> %both, zeroinitializer
  ret <2 x i1> %r
}

define i1 @the_last_lane_is_the_high_byte(<2 x i8> %v) {
  %cleared = insertelement <2 x i8> %v, i8 0, i32 1
  %word = bitcast <2 x i8> %cleared to i16
  %r = icmp ult i16 %word, 256
  ret i1 %r
}

define i1 @the_first_lane_is_not(<2 x i8> %v) {
  %cleared = insertelement <2 x i8> %v, i8 0, i32 0
  %word = bitcast <2 x i8> %cleared to i16
  %r = icmp ult i16 %word, 256
  ret i1 %r
}

define <2 x i8> @shuffle_of_a_splat_in_second_place(<2 x i8> %v, <2 x i8> %w) {
  %splat = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  %r = shufflevector <2 x i8> %w, <2 x i8> %splat, <2 x i32> <i32 3, i32 2>
  ret <2 x i8> %r
}

define <6 x i8> @interleaved() {
  %r = call <6 x i8> @llvm.vector.interleave3.v6i8(<2 x i8> <i8 10, i8 11>, <2 x i8> <i8 20, i8 21>, <2 x i8> <i8 30, i8 31>)
  ret <6 x i8> %r
}

define { <2 x i8>, <2 x i8>, <2 x i8> } @deinterleaved() {
  %r = call { <2 x i8>, <2 x i8>, <2 x i8> } @llvm.vector.deinterleave3.v6i8(<6 x i8> <i8 10, i8 20, i8 30, i8 11, i8 21, i8 31>)
  ret { <2 x i8>, <2 x i8>, <2 x i8> } %r
}

define <4 x i8> @reversed_twice(<4 x i8> %v, <4 x i1> %mask, i32 %n) {
  %once = call <4 x i8> @llvm.experimental.vp.reverse.v4i8(<4 x i8> %v, <4 x i1> %mask, i32 %n)
  %r = call <4 x i8> @llvm.experimental.vp.reverse.v4i8(<4 x i8> %once, <4 x i1> %mask, i32 %n)
  ret <4 x i8> %r
}

define <4 x i8> @reversed_at_two_lengths(<4 x i8> %v, <4 x i1> %mask) {
  %once = call <4 x i8> @llvm.experimental.vp.reverse.v4i8(<4 x i8> %v, <4 x i1> %mask, i32 4)
  %r = call <4 x i8> @llvm.experimental.vp.reverse.v4i8(<4 x i8> %once, <4 x i1> %mask, i32 3)
  ret <4 x i8> %r
}

define i8 @lane_of_a_scalable_constant() {
  %r = extractelement <vscale x 2 x i8> insertelement (<vscale x 2 x i8> insertelement (<vscale x 2 x i8> zeroinitializer, i8 7, i32 1), i8 9, i32 0), i32 1
  ret i8 %r
}
