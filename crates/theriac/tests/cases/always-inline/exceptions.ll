; An exception reaches the caller's handler from a plain call, and through the callee's cleanup.
@format = private constant [4 x i8] c"%d\0A\00"
@_ZTIi = external constant ptr
declare i32 @printf(ptr, ...) nounwind
declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch() nounwind
declare i32 @__gxx_personality_v0(...)

define void @throw_if(i1 %wanted) {
entry:
  br i1 %wanted, label %throw, label %done
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
done:
  ret void
}

define internal i32 @work(i32 %n) alwaysinline personality ptr @__gxx_personality_v0 {
entry:
  %early = icmp eq i32 %n, 1
  call void @throw_if(i1 %early)
  %late = icmp eq i32 %n, 2
  invoke void @throw_if(i1 %late) to label %done unwind label %cleanup
cleanup:
  %pad = landingpad { ptr, i32 } cleanup
  call i32 (ptr, ...) @printf(ptr @format, i32 -1)
  resume { ptr, i32 } %pad
done:
  ret i32 %n
}

define i32 @gains_a_personality() {
entry:
  %result = call i32 @work(i32 7)
  ret i32 %result
}

define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %next = add i32 %i, 1
  %first = invoke i32 @work(i32 %i) to label %again unwind label %catch
again:
  %second = invoke i32 @work(i32 %next) to label %join unwind label %catch
catch:
  %stage = phi i32 [ 100, %loop ], [ 200, %again ]
  %pad = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  br label %join
join:
  %result = phi i32 [ %second, %again ], [ %stage, %catch ]
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
