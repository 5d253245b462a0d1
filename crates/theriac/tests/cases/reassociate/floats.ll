; The new addition may overflow, so it is neither `ninf` nor `nnan`.
define half @constants_meet(half %a, half %b) {
  %x = fadd fast half %a, 1.0
  %y = fadd fast half %x, %b
  %sum = fadd fast half %y, 2.0
  ret half %sum
}

define half @common_factor(half %a, half %b, half %c) {
  %x = fmul reassoc nsz half %a, %b
  %y = fmul reassoc nsz half %a, %c
  %difference = fsub reassoc nsz half %x, %y
  ret half %difference
}

define half @needs_nsz(half %a, half %b) {
  %x = fadd reassoc half %a, 1.0
  %sum = fadd reassoc half %x, %b
  ret half %sum
}

define half @needs_every_flag(half %a, half %b) {
  %x = fadd half %a, 1.0
  %sum = fadd fast half %x, %b
  ret half %sum
}

define half @infinity_does_not_cancel(half %a) {
  %difference = fsub reassoc nsz half %a, %a
  ret half %difference
}

define half @strict(half %a, half %b) strictfp {
  %x = fadd fast half %a, 1.0
  %sum = fadd fast half %x, %b
  ret half %sum
}
