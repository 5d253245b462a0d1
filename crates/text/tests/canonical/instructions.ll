; ModuleID = '<stdin>'
source_filename = "<stdin>"

@table = constant [2 x ptr] [ptr blockaddress(@control, %4), ptr blockaddress(@control, %"a label")]

define <4 x i32> @arithmetic(i32 %x, i32 %0, float %f, <4 x i32> %v, { i32, [2 x i8] } %s) {
  %a = add nuw nsw i32 %x, -1
  %b = lshr exact i32 %a, %0
  %c = or disjoint i32 %b, 2147483647
  %d = zext nneg i32 %c to i77
  %e = trunc nuw i77 %d to i1
  %g = fmul fast float %f, 2.000000e+00
  %h = fneg nnan nsz float %g
  %i = fcmp ninf ult float %g, %h
  %j = icmp samesign sgt i32 %x, 0
  %k = select contract i1 %j, float %g, float %h
  %l = freeze float %k
  %m = extractvalue { i32, [2 x i8] } %s, 1, 0
  %n = insertvalue { i32, [2 x i8] } %s, i8 %m, 1, 1
  %o = extractelement <4 x i32> %v, i64 3
  %p = insertelement <4 x i32> %v, i32 %o, i8 0
  %q = shufflevector <4 x i32> %p, <4 x i32> poison, <4 x i32> <i32 1, i32 1, i32 1, i32 1>
  %r = tail call range(i32 0, 33) <4 x i32> @llvm.ctpop.v4i32(<4 x i32> %q)
  ret <4 x i32> %r
}

define void @memory(ptr %p, i64 %n, ...) {
  %a = alloca i8, i64 %n, align 16, addrspace(5)
  %b = alloca [4 x i32], align 4
  %c = getelementptr nusw nuw [4 x i32], ptr %b, i64 0, i64 %n
  %d = load volatile i32, ptr %c, align 4, !range !0, !second !1, !first !1
  %e = load atomic i32, ptr %p syncscope("agent") acquire, align 4
  store atomic volatile i32 %e, ptr %p release, align 4
  %f = cmpxchg weak volatile ptr %p, i32 %d, i32 0 acq_rel monotonic, align 8
  %g = atomicrmw usub_sat ptr %p, i32 1 syncscope("singlethread") seq_cst, align 4
  fence seq_cst
  %h = va_arg ptr %p, double
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8), "cold"() ]
  call void @llvm.made.up(metadata i32 %d, metadata !"s", metadata i8 1, metadata !0)
  musttail call void (ptr, i64, ...) @memory(ptr %p, i64 %n, ...)
  ret void
}

define i32 @control(i32 %0, ptr %1) {
  switch i32 %0, label %4 [
    i32 1, label %"a label"
    i32 2, label %4
  ]

3:                                                ; No predecessors!
  unreachable

4:                                                ; preds = %"a label", %2, %2
  %5 = phi i32 [ 0, %2 ], [ 0, %2 ], [ %next, %"a label" ]
  indirectbr ptr %1, [label %"a label", label %a.label.long.enough.to.reach.past.the.comment.column]

"a label":                                        ; preds = %a.label.long.enough.to.reach.past.the.comment.column, %"a label", %4, %2
  %next = add i32 %0, 1
  br i1 true, label %4, label %"a label"

a.label.long.enough.to.reach.past.the.comment.column: ; preds = %4
  %out = callbr i32 asm sideeffect inteldialect "jmp ${1:l}", "=r,!i"()
          to label %done [label %"a label"]

done:                                             ; preds = %a.label.long.enough.to.reach.past.the.comment.column
  ret i32 %out
}

define void @landing() personality ptr @personality {
  invoke void @landing() #2
          to label %fine unwind label %pad

fine:                                             ; preds = %0
  ret void

pad:                                              ; preds = %0
  %e = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [1 x ptr] [ptr @table]
  resume { ptr, i32 } %e
}

define void @funclets() personality ptr @personality {
entry:
  invoke void @landing()
          to label %fine unwind label %dispatch

dispatch:                                         ; preds = %entry
  %s = catchswitch within none [label %catch] unwind label %cleanup

catch:                                            ; preds = %dispatch
  %c = catchpad within %s [ptr null, i32 64]
  call void @landing() [ "funclet"(token %c) ]
  catchret from %c to label %fine

cleanup:                                          ; preds = %dispatch
  %u = cleanuppad within none []
  cleanupret from %u unwind to caller

fine:                                             ; preds = %catch, %entry
  ret void
}

declare i32 @personality(...)

; Unknown intrinsic
declare void @llvm.made.up(metadata, metadata, metadata, metadata)

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #0

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x i32> @llvm.ctpop.v4i32(<4 x i32>) #1

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #1 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { cold }

!0 = !{i32 0, i32 10}
!1 = !{}
