declare void @may_not_return() memory(none) nounwind

; Two stores fill a row, and the rows fill the table.
define void @table(ptr %p) {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %row.done ]
  br label %cells
cells:
  %j = phi i64 [ 0, %rows ], [ %j.next, %cells ]
  %low = getelementptr inbounds [2 x { i16, i16 }], ptr %p, i64 %i, i64 %j, i32 0
  %high = getelementptr inbounds [2 x { i16, i16 }], ptr %p, i64 %i, i64 %j, i32 1
  store i16 -1, ptr %high
  store i16 -1, ptr %low
  %j.next = add i64 %j, 1
  %more = icmp ne i64 %j.next, 2
  br i1 %more, label %cells, label %row.done
row.done:
  %i.next = add i64 %i, 1
  %more.rows = icmp ult i64 %i.next, 2
  br i1 %more.rows, label %rows, label %exit
exit:
  ret void
}

define void @pointer_walk(ptr noalias %to, ptr %from, ptr %end) {
entry:
  br label %head
head:
  %t = phi ptr [ %to, %entry ], [ %t.next, %head ]
  %f = phi ptr [ %from, %entry ], [ %f.next, %head ]
  %v = load i32, ptr %f
  store i32 %v, ptr %t
  %t.next = getelementptr inbounds i32, ptr %t, i64 1
  %f.next = getelementptr inbounds i32, ptr %f, i64 1
  %done = icmp eq ptr %f.next, %end
  br i1 %done, label %exit, label %head
exit:
  ret void
}

define void @kept_may_stop_early(ptr %p, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %head ]
  %at = getelementptr i8, ptr %p, i64 %i
  store i8 0, ptr %at
  call void @may_not_return()
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %head
exit:
  ret void
}

define void @kept_freestanding(ptr %p, i64 %n) "no-builtins" {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %head ]
  %at = getelementptr i8, ptr %p, i64 %i
  store i8 0, ptr %at
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %head
exit:
  ret void
}
