; What the IR forbids a transform to do, though no single run shows it.
@int_type = external constant ptr
@long_type = external constant ptr
declare i32 @personality(...)
declare i32 @other_personality(...)
declare void @may_throw()
declare void @barrier() convergent
declare i8 @vote(i8) convergent nounwind willreturn memory(none)
declare void @once() noduplicate
declare void @report() nomerge
declare i8 @next(i8)
declare double @floor(double) nounwind willreturn memory(none)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)
declare void @llvm.memset.inline.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; unknown: splits or merges
define void @src_barrier_split(i1 noundef %c) convergent {
  call void @barrier()
  ret void
}
define void @tgt_barrier_split(i1 noundef %c) convergent {
  br i1 %c, label %a, label %b
a:
  call void @barrier()
  ret void
b:
  call void @barrier()
  ret void
}

; unknown: splits or merges
define void @src_barrier_merged(i1 noundef %c) convergent {
  br i1 %c, label %a, label %b
a:
  call void @barrier()
  ret void
b:
  call void @barrier()
  ret void
}
define void @tgt_barrier_merged(i1 noundef %c) convergent {
  call void @barrier()
  ret void
}

; correct
define void @src_barriers_kept(i1 noundef %c) convergent {
  %n = xor i1 %c, true
  br i1 %n, label %b, label %a
a:
  call void @barrier()
  ret void
b:
  call void @barrier()
  ret void
}
define void @tgt_barriers_kept(i1 noundef %c) convergent {
  br i1 %c, label %a, label %b
a:
  call void @barrier()
  ret void
b:
  call void @barrier()
  ret void
}

; unknown: `convergent`
define i8 @src_vote_reused(i1 noundef %c) convergent {
  %all = call i8 @vote(i8 1)
  br i1 %c, label %a, label %b
a:
  %some = call i8 @vote(i8 1)
  ret i8 %some
b:
  ret i8 %all
}
define i8 @tgt_vote_reused(i1 noundef %c) convergent {
  %all = call i8 @vote(i8 1)
  ret i8 %all
}

; unsupported: duplicates a `noduplicate` call
define void @src_duplicated(i1 noundef %c) {
  call void @once()
  ret void
}
define void @tgt_duplicated(i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  call void @once()
  ret void
b:
  call void @once()
  ret void
}

; unknown: splits or merges
define void @src_reports_merged(i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  call void @report()
  ret void
b:
  call void @report()
  ret void
}
define void @tgt_reports_merged(i1 noundef %c) {
  call void @report()
  ret void
}

; unknown: drops `musttail`
define i8 @src_musttail_dropped(i8 %x) {
  %r = musttail call i8 @next(i8 %x)
  ret i8 %r
}
define i8 @tgt_musttail_dropped(i8 %x) {
  %r = tail call i8 @next(i8 %x)
  ret i8 %r
}

; correct
define i8 @src_musttail_kept(i8 %x) {
  %y = add i8 %x, 0
  %r = musttail call i8 @next(i8 %y)
  ret i8 %r
}
define i8 @tgt_musttail_kept(i8 %x) {
  %r = musttail call i8 @next(i8 %x)
  ret i8 %r
}

; unknown: `strictfp`
define double @src_strict_folded() strictfp {
  %r = call double @floor(double 1.5) strictfp
  ret double %r
}
define double @tgt_strict_folded() strictfp {
  ret double 1.0
}

