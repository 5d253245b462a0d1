; verify: @wrapping_index
; These vectors are wider than the checker unrolls, so `@main` tests them.
target triple = "x86_64-unknown-linux-gnu"

; The arrays are compared at run time. They may be the same one.
define i32 @may_overlap(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %y = load i32, ptr %pb
  %z = xor i32 %y, 5
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %z, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

; The load walks down, and needs no check.
define i32 @reversed(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = sub i64 %n, %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %j
  %y = load i32, ptr %pb
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

; The load moves out, once it is known to be outside all that is stored.
define i32 @invariant_load(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %y = load i32, ptr %b
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %z = add i32 %x, %y
  store i32 %z, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

; The scalar loop takes the early exit.
define i32 @bounds_check(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i64 %i, %m
  br i1 %inside, label %body, label %panic
body:
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %z = trunc i64 %i to i32
  store i32 %z, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
panic:
  ret i32 -1
}

; Only two iterations are independent.
define i32 @distance_of_two(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %z = xor i32 %x, 1
  %ahead = getelementptr inbounds i32, ptr %pa, i64 2
  store i32 %z, ptr %ahead
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

; The wide load reads a gap, so the last iteration stays scalar.
define i32 @one_of_two_fields(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pb = getelementptr inbounds [2 x i32], ptr %b, i64 %i
  %y = load i32, ptr %pb
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

; The vector loop stops before the index wraps.
define i32 @wrapping_index(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %low = trunc i64 %i to i6
  %j = add i6 %low, 40
  %wide = zext i6 %j to i64
  %pa = getelementptr inbounds i32, ptr %a, i64 %wide
  store i32 7, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

; Sixteen bits hold the sum of two bytes.
define i32 @narrow_average(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pa = getelementptr inbounds i8, ptr %a, i64 %i
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %pa
  %y = load i8, ptr %pb
  %wx = zext i8 %x to i32
  %wy = zext i8 %y to i32
  %sum = add nuw nsw i32 %wx, %wy
  %half = lshr i32 %sum, 1
  %z = trunc i32 %half to i8
  store i8 %z, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

@memory = global [512 x i32] zeroinitializer
@format = constant [7 x i8] c"%x %x\0A\00"
declare i32 @printf(ptr, ...)

; The payload is read only where its tag is odd, and lies before the next tag.
define i32 @tagged_payload(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %s = phi i32 [ 0, %entry ], [ %t, %latch ]
  %at = getelementptr inbounds [2 x i32], ptr %a, i64 %i
  %tag = load i32, ptr %at
  %is_some = trunc i32 %tag to i1
  br i1 %is_some, label %some, label %latch
some:
  %beside = getelementptr inbounds i8, ptr %at, i64 4
  %payload = load i32, ptr %beside
  br label %latch
latch:
  %x = phi i32 [ %payload, %some ], [ 3, %loop ]
  %t = xor i32 %s, %x
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 %t
}

; The counter starts just below its overflow. The scalar loop takes over at the test for that.
define i32 @overflow_test(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %start = sub i64 0, %m
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %counter = phi i64 [ %start, %entry ], [ %raised, %latch ]
  %s = phi i32 [ 0, %entry ], [ %t, %latch ]
  %fits = icmp ult i64 %counter, -2
  br i1 %fits, label %usual, label %rare
usual:
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %loaded = load i32, ptr %at
  br label %latch
rare:
  store volatile i32 7, ptr %b
  br label %latch
latch:
  %x = phi i32 [ %loaded, %usual ], [ 1, %rare ]
  %t = add i32 %s, %x
  %raised = add i64 %counter, 1
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 %t
}

; An integer and a float share one wide load, and one wide store.
define i32 @mixed_fields(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %key.at = getelementptr inbounds { i32, float }, ptr %a, i64 %i
  %weight.at = getelementptr inbounds i8, ptr %key.at, i64 4
  %key = load i32, ptr %key.at
  %weight = load float, ptr %weight.at
  %new.key = add i32 %key, 3
  %new.weight = fneg float %weight
  store i32 %new.key, ptr %key.at
  store float %new.weight, ptr %weight.at
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

; Runs a loop on fresh bytes, with its second array this many elements from its first.
define void @run(ptr %function, i64 %distance, i64 %n) noimplicitfloat {
entry:
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %seed = phi i32 [ 1, %entry ], [ %word, %fill ]
  %next = add i32 %i, 1
  %scaled = mul i32 %seed, 1664525
  %word = add i32 %scaled, 1013904223
  %to = getelementptr i32, ptr @memory, i32 %i
  store i32 %word, ptr %to
  %is_full = icmp eq i32 %next, 512
  br i1 %is_full, label %call, label %fill
call:
  %a = getelementptr i32, ptr @memory, i64 128
  %b = getelementptr i32, ptr %a, i64 %distance
  %result = call i32 %function(ptr %a, ptr %b, i64 %n, i64 37)
  br label %sum
sum:
  %j = phi i32 [ 0, %call ], [ %after, %sum ]
  %hash = phi i32 [ 0, %call ], [ %mixed, %sum ]
  %after = add i32 %j, 1
  %from = getelementptr i32, ptr @memory, i32 %j
  %value = load i32, ptr %from
  %rotated = mul i32 %hash, 31
  %mixed = xor i32 %rotated, %value
  %is_done = icmp eq i32 %after, 512
  br i1 %is_done, label %print, label %sum
print:
  call i32 (ptr, ...) @printf(ptr @format, i32 %result, i32 %mixed)
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i64 [ 1, %entry ], [ %next, %loop ]
  call void @run(ptr @may_overlap, i64 200, i64 %n)
  call void @run(ptr @may_overlap, i64 -1, i64 %n)
  call void @run(ptr @may_overlap, i64 0, i64 %n)
  call void @run(ptr @may_overlap, i64 3, i64 %n)
  call void @run(ptr @reversed, i64 200, i64 %n)
  call void @run(ptr @invariant_load, i64 200, i64 %n)
  call void @run(ptr @invariant_load, i64 -1, i64 %n)
  call void @run(ptr @invariant_load, i64 0, i64 %n)
  call void @run(ptr @invariant_load, i64 3, i64 %n)
  call void @run(ptr @bounds_check, i64 200, i64 %n)
  call void @run(ptr @distance_of_two, i64 200, i64 %n)
  call void @run(ptr @one_of_two_fields, i64 200, i64 %n)
  call void @run(ptr @wrapping_index, i64 200, i64 %n)
  call void @run(ptr @narrow_average, i64 200, i64 %n)
  call void @run(ptr @tagged_payload, i64 200, i64 %n)
  call void @run(ptr @overflow_test, i64 200, i64 %n)
  call void @run(ptr @mixed_fields, i64 200, i64 %n)
  %next = add i64 %n, 1
  %last = icmp eq i64 %next, 50
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}
