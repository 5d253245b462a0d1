declare void @f(i32)
declare void @stop() noreturn

define void @branch_to_unreachable(i1 %c, ptr %p) {
entry:
  br i1 %c, label %never, label %exit
never:
  store i32 0, ptr %p
  unreachable
exit:
  ret void
}

define void @call_may_not_return(i1 %c) {
entry:
  br i1 %c, label %fail, label %exit
fail:
  call void @stop()
  call void @f(i32 0)
  br label %exit
exit:
  ret void
}

define void @store_to_null(i1 %c) {
entry:
  br i1 %c, label %plain, label %volatile
plain:
  store i32 0, ptr null
  ret void
volatile:
  store volatile i32 0, ptr null
  ret void
}

define i32 @null_is_loaded(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  call void @f(i32 0)
  br label %join
join:
  %q = phi ptr [ %p, %then ], [ null, %entry ]
  %field = getelementptr inbounds i8, ptr %q, i64 4
  %r = load i32, ptr %field
  ret i32 %r
}

define i32 @null_is_valid(i1 %c, ptr %p) null_pointer_is_valid {
entry:
  br i1 %c, label %then, label %join
then:
  call void @f(i32 0)
  br label %join
join:
  %q = phi ptr [ %p, %then ], [ null, %entry ]
  %r = load i32, ptr %q
  ret i32 %r
}
