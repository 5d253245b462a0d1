declare i32 @personality(...)
declare void @work(i8)
declare void @undo(i8) nounwind

define internal void @guarded(i8 %x) personality ptr @personality {
  invoke void @work(i8 %x) to label %done unwind label %pad

done:
  ret void

pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @undo(i8 %x)
  resume { ptr, i32 } %e
}

; Both copies resume into one handler.
define void @shared_pad() personality ptr @personality {
first:
  invoke void @guarded(i8 1) to label %second unwind label %pad

second:
  invoke void @guarded(i8 2) to label %third unwind label %pad

third:
  invoke void @work(i8 3) to label %done unwind label %pad

done:
  ret void

pad:
  %step = phi i8 [ 10, %first ], [ 20, %second ], [ 30, %third ]
  %e = landingpad { ptr, i32 } cleanup
  call void @undo(i8 %step)
  resume { ptr, i32 } %e
}

; The member with no personality gets one from its callee, and hands it on within the cycle.
define internal void @inner(i8 %x) {
  call void @cleans_up(i8 %x)
  call void @outer(i8 %x)
  ret void
}

define void @outer(i8 %x) {
  %is_end = icmp eq i8 %x, 0
  br i1 %is_end, label %done, label %more

more:
  %less = sub i8 %x, 1
  call void @inner(i8 %less)
  br label %done

done:
  ret void
}

define internal void @cleans_up(i8 %x) personality ptr @personality {
  invoke void @work(i8 %x) to label %done unwind label %pad

done:
  ret void

pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
