target datalayout = "e-m:e-i64:64-n8:16:32:64"

declare { i8, i8 } @make()

define i8 @shared_operation(i1 %c, i8 %x, i8 %y, i8 %z) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = add nuw nsw i8 %x, %z
  br label %join
right:
  %b = add nsw i8 %y, %z
  br label %join
join:
  %r = phi i8 [ %a, %left ], [ %b, %right ]
  ret i8 %r
}

define i8 @load_is_overwritten_on_the_way(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i8, ptr %p
  store i8 0, ptr %q
  br label %join
right:
  %b = load i8, ptr %q
  br label %join
join:
  %r = phi i8 [ %a, %left ], [ %b, %right ]
  ret i8 %r
}

define i1 @repeats_the_branch(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %r = phi i1 [ true, %entry ], [ false, %side ]
  ret i1 %r
}

define i8 @twins(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %a = phi i8 [ %x, %entry ], [ %y, %side ]
  %b = phi i8 [ %y, %side ], [ %x, %entry ]
  %r = xor i8 %a, %b
  ret i8 %r
}

define i8 @cycles(i1 %c, i8 %x) {
entry:
  br label %head
head:
  %dead = phi i8 [ 0, %entry ], [ %next, %tail ]
  %a = phi i8 [ %x, %entry ], [ %b, %tail ]
  %next = add i8 %dead, 1
  br i1 %c, label %side, label %tail
side:
  br label %tail
tail:
  %b = phi i8 [ %a, %head ], [ %x, %side ]
  br i1 %c, label %head, label %exit
exit:
  ret i8 %b
}

define { i8, i8 } @reassembled(i1 %c, { i8, i8 } %s, { i8, i8 } %t) {
entry:
  %s0 = extractvalue { i8, i8 } %s, 0
  %s1 = extractvalue { i8, i8 } %s, 1
  br i1 %c, label %side, label %join
side:
  %t0 = extractvalue { i8, i8 } %t, 0
  %t1 = extractvalue { i8, i8 } %t, 1
  br label %join
join:
  %first = phi i8 [ %s0, %entry ], [ %t0, %side ]
  %second = phi i8 [ %s1, %entry ], [ %t1, %side ]
  %a = insertvalue { i8, i8 } poison, i8 %first, 0
  %r = insertvalue { i8, i8 } %a, i8 %second, 1
  ret { i8, i8 } %r
}

define i8 @either_order(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %a = phi i8 [ %x, %entry ], [ %y, %side ]
  %b = phi i8 [ %y, %entry ], [ %x, %side ]
  %r = mul i8 %a, %b
  ret i8 %r
}

define i8 @into_the_edges(i1 %c, i8 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %a = phi i8 [ 3, %entry ], [ %x, %side ]
  %r = mul i8 %a, 5
  ret i8 %r
}

define { i8, i8 } @taken_apart_and_rebuilt({ i8, i8 } %s) {
  %x = extractvalue { i8, i8 } %s, 0
  %y = extractvalue { i8, i8 } %s, 1
  %a = insertvalue { i8, i8 } undef, i8 %x, 0
  %r = insertvalue { i8, i8 } %a, i8 %y, 1
  ret { i8, i8 } %r
}

declare i32 @personality(...)

define void @one_filter_is_enough() personality ptr @personality {
entry:
  %made = invoke { i8, i8 } @make() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup filter [0 x ptr] zeroinitializer catch ptr null
  resume { ptr, i32 } %e
done:
  ret void
}
