; What is known about floats: equalities, signs, reductions and rounding modes.

define half @equal_to_a_number(half %x) {
  %other = fcmp une half %x, 4.0
  %sum = fadd half %x, 1.5
  %r = select i1 %other, half 5.5, half %sum
  ret half %r
}

define half @equal_to_either_zero(half %x) {
  %zero = fcmp oeq half %x, 0.0
  %sign = call half @llvm.copysign.f16(half 1.0, half %x)
  %r = select i1 %zero, half %sign, half 1.0
  ret half %r
}

define half @equal_or_unordered(half %x) {
  %same = fcmp ueq half %x, 4.0
  %sum = fadd half %x, 1.5
  %r = select i1 %same, half %sum, half 5.5
  ret half %r
}

define half @the_sign_of_a_nan_is_clear(i1 %c) {
  %x = select i1 %c, half 0xH7E01, half 3.0
  %r = call half @llvm.fabs.f16(half %x)
  ret half %r
}

define half @the_sign_of_a_nan_is_set(i1 %c) {
  %x = select i1 %c, half 0xHFE01, half 3.0
  %r = call half @llvm.fabs.f16(half %x)
  ret half %r
}

define i1 @a_flushed_square(half %x) "denormal-fp-math"="positive-zero" {
  %square = fmul half %x, %x
  %r = fcmp olt half %square, 0.0
  ret i1 %r
}

define i1 @the_least_lane(<2 x half> %v) {
  %sizes = call <2 x half> @llvm.fabs.v2f16(<2 x half> %v)
  %least = call half @llvm.vector.reduce.fminimum.v2f16(<2 x half> %sizes)
  %r = fcmp olt half %least, 0.0
  ret i1 %r
}

define i1 @through_a_fence(i8 %n) {
  %x = uitofp i8 %n to float
  %fenced = call float @llvm.arithmetic.fence.f32(float %x)
  %r = fcmp ult float %fenced, 0.0
  ret i1 %r
}

define float @adding_zero_in_any_mode(i8 %n) strictfp {
  %x = call float @llvm.experimental.constrained.sitofp.f32.i8(i8 %n, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %r = call float @llvm.experimental.constrained.fadd.f32(float %x, float 0.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %r
}

; When rounding down, 0.0 - 0.0 is -0.0.
define float @subtracting_zero_in_any_mode(i8 %n) strictfp {
  %x = call float @llvm.experimental.constrained.sitofp.f32.i8(i8 %n, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %r = call float @llvm.experimental.constrained.fsub.f32(float %x, float 0.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %r
}

define float @rounding_up() strictfp {
  %r = call float @llvm.experimental.constrained.nearbyint.f32(float -2.75, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  ret float %r
}

define float @rounding_in_an_unknown_mode() strictfp {
  %r = call float @llvm.experimental.constrained.nearbyint.f32(float -2.75, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %r
}
