declare void @may_throw()
declare i32 @never_throws() nounwind
declare void @clean_up()
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)

define i32 @cannot_unwind() personality ptr @__gxx_personality_v0 {
entry:
  %r = invoke i32 @never_throws() to label %exit unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %e
exit:
  ret i32 %r
}

define void @only_rethrows() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %next unwind label %idle
next:
  invoke void @may_throw() to label %exit unwind label %busy
idle:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
busy:
  %f = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %f
exit:
  ret void
}

define void @twin_pads() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %next unwind label %first
next:
  invoke void @may_throw() to label %exit unwind label %second
first:
  %e = landingpad { ptr, i32 } cleanup
  br label %clean
second:
  %f = landingpad { ptr, i32 } cleanup
  br label %clean
clean:
  %thrown = phi { ptr, i32 } [ %e, %first ], [ %f, %second ]
  call void @clean_up()
  resume { ptr, i32 } %thrown
exit:
  ret void
}

define void @unwinding_is_undefined() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %exit unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  unreachable
exit:
  ret void
}

define void @empty_cleanup() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_throw() to label %exit unwind label %pad
pad:
  %token = cleanuppad within none []
  cleanupret from %token unwind to caller
exit:
  ret void
}
