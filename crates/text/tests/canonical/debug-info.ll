; ModuleID = '<stdin>'
source_filename = "dbg.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%"struct.n::D" = type { %"struct.n::B.base", [2 x i64] }
%"struct.n::B.base" = type <{ ptr, i8 }>

$_ZTVN1n1DINS_1EELi2EEE = comdat any

@global = dso_local local_unnamed_addr global %"struct.n::D" { %"struct.n::B.base" <{ ptr getelementptr inbounds inrange(-16, 8) ({ [3 x ptr] }, ptr @_ZTVN1n1DINS_1EELi2EEE, i32 0, i32 0, i32 2), i8 0 }>, [2 x i64] zeroinitializer }, align 8, !dbg !0
@_ZTVN1n1DINS_1EELi2EEE = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZN1n1B1fEv] }, comdat, align 8, !dbg !11
@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer

; Function Attrs: mustprogress uwtable
define dso_local noundef i32 @_Z3runii(i32 noundef %0, i32 noundef %1) local_unnamed_addr #0 !dbg !43 {
  %3 = alloca i32, align 4, !DIAssignID !53
    #dbg_assign(i1 poison, !49, !DIExpression(), !53, ptr %3, !DIExpression(), !54)
    #dbg_value(i32 %0, !47, !DIExpression(), !54)
    #dbg_value(i32 %1, !48, !DIExpression(), !54)
  call void @llvm.lifetime.start.p0(ptr nonnull %3) #3, !dbg !55
    #dbg_value(i32 %0, !56, !DIExpression(), !61)
  %4 = shl nsw i32 %0, 1, !dbg !63
  store i32 %4, ptr %3, align 4, !dbg !64, !tbaa !39, !DIAssignID !65
    #dbg_assign(i32 %4, !49, !DIExpression(), !65, ptr %3, !DIExpression(), !54)
    #dbg_value(!DIArgList(i32 %0, i32 %1), !50, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !54)
  br label %5, !dbg !66

5:                                                ; preds = %5, %2
    #dbg_label(!51, !67)
  call void @_Z3usePi(ptr noundef nonnull %3), !dbg !68
  %6 = load i32, ptr %3, align 4, !dbg !69, !tbaa !39
  %7 = icmp eq i32 %6, 0, !dbg !71
  br i1 %7, label %8, label %5, !dbg !72

8:                                                ; preds = %5
  call void @llvm.lifetime.end.p0(ptr nonnull %3) #3, !dbg !73
  ret i32 0, !dbg !74
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: cold
declare !dbg !75 void @_Z3usePi(ptr noundef) local_unnamed_addr #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: cold
declare noundef i32 @_ZN1n1B1fEv(ptr noundef nonnull align 8 dereferenceable(9)) unnamed_addr #2

