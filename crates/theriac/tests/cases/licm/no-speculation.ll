; flags: -passes=licm<no-allowspeculation>
declare void @use(i8) memory(inaccessiblemem: readwrite) nounwind willreturn

; The guarded `xor` stays.
define void @only_what_is_certain(i8 %a, i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %x = mul i8 %a, 3
  br i1 %c, label %then, label %latch
then:
  %v = xor i8 %x, 5
  call void @use(i8 %v)
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
