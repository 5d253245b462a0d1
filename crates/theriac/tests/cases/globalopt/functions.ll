@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @empty, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @replaceable, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @greet, ptr null }]
@greeting = private constant [3 x i8] c"hi\00"
@table = global ptr @address_taken

@other_name = internal alias i32 (i32), ptr @target
@weak_name = weak dso_local alias i32 (i32), ptr @target

declare i32 @puts(ptr)

define internal void @empty() {
  ret void
}

define weak void @replaceable() {
  ret void
}

define internal void @greet() {
  call i32 @puts(ptr @greeting)
  ret void
}

define dso_local i32 @target(i32 %x) {
  ret i32 %x
}

define internal i32 @only_called(i32 %x) {
  ret i32 %x
}

define internal i32 @address_taken(i32 %x) {
  ret i32 %x
}

define internal i32 @variadic(i32 %x, ...) {
  ret i32 %x
}

define internal i32 @jumps(i32 %x) {
  %result = musttail call i32 @jumped_to(i32 %x)
  ret i32 %result
}

define internal i32 @jumped_to(i32 %x) {
  ret i32 %x
}

define i32 @main() {
  %a = call i32 @other_name(i32 0)
  %b = call i32 @weak_name(i32 %a)
  %c = call i32 @only_called(i32 %b)
  %d = call i32 @address_taken(i32 %c)
  %e = call i32 (i32, ...) @variadic(i32 %d, i8 1)
  %f = call i32 @jumps(i32 %e)
  ret i32 %f
}
