; llvm14.bc is this module, assembled by LLVM 14's llvm-as from standard input.

target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%list = type { %entry*, i32 }
%entry = type { %list, [2 x %list] }

@head = global %list zeroinitializer
@weak = extern_weak global i8

declare void @llvm.lifetime.start.p0i8(i64, i8* nocapture)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8* nocapture, i8* nocapture, i64, i1)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare i32 @reads(%entry* nocapture) argmemonly readonly uwtable "no-frame-pointer-elim"="true"

define i64 @expressions(i1 %c, i8* %to) {
entry:
  %local = alloca i8
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %local)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* bitcast (%list* @head to i8*), i64 8, i1 false)
  %first = add i64 1, mul (i64 ptrtoint (i8* @weak to i64), i64 3)
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %r = phi i64 [ zext (i1 icmp eq (i8* @weak, i8* null) to i64), %entry ], [ %first, %other ]
  ret i64 %r
}

define void @jumps(i32 %x) !dbg !4 {
  call void @llvm.dbg.value(metadata i32 %x, metadata !5, metadata !DIExpression()), !dbg !6
  callbr void asm "", "r,i"(i32 %x, i8* blockaddress(@jumps, %far)) to label %near [label %far]
near:
  ret void
far:
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug, imports: !{!7})
!2 = !DIFile(filename: "a.cpp", directory: "")
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "jumps", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!5 = !DILocalVariable(name: "x", scope: !4, type: !3)
!6 = !DILocation(line: 3, scope: !4)
!7 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !4, entity: !DINamespace(name: "n", scope: null))
