define float @sum_of_small_integers(i32 %a, i32 %b) {
  %x = and i32 %a, 15
  %y = and i32 %b, 7
  %p = sitofp i32 %x to float
  %q = sitofp i32 %y to float
  %r = fsub float %p, %q
  ret float %r
}

define float @sum_of_rounded_integers_stays(i32 %a) {
  %x = lshr i32 %a, 4
  %p = sitofp i32 %x to float
  %r = fadd float %p, 1.0
  ret float %r
}

define half @sum_that_would_wrap_stays(i8 %a) {
  %p = uitofp i8 %a to half
  %r = fadd half %p, 1.0
  ret half %r
}

define half @product_of_integers(i8 %a) {
  %x = and i8 %a, 15
  %p = uitofp i8 %x to half
  %r = fmul half %p, 3.0
  ret half %r
}

define half @product_that_may_be_minus_zero_stays(i8 %a) {
  %x = and i8 %a, 15
  %p = uitofp i8 %x to half
  %r = fmul half %p, -3.0
  ret half %r
}

define i16 @round_trip_to_a_narrow_type(i64 %a) {
  %p = sitofp i64 %a to float
  %r = fptosi float %p to i16
  ret i16 %r
}

define i25 @round_trip_that_rounds_stays(i64 %a) {
  %p = uitofp i64 %a to float
  %r = fptoui float %p to i25
  ret i25 %r
}

define double @whole_part_is_converted_once(float %x) {
  %n = fptosi float %x to i32
  %p = sitofp i32 %n to float
  %r = fpext float %p to double
  ret double %r
}

define double @whole_part_of_a_double_is_rounded(double %x) {
  %n = fptosi double %x to i32
  %p = sitofp i32 %n to float
  %r = fpext float %p to double
  ret double %r
}

define i128 @every_float_fits(float %x) {
  %n = fptoui float %x to i160
  %r = trunc i160 %n to i128
  ret i128 %r
}

define i128 @the_sign_needs_another_bit(float %x) {
  %n = fptosi float %x to i160
  %r = trunc i160 %n to i128
  ret i128 %r
}

define i1 @compared_with_a_small_number(i64 %a) {
  %p = sitofp i64 %a to float
  %r = fcmp ult float %p, 100.0
  ret i1 %r
}

define i1 @compared_with_a_number_that_others_round_to(i64 %a) {
  %p = sitofp i64 %a to float
  %r = fcmp oeq float %p, 16777216.0
  ret i1 %r
}

define i1 @compared_beyond_the_type(i32 %a) {
  %p = sitofp i32 %a to float
  %r = fcmp olt float %p, 8589934592.0
  ret i1 %r
}

define half @ldexp_by_a_constant(half %x) {
  %r = call half @llvm.ldexp.f16.i32(half %x, i32 -24)
  ret half %r
}

define half @ldexp_beyond_the_format_stays(half %x) {
  %r = call half @llvm.ldexp.f16.i32(half %x, i32 -25)
  ret half %r
}

define half @ldexp_by_a_boolean(half %x, i1 %c) {
  %n = sext i1 %c to i32
  %r = call half @llvm.ldexp.f16.i32(half %x, i32 %n)
  ret half %r
}

define i1 @flushed_is_below_the_least_normal(half %x) "denormal-fp-math"="preserve-sign" {
  %size = call half @llvm.fabs.f16(half %x)
  %r = fcmp ult half %size, 0xH0400
  ret i1 %r
}

define i1 @perhaps_flushed_stays(half %x) "denormal-fp-math"="dynamic" {
  %size = call half @llvm.fabs.f16(half %x)
  %r = fcmp ult half %size, 0xH0400
  ret i1 %r
}

define i1 @flushed_class_is_a_comparison(half %x) "denormal-fp-math"="positive-zero" {
  %r = call i1 @llvm.is.fpclass.f16(half %x, i32 771)
  ret i1 %r
}

define i1 @flushed_zero_class_stays(half %x) "denormal-fp-math"="positive-zero" {
  %r = call i1 @llvm.is.fpclass.f16(half %x, i32 96)
  ret i1 %r
}

define float @select_on_an_ordered_comparison(float %x, float %y) {
  %c = fcmp ninf ugt float %x, %y
  %r = select i1 %c, float %y, float %x
  ret float %r
}

define half @nan_picks_the_poison_arm(half %x) {
  %c = fcmp ult half %x, 0.0
  %n = fneg nnan half %x
  %r = select i1 %c, half %n, half %x
  ret half %r
}

define half @nan_picks_the_other_arm(half %x) {
  %c = fcmp olt half %x, 0.0
  %n = fneg nnan half %x
  %r = select i1 %c, half %n, half %x
  ret half %r
}
