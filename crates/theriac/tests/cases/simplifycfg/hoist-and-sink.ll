; flags: -passes=simplifycfg<hoist-common-insts;sink-common-insts>
declare void @f(i32)
declare void @g(i32)
declare i32 @get() memory(none) nounwind willreturn

define void @hoisted_with_common_promises(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %else
then:
  %a = load i32, ptr %p, align 8, !range !{i32 0, i32 4}, !noundef !{}
  %x = call range(i32 0, 2) i32 @get()
  %s = add nuw i32 %a, %x
  call void @f(i32 %s)
  br label %exit
else:
  %b = load i32, ptr %p, align 4, !range !{i32 2, i32 9}
  %y = call range(i32 5, 7) i32 @get()
  %t = add nsw i32 %b, %y
  call void @g(i32 %t)
  br label %exit
exit:
  ret void
}

define void @load_stays_after_a_call(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @f(i32 0)
  %a = load i32, ptr %p
  call void @f(i32 %a)
  br label %exit
else:
  call void @g(i32 0)
  %b = load i32, ptr %p
  call void @g(i32 %b)
  br label %exit
exit:
  ret void
}

define i32 @sunk_with_common_promises(i1 %c, i32 %a, i32 %b, ptr %p) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @f(i32 0)
  %x = add nuw nsw i32 %a, 1
  store i32 %x, ptr %p, align 8
  br label %join
else:
  call void @g(i32 0)
  %y = add nuw i32 %b, 1
  store i32 %y, ptr %p, align 4
  br label %join
join:
  %r = phi i32 [ %x, %then ], [ %y, %else ]
  ret i32 %r
}

define void @nomerge(i1 %c) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @f(i32 0) nomerge
  br label %exit
else:
  call void @f(i32 0) nomerge
  br label %exit
exit:
  ret void
}