attributes #0 = { mustprogress uwtable }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { cold }
attributes #3 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!32, !33, !34, !35, !36, !37, !38}
!llvm.errno.tbaa = !{!39}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "global", scope: !2, file: !3, line: 5, type: !15, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, globals: !10, imports: !30, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "dbg.cpp", directory: "/src", checksumkind: CSK_MD5, checksum: "ea78e01c8f8b212f1aadc615dd8c80ea")
!4 = !{!5}
!5 = distinct !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", scope: !6, file: !3, line: 1, baseType: !7, size: 64, flags: DIFlagEnumClass, elements: !8, identifier: "_ZTSN1n1EE")
!6 = !DINamespace(name: "n", scope: null)
!7 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!8 = !{!9}
!9 = !DIEnumerator(name: "a", value: 18446744073709551615, isUnsigned: true)
!10 = !{!0, !11, !27}
!11 = !DIGlobalVariableExpression(var: !12, expr: !DIExpression())
!12 = distinct !DIGlobalVariable(name: "_vtable$", linkageName: "_ZTVN1n1DINS_1EELi2EEE", scope: !2, file: !3, type: !13, isLocal: false, isDefinition: true, declaration: !14, align: 64)
!13 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!14 = !DIDerivedType(tag: DW_TAG_variable, name: "_vtable$", scope: !15, file: !3, baseType: !13, flags: DIFlagPrivate | DIFlagArtificial | DIFlagStaticMember)
!15 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "D<n::E, 2>", scope: !6, file: !3, line: 3, size: 256, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !16, vtableHolder: !18, templateParams: !23, identifier: "_ZTSN1n1DINS_1EELi2EEE")
!16 = !{!17, !19}
!17 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !15, baseType: !18, extraData: i32 0)
!18 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "B", scope: !6, file: !3, line: 2, size: 128, flags: DIFlagFwdDecl | DIFlagNonTrivial, identifier: "_ZTSN1n1BE")
!19 = !DIDerivedType(tag: DW_TAG_member, name: "items", scope: !15, file: !3, line: 3, baseType: !20, size: 128, offset: 128)
!20 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 128, elements: !21)
!21 = !{!22}
!22 = !DISubrange(count: 2)
!23 = !{!24, !25}
!24 = !DITemplateTypeParameter(name: "T", type: !5)
!25 = !DITemplateValueParameter(name: "N", type: !26, value: i32 2)
!26 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!27 = !DIGlobalVariableExpression(var: !28, expr: !DIExpression())
!28 = distinct !DIGlobalVariable(name: "_vtable$", linkageName: "_ZTVN1n1BE", scope: !2, file: !3, type: !13, isLocal: false, isDefinition: true, declaration: !29, align: 64)
!29 = !DIDerivedType(tag: DW_TAG_variable, name: "_vtable$", scope: !18, file: !3, baseType: !13, flags: DIFlagPrivate | DIFlagArtificial | DIFlagStaticMember)
!30 = !{!31}
!31 = !DIImportedEntity(tag: DW_TAG_imported_declaration, scope: !2, entity: !5, file: !3, line: 4)
!32 = !{i32 7, !"Dwarf Version", i32 5}
!33 = !{i32 2, !"Debug Info Version", i32 3}
!34 = !{i32 1, !"wchar_size", i32 4}
!35 = !{i32 8, !"PIC Level", i32 2}
!36 = !{i32 7, !"PIE Level", i32 2}
!37 = !{i32 7, !"uwtable", i32 2}
!38 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!39 = !{!40, !40, i64 0}
!40 = !{!"int", !41, i64 0}
!41 = !{!"omnipotent char", !42, i64 0}
!42 = !{!"Simple C++ TBAA"}
!43 = distinct !DISubprogram(name: "run", linkageName: "_Z3runii", scope: !3, file: !3, line: 8, type: !44, scopeLine: 8, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !46, keyInstructions: true)
!44 = !DISubroutineType(types: !45)
!45 = !{!26, !26, !26}
!46 = !{!47, !48, !49, !50, !51}
!47 = !DILocalVariable(name: "a", arg: 1, scope: !43, file: !3, line: 8, type: !26)
!48 = !DILocalVariable(name: "b", arg: 2, scope: !43, file: !3, line: 8, type: !26)
!49 = !DILocalVariable(name: "kept", scope: !43, file: !3, line: 8, type: !26)
!50 = !DILocalVariable(name: "sum", scope: !43, file: !3, line: 8, type: !26)
!51 = !DILabel(scope: !52, name: "again", file: !3, line: 8, column: 65)
!52 = distinct !DILexicalBlock(scope: !43, file: !3, line: 8, column: 63)
!53 = distinct !DIAssignID()
!54 = !DILocation(line: 0, scope: !43)
!55 = !DILocation(line: 8, column: 25, scope: !43)
!56 = !DILocalVariable(name: "x", arg: 1, scope: !57, file: !3, line: 6, type: !26)
!57 = distinct !DISubprogram(name: "twice", linkageName: "_ZL5twicei", scope: !3, file: !3, line: 6, type: !58, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !60, keyInstructions: true)
!58 = !DISubroutineType(types: !59)
!59 = !{!26, !26}
!60 = !{!56}
!61 = !DILocation(line: 0, scope: !57, inlinedAt: !62)
!62 = distinct !DILocation(line: 8, column: 36, scope: !43)
!63 = !DILocation(line: 6, column: 74, scope: !57, inlinedAt: !62, atomGroup: 1, atomRank: 2)
!64 = !DILocation(line: 8, column: 29, scope: !43, atomGroup: 2, atomRank: 1)
!65 = distinct !DIAssignID()
!66 = !DILocation(line: 8, column: 63, scope: !43)
!67 = !DILocation(line: 8, column: 65, scope: !52)
!68 = !DILocation(line: 8, column: 72, scope: !52)
!69 = !DILocation(line: 8, column: 90, scope: !70)
!70 = distinct !DILexicalBlock(scope: !43, file: !3, line: 8, column: 90)
!71 = !DILocation(line: 8, column: 90, scope: !70, atomGroup: 4, atomRank: 2)
!72 = !DILocation(line: 8, column: 90, scope: !70, atomGroup: 4, atomRank: 1)
!73 = !DILocation(line: 8, column: 121, scope: !43)
!74 = !DILocation(line: 8, column: 108, scope: !43, atomGroup: 7, atomRank: 1)
!75 = !DISubprogram(name: "use", linkageName: "_Z3usePi", scope: !3, file: !3, line: 7, type: !76, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!76 = !DISubroutineType(types: !77)
!77 = !{null, !78}
!78 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !26, size: 64)
