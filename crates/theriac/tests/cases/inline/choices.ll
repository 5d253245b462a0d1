@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare void @abort() noreturn

define void @show(i32 %x) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}

; Its first arm is cheap, and the others are not.
define i32 @dispatch(i8 %mode, i32 %x) {
entry:
  %kind = and i8 %mode, 3
  switch i8 %kind, label %noisy [
    i8 0, label %done
    i8 1, label %done
  ]

noisy:
  call void @show(i32 1)
  call void @show(i32 2)
  call void @show(i32 3)
  call void @show(i32 4)
  call void @show(i32 5)
  call void @show(i32 6)
  call void @show(i32 7)
  call void @show(i32 8)
  br label %done

done:
  %factor = phi i32 [ 2, %entry ], [ 2, %entry ], [ 3, %noisy ]
  %kept = phi i32 [ %x, %entry ], [ %x, %entry ], [ 1, %noisy ]
  %r = mul i32 %kept, %factor
  ret i32 %r
}

define i32 @dead_arms_are_not_copied(i32 %x) noinline {
  %r = call i32 @dispatch(i8 5, i32 %x)
  ret i32 %r
}

define i32 @too_dear(i8 %mode) noinline {
  %r = call i32 @dispatch(i8 %mode, i32 7)
  ret i32 %r
}

define internal i32 @apply(ptr %function, i32 %x) {
  %r = call i32 %function(i32 %x)
  ret i32 %r
}

define internal i32 @negate(i32 %x) {
  %r = sub i32 0, %x
  ret i32 %r
}

; The indirect call becomes direct, and is inlined in the next round.
define i32 @through_a_pointer(i32 %x) noinline {
  %a = call i32 @apply(ptr @negate, i32 %x)
  %b = call i32 @negate(i32 %a)
  %r = add i32 %a, %b
  ret i32 %r
}

define internal void @called_once() {
  call void @show(i32 11)
  call void @show(i32 12)
  call void @show(i32 13)
  call void @show(i32 14)
  call void @show(i32 15)
  call void @show(i32 16)
  call void @show(i32 17)
  call void @show(i32 18)
  call void @show(i32 19)
  call void @show(i32 20)
  call void @show(i32 21)
  ret void
}

define void @thrice(i32 %x) {
  call void @show(i32 %x)
  call void @show(i32 %x)
  call void @show(i32 %x)
  ret void
}

; Only the likely call is worth the size.
define void @cold_calls_stay(i1 %rare, i1 %fatal) noinline {
entry:
  br i1 %rare, label %seldom, label %usual, !prof !0

seldom:
  call void @thrice(i32 30)
  ret void

usual:
  call void @thrice(i32 31)
  br i1 %fatal, label %fail, label %done

fail:
  call void @thrice(i32 32)
  call void @abort()
  unreachable

done:
  ret void
}

define i32 @main() {
  %a = call i32 @dead_arms_are_not_copied(i32 21)
  call void @show(i32 %a)
  %b = call i32 @too_dear(i8 2)
  call void @show(i32 %b)
  %c = call i32 @through_a_pointer(i32 9)
  call void @show(i32 %c)
  call void @called_once()
  call void @cold_calls_stay(i1 false, i1 false)
  ret i32 0
}

!0 = !{!"branch_weights", i32 1, i32 2000}
