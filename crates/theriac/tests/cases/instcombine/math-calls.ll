target triple = "x86_64-unknown-linux-gnu"

@no_tag = constant [1 x i8] zeroinitializer

declare double @pow(double, double)
declare double @exp(double)
declare double @exp2(double)
declare double @log(double)
declare double @sqrt(double)
declare double @atan(double)
declare double @tan(double)
declare double @fmod(double, double)
declare double @fdim(double, double)
declare double @cabs(double, double)
declare double @nan(ptr)

define double @power_of_two(double %y) {
  %r = tail call double @pow(double 2.0, double %y)
  ret double %r
}

define double @power_of_four_keeps_errno(double %y) {
  %r = call double @pow(double 4.0, double %y)
  ret double %r
}

define double @power_of_four(double %y) {
  %r = call ninf double @llvm.pow.f64(double 4.0, double %y)
  ret double %r
}

define double @power_of_eight_would_round(double %y) {
  %r = call double @llvm.pow.f64(double 8.0, double %y)
  ret double %r
}

define double @power_of_any_base(double %y) {
  %r = call nnan afn double @llvm.pow.f64(double 3.0, double %y)
  ret double %r
}

define double @power_of_ten(double %y) {
  %r = call afn double @pow(double 10.0, double %y)
  ret double %r
}

; `exp10` may round otherwise.
define double @exact_power_of_ten(double %y) {
  %r = call double @pow(double 10.0, double %y)
  ret double %r
}

define double @root(double %x) {
  %r = call ninf double @llvm.pow.f64(double %x, double 0.5)
  ret double %r
}

define double @root_of_minus_infinity_stays(double %x) {
  %r = call double @llvm.pow.f64(double %x, double 0.5)
  ret double %r
}

define double @reciprocal_root(double %x) {
  %r = call fast double @llvm.pow.f64(double %x, double -0.5)
  ret double %r
}

define double @integer_power(double %x, i16 %n) {
  %y = sitofp i16 %n to double
  %p = call afn double @llvm.pow.f64(double %x, double %y)
  %r = call afn double @llvm.pow.f64(double %p, double 6.0)
  ret double %r
}

define double @scaled_one(i8 %n) {
  %y = uitofp i8 %n to double
  %r = call double @exp2(double %y)
  ret double %r
}

define float @narrow_root(float %x) {
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  %r = fptrunc double %root to float
  ret float %r
}

define float @narrow_angle(float %x) {
  %wide = fpext float %x to double
  %angle = call afn double @atan(double %wide)
  %r = fptrunc double %angle to float
  ret float %r
}

define float @narrow_exponential_would_set_errno(float %x) {
  %wide = fpext float %x to double
  %power = call afn double @exp(double %wide)
  %r = fptrunc double %power to float
  ret float %r
}

define double @logarithm_that_succeeds(double nofpclass(ninf nnorm nsub zero) %x) {
  %r = call double @log(double %x)
  ret double %r
}

define double @logarithm_of_zero_stays(double nofpclass(ninf nnorm nsub) %x) {
  %r = call double @log(double %x)
  ret double %r
}

define double @remainder_that_succeeds(double nofpclass(inf) %x) {
  %r = call double @fmod(double %x, double 3.0)
  ret double %r
}

define double @inverse(double %x) {
  %angle = call fast double @atan(double %x) memory(none) nounwind willreturn
  %r = call fast double @tan(double %angle)
  ret double %r
}

define double @positive_difference() {
  %a = call double @fdim(double 4.5, double 1.0)
  %b = call double @fdim(double 1.0, double 4.5)
  %r = fadd double %a, %b
  ret double %r
}

define double @difference_that_overflows_stays() {
  %r = call double @fdim(double 1.0e308, double -1.0e308)
  ret double %r
}

define double @size_of_a_real(double %x) {
  %r = call double @cabs(double %x, double -0.0)
  ret double %r
}

define double @plain_nan() {
  %r = call double @nan(ptr @no_tag)
  ret double %r
}
