; flags: -passes=x86-prepare -mtriple=x86_64--

define i32 @word(i32 %x) {
  %n = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %n
}

define i8 @byte(i8 %x) {
  %n = call i8 @llvm.cttz.i8(i8 %x, i1 false)
  ret i8 %n
}

define i32 @kept_no_zero_test(i32 %x) {
  %n = call i32 @llvm.cttz.i32(i32 %x, i1 true)
  ret i32 %n
}

define i32 @kept_with_bmi(i32 %x) "target-features"="+bmi" {
  %n = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %n
}
