; RUN: opt < %s -mtriple=x86_64-- -passes='print<cost-model>' -disable-output 2>&1 | FileCheck %s

; CHECK: Cost Model: Found an estimated cost of 2 for instruction: %sum = add <8 x i32>
define <8 x i32> @two_registers(<8 x i32> %a, <8 x i32> %b) {
  %sum = add <8 x i32> %a, %b
  ret <8 x i32> %sum
}
