; An inlined call is a tail call no more strongly than the call that it came from.
declare i32 @other(ptr)

define internal i32 @forward(ptr %p) alwaysinline {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %none, label %some
some:
  %result = musttail call i32 @other(ptr %p)
  ret i32 %result
none:
  ret i32 0
}

define i32 @plain() {
entry:
  %local = alloca i32
  %result = call i32 @forward(ptr %local)
  ret i32 %result
}

define i32 @tail(ptr %p) {
entry:
  %result = tail call i32 @forward(ptr %p)
  ret i32 %result
}

define i32 @must_tail(ptr %p) {
entry:
  %result = musttail call i32 @forward(ptr %p)
  ret i32 %result
}
