@first = constant i8 1
@second = constant i8 2
@local = thread_local global i8 3


define i32 @with_a_hole(i8 %x) {
entry:
  switch i8 %x, label %done [
    i8 -1, label %a
    i8 0, label %b
    i8 2, label %c
  ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %r = phi i32 [ 9, %entry ], [ 100, %a ], [ -7, %b ], [ 55555, %c ]
  ret i32 %r
}

define ptr @default_does_more(i8 %x, ptr %p) {
entry:
  switch i8 %x, label %other [
    i8 4, label %a
    i8 5, label %done
    i8 6, label %a
  ]
a:
  br label %done
other:
  store i8 0, ptr %p
  br label %done
done:
  %r = phi ptr [ @first, %entry ], [ @second, %a ], [ %p, %other ]
  ret ptr %r
}

; Each thread has its own address for it.
define ptr @thread_local_entry(i8 %x) {
entry:
  switch i8 %x, label %done [
    i8 0, label %a
    i8 1, label %b
    i8 2, label %a
  ]
a:
  br label %done
b:
  br label %done
done:
  %r = phi ptr [ null, %entry ], [ @local, %a ], [ @first, %b ]
  ret ptr %r
}

define i32 @too_sparse(i8 %x) {
entry:
  switch i8 %x, label %done [
    i8 0, label %a
    i8 50, label %b
    i8 100, label %a
  ]
a:
  br label %done
b:
  br label %done
done:
  %r = phi i32 [ 0, %entry ], [ 11, %a ], [ 17, %b ]
  ret i32 %r
}
