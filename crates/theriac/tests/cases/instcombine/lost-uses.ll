; Each value is visited while it has a use that is erased later.

define i8 @sinks(i8 %x, i1 %c) {
entry:
  %product = mul i8 %x, 7
  %nothing = and i8 %product, 0
  call void @use(i8 %nothing)
  br i1 %c, label %wanted, label %other
wanted:
  ret i8 %product
other:
  ret i8 0
}

define i8 @inverts(i8 %x, i8 %y) {
entry:
  %differs = icmp uge i8 %x, %y
  %wide = zext i1 %differs to i8
  %nothing = lshr i8 %wide, 1
  call void @use(i8 %nothing)
  %chosen = select i1 %differs, i8 3, i8 %x
  ret i8 %chosen
}

define float @loads_as_used(ptr %p) {
entry:
  %bits = load i32, ptr %p, align 4
  %float = bitcast i32 %bits to float
  %nothing = urem i32 %bits, 1
  store i32 %nothing, ptr %p, align 4
  ret float %float
}

declare void @use(i8)
