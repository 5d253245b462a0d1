@counter = global i8 0
@table = constant i8 7

declare void @unknown()
declare i32 @personality(...)

define i8 @pure(i8 %x) {
  %slot = alloca i8
  store i8 %x, ptr %slot
  %a = load i8, ptr %slot
  %b = load i8, ptr @table
  %r = add i8 %a, %b
  ret i8 %r
}

define void @writes_a_global(ptr %from) {
  %v = load i8, ptr %from
  store i8 %v, ptr @counter
  ret void
}

; What is argument memory to the callee is not to the caller.
define void @passes_a_global() {
  call void @writes_a_global(ptr @counter)
  ret void
}

define i8 @through_a_loaded_pointer(ptr %p) {
  %q = load ptr, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}

; Other threads' writes to any memory may become visible here.
define i8 @acquires(ptr %flag) {
  %v = load atomic i8, ptr %flag acquire, align 1
  ret i8 %v
}

define void @is_volatile(ptr %p) {
  store volatile i8 1, ptr %p
  ret void
}

define void @spins() {
entry:
  br label %again

again:
  br label %again
}

define void @cleans_up() personality ptr @personality {
entry:
  invoke void @unknown() to label %done unwind label %pad

pad:
  %exception = landingpad { ptr, i32 } cleanup
  unreachable

done:
  ret void
}

; Another copy may still have a store that this one has lost.
define linkonce_odr void @inexact(ptr %p) {
  ret void
}

define void @calls_inexact(ptr %p) {
  call void @inexact(ptr %p)
  ret void
}

; The recursive call makes the global an argument.
define void @recurses(ptr %p, i1 %again) {
entry:
  store i8 0, ptr %p
  br i1 %again, label %more, label %done

more:
  call void @recurses(ptr @counter, i1 false)
  br label %done

done:
  ret void
}

declare void @may_spin() memory(none)

define void @progresses_only_by_itself() mustprogress {
  call void @may_spin()
  ret void
}
