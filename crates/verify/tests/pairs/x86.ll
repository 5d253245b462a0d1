declare <8 x i16> @llvm.x86.sse2.psrli.w(<8 x i16>, i32)
declare <2 x i64> @llvm.x86.sse2.psll.q(<2 x i64>, <2 x i64>)
declare <4 x i32> @llvm.x86.avx2.psrav.d(<4 x i32>, <4 x i32>)
declare <8 x i16> @llvm.x86.sse2.pavg.w(<8 x i16>, <8 x i16>)
declare <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8>, <16 x i8>)
declare <16 x i8> @llvm.x86.sse41.pblendvb(<16 x i8>, <16 x i8>, <16 x i8>)
declare <8 x i16> @llvm.x86.sse41.packusdw(<4 x i32>, <4 x i32>)
declare i8 @llvm.x86.sse2.pavg.b(i8, i8)

; correct
define <8 x i16> @src_count_is_not_truncated(<8 x i16> %x) {
  %r = call <8 x i16> @llvm.x86.sse2.psrli.w(<8 x i16> %x, i32 65537)
  ret <8 x i16> %r
}
define <8 x i16> @tgt_count_is_not_truncated(<8 x i16> %x) {
  ret <8 x i16> zeroinitializer
}

; correct
define <2 x i64> @src_high_count_is_ignored(<2 x i64> %x, <2 x i64> %n) {
  %r = call <2 x i64> @llvm.x86.sse2.psll.q(<2 x i64> %x, <2 x i64> %n)
  ret <2 x i64> %r
}
define <2 x i64> @tgt_high_count_is_ignored(<2 x i64> %x, <2 x i64> %n) {
  %low = insertelement <2 x i64> %n, i64 poison, i32 1
  %r = call <2 x i64> @llvm.x86.sse2.psll.q(<2 x i64> %x, <2 x i64> %low)
  ret <2 x i64> %r
}

; wrong: more poisonous
define <4 x i32> @src_large_count(<4 x i32> %x, <4 x i32> %n) {
  %r = call <4 x i32> @llvm.x86.avx2.psrav.d(<4 x i32> %x, <4 x i32> %n)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_large_count(<4 x i32> %x, <4 x i32> %n) {
  %r = ashr <4 x i32> %x, %n
  ret <4 x i32> %r
}

; wrong: Value mismatch
define <8 x i16> @src_average_keeps_the_carry(<8 x i16> noundef %x) {
  %r = call <8 x i16> @llvm.x86.sse2.pavg.w(<8 x i16> %x, <8 x i16> zeroinitializer)
  ret <8 x i16> %r
}
define <8 x i16> @tgt_average_keeps_the_carry(<8 x i16> noundef %x) {
  %sum = add <8 x i16> %x, splat (i16 1)
  %r = lshr <8 x i16> %sum, splat (i16 1)
  ret <8 x i16> %r
}

; correct
define <16 x i8> @src_zeroed_bytes_are_not_poison(<16 x i8> %x) {
  ret <16 x i8> zeroinitializer
}
define <16 x i8> @tgt_zeroed_bytes_are_not_poison(<16 x i8> %x) {
  %r = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %x, <16 x i8> splat (i8 -128))
  ret <16 x i8> %r
}

; correct
define <16 x i8> @src_blend(<16 x i8> %a, <16 x i8> %b, <16 x i1> %c) {
  %mask = sext <16 x i1> %c to <16 x i8>
  %r = call <16 x i8> @llvm.x86.sse41.pblendvb(<16 x i8> %a, <16 x i8> %b, <16 x i8> %mask)
  ret <16 x i8> %r
}
define <16 x i8> @tgt_blend(<16 x i8> %a, <16 x i8> %b, <16 x i1> %c) {
  %r = select <16 x i1> %c, <16 x i8> %b, <16 x i8> %a
  ret <16 x i8> %r
}

; wrong: more poisonous
define <8 x i16> @src_undef_is_not_poison() {
  %r = call <8 x i16> @llvm.x86.sse41.packusdw(<4 x i32> undef, <4 x i32> zeroinitializer)
  ret <8 x i16> %r
}
define <8 x i16> @tgt_undef_is_not_poison() {
  %r = call <8 x i16> @llvm.x86.sse41.packusdw(<4 x i32> poison, <4 x i32> zeroinitializer)
  ret <8 x i16> %r
}

; unknown
define i8 @src_other_types(i8 %x) {
  %r = call i8 @llvm.x86.sse2.pavg.b(i8 %x, i8 %x)
  ret i8 %r
}
define i8 @tgt_other_types(i8 %x) {
  ret i8 %x
}
