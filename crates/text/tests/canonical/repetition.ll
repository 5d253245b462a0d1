; ModuleID = '<stdin>'
source_filename = "<stdin>"

%a = type { i8, i8 }
%b = type { i16, i16 }
%struct.s = type { i32, i32 }

@g = global i8 0
@"h h" = global i8 0
@far = addrspace(1) global i8 0

define i8 @first(ptr %a, ptr %b, ptr %struct.s, ptr %"c c", i8 %x, i8 %y) personality ptr @callee {
  %1 = getelementptr %a, ptr %b, i64 0, i32 1
  %2 = getelementptr %b, ptr %a, i64 0, i32 1
  %3 = getelementptr %struct.s, ptr %a, i64 0, i32 1
  %4 = getelementptr %struct.s, ptr %b, i64 0, i32 1
  %5 = getelementptr %struct.s, ptr %struct.s, i64 0, i32 1
  %6 = load i8, ptr %"c c", align 1, !range !0
  %7 = load i8, ptr %a, align 1, !range !0
  %8 = load i8, ptr %b, align 1, !range !0
  %9 = load i8, ptr @g, align 1
  %10 = load i8, ptr @"h h", align 1
  %11 = load i8, ptr addrspace(1) @far, align 1
  %12 = load i8, ptr getelementptr (i8, ptr @g, i64 1), align 1
  %13 = load i8, ptr getelementptr (i8, ptr @"h h", i64 1), align 1
  %14 = add i8 %x, %x
  %15 = add i8 %x, %y
  %16 = add i8 %y, %y
  %17 = call i8 @callee(i8 %x)
  %18 = call i8 @llvm.ctpop.i8(i8 %x)
  %19 = call i8 @llvm.bitreverse.i8(i8 %y)
  %20 = call i8 @other(i8 %y)
  %21 = call i8 %a(ptr %a)
  %22 = call i8 %a(ptr %b)
  %23 = call i8 %b(ptr %a)
  call void asm "mov %a", ""()
  call void asm "mov %b", ""()
  %24 = invoke i8 @callee(i8 %x)
          to label %next unwind label %pad

next:                                             ; preds = %0
  %25 = invoke i8 @other(i8 %24)
          to label %last unwind label %pad2

pad:                                              ; preds = %0
  %26 = landingpad i8
          cleanup
  ret i8 %26

pad2:                                             ; preds = %next
  %27 = landingpad i8
          cleanup
          catch ptr @g
  ret i8 %27

last:                                             ; preds = %next
  ret i8 %25
}

define ptr @second(ptr %a, ptr %struct.s, ptr %"c c", i8 %x) {
  br label %later

sooner:                                           ; preds = %later
  %1 = add i8 %x, %a.name.of.some.length
  %2 = load i8, ptr %"c c", align 1, !range !0
  %3 = getelementptr %struct.s, ptr %struct.s, i64 0, i32 1
  ret ptr %3

later:                                            ; preds = %0
  %a.name.of.some.length = add i8 %x, %x
  br label %sooner
}

declare i8 @callee(i8)

declare i8 @other(i8)

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i8 @llvm.bitreverse.i8(i8) #0

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i8 @llvm.ctpop.i8(i8) #0

attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

!0 = !{i8 0, i8 2}
