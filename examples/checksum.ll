; ModuleID = 'checksum.c'
source_filename = "checksum.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @checksum(ptr noundef %bytes, i32 noundef %count, i32 noundef %seed) #0 {
entry:
  %bytes.addr = alloca ptr, align 8
  %count.addr = alloca i32, align 4
  %seed.addr = alloca i32, align 4
  %low = alloca i32, align 4
  %high = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %bytes, ptr %bytes.addr, align 8
  store i32 %count, ptr %count.addr, align 4
  store i32 %seed, ptr %seed.addr, align 4
  call void @llvm.lifetime.start.p0(ptr %low) #2
  %0 = load i32, ptr %seed.addr, align 4
  store i32 %0, ptr %low, align 4
  call void @llvm.lifetime.start.p0(ptr %high) #2
  store i32 0, ptr %high, align 4
  call void @llvm.lifetime.start.p0(ptr %i) #2
  store i32 0, ptr %i, align 4
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %entry
  %1 = load i32, ptr %i, align 4
  %2 = load i32, ptr %count.addr, align 4
  %cmp = icmp ult i32 %1, %2
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:                                 ; preds = %for.cond
  call void @llvm.lifetime.end.p0(ptr %i) #2
  br label %for.end

for.body:                                         ; preds = %for.cond
  %3 = load i32, ptr %low, align 4
  %4 = load ptr, ptr %bytes.addr, align 8
  %5 = load i32, ptr %i, align 4
  %idxprom = zext i32 %5 to i64
  %arrayidx = getelementptr inbounds nuw i8, ptr %4, i64 %idxprom
  %6 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %6 to i32
  %add = add i32 %3, %conv
  %rem = urem i32 %add, 65521
  store i32 %rem, ptr %low, align 4
  %7 = load i32, ptr %high, align 4
  %8 = load i32, ptr %low, align 4
  %add1 = add i32 %7, %8
  %rem2 = urem i32 %add1, 65521
  store i32 %rem2, ptr %high, align 4
  br label %for.inc

for.inc:                                          ; preds = %for.body
  %9 = load i32, ptr %i, align 4
  %inc = add i32 %9, 1
  store i32 %inc, ptr %i, align 4
  br label %for.cond, !llvm.loop !4

for.end:                                          ; preds = %for.cond.cleanup
  %10 = load i32, ptr %high, align 4
  %mul = mul i32 %10, 65536
  %11 = load i32, ptr %low, align 4
  %add3 = add i32 %mul, %11
  call void @llvm.lifetime.end.p0(ptr %high) #2
  call void @llvm.lifetime.end.p0(ptr %low) #2
  ret i32 %add3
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
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.mustprogress"}