; correct
define double @src_strict_kept(double %x, i1 %c) strictfp {
  %y = select i1 true, double %x, double 0.0
  %r = call double @llvm.experimental.constrained.fadd.f64(double %y, double 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}
define double @tgt_strict_kept(double %x, i1 %c) strictfp {
  %r = call double @llvm.experimental.constrained.fadd.f64(double %x, double 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}

; unknown: metadata
define double @src_rounding_changed(double %x) strictfp {
  %r = call double @llvm.experimental.constrained.frem.f64(double %x, double 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}
define double @tgt_rounding_changed(double %x) strictfp {
  %r = call double @llvm.experimental.constrained.frem.f64(double %x, double 1.0, metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  ret double %r
}

; unsupported: `noimplicitfloat`
define i32 @src_implicit_float(i32 %x) noimplicitfloat {
  %r = xor i32 %x, -2147483648
  ret i32 %r
}
define i32 @tgt_implicit_float(i32 %x) noimplicitfloat {
  %f = bitcast i32 %x to float
  %n = fneg float %f
  %r = bitcast float %n to i32
  ret i32 %r
}

; unknown: sanitizer may report
define i8 @src_sanitized_load(ptr dereferenceable(1) %p, i1 noundef %c) sanitize_address {
  br i1 %c, label %a, label %b
a:
  %v = load i8, ptr %p
  ret i8 %v
b:
  ret i8 0
}
define i8 @tgt_sanitized_load(ptr dereferenceable(1) %p, i1 noundef %c) sanitize_address {
  %v = load i8, ptr %p
  %r = select i1 %c, i8 %v, i8 0
  ret i8 %r
}

; correct
define i8 @src_plain_load(ptr dereferenceable(1) %p, i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  %v = load i8, ptr %p
  ret i8 %v
b:
  ret i8 0
}
define i8 @tgt_plain_load(ptr dereferenceable(1) %p, i1 noundef %c) {
  %v = load i8, ptr %p
  %r = select i1 %c, i8 %v, i8 0
  ret i8 %r
}

; unknown: `inline`
define void @src_inline_fill_outlined(ptr %p) {
  call void @llvm.memset.inline.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}
define void @tgt_inline_fill_outlined(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}

; correct
define void @src_inline_fill_stored(ptr %p) {
  call void @llvm.memset.inline.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}
define void @tgt_inline_fill_stored(ptr %p) {
  store i32 0, ptr %p, align 1
  ret void
}

; unknown: clauses
define i8 @src_other_type_caught() personality ptr @personality {
  invoke void @may_throw() to label %ok unwind label %pad
ok:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @int_type
  ret i8 1
}
define i8 @tgt_other_type_caught() personality ptr @personality {
  invoke void @may_throw() to label %ok unwind label %pad
ok:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @long_type
  ret i8 1
}

; unknown: clauses
define i8 @src_pads_swapped() personality ptr @personality {
  invoke void @may_throw() to label %next unwind label %first
next:
  invoke void @may_throw() to label %ok unwind label %second
ok:
  ret i8 0
first:
  %e = landingpad { ptr, i32 } catch ptr @int_type
  ret i8 1
second:
  %f = landingpad { ptr, i32 } catch ptr @long_type
  ret i8 1
}
define i8 @tgt_pads_swapped() personality ptr @personality {
  invoke void @may_throw() to label %next unwind label %second
next:
  invoke void @may_throw() to label %ok unwind label %first
ok:
  ret i8 0
first:
  %e = landingpad { ptr, i32 } catch ptr @int_type
  ret i8 1
second:
  %f = landingpad { ptr, i32 } catch ptr @long_type
  ret i8 1
}

; correct
define i8 @src_pads_kept() personality ptr @personality {
  invoke void @may_throw() to label %next unwind label %first
next:
  invoke void @may_throw() to label %ok unwind label %second
ok:
  ret i8 0
first:
  %e = landingpad { ptr, i32 } catch ptr @int_type
  ret i8 1
second:
  %f = landingpad { ptr, i32 } catch ptr @long_type
  ret i8 1
}
define i8 @tgt_pads_kept() personality ptr @personality {
  invoke void @may_throw() to label %next unwind label %first
next:
  invoke void @may_throw() to label %ok unwind label %second
ok:
  ret i8 0
first:
  %e = landingpad { ptr, i32 } catch ptr @int_type
  ret i8 1
second:
  %f = landingpad { ptr, i32 } catch ptr @long_type
  ret i8 1
}

; unknown: clauses
define i8 @src_cleanup_dropped() personality ptr @personality {
  invoke void @may_throw() to label %ok unwind label %pad
ok:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr @int_type
  ret i8 1
}
define i8 @tgt_cleanup_dropped() personality ptr @personality {
  invoke void @may_throw() to label %ok unwind label %pad
ok:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @int_type
  ret i8 1
}

; unknown: does not catch
define i8 @src_uncaught_assumed_away() personality ptr @personality {
  invoke void @may_throw() to label %ok unwind label %pad
ok:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @int_type
  unreachable
}
define i8 @tgt_uncaught_assumed_away() personality ptr @personality {
  call void @may_throw() nounwind
  ret i8 0
}

; correct
define i8 @src_cleanup_assumed_away() personality ptr @personality {
  invoke void @may_throw() to label %ok unwind label %pad
ok:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } cleanup
  unreachable
}
define i8 @tgt_cleanup_assumed_away() personality ptr @personality {
  call void @may_throw() nounwind
  ret i8 0
}

; unsupported: personality
define i8 @src_other_personality() personality ptr @personality {
  invoke void @may_throw() to label %ok unwind label %pad
ok:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret i8 1
}
define i8 @tgt_other_personality() personality ptr @other_personality {
  invoke void @may_throw() to label %ok unwind label %pad
ok:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret i8 1
}

; unknown: does not fill whole bytes
define void @src_padded_to_whole(ptr %p, i5 %x) {
  store i5 %x, ptr %p
  ret void
}
define void @tgt_padded_to_whole(ptr %p, i5 %x) {
  %y = zext i5 %x to i8
  store i8 %y, ptr %p
  ret void
}

; unknown: does not fill whole bytes
define void @src_padded_to_vector(ptr %p, i6 noundef %x) {
  store i6 %x, ptr %p
  ret void
}
define void @tgt_padded_to_vector(ptr %p, i6 noundef %x) {
  %y = bitcast i6 %x to <2 x i3>
  store <2 x i3> %y, ptr %p
  ret void
}

; unknown: does not fill whole bytes
define i1 @src_whole_loaded_padded(ptr %p) {
  %v = load i8, ptr %p
  %r = trunc i8 %v to i1
  ret i1 %r
}
define i1 @tgt_whole_loaded_padded(ptr %p) {
  %r = load i1, ptr %p
  ret i1 %r
}

; unknown: does not fill whole bytes
define i8 @src_padding_taken_for_poison(i5 noundef %x) {
  %p = alloca i8
  store i5 %x, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_padding_taken_for_poison(i5 noundef %x) {
  ret i8 poison
}

; correct
define i12 @src_padded_forwarded(ptr %p, i12 %x) {
  store i12 %x, ptr %p
  %v = load i12, ptr %p
  ret i12 %v
}
define i12 @tgt_padded_forwarded(ptr %p, i12 %x) {
  store i12 %x, ptr %p
  ret i12 %x
}

; unknown: inline assembly
define void @src_assembly_respelled() {
  call void asm sideeffect "nop", ""()
  ret void
}
define void @tgt_assembly_respelled() {
  call void asm sideeffect "nop ", ""()
  ret void
}

; unknown
define double @src_remainder_has_no_mode(double %x, double %y) strictfp {
  %a = call double @llvm.experimental.constrained.frem.f64(double %x, double %y, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  %b = call double @llvm.experimental.constrained.fadd.f64(double %x, double %y, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  ret double %b
}
define double @tgt_remainder_has_no_mode(double %x, double %y) strictfp {
  %a = call double @llvm.experimental.constrained.frem.f64(double %x, double %y, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  %b = call double @llvm.experimental.constrained.fadd.f64(double %x, double %y, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  ret double 1.0
}
