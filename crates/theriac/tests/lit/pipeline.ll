; RUN: opt < %s -passes='function(sroa,instcombine<no-verify-fixpoint>)' -S | FileCheck %s
; RUN: opt -p sroa -S %s -o %t
; RUN: opt -p instcombine -S %t | FileCheck %s

; CHECK-LABEL: @eighth(
; CHECK-NEXT:    [[R:%.*]] = lshr i32 [[X:%.*]], 3
; CHECK-NEXT:    ret i32 [[R]]
define i32 @eighth(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %copy = load i32, ptr %slot
  %r = udiv i32 %copy, 8
  ret i32 %r
}
