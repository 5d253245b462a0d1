declare void @vote() convergent nounwind willreturn memory(none)

; The exit moves, with the value that it carries.
define i8 @branch(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  %r = phi i8 [ %n, %head ]
  ret i8 %r
}

; The second exit is reached once the first is gone.
define i8 @two_in_a_row(ptr %p, i8 %n, i1 %c, i1 %d) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %second, label %out
second:
  br i1 %d, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 -1
}

; The loop may leave without looking at %c, so %c is frozen.
define i8 @or_chain(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %v = load i1, ptr %p
  %leave = select i1 %v, i1 true, i1 %c
  br i1 %leave, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 -1
}

; Both invariant terms move.
define i8 @and_chain(ptr %p, i8 %n, i1 noundef %c, i1 %d) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %v = icmp ne i8 %i, 1
  %a = and i1 %v, %c
  %stay = and i1 %a, %d
  br i1 %stay, label %latch, label %out
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 -1
}

; The default and one case leave; the two cases that stay still differ.
define i8 @switch(ptr %p, i8 %n, i8 %k) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  switch i8 %k, label %out [
    i8 1, label %latch
    i8 2, label %other
    i8 3, label %out
  ]
other:
  store volatile i8 0, ptr %p
  br label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  %r = phi i8 [ 7, %head ], [ 7, %head ]
  ret i8 %r
}

; A true term does not decide an `and`.
define i8 @keep_and_that_leaves(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %v = icmp eq i8 %i, 1
  %leave = and i1 %v, %c
  br i1 %leave, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 -1
}

; The store happens before the exit.
define i8 @keep_after_store(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  store i8 9, ptr %p
  br i1 %c, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 -1
}

; The exit needs a value that the loop computes.
define i8 @keep_varying_result(ptr %p, i8 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %v = load i8, ptr %p
  br i1 %c, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 %v
}

; All threads take part in the call, also those that leave.
define i8 @keep_after_convergent(ptr %p, i8 %n, i1 %c) convergent {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  call void @vote()
  br i1 %c, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 -1
}

; MemorySanitizer would report an uninitialized %c.
define i8 @keep_term_under_msan(ptr %p, i8 %n, i1 %c) sanitize_memory {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %v = icmp eq i8 %i, 0
  %leave = or i1 %v, %c
  br i1 %leave, label %out, label %latch
latch:
  store i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i8 %next
out:
  ret i8 -1
}
