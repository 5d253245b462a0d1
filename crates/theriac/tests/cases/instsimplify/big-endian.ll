; The first lane of a vector is the high end of the integer that it is cast to.

target datalayout = "E"

define i1 @the_first_lane_is_the_high_byte(<2 x i8> %v) {
  %cleared = insertelement <2 x i8> %v, i8 0, i32 0
  %word = bitcast <2 x i8> %cleared to i16
  %r = icmp ult i16 %word, 256
  ret i1 %r
}

define i1 @the_last_lane_is_not(<2 x i8> %v) {
  %cleared = insertelement <2 x i8> %v, i8 0, i32 1
  %word = bitcast <2 x i8> %cleared to i16
  %r = icmp ult i16 %word, 256
  ret i1 %r
}
