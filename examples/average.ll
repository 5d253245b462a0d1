; ModuleID = 'average.c'
source_filename = "average.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Pair = type { i32, i32 }

; Function Attrs: nounwind uwtable
define dso_local i32 @clamped_average(i32 noundef %a, i32 noundef %b, i32 noundef %limit) #0 {
entry:
  %a.addr = alloca i32, align 4
  %b.addr = alloca i32, align 4
  %limit.addr = alloca i32, align 4
  %pair = alloca %struct.Pair, align 4
  %average = alloca i32, align 4
  store i32 %a, ptr %a.addr, align 4
  store i32 %b, ptr %b.addr, align 4
  store i32 %limit, ptr %limit.addr, align 4
  call void @llvm.lifetime.start.p0(ptr %pair) #2
  %low = getelementptr inbounds nuw %struct.Pair, ptr %pair, i32 0, i32 0
  %0 = load i32, ptr %a.addr, align 4
  store i32 %0, ptr %low, align 4
  %high = getelementptr inbounds nuw %struct.Pair, ptr %pair, i32 0, i32 1
  %1 = load i32, ptr %b.addr, align 4
  store i32 %1, ptr %high, align 4
  call void @llvm.lifetime.start.p0(ptr %average) #2
  %low1 = getelementptr inbounds nuw %struct.Pair, ptr %pair, i32 0, i32 0
  %2 = load i32, ptr %low1, align 4
  %high2 = getelementptr inbounds nuw %struct.Pair, ptr %pair, i32 0, i32 1
  %3 = load i32, ptr %high2, align 4
  %add = add i32 %2, %3
  %div = udiv i32 %add, 2
  store i32 %div, ptr %average, align 4
  %4 = load i32, ptr %average, align 4
  %5 = load i32, ptr %limit.addr, align 4
  %cmp = icmp ugt i32 %4, %5
  br i1 %cmp, label %if.then, label %if.end

if.then:                                          ; preds = %entry
  %6 = load i32, ptr %limit.addr, align 4
  store i32 %6, ptr %average, align 4
  br label %if.end

if.end:                                           ; preds = %if.then, %entry
  %7 = load i32, ptr %average, align 4
  call void @llvm.lifetime.end.p0(ptr %average) #2
  call void @llvm.lifetime.end.p0(ptr %pair) #2
  ret i32 %7
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
