; verify: @main
@format = private constant [4 x i8] c"%d\0A\00"
@mode = internal global i32 4
@count = internal global i32 0
@cell = global i32 11
@hook = global ptr @address_taken

declare i32 @printf(ptr, ...)

define internal i32 @scale(i32 %x, i32 %factor) {
  %product = mul i32 %x, %factor
  ret i32 %product
}

define internal { i32, i32 } @classify(i32 %small, i32 %x) {
entry:
  %is_large = icmp ugt i32 %small, 9
  br i1 %is_large, label %large, label %done
large:
  ret { i32, i32 } { i32 1, i32 0 }
done:
  %pair = insertvalue { i32, i32 } { i32 0, i32 poison }, i32 %x, 1
  ret { i32, i32 } %pair
}

; Once the global replaces the argument, the function reads more than argument memory.
define internal i32 @read(ptr %p) memory(argmem: read) {
  %value = load i32, ptr %p
  ret i32 %value
}

; The callee changes a copy, so the global cannot replace the argument.
define internal void @change_a_copy(ptr byval(i32) %p) {
  store i32 99, ptr %p
  ret void
}

define internal i32 @address_taken(i32 %x) {
  ret i32 %x
}

; Another definition may take the place of this one.
define weak i32 @replaceable() {
  ret i32 5
}

define internal i32 @down_to_zero(i32 %n, i32 %same) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %less = sub i32 %n, 1
  %result = call i32 @down_to_zero(i32 %less, i32 %same)
  ret i32 %result
exit:
  ret i32 %same
}

define internal void @never_called() {
  store i32 5, ptr @mode
  ret void
}

define void @print(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}

define i32 @main() {
  %input = load i32, ptr @cell
  store i32 4, ptr @mode
  %factor = load i32, ptr @mode
  %scaled = call i32 @scale(i32 %input, i32 %factor)
  call void @print(i32 %scaled)
  %first = call { i32, i32 } @classify(i32 2, i32 %input)
  %second = call { i32, i32 } @classify(i32 7, i32 %scaled)
  %tag = extractvalue { i32, i32 } %first, 0
  %payload = extractvalue { i32, i32 } %second, 1
  call void @print(i32 %tag)
  call void @print(i32 %payload)
  call void @change_a_copy(ptr byval(i32) @cell)
  %read = call i32 @read(ptr @cell) memory(argmem: read)
  call void @print(i32 %read)
  %direct = call i32 @address_taken(i32 1)
  %pointer = load ptr, ptr @hook
  %indirect = call i32 %pointer(i32 2)
  call void @print(i32 %direct)
  call void @print(i32 %indirect)
  %weak = call i32 @replaceable()
  call void @print(i32 %weak)
  %same = call i32 @down_to_zero(i32 30, i32 8)
  call void @print(i32 %same)
  store i32 %input, ptr @count
  %counted = load i32, ptr @count
  call void @print(i32 %counted)
  ret i32 0
}
