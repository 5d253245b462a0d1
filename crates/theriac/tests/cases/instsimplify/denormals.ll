; With subnormal inputs read as zero, the product is zero where %x is not.
define float @flushed(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}

define float @kept(float %x) {
  %r = fmul float %x, 1.0
  ret float %r
}
