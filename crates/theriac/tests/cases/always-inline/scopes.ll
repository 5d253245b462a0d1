; What noalias and scopes say of one call must not be taken to hold between two.
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal void @add(ptr noalias %to, ptr noalias %from) alwaysinline {
  %a = load i32, ptr %from
  %b = load i32, ptr %to
  %sum = add i32 %a, %b
  store i32 %sum, ptr %to
  ret void
}

define internal void @move(ptr %to, ptr %from) alwaysinline {
  %value = load i32, ptr %from, !alias.scope !0
  %next = add i32 %value, 1
  store i32 %next, ptr %to, !noalias !0
  ret void
}

define i32 @mix(ptr %p, ptr %q, ptr %also_p) {
  call void @add(ptr %q, ptr %p)
  call void @add(ptr %also_p, ptr %q)
  call void @add(ptr %q, ptr %p)
  call void @move(ptr %q, ptr %p)
  call void @move(ptr %also_p, ptr %q)
  call void @move(ptr %q, ptr %p)
  %result = load i32, ptr %q
  ret i32 %result
}

define i32 @main() {
  %p = alloca i32
  %q = alloca i32
  store i32 1, ptr %p
  store i32 10, ptr %q
  %result = call i32 @mix(ptr %p, ptr %q, ptr %p)
  %sum = load i32, ptr %p
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}

!0 = !{!1}
!1 = distinct !{!1, !2, !"from"}
!2 = distinct !{!2, !"move"}
