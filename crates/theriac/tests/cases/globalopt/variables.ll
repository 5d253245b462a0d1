@format = private constant [4 x i8] c"%d\0A\00"

@unused = internal global i32 1
@never_read = internal global [4 x i32] zeroinitializer
@never_written = internal global [3 x i32] [i32 10, i32 20, i32 30]
@only_reset = internal global i32 0
@set_once = internal global i32 undef
@handler = internal global ptr null
@state = internal global { i32, i32, i32 } { i32 1, i32 2, i32 3 }

; Each of these has a reason to stay as it is.
@leak_root = internal global ptr null
@escapes = internal global i32 4
@device = internal global i32 5
@counter = internal global i32 0
@left = internal global i32 6
@right = internal global i32 7
@overlapped = internal global { i16, i16 } { i16 1, i16 0 }
@in_section = internal global i32 8, section "settings"
@from_loader = internal externally_initialized global i32 9
@retained = internal global i32 10
@llvm.used = appending global [1 x ptr] [ptr @retained], section "llvm.metadata"

declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)

define void @show(i32 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

define void @increment(ptr %p) {
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  ret void
}

define void @write(i32 %n, i1 %which) {
  %slot = getelementptr i32, ptr @never_read, i32 %n
  store i32 %n, ptr %slot
  store i32 0, ptr @only_reset
  store i32 42, ptr @set_once
  store ptr @show, ptr @handler
  store i32 %n, ptr @state
  store i32 %n, ptr getelementptr (i8, ptr @state, i64 8)
  %block = call ptr @malloc(i64 8)
  store ptr %block, ptr @leak_root
  call void @increment(ptr @escapes)
  store atomic i32 %n, ptr @counter seq_cst, align 4
  %either = select i1 %which, ptr @left, ptr @right
  store i32 %n, ptr %either
  store i16 3, ptr getelementptr (i8, ptr @overlapped, i64 2)
  ret void
}

define void @read_simplified(i32 %n) {
  %second = load i32, ptr getelementptr (i32, ptr @never_written, i64 1)
  call void @show(i32 %second)
  %slot = getelementptr i32, ptr @never_written, i32 %n
  %any = load i32, ptr %slot
  call void @show(i32 %any)
  %zero = load i32, ptr @only_reset
  call void @show(i32 %zero)
  %once = load i32, ptr @set_once
  %callee = load ptr, ptr @handler
  call void %callee(i32 %once)
  %changed = load i32, ptr @state
  call void @show(i32 %changed)
  %unchanged = load i32, ptr getelementptr (i8, ptr @state, i64 4)
  call void @show(i32 %unchanged)
  ret void
}

define void @read_kept() {
  %a = load i32, ptr @escapes
  call void @show(i32 %a)
  %b = load volatile i32, ptr @device
  call void @show(i32 %b)
  %c = load atomic i32, ptr @counter seq_cst, align 4
  call void @show(i32 %c)
  %d = load i32, ptr @left
  call void @show(i32 %d)
  %e = load i32, ptr @overlapped
  call void @show(i32 %e)
  %f = load i32, ptr @in_section
  call void @show(i32 %f)
  %g = load i32, ptr @from_loader
  call void @show(i32 %g)
  %h = load i32, ptr @retained
  call void @show(i32 %h)
  ret void
}

define i32 @main() {
  call void @write(i32 2, i1 true)
  call void @read_simplified(i32 2)
  call void @read_kept()
  ret i32 0
}
