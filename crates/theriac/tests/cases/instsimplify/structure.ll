target datalayout = "e-m:e-i64:64-n8:16:32:64"

define i8 @phi_with_undef(i1 %c, i8 noundef %x) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %r = phi i8 [ %x, %entry ], [ undef, %side ]
  ret i8 %r
}

define i8 @phi_with_undef_keeps_poison_out(i1 %c, i8 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %r = phi i8 [ %x, %entry ], [ undef, %side ]
  ret i8 %r
}

define i64 @distance(ptr %p) {
  %q = getelementptr i32, ptr %p, i64 3
  %a = ptrtoint ptr %q to i64
  %b = ptrtoint ptr %p to i64
  %r = sub i64 %a, %b
  ret i64 %r
}

define ptr @address_round_trip_may_gain_provenance(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %r = inttoptr i64 %a to ptr
  ret ptr %r
}

define i64 @integer_round_trip(i64 %a) {
  %p = inttoptr i64 %a to ptr
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}

define ptr @aligned_already(ptr align 8 %p) {
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -8)
  ret ptr %r
}

define i8 @field({ i8, i8 } %s, i8 %x, i8 %y) {
  %a = insertvalue { i8, i8 } %s, i8 %x, 0
  %b = insertvalue { i8, i8 } %a, i8 %y, 1
  %r = extractvalue { i8, i8 } %b, 0
  ret i8 %r
}

define i8 @lane(<2 x i8> %v, i8 %x) {
  %a = insertelement <2 x i8> %v, i8 %x, i64 0
  %b = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = extractelement <2 x i8> %b, i64 1
  ret i8 %r
}

define <2 x i8> @there_and_back(<2 x i8> %v) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}

define i1 @magnitude_is_not_below_zero(half %x) {
  %a = call half @llvm.fabs.f16(half %x)
  %r = fcmp olt half %a, 0.0
  ret i1 %r
}

define half @broken_promise(half %x) {
  %r = fadd ninf half %x, 0xH7C00
  ret half %r
}
