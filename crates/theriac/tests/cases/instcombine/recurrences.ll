; Phis that carry values round a loop, or are only tested for zero.

declare void @see(i8)
declare void @see_pointer(ptr)

define void @a_pointer_follows_its_index(ptr %array, i64 %n) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %array, %entry ], [ %later, %loop ]
  %i = phi i64 [ 0, %entry ], [ %more, %loop ]
  call void @see_pointer(ptr %at)
  %more = add i64 %i, 1
  %later = getelementptr inbounds i16, ptr %array, i64 %more
  %again = icmp ult i64 %more, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @a_counter_that_starts_at_one_does_not_fit(i8 %base, i8 %n) {
entry:
  br label %loop
loop:
  %sum = phi i8 [ %base, %entry ], [ %later, %loop ]
  %i = phi i8 [ 1, %entry ], [ %more, %loop ]
  call void @see(i8 %sum)
  %more = add i8 %i, 1
  %later = add i8 %more, %base
  %again = icmp ult i8 %more, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

define i8 @masking_again_changes_nothing(i8 noundef %x, i8 noundef %mask, i1 %again) {
entry:
  br label %loop
loop:
  %bits = phi i8 [ %x, %entry ], [ %rest, %loop ]
  %rest = and i8 %mask, %bits
  br i1 %again, label %loop, label %end
end:
  ret i8 %rest
}

define i8 @unless_the_mask_changes(i8 %x, i8 %n) {
entry:
  br label %loop
loop:
  %bits = phi i8 [ %x, %entry ], [ %rest, %loop ]
  %i = phi i8 [ %n, %entry ], [ %less, %loop ]
  %rest = and i8 %i, %bits
  %less = add i8 %i, -1
  %again = icmp ugt i8 %less, 9
  br i1 %again, label %loop, label %end
end:
  ret i8 %rest
}

define i8 @two_products_become_one(i8 noundef %n) {
entry:
  br label %loop
loop:
  %a = phi i8 [ 3, %entry ], [ %a.next, %loop ]
  %b = phi i8 [ %b.next, %loop ], [ 11, %entry ]
  %i = phi i8 [ 0, %entry ], [ %more, %loop ]
  %a.next = mul nsw i8 %a, 7
  %b.next = mul i8 %b, 9
  %more = add i8 %i, 1
  %again = icmp ult i8 %more, %n
  br i1 %again, label %loop, label %end
end:
  %r = mul nsw i8 %a.next, %b.next
  ret i8 %r
}

define i1 @only_zero_matters_after_an_or(i1 %c, i8 %x, i8 %y, i8 %z) {
entry:
  br i1 %c, label %set, label %end
set:
  %some = add nuw i8 %x, 2
  br label %end
end:
  %either = phi i8 [ %some, %set ], [ %y, %entry ]
  %all = or disjoint i8 %either, %z
  %r = icmp ne i8 %all, 0
  ret i1 %r
}
