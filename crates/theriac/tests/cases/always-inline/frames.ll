; A byval argument is copied, static allocas move to the entry, and dynamic ones are freed.
@format = private constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)

define internal i32 @bump(ptr byval(i32) align 8 %copy, i32 %by) alwaysinline {
entry:
  %old = alloca i32
  %value = load i32, ptr %copy
  store i32 %value, ptr %old
  %sum = add i32 %value, %by
  store i32 %sum, ptr %copy
  %is_odd = trunc i32 %by to i1
  br i1 %is_odd, label %odd, label %even
odd:
  %first = load i32, ptr %old
  ret i32 %first
even:
  %second = load i32, ptr %copy
  ret i32 %second
}

define internal i32 @scratch(i32 %count) alwaysinline {
entry:
  %buffer = alloca i32, i32 %count
  store i32 %count, ptr %buffer
  %value = load i32, ptr %buffer
  ret i32 %value
}

define i32 @main() {
entry:
  %start = call i32 @bump(ptr byval(i32) align 8 @seed, i32 2)
  %number = alloca i32, align 8
  store i32 %start, ptr %number
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %bumped = call i32 @bump(ptr byval(i32) align 8 %number, i32 %i)
  %size = call i32 @scratch(i32 %i)
  call i32 (ptr, ...) @printf(ptr @format, i32 %bumped, i32 %size)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

@seed = global i32 38, align 8
