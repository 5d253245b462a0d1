; ModuleID = '<stdin>'
source_filename = "a \22quoted\22 name.c"
target datalayout = "e-p1:32:32-i64:64-n32:64"
target triple = "x86_64-unknown-linux-gnu"

module asm "first line"
module asm "\09second"

%0 = type { i8, %pair }
%"needs quotes" = type <{ i8, [2 x %0] }>
%pair = type { i32, ptr }
%unknown = type opaque
%in.attribute = type { i64 }
%in.metadata = type { i16 }

$own = comdat any

$shared = comdat largest

@0 = private unnamed_addr constant [6 x i8] c"a\00\22\\\FFz", align 1
@own = linkonce_odr dso_local global %"needs quotes" zeroinitializer, section ".data.own", partition "p", comdat, align 16, !note !0 #0
@"9 lives" = weak hidden thread_local(initialexec) local_unnamed_addr addrspace(1) externally_initialized global i128 -170141183460469231731687303715884105728, code_model "large", no_sanitize_address, comdat($shared)
@outside = external dllimport global %unknown
@maybe = extern_weak protected thread_local global i1
@floats = constant { half, bfloat, float, float, double, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 1.500000e+00, float 0x7FF4000000000000, double 3.000000e-01, double 0x3FE6666666666666, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
@vectors = constant <{ <2 x i32>, <2 x i8>, <2 x ptr>, {} }> <{ <2 x i32> splat (i32 7), <2 x i8> <i8 undef, i8 poison>, <2 x ptr> <ptr @0, ptr @0>, {} zeroinitializer }>
@addresses = constant [6 x ptr] [ptr getelementptr inbounds nuw inrange(-4, 8) (%pair, ptr @own, i64 0, i32 1), ptr addrspacecast (ptr addrspace(1) @"9 lives" to ptr), ptr inttoptr (i64 16 to ptr), ptr dso_local_equivalent @1, ptr no_cfi @1, ptr ptrauth (ptr @own, i32 2, i64 99)]
@distance = constant i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @own to i64), i64 ptrtoint (ptr @0 to i64)) to i32)

@alias = internal alias i8, getelementptr (i8, ptr @0, i64 1)

@chosen = ifunc void (), ptr @1

define internal fastcc noundef ptr @1() unnamed_addr section ".text.one" align 32 gc "shadow-stack" prefix i32 1 prologue i8 -112 {
  ret ptr null
}

; Function Attrs: nounwind memory(read, argmem: readwrite) alignstack(16) uwtable(sync)
declare !note !0 cc42 zeroext i8 @values(ptr byval(%in.attribute) align 8, ptr captures(address_is_null, ret: address, provenance) dereferenceable_or_null(8) initializes((0, 4), (8, 12)), i8 range(i8 -4, 100), float nofpclass(nan ninf), ...) #1

; Function Attrs: allockind("alloc,zeroed") allocsize(0,1) vscale_range(1,16)
declare riscv_vls_cc(256) ptr @allocate(i64, i64 allocalign) #2

declare void @scalable(<vscale x 4 x float>, target("spirv.Image", void, 1, 2))

attributes #0 = { "bss-section"="b" }
attributes #1 = { nounwind memory(read, argmem: readwrite) alignstack=16 uwtable(sync) "key" "other"="a\0Ab" }
attributes #2 = { allockind("alloc,zeroed") allocsize(0,1) vscale_range(1,16) }

!odd\20name = !{!0, !1, !2}

!0 = !{!"text", null, i32 1, %in.metadata zeroinitializer, ptr @own}
!1 = distinct !{!1, !2}
!2 = !{!3}
!3 = !{!2}
