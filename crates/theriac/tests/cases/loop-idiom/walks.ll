; flags: -passes=loop(loop-idiom,loop-deletion),simplifycfg,instcombine -mtriple=x86_64-- -mcpu=x86-64-v3

; C computes in int, so the byte is widened before each step.
define i8 @count_if_odd(i8 noundef %v) mustprogress {
entry:
  br label %head
head:
  %n = phi i8 [ 0, %entry ], [ %n.next, %latch ]
  %x = phi i8 [ %v, %entry ], [ %x.next, %latch ]
  %wide = zext i8 %x to i32
  %low = and i32 %wide, 1
  %odd = icmp ne i32 %low, 0
  br i1 %odd, label %count, label %latch
count:
  %n.more = add i8 %n, 1
  br label %latch
latch:
  %n.next = phi i8 [ %n.more, %count ], [ %n, %head ]
  %half = ashr i32 %wide, 1
  %x.next = trunc i32 %half to i8
  %rest = zext i8 %x.next to i32
  %go = icmp sgt i32 %rest, 0
  br i1 %go, label %head, label %exit
exit:
  ret i8 %n.next
}

; Only bits 2 and 3 are tried, and the result is the position.
define i8 @scan_window(i8 %v) {
entry:
  br label %head
head:
  %i = phi i8 [ 2, %entry ], [ %i.next, %latch ]
  %moved = lshr i8 %v, %i
  %set = trunc i8 %moved to i1
  br i1 %set, label %exit, label %latch
latch:
  %i.next = add i8 %i, 1
  %go = icmp ult i8 %i.next, 4
  br i1 %go, label %head, label %exit
exit:
  %r = phi i8 [ %i, %head ], [ -1, %latch ]
  ret i8 %r
}

; The bound comes first, and a moving mask looks for a clear bit.
define i32 @leading_ones(i2 %v) {
entry:
  br label %head
head:
  %n = phi i32 [ 0, %entry ], [ %n.next, %latch ]
  %m = phi i2 [ -2, %entry ], [ %m.next, %latch ]
  %done = icmp eq i32 %n, 2
  br i1 %done, label %exit, label %latch
latch:
  %bit = and i2 %m, %v
  %n.next = add i32 %n, 1
  %m.next = lshr i2 %m, 1
  %clear = icmp eq i2 %bit, 0
  br i1 %clear, label %exit, label %head
exit:
  ret i32 %n
}

define i8 @strip_twos(i8 noundef %v) mustprogress {
entry:
  br label %head
head:
  %x = phi i8 [ %v, %entry ], [ %x.next, %head ]
  %x.next = lshr i8 %x, 1
  %odd = trunc i8 %x to i1
  br i1 %odd, label %exit, label %head
exit:
  ret i8 %x
}

; For zero this never ends, and nothing says that it must.
define i8 @may_hang(i8 noundef %v) {
entry:
  br label %head
head:
  %x = phi i8 [ %v, %entry ], [ %x.next, %head ]
  %x.next = lshr i8 %x, 1
  %odd = trunc i8 %x to i1
  br i1 %odd, label %exit, label %head
exit:
  ret i8 %x
}

; Each iteration's store must still happen.
define i8 @scan_with_store(i8 noundef %v, ptr %seen) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  store i8 %i, ptr %seen
  %moved = lshr i8 %v, %i
  %set = trunc i8 %moved to i1
  br i1 %set, label %exit, label %latch
latch:
  %i.next = add i8 %i, 1
  %go = icmp ult i8 %i.next, 8
  br i1 %go, label %head, label %exit
exit:
  ret i8 %i
}

; The guard tests the narrow value, and the counted one is made only after it.
define i32 @widened_after_guard(i16 noundef %v) {
entry:
  %none = icmp eq i16 %v, 0
  br i1 %none, label %exit, label %widen
widen:
  %wide = zext i16 %v to i32
  br label %head
head:
  %x = phi i32 [ %wide, %widen ], [ %x.next, %head ]
  %n = phi i32 [ 0, %widen ], [ %n.next, %head ]
  %n.next = add i32 %n, 1
  %less = add i32 %x, -1
  %x.next = and i32 %x, %less
  %done = icmp eq i32 %x.next, 0
  br i1 %done, label %exit, label %head
exit:
  %r = phi i32 [ 0, %entry ], [ %n.next, %head ]
  ret i32 %r
}
