; Every global with `dead` in its name goes, and every other stays.
$group = comdat any
$dead_group = comdat any

@format = private constant [4 x i8] c"%d\0A\00"
@dead_text = private constant [2 x i8] c"x\00"
@table = internal constant [2 x ptr] [ptr null, ptr @in_table]
@in_group = linkonce_odr global i32 5, comdat($group)
@dead_member = linkonce_odr global i32 6, comdat($dead_group)
@listed = internal global i32 7
@partner = internal global i32 8
@section = global i32 9, !associated !0
@dead_declaration = external global i32
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

@alias = internal alias i32 (), ptr @aliased
@dead_alias = internal alias i32 (), ptr @aliased

declare i32 @printf(ptr, ...)
declare extern_weak void @dead_import()
declare i32 @llvm.ctpop.i32(i32)
declare i32 @llvm.bswap.i32(i32)

define internal i32 @in_table() {
  ret i32 1
}

define internal i32 @aliased() {
  ret i32 2
}

define linkonce_odr i32 @group() comdat {
  ret i32 4
}

define weak_odr void @exported() {
  ret void
}

define linkonce_odr i32 @dead_group() comdat {
  call void @dead_import()
  call void @dead_cycle()
  %swapped = call i32 @llvm.bswap.i32(i32 1)
  ret i32 %swapped
}

define internal void @dead_cycle() {
  call i32 @dead_group()
  ret void
}

define i32 @main() {
  %function = load ptr, ptr getelementptr (ptr, ptr @table, i64 1)
  %a = call i32 %function()
  %b = call i32 @alias()
  %c = call i32 @group()
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %bits = call i32 @llvm.ctpop.i32(i32 %abc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %bits)
  ret i32 0
}

!notes = !{!1}
!0 = !{ptr @partner}
!1 = !{ptr @dead_cycle, ptr @main}
