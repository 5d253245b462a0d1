declare void @use(i32)
declare void @escape(ptr)

define i32 @diamond(i1 %c, i32 %a, i32 %b) {
entry:
  %x = alloca i32
  br i1 %c, label %then, label %else
then:
  store i32 %a, ptr %x
  br label %join
else:
  store i32 %b, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  ret i32 %r
}

; %t is dead at the header, so it gets no phi there.
define i8 @loop(i8 %n) {
entry:
  %i = alloca i8
  %t = alloca i8
  store i8 0, ptr %i
  br label %head
head:
  %v = load i8, ptr %i
  %more = icmp ult i8 %v, %n
  br i1 %more, label %body, label %exit
body:
  %next = add i8 %v, 100
  store i8 %next, ptr %t
  %again = load i8, ptr %t
  store i8 %again, ptr %i
  br label %head
exit:
  ret i8 %v
}

; %a may be poison, which the unwritten slot is not: the phi stays.
define i32 @maybe_unwritten(i1 %c, i32 %a) {
entry:
  %x = alloca i32
  br i1 %c, label %then, label %join
then:
  store i32 %a, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  ret i32 %r
}

define i32 @maybe_unwritten_but_never_poison(i1 %c, i32 noundef %a) {
entry:
  %x = alloca i32
  br i1 %c, label %then, label %join
then:
  store i32 %a, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  ret i32 %r
}

; A new lifetime starts empty, so nothing is carried around the loop.
define void @lifetime_in_loop(i1 %c, i1 %again, i32 %a) {
entry:
  %x = alloca i32
  br label %head
head:
  call void @llvm.lifetime.start.p0(ptr %x)
  br i1 %c, label %then, label %join
then:
  store i32 %a, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  call void @use(i32 %r)
  call void @llvm.lifetime.end.p0(ptr %x)
  br i1 %again, label %head, label %exit
exit:
  ret void
}

define i32 @address_kept_in_a_slot(i32 %a) {
  %p = alloca ptr
  %x = alloca i32
  store ptr %x, ptr %p
  %q = load ptr, ptr %p
  store i32 %a, ptr %q
  %r = load i32, ptr %x
  ret i32 %r
}

define i32 @kept_in_memory(i32 %a) {
  %volatile = alloca i32
  %escaped = alloca i32
  store volatile i32 %a, ptr %volatile
  store i32 %a, ptr %escaped
  call void @escape(ptr %escaped)
  %r = load i32, ptr %escaped
  ret i32 %r
}

define i32 @unreachable_accesses(i32 %a) {
entry:
  %x = alloca i32
  store i32 %a, ptr %x
  br label %exit
dead:
  store i32 %early, ptr %x
  %early = load i32, ptr %x
  br label %exit
exit:
  %r = load i32, ptr %x
  ret i32 %r
}

define i32 @assumed(i32 %a, ptr %p) {
  %x = alloca i32
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %x), "align"(ptr %p, i64 4) ]
  store i32 %a, ptr %x
  %r = load i32, ptr %x
  ret i32 %r
}
