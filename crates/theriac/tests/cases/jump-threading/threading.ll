declare void @note(i8)
declare i8 @get()
declare void @barrier() convergent

; A tag that is built and then matched, as an inlined function that returns an option leaves it.
define i8 @matched_tag(i1 %found, i8 %x) {
entry:
  br i1 %found, label %some, label %join
some:
  %payload = call i8 @get()
  br label %join
join:
  %tag = phi i8 [ 1, %some ], [ 0, %entry ]
  %value = phi i8 [ %payload, %some ], [ undef, %entry ]
  %is_none = icmp eq i8 %tag, 0
  br i1 %is_none, label %none, label %use
none:
  ret i8 %x
use:
  %sum = add i8 %value, %x
  ret i8 %sum
}

define i8 @field_of_a_pair(i1 %found, i8 %x, { i1, i8 } %other) {
entry:
  br i1 %found, label %some, label %join
some:
  %pair = insertvalue { i1, i8 } { i1 true, i8 poison }, i8 %x, 1
  call void @note(i8 1)
  br label %join
join:
  %option = phi { i1, i8 } [ %pair, %some ], [ %other, %entry ]
  %is_some = extractvalue { i1, i8 } %option, 0
  br i1 %is_some, label %use, label %none
none:
  ret i8 0
use:
  %value = extractvalue { i1, i8 } %option, 1
  ret i8 %value
}

; The value that the copied block computes is needed after it, and gets a phi.
define i8 @range_on_an_edge(i8 %x, i8 %y) {
entry:
  %small = icmp ult i8 %x, 4
  br i1 %small, label %join, label %large
large:
  call void @note(i8 %x)
  br label %join
join:
  %product = mul i8 %x, %y
  %fits = icmp ult i8 %x, 9
  br i1 %fits, label %yes, label %no
yes:
  call void @note(i8 0)
  ret i8 %product
no:
  ret i8 7
}

define void @switch_on_a_phi(i2 %which, i8 %x) {
entry:
  switch i2 %which, label %join [ i2 0, label %first
                                  i2 1, label %second ]
first:
  call void @note(i8 1)
  br label %join
second:
  call void @note(i8 2)
  br label %join
join:
  %state = phi i8 [ %x, %entry ], [ 5, %first ], [ 77, %second ]
  switch i8 %state, label %other [ i8 5, label %five
                                   i8 6, label %six ]
five:
  call void @note(i8 5)
  ret void
six:
  call void @note(i8 6)
  ret void
other:
  ret void
}

; The second join is threaded in a later round, through the phi that the first one leaves.
define i8 @two_joins(i1 %a, i1 %b, i8 %x) {
entry:
  br i1 %a, label %left, label %first
left:
  call void @note(i8 1)
  br label %first
first:
  %tag = phi i8 [ 3, %left ], [ %x, %entry ]
  br i1 %b, label %second, label %out
second:
  %is_three = icmp eq i8 %tag, 3
  br i1 %is_three, label %three, label %out
three:
  call void @note(i8 3)
  ret i8 1
out:
  ret i8 %tag
}

; The condition of the select may be poison, so the new branch is on its freeze.
define void @select_into_a_phi(i1 %a, i1 %b, i8 %x, i8 %y) {
entry:
  br i1 %a, label %choose, label %join
choose:
  %chosen = select i1 %b, i8 0, i8 %x
  br label %join
join:
  %value = phi i8 [ %chosen, %choose ], [ %y, %entry ]
  call void @note(i8 9)
  %is_zero = icmp eq i8 %value, 0
  br i1 %is_zero, label %zero, label %done
zero:
  call void @note(i8 0)
  br label %done
done:
  ret void
}

define i8 @stored_on_one_path(i1 %a, ptr %p) {
entry:
  br i1 %a, label %set, label %join
set:
  store i8 1, ptr %p
  br label %join
join:
  %flag = load i8, ptr %p
  %is_set = icmp ne i8 %flag, 0
  br i1 %is_set, label %yes, label %no
yes:
  ret i8 %flag
no:
  ret i8 9
}

define i8 @keeps_a_clobbered_load(i1 %a, ptr %p, ptr %q) {
entry:
  br i1 %a, label %set, label %join
set:
  store i8 1, ptr %p
  store i8 0, ptr %q
  br label %join
join:
  %flag = load i8, ptr %p
  %is_set = icmp ne i8 %flag, 0
  br i1 %is_set, label %yes, label %no
yes:
  ret i8 %flag
no:
  ret i8 9
}

; The sum is 200 or poison, and its freeze may be anything.
define i8 @keeps_a_shared_freeze(i1 %a, i8 %x) {
entry:
  %large = or i8 %x, 127
  %sum = add nuw i8 %large, 128
  br i1 %a, label %left, label %join
left:
  call void @note(i8 1)
  br label %join
join:
  %value = phi i8 [ %sum, %left ], [ %x, %entry ]
  %frozen = freeze i8 %value
  %is_low = icmp ult i8 %frozen, 100
  br i1 %is_low, label %low, label %high
low:
  ret i8 200
high:
  ret i8 %frozen
}

define void @keeps_a_convergent_call(i1 %a, i1 %b) convergent {
entry:
  br i1 %a, label %left, label %join
left:
  call void @note(i8 1)
  br label %join
join:
  %go = phi i1 [ true, %left ], [ %b, %entry ]
  call void @barrier()
  br i1 %go, label %yes, label %no
yes:
  call void @note(i8 2)
  ret void
no:
  ret void
}

define void @keeps_a_loop_header(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, 2
  br i1 %done, label %exit, label %body
body:
  call void @note(i8 %i)
  %next = add i8 %i, 1
  br label %loop
exit:
  ret void
}

define i8 @branch_in_the_entry(i1 %a) {
entry:
  br i1 %a, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

; The condition is true or poison after the test. Both iterations must see one choice of the freeze.
define void @keeps_a_freeze_outside_the_loop(i8 %x) {
entry:
  %sum = add nsw i8 %x, 100
  %is_positive = icmp sgt i8 %sum, 0
  %frozen = freeze i1 %is_positive
  br label %loop
loop:
  %is_first = phi i1 [ true, %entry ], [ false, %latch ]
  br i1 %is_first, label %test, label %side
test:
  %passes = icmp sgt i8 %x, 0
  br i1 %passes, label %join, label %done
side:
  call void @note(i8 0)
  br label %join
join:
  br i1 %frozen, label %yes, label %no
yes:
  call void @note(i8 1)
  br label %latch
no:
  call void @note(i8 2)
  br label %latch
latch:
  br i1 %is_first, label %loop, label %done
done:
  ret void
}

define void @address_of_an_option(i1 %c, ptr noundef nonnull %p) {
entry:
  br i1 %c, label %some, label %join
some:
  call void @note(i8 0)
  br label %join
join:
  %option = phi ptr [ %p, %some ], [ null, %entry ]
  %address = ptrtoint ptr %option to i64
  %is_none = icmp eq i64 %address, 0
  br i1 %is_none, label %done, label %body
body:
  call void @note(i8 1)
  br label %done
done:
  ret void
}

; The low bits of a pointer that is not null may all be zero.
define void @part_of_an_address(i1 %c, ptr noundef nonnull %p) {
entry:
  br i1 %c, label %some, label %join
some:
  call void @note(i8 0)
  br label %join
join:
  %option = phi ptr [ %p, %some ], [ null, %entry ]
  %address = ptrtoint ptr %option to i8
  %is_none = icmp eq i8 %address, 0
  br i1 %is_none, label %done, label %body
body:
  call void @note(i8 1)
  br label %done
done:
  ret void
}
