; The examples of docs/differences.md that gvn and instcombine miscompile.

define i8 @undef_twice(i8 %a, i8 %b, i8 %m) {
  %not = xor i8 %m, -1
  %differ = xor i8 %a, %b
  %masked = and i8 %differ, %not
  %r = xor i8 %masked, %b
  ret i8 %r
}

define void @short_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 2, i1 false)
  ret void
}

define void @store_of_undef(ptr %p) {
  store i8 undef, ptr %p
  ret void
}

define float @minnum(float noundef %x) {
  %negative = fcmp olt float %x, 0.0
  %more = fadd float %x, 2.0
  %r = select nnan nsz i1 %negative, float %more, float 2.0
  ret float %r
}

define i8 @narrow_load(ptr %p, ptr %q) {
  %wide = load i16, ptr %p
  %low = load i8, ptr %p
  store i16 %wide, ptr %q
  ret i8 %low
}

define void @pointer_as_integer(i1 %c, ptr %to, ptr %p, i64 %n) {
  br i1 %c, label %left, label %right
left:
  store ptr %p, ptr %to, align 8
  br label %end
right:
  store i64 %n, ptr %to, align 8
  br label %end
end:
  ret void
}

define float @denormal(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}

define half @nan_twice(half noundef %x, ptr %p) {
  %wide = fpext half %x to float
  store float %wide, ptr %p
  %r = fptrunc float %wide to half
  ret half %r
}

define double @early_fabs(float %x) {
  %wide = fpext float %x to double
  %r = call double @llvm.fabs.f64(double %wide)
  ret double %r
}

define float @known_sign(float %x) {
  %most = call float @llvm.maxnum.f32(float %x, float 2.0)
  %r = call float @llvm.fabs.f32(float %most)
  ret float %r
}

define <2 x float> @other_lanes(<2 x float> noundef nofpclass(nan) %v) {
  %scaled = fmul ninf <2 x float> %v, <float 3.0, float 5.0>
  %r = shufflevector <2 x float> %scaled, <2 x float> %v, <2 x i32> <i32 0, i32 3>
  ret <2 x float> %r
}

define i8 @lost_poison(i1 %c, i8 %a, i8 %b) {
  %first = select i1 %c, i8 %a, i8 %b
  %second = select i1 %c, i8 %b, i8 %a
  %r = call i8 @llvm.umul.fix.i8(i8 %first, i8 %second, i32 2)
  ret i8 %r
}

declare noalias ptr @get(i64 allocalign, i64) allockind("alloc,aligned") allocsize(1)

define i1 @bad_alignment(i64 %alignment) {
  %block = call ptr @get(i64 %alignment, i64 16)
  %r = icmp eq ptr %block, null
  ret i1 %r
}

define float @remainder() {
  %r = frem float undef, undef
  ret float %r
}

define <vscale x 4 x i8> @undef_lanes(<vscale x 4 x i8> %v) {
  %part = call <4 x i8> @llvm.vector.extract.v4i8.nxv4i8(<vscale x 4 x i8> %v, i64 0)
  %r = call <vscale x 4 x i8> @llvm.vector.insert.nxv4i8.v4i8(<vscale x 4 x i8> undef, <4 x i8> %part, i64 0)
  ret <vscale x 4 x i8> %r
}
