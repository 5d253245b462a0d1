declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @may_spin(i32) memory(none) nounwind

define void @chains_go_and_effects_stay(i32 %x, ptr %p) {
  %a = udiv i32 7, %x
  %b = call i32 @pure(i32 %a)
  %c = load i32, ptr %p
  %d = load volatile i32, ptr %p
  %e = load atomic i32, ptr %p acquire, align 4
  %f = call i32 @may_spin(i32 %x)
  ret void
}

define void @optnone_is_left_alone(i32 %x) noinline optnone {
  %a = add i32 %x, 1
  ret void
}
