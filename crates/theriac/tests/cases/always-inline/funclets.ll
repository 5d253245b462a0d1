; A call that is inlined into a funclet stays in it, and unwinds where the invoke did.
declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)

define internal void @wrapper() alwaysinline {
  call void @may_throw()
  ret void
}

define void @caller() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @wrapper() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @wrapper() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}
