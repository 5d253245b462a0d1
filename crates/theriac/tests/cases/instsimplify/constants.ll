target datalayout = "e-m:e-i64:64-n8:16:32:64"

@table = constant { i8, i32, [2 x i16], ptr } { i8 1, i32 258, [2 x i16] [i16 3, i16 4], ptr @a }
@zeros = constant [8 x i32] zeroinitializer
@a = global [4 x i8] zeroinitializer
@b = global i32 0
@weak = extern_weak global i32

define i32 @load_across_elements() {
  %r = load i32, ptr getelementptr (i8, ptr @table, i64 8)
  ret i32 %r
}

define i8 @load_part_of_a_field() {
  %r = load i8, ptr getelementptr (i8, ptr @table, i64 5)
  ret i8 %r
}

define ptr @load_a_pointer() {
  %r = load ptr, ptr getelementptr (i8, ptr @table, i64 16)
  ret ptr %r
}

define i32 @load_any_zero(i64 %i) {
  %p = getelementptr i32, ptr @zeros, i64 %i
  %r = load i32, ptr %p
  ret i32 %r
}

define i1 @distinct_globals() {
  %r = icmp eq ptr getelementptr (i8, ptr @a, i64 3), @b
  ret i1 %r
}

define i1 @the_end_may_be_another_start() {
  %r = icmp eq ptr getelementptr (i8, ptr @a, i64 4), @b
  ret i1 %r
}

define i1 @weak_may_be_null() {
  %r = icmp eq ptr @weak, null
  ret i1 %r
}

define <2 x i16> @bitcast_spreads_poison() {
  %r = bitcast <4 x i8> <i8 1, i8 2, i8 poison, i8 4> to <2 x i16>
  ret <2 x i16> %r
}

define <3 x i8> @undef_lanes() {
  %r = or <3 x i8> <i8 1, i8 undef, i8 poison>, <i8 2, i8 2, i8 2>
  ret <3 x i8> %r
}

define { i8, i1 } @overflow() {
  %r = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 127, i8 1)
  ret { i8, i1 } %r
}

define i8 @reduction() {
  %r = call i8 @llvm.vector.reduce.smin.v3i8(<3 x i8> <i8 4, i8 -2, i8 9>)
  ret i8 %r
}

define float @remainder_is_never_infinite() {
  %r = frem float undef, undef
  ret float %r
}

define double @undef_is_not_every_double() {
  %r = fpext float undef to double
  ret double %r
}
