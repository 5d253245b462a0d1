; RUN: not opt -disable-output %s 2>&1 | FileCheck %s

define i32 @early(i32 %x) {
; CHECK: refusal.ll:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}}dominate
  %a = add i32 %b, 1
  %b = add i32 %x, 1
  ret i32 %a
}
