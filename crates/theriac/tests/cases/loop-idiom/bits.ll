; flags: -passes=loop-idiom -mtriple=x86_64-- -mcpu=x86-64-v3

; An i3 cannot count eight iterations, so the guard and the countdown use i8.
define i3 @narrow_counter(i8 noundef %v) {
entry:
  %none = icmp eq i8 %v, 0
  br i1 %none, label %exit, label %head
head:
  %n = phi i3 [ 0, %entry ], [ %n.next, %head ]
  %x = phi i8 [ %v, %entry ], [ %x.next, %head ]
  %n.next = add i3 %n, 1
  %less = sub i8 %x, 1
  %x.next = and i8 %less, %x
  %done = icmp eq i8 %x.next, 0
  br i1 %done, label %exit, label %head
exit:
  %r = phi i3 [ 0, %entry ], [ %n.next, %head ]
  ret i3 %r
}

define i32 @shift_and_add(i8 noundef %v) {
entry:
  br label %head
head:
  %n = phi i32 [ 0, %entry ], [ %n.next, %head ]
  %x = phi i8 [ %v, %entry ], [ %x.next, %head ]
  %bit = and i8 %x, 1
  %wide = zext i8 %bit to i32
  %n.next = add i32 %wide, %n
  %x.next = lshr i8 %x, 1
  %done = icmp ult i8 %x, 2
  br i1 %done, label %exit, label %head
exit:
  ret i32 %n.next
}

; With no bit set at or below 4 this never ends, so its test stays.
define i8 @seek_bit(i8 noundef %v) {
entry:
  br label %head
head:
  %x = phi i8 [ %v, %entry ], [ %x.next, %head ]
  %bit = and i8 %x, 16
  %clear = icmp eq i8 %bit, 0
  %x.next = shl i8 %x, 1
  br i1 %clear, label %head, label %exit
exit:
  ret i8 %x
}
