define i8 @by_halves(i8 %x) {
  %even = and i8 %x, 85
  %down = lshr i8 %x, 1
  %odd = and i8 %down, 85
  %pairs = add i8 %even, %odd
  %low.pairs = and i8 %pairs, 51
  %pairs.down = lshr i8 %pairs, 2
  %high.pairs = and i8 %pairs.down, 51
  %nibbles = add i8 %high.pairs, %low.pairs
  %low = and i8 %nibbles, 15
  %high = lshr i8 %nibbles, 4
  %sum = add i8 %low, %high
  ret i8 %sum
}

; The first step subtracts, the third masks after it adds, and a product gathers the bytes.
define <2 x i16> @by_product(<2 x i16> %x) {
  %down = lshr <2 x i16> %x, splat (i16 1)
  %odd = and <2 x i16> %down, splat (i16 21845)
  %pairs = sub <2 x i16> %x, %odd
  %low.pairs = and <2 x i16> %pairs, splat (i16 13107)
  %pairs.down = lshr <2 x i16> %pairs, splat (i16 2)
  %high.pairs = and <2 x i16> %pairs.down, splat (i16 13107)
  %nibbles = add <2 x i16> %low.pairs, %high.pairs
  %nibbles.down = lshr <2 x i16> %nibbles, splat (i16 4)
  %both = add <2 x i16> %nibbles, %nibbles.down
  %bytes = and <2 x i16> %both, splat (i16 3855)
  %gathered = mul <2 x i16> %bytes, splat (i16 257)
  %sum = lshr <2 x i16> %gathered, splat (i16 8)
  ret <2 x i16> %sum
}

; The masks reach only the low byte.
define i16 @low_byte(i16 %x) {
  %even = and i16 %x, 85
  %down = lshr i16 %x, 1
  %odd = and i16 %down, 85
  %pairs = add i16 %even, %odd
  %low.pairs = and i16 %pairs, 51
  %pairs.down = lshr i16 %pairs, 2
  %high.pairs = and i16 %pairs.down, 51
  %nibbles = add i16 %low.pairs, %high.pairs
  %nibbles.down = lshr i16 %nibbles, 4
  %both = add i16 %nibbles, %nibbles.down
  %sum = and i16 %both, 15
  ret i16 %sum
}

; Two pairs can add up to 4, which does not fit the field that is masked afterwards.
define i8 @field_overflows(i8 noundef %x) {
  %even = and i8 %x, 85
  %down = lshr i8 %x, 1
  %odd = and i8 %down, 85
  %pairs = add i8 %even, %odd
  %pairs.down = lshr i8 %pairs, 2
  %both = add i8 %pairs, %pairs.down
  %nibbles = and i8 %both, 51
  %low = and i8 %nibbles, 15
  %high = lshr i8 %nibbles, 4
  %sum = add i8 %low, %high
  ret i8 %sum
}

; A count of 8 does not fit the last mask.
define i8 @count_is_cut(i8 noundef %x) {
  %even = and i8 %x, 85
  %down = lshr i8 %x, 1
  %odd = and i8 %down, 85
  %pairs = add i8 %even, %odd
  %low.pairs = and i8 %pairs, 51
  %pairs.down = lshr i8 %pairs, 2
  %high.pairs = and i8 %pairs.down, 51
  %nibbles = add i8 %low.pairs, %high.pairs
  %nibbles.down = lshr i8 %nibbles, 4
  %both = add i8 %nibbles, %nibbles.down
  %sum = and i8 %both, 7
  ret i8 %sum
}
