target datalayout = "e-i64:64-n8:16:32:64"

declare void @escape(ptr)
declare void @observe(ptr readonly captures(none))

define i32 @two_fields(i32 %a, i32 %b) {
  %s = alloca { i32, i32 }
  %second = getelementptr { i32, i32 }, ptr %s, i32 0, i32 1
  store i32 %a, ptr %s
  store i32 %b, ptr %second
  %x = load i32, ptr %s
  %y = load i32, ptr %second
  %r = sub i32 %x, %y
  ret i32 %r
}

define { i8, [2 x i16] } @aggregate_accesses({ i8, [2 x i16] } %in, i16 %a) {
  %s = alloca { i8, [2 x i16] }
  store { i8, [2 x i16] } %in, ptr %s
  %last = getelementptr i8, ptr %s, i64 4
  store i16 %a, ptr %last
  %r = load { i8, [2 x i16] }, ptr %s
  ret { i8, [2 x i16] } %r
}

define i32 @joined_from_halves(i16 %low, i16 %high) {
  %s = alloca i32
  %upper = getelementptr i8, ptr %s, i64 2
  store i16 %low, ptr %s
  store i16 %high, ptr %upper
  %r = load i32, ptr %s
  ret i32 %r
}

; Masking %byte into the float's bits would let its poison reach the byte that is read.
define i8 @poison_stays_in_its_byte(float %f, i8 %byte) {
  %s = alloca float
  %next = getelementptr i8, ptr %s, i64 1
  store float %f, ptr %s
  store i8 %byte, ptr %s
  %r = load i8, ptr %next
  ret i8 %r
}

define i32 @punned(float %f) {
  %s = alloca float
  store float %f, ptr %s
  %r = load i32, ptr %s
  ret i32 %r
}

define <4 x i16> @lanes(<4 x i16> %v, i16 %one, <2 x i16> %two) {
  %s = alloca <4 x i16>
  %lane1 = getelementptr i16, ptr %s, i64 1
  %lane2 = getelementptr i16, ptr %s, i64 2
  store <4 x i16> %v, ptr %s
  store i16 %one, ptr %lane1
  store <2 x i16> %two, ptr %lane2
  %r = load <4 x i16>, ptr %s
  ret <4 x i16> %r
}

; The register has byte lanes, so that one poison byte does not spoil its neighbour.
define i8 @finest_lanes(<2 x i16> %v, i8 %byte) {
  %s = alloca <2 x i16>
  %next = getelementptr i8, ptr %s, i64 1
  store <2 x i16> %v, ptr %s
  store i8 %byte, ptr %s
  %r = load i8, ptr %next
  ret i8 %r
}

define void @moved_in_parts(ptr %out, i16 %low, i16 %high) {
  %s = alloca i32
  %upper = getelementptr i8, ptr %s, i64 2
  store i16 %low, ptr %s
  store i16 %high, ptr %upper
  %both = load i32, ptr %s
  store i32 %both, ptr %out
  ret void
}

define i32 @volatile_field_stays(i32 %a, i32 %b) {
  %s = alloca [2 x i32]
  %second = getelementptr i32, ptr %s, i64 1
  store i32 %a, ptr %s
  store volatile i32 %b, ptr %second
  %r = load i32, ptr %s
  ret i32 %r
}

define i32 @observed(i32 %a) {
  %s = alloca i32
  store i32 %a, ptr %s
  call void @observe(ptr %s)
  %r = load i32, ptr %s
  ret i32 %r
}

define i32 @escaped(i32 %a) {
  %s = alloca [2 x i32]
  %second = getelementptr i32, ptr %s, i64 1
  store i32 %a, ptr %s
  call void @escape(ptr %second)
  %r = load i32, ptr %s
  ret i32 %r
}

define i32 @variable_index(i32 %a, i64 %i) {
  %s = alloca [2 x i32]
  %some = getelementptr i32, ptr %s, i64 %i
  store i32 0, ptr %s
  store i32 %a, ptr %some
  %r = load i32, ptr %s
  ret i32 %r
}

define <vscale x 2 x i32> @known_vscale(<4 x i32> %v) vscale_range(2,2) {
  %s = alloca <4 x i32>
  store <4 x i32> %v, ptr %s
  %r = load <vscale x 2 x i32>, ptr %s
  ret <vscale x 2 x i32> %r
}

define <vscale x 2 x i32> @unknown_vscale(<4 x i32> %v) vscale_range(1,2) {
  %s = alloca <4 x i32>
  store <4 x i32> %v, ptr %s
  %r = load <vscale x 2 x i32>, ptr %s
  ret <vscale x 2 x i32> %r
}
