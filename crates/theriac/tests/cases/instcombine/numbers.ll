; Conversions of numbers, powers of two, and arithmetic in a narrower format.

target triple = "x86_64-unknown-linux-gnu"

@negative = constant [6 x i8] c" -1fF\00"
@octal = constant [4 x i8] c"017\00"
@too_large = constant [20 x i8] c"9223372036854775808\00"

declare i64 @strtol(ptr, ptr, i32)
declare i64 @strtoul(ptr, ptr, i32)

define i64 @hexadecimal() {
  %r = call i64 @strtol(ptr @negative, ptr null, i32 16)
  ret i64 %r
}

define i64 @a_prefix_is_left_to_the_library() {
  %r = call i64 @strtol(ptr @octal, ptr null, i32 0)
  ret i64 %r
}

define i64 @overflow_sets_errno() {
  %r = call i64 @strtol(ptr @too_large, ptr null, i32 10)
  ret i64 %r
}

define i64 @it_fits_without_a_sign() {
  %r = call i64 @strtoul(ptr @too_large, ptr null, i32 10)
  ret i64 %r
}

define float @two_to_an_integer(i8 %n) {
  %exponent = sitofp i8 %n to float
  %r = call float @llvm.pow.f32(float 2.0, float %exponent)
  ret float %r
}

define float @the_exponent_may_not_fit_an_int(i32 %n) {
  %exponent = uitofp i32 %n to float
  %r = call float @llvm.exp2.f32(float %exponent)
  ret float %r
}

; The intrinsic would be lowered to a call of this very function.
define float @ldexpf(float %x, i32 %n) {
  %exponent = sitofp i32 %n to float
  %scale = call float @llvm.exp2.f32(float %exponent)
  %r = fmul float %x, %scale
  ret float %r
}

define float @an_even_power_has_no_sign(float %x) {
  %minus = fneg float %x
  %r = call float @llvm.powi.f32.i32(float %minus, i32 -6)
  ret float %r
}

define float @an_odd_power_has(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %r = call float @llvm.powi.f32.i32(float %size, i32 7)
  ret float %r
}

define float @an_operand_is_narrower_still(half %x) {
  %wide = fpext half %x to double
  %sum = fadd double %wide, 0.25
  %r = fptrunc double %sum to float
  ret float %r
}

define half @a_bfloat_does_not_fit_a_half(bfloat %x) {
  %wide = fpext bfloat %x to double
  %product = fmul double %wide, 0.25
  %r = fptrunc double %product to half
  ret half %r
}

define <2 x half> @each_lane_has_its_constant(<2 x half> %x) {
  %wide = fpext <2 x half> %x to <2 x float>
  %sum = fadd <2 x float> %wide, <float 1.0, float 0.5>
  %r = fptrunc <2 x float> %sum to <2 x half>
  ret <2 x half> %r
}

; The square of an undef may be negative, though the attempt to fold the comparison assumes not.
define i1 @a_choice_of_undef_is_not_remembered(i8 %x) {
  %square = mul nsw i8 %x, %x
  %r = icmp slt i8 %square, 7
  ret i1 %r
}
