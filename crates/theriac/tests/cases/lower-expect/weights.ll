define i8 @unlikely_through_a_comparison(i1 %failed) {
  %wide = zext i1 %failed to i64
  %hint = call i64 @llvm.expect.i64(i64 %wide, i64 0)
  %test = icmp ne i64 %hint, 0
  br i1 %test, label %error, label %done
error:
  ret i8 1
done:
  ret i8 0
}

define i8 @likely_case(i8 %kind) {
  %hint = call i8 @llvm.expect.i8(i8 %kind, i8 7)
  switch i8 %hint, label %other [ i8 3, label %three
                                  i8 7, label %seven ]
three:
  ret i8 30
seven:
  ret i8 70
other:
  ret i8 0
}

define i8 @select_with_a_probability(i1 %c, i8 %a, i8 %b) {
  %hint = call i1 @llvm.expect.with.probability.i1(i1 %c, i1 false, double 0.75)
  %picked = select i1 %hint, i8 %a, i8 %b
  ret i8 %picked
}

; The first test of `a && b` is likely too.
define i8 @short_circuit(i1 %a, i1 %b) {
entry:
  br i1 %a, label %second, label %join
second:
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %b, %second ]
  %wide = zext i1 %both to i8
  %hint = call i8 @llvm.expect.i8(i8 %wide, i8 1)
  ret i8 %hint
}

define i8 @unknown_expectation(i1 %c, i1 %guess) {
  %hint = call i1 @llvm.expect.i1(i1 %c, i1 %guess)
  %picked = select i1 %hint, i8 4, i8 5
  ret i8 %picked
}
