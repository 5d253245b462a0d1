; What the canonical modules of the text crate lack, and bitcode stores in a way of its own.

@table = constant [2 x ptr] [ptr blockaddress(@jump, %left), ptr blockaddress(@jump, %right)]
@wide = constant { i128, i65, i64 } { i128 -18446744073709551617, i65 -1, i64 -9223372036854775808 }
@floats = constant { x86_fp80, fp128, ppc_fp128, [2 x half] } { x86_fp80 0xK4001A000000000000001, fp128 0xL00000000000000014001000000000000, ppc_fp128 0xM40010000000000003C90000000000001, [2 x half] [half 0xH3C00, half 0xH7E01] }
@inner = constant ptr getelementptr inbounds inrange(-8, 8) (i8, ptr @table, i64 8)
@signed = constant ptr ptrauth (ptr @wide, i32 1, i64 5)

declare range(i8 1, 5) i8 @attributes(ptr captures(address, ret: address, provenance) initializes((0, 4), (8, 12)), i128 range(i128 -1, 7)) memory(read, argmem: write, errnomem: none)

define i32 @jump(ptr %to) {
  indirectbr ptr %to, [label %left, label %right]
left:
  ret i32 1
right:
  ret i32 2
}

define <vscale x 2 x i32> @splats(<2 x ptr> %p, ptr %q) {
  %same = icmp eq <2 x ptr> %p, <ptr @wide, ptr @wide>
  store <2 x i1> %same, ptr %q
  ret <vscale x 2 x i32> splat (i32 7)
}

define i32 @forward(i32 %x) !dbg !4 {
entry:
  %big = alloca i8, align 4294967296
  br label %defines
uses:
    #dbg_value(i32 %late, !5, !DIExpression(), !6)
    #dbg_value(!DIArgList(i32 %late, i32 3), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !6)
  %sum = add nuw i32 %late, %x, !dbg !6
  store atomic i32 %sum, ptr %big syncscope("singlethread") release, align 4, !dbg !6
  fence syncscope("agent") acquire
  ret i32 %sum
defines:
    #dbg_value(i32 9, !5, !DIExpression(), !6)
  %late = mul i32 %x, %x, !second !{}, !first !{}
  br label %uses
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!types = !{!7, !8, !9, !10, !11, !12, !13, !14, !15, !16}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 1999, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "", source: "")
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "forward", file: !2, type: !DISubroutineType(types: !{}), thisAdjustment: -8, spFlags: DISPFlagDefinition, unit: !1, keyInstructions: true)
!5 = !DILocalVariable(name: "v", scope: !4, type: !3)
!6 = !DILocation(line: 3, column: 4, scope: !4, atomGroup: 2, atomRank: 1)
!7 = !DIEnumerator(name: "low", value: -170141183460469231731687303715884105728)
!8 = !DIEnumerator(name: "high", value: 18446744073709551615, isUnsigned: true)
!9 = !DIFixedPointType(name: "q", size: 32, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -3, denominator: -1000)
!10 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !3, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 256)
!11 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !3, dwarfAddressSpace: 0)
!12 = !DIGenericSubrange(count: 3, lowerBound: -1, stride: 4)
!13 = !DISubrange(count: 0, lowerBound: -2)
!14 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!3, null, !14})
!15 = !DILabel(scope: !4, name: "l", file: !2, line: 1, isArtificial: true, coroSuspendIdx: 0)
!16 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "e", enumKind: DW_APPLE_ENUM_KIND_Closed)
