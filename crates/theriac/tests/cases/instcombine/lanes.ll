; How the matcher applies scalar rules to vectors.

define <2 x i8> @each_lane_has_its_constants(<2 x i8> %x) {
  %a = add nuw <2 x i8> %x, <i8 1, i8 7>
  %r = add nuw <2 x i8> %a, <i8 20, i8 30>
  ret <2 x i8> %r
}

define <2 x i8> @a_flag_needs_every_lane(<2 x i8> %x) {
  %a = add nsw <2 x i8> %x, <i8 1, i8 100>
  %r = add nsw <2 x i8> %a, <i8 2, i8 100>
  ret <2 x i8> %r
}

define <2 x i8> @a_condition_needs_every_lane(<2 x i8> %x) {
  %r = mul <2 x i8> %x, <i8 4, i8 6>
  ret <2 x i8> %r
}

define <3 x i8> @a_poison_lane_is_not_checked(<3 x i8> %x) {
  %r = mul <3 x i8> %x, <i8 4, i8 poison, i8 16>
  ret <3 x i8> %r
}

define <2 x i8> @an_undef_lane_matches_nothing(<2 x i8> %x) {
  %r = mul <2 x i8> %x, <i8 4, i8 undef>
  ret <2 x i8> %r
}

; The select hides the poison lane of the shift, so the shift cannot replace it.
define <2 x i8> @a_hidden_poison_lane_is_not_reused(<2 x i8> %x) {
  %low = and <2 x i8> %x, splat (i8 63)
  %c = icmp eq <2 x i8> %low, zeroinitializer
  %s = shl <2 x i8> %x, <i8 2, i8 poison>
  %r = select <2 x i1> %c, <2 x i8> zeroinitializer, <2 x i8> %s
  ret <2 x i8> %r
}

define <2 x i8> @a_scalar_condition_is_not_extended(i1 %c) {
  %r = select i1 %c, <2 x i8> splat (i8 1), <2 x i8> zeroinitializer
  ret <2 x i8> %r
}

define <2 x i8> @a_scalar_condition_stays_scalar(i1 %c, <2 x i8> %x, <2 x i8> %y, <2 x i8> %z) {
  %a = xor <2 x i8> %x, %y
  %b = xor <2 x i8> %z, %x
  %r = select i1 %c, <2 x i8> %a, <2 x i8> %b
  ret <2 x i8> %r
}

define <2 x i8> @one_zero_lane_traps(<2 x i8> %x) {
  %r = urem <2 x i8> %x, <i8 3, i8 0>
  ret <2 x i8> %r
}
