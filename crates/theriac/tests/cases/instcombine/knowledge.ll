target datalayout = "e-m:e-i64:64-n8:16:32:64"

@table = constant [6 x i16] [i16 9, i16 3, i16 9, i16 3, i16 9, i16 3]

declare ptr @same(ptr returned)
declare void @free(ptr allocptr) allockind("free") "alloc-family"="malloc"

define i1 @entry_of_a_table(i64 %i) {
  %p = getelementptr inbounds i16, ptr @table, i64 %i
  %x = load i16, ptr %p
  %r = icmp ult i16 %x, 5
  ret i1 %r
}

define ptr @assumed_not_null(ptr %p) {
  %r = load ptr, ptr %p
  %c = icmp ne ptr %r, null
  call void @llvm.assume(i1 %c)
  ret ptr %r
}

define void @assumed_false() {
  call void @llvm.assume(i1 false)
  ret void
}

define void @scope_without_accesses() {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  ret void
}

define i8 @branch_decides(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  %z = zext i1 %c to i8
  br label %join
join:
  %a = phi i8 [ %z, %side ], [ %x, %entry ]
  %r = select i1 %c, i8 %a, i8 %y
  ret i8 %r
}

define i1 @only_zero_matters(i1 %c, i8 %x, i8 %y, i8 %z) {
entry:
  br i1 %c, label %side, label %join
side:
  %odd = or i8 %x, 1
  br label %join
join:
  %a = phi i8 [ %odd, %side ], [ %y, %entry ]
  %r = icmp eq i8 %a, 0
  ret i1 %r
}

define i32 @narrow_phi(i8 %c, i8 %x, i8 %y) {
entry:
  switch i8 %c, label %join [ i8 0, label %left
                              i8 1, label %right ]
left:
  %a = zext i8 %x to i32
  br label %join
right:
  %b = zext i8 %y to i32
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ], [ 200, %entry ]
  ret i32 %r
}

define ptr @returned(ptr %p) {
  %r = call ptr @same(ptr %p)
  call void @free(ptr null)
  ret ptr %r
}

define void @call_of_null() {
  call void null()
  ret void
}

define i8 @store_to_nowhere(ptr %p) {
  store i8 0, ptr poison
  %r = load i8, ptr %p
  ret i8 %r
}

define void @copied_as_it_is(ptr %p, ptr %q, half %h) {
  %x = load i32, ptr %p
  %y = bitcast i32 %x to float
  %z = fneg float %y
  store float %z, ptr %p
  %b = bitcast half %h to i16
  store i16 %b, ptr %q
  ret void
}

define void @nothing_happens_in_it() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  %r = call ptr @same(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}

define { i8, i8 } @fields({ i8, i8 } %s, { i8, i8 } %t, i8 %x) {
  %a = insertvalue { i8, i8 } %s, i8 %x, 0
  %y = extractvalue { i8, i8 } %a, 1
  %b = insertvalue { i8, i8 } %t, i8 0, 0
  %c = insertvalue { i8, i8 } %b, i8 %y, 0
  %z = extractvalue { i8, i8 } %c, 1
  %r = insertvalue { i8, i8 } %c, i8 %z, 1
  ret { i8, i8 } %r
}

define nofpclass(inf) half @never_infinite(i1 %c, half %x) {
  %a = select i1 %c, half %x, half 0xH7C00
  %r = fneg half %a
  ret half %r
}

define half @rounded_once(half %x) {
  %a = fpext half %x to float
  %b = fmul float %a, 3.0
  %r = fptrunc float %b to half
  ret half %r
}

define double @first_power(double %x) {
  %r = call double @llvm.pow.f64(double %x, double 1.0)
  ret double %r
}

define <4 x i1> @lane_mask() {
  %r = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 1, i32 3)
  ret <4 x i1> %r
}

define i64 @fixed_vscale() vscale_range(2, 2) {
  %r = call i64 @llvm.vscale.i64()
  ret i64 %r
}

declare noalias ptr @aligned_alloc(i64 allocalign, i64) allockind("alloc,uninitialized,aligned") allocsize(1) "alloc-family"="malloc"

define i1 @bad_alignment_must_fail() {
  %p = call ptr @aligned_alloc(i64 3, i64 6)
  %r = icmp eq ptr %p, null
  ret i1 %r
}

define i1 @a_local_may_be_at_zero() null_pointer_is_valid {
  %a = alloca i8
  %r = icmp eq ptr %a, null
  ret i1 %r
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
