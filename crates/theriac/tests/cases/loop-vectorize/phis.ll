; verify: @sum
; These vectors are wider than the checker unrolls, so `@main` tests them.
target triple = "x86_64-unknown-linux-gnu"

; A partial sum may overflow, so `nsw` goes.
define i32 @sum(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 9, %entry ], [ %total, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %small = ashr i32 %x, 8
  %total = add nsw i32 %sum, %small
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 %total
}

; The branch becomes a select.
define i32 @conditional_maximum(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i32 [ -5, %entry ], [ %kept, %latch ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %odd = trunc i32 %x to i1
  br i1 %odd, label %then, label %latch
then:
  %larger = call noundef i32 @llvm.smax.i32(i32 %best, i32 %x)
  br label %latch
latch:
  %kept = phi i32 [ %larger, %then ], [ %best, %loop ]
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 %kept
}

; The lanes only record whether the phi was replaced.
define i32 @any_of(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %found = phi i32 [ 8, %entry ], [ %now, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %rare = icmp ult i32 %x, 200000000
  %now = select i1 %rare, i32 3, i32 %found
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 %now
}

; The lanes record the last iteration that replaced the phi.
define i32 @last_index(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %found = phi i32 [ -7, %entry ], [ %now, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %rare = icmp ult i32 %x, 400000000
  %at = trunc i64 %i to i32
  %now = select i1 %rare, i32 %at, i32 %found
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 %now
}

; Each lane takes its neighbour's value, and the last lane leaves the loop.
define i32 @differences(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 1, %entry ], [ %x, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %z = sub i32 %x, %before
  store i32 %z, ptr %pa
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 %z
}

; Only the last store matters, unless the loop reads it.
define i32 @sum_in_memory(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %total = add i32 %sum, %x
  store i32 %total, ptr %b
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}

; `reassoc` allows the order to change. These sums are exact in any order.
define i32 @float_sum(ptr noalias %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 1.0, %entry ], [ %total, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %small = lshr i32 %x, 24
  %real = sitofp i32 %small to float
  %total = fadd reassoc float %sum, %real
  %next = add nuw i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop
done:
  %bits = bitcast float %total to i32
  ret i32 %bits
}

@memory = global [512 x i32] zeroinitializer
@format = constant [7 x i8] c"%x %x\0A\00"
declare i32 @printf(ptr, ...)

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
  call void @run(ptr @sum, i64 200, i64 %n)
  call void @run(ptr @conditional_maximum, i64 200, i64 %n)
  call void @run(ptr @any_of, i64 200, i64 %n)
  call void @run(ptr @last_index, i64 200, i64 %n)
  call void @run(ptr @differences, i64 200, i64 %n)
  call void @run(ptr @sum_in_memory, i64 200, i64 %n)
  call void @run(ptr @sum_in_memory, i64 -1, i64 %n)
  call void @run(ptr @sum_in_memory, i64 0, i64 %n)
  call void @run(ptr @sum_in_memory, i64 3, i64 %n)
  call void @run(ptr @float_sum, i64 200, i64 %n)
  %next = add i64 %n, 1
  %last = icmp eq i64 %next, 50
  br i1 %last, label %done, label %loop
done:
  ret i32 0
}
