; Selects that are spelt with masks or can be absorbed, and fences side by side.

declare void @take(ptr, ptr)

define <2 x i16> @a_blend_of_bytes(<4 x i1> %c, <2 x i16> %x, <2 x i16> %y) {
  %bytes = sext <4 x i1> %c to <4 x i8>
  %mask = bitcast <4 x i8> %bytes to <2 x i16>
  %inverse = xor <2 x i16> %mask, splat (i16 -1)
  %from_y = and <2 x i16> %inverse, %y
  %from_x = and <2 x i16> %x, %mask
  %r = or <2 x i16> %from_y, %from_x
  ret <2 x i16> %r
}

; One poison byte would spread to its neighbour.
define <4 x i8> @lanes_are_not_joined(<2 x i1> %c, <4 x i8> %x, <4 x i8> %y) {
  %words = sext <2 x i1> %c to <2 x i16>
  %mask = bitcast <2 x i16> %words to <4 x i8>
  %inverse = xor <4 x i8> %mask, splat (i8 -1)
  %from_y = and <4 x i8> %inverse, %y
  %from_x = and <4 x i8> %x, %mask
  %r = or <4 x i8> %from_y, %from_x
  ret <4 x i8> %r
}

define <2 x i8> @the_load_fills_the_other_lanes(ptr %p, <2 x i1> %mask, <2 x i8> %rest) {
  %loaded = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 1 %p, <2 x i1> %mask, <2 x i8> poison)
  %r = select <2 x i1> %mask, <2 x i8> %loaded, <2 x i8> %rest
  ret <2 x i8> %r
}

define <2 x i8> @not_with_a_later_value(ptr %p, ptr %q, <2 x i1> %mask) {
  %loaded = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 1 %p, <2 x i1> %mask, <2 x i8> poison)
  %rest = load <2 x i8>, ptr %q
  %r = select <2 x i1> %mask, <2 x i8> %loaded, <2 x i8> %rest
  ret <2 x i8> %r
}

define void @only_the_marked_argument_cannot_be_null(i1 %c, ptr %p) {
  %maybe = select i1 %c, ptr null, ptr %p
  call void @take(ptr %maybe, ptr nonnull %maybe)
  ret void
}

define nonnull ptr @nor_can_a_marked_result(i1 %c, ptr %p) {
  %maybe = select i1 %c, ptr %p, ptr null
  ret ptr %maybe
}

define void @one_fence_covers_both() {
  fence release
  fence acq_rel
  fence acquire
  ret void
}

define void @no_fence_covers_another() {
  fence release
  fence acquire
  fence syncscope("singlethread") seq_cst
  ret void
}
