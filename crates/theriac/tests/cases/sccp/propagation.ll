@table = constant [2 x i8] c"\03\09"

declare void @note(i8)

; The variable would change only on a path that its own value rules out.
define i8 @constant_around_a_loop(i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i8 [ 1, %entry ], [ %next, %latch ]
  %is_one = icmp eq i8 %x, 1
  br i1 %is_one, label %latch, label %change
change:
  call void @note(i8 %x)
  br label %latch
latch:
  %next = phi i8 [ %x, %loop ], [ 2, %change ]
  br i1 %again, label %loop, label %exit
exit:
  ret i8 %next
}

define i8 @fields_and_loads(i1 %c, i8 %x) {
entry:
  %first = insertvalue { i8, i8 } poison, i8 1, 0
  br i1 %c, label %other, label %join
other:
  %second = insertvalue { i8, i8 } %first, i8 %x, 1
  br label %join
join:
  %pair = phi { i8, i8 } [ { i8 1, i8 4 }, %entry ], [ %second, %other ]
  %index = extractvalue { i8, i8 } %pair, 0
  %address = getelementptr i8, ptr @table, i8 %index
  %loaded = load i8, ptr %address
  %open = extractvalue { i8, i8 } %pair, 1
  %sum = add i8 %loaded, %open
  ret i8 %sum
}

define i16 @ranges(i1 %c) {
entry:
  %x = select i1 %c, i8 2, i8 3
  %sum = add i8 %x, 1
  switch i8 %sum, label %other [ i8 3, label %three
                                 i8 4, label %four
                                 i8 9, label %other ]
three:
  %wide = sext i8 %sum to i16
  ret i16 %wide
four:
  ret i16 40
other:
  ret i16 0
}

define i8 @counter_is_given_up() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, 2
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %i
}

define i1 @keeps_a_test_of_a_frozen_range(i8 range(i8 0, 4) %x) {
  %frozen = freeze i8 %x
  call void @note(i8 %frozen)
  %small = icmp ult i8 %frozen, 4
  ret i1 %small
}

define i8 @keeps_a_volatile_load() {
  %loaded = load volatile i8, ptr @table
  ret i8 %loaded
}

define <2 x i8> @keeps_undef_beside_a_poison_lane(i1 %c) {
  %chosen = select i1 %c, <2 x i8> undef, <2 x i8> <i8 1, i8 poison>
  ret <2 x i8> %chosen
}
