@first = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1
@second = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 4
; These are equal once the strings are one.
@to_first = private unnamed_addr constant { ptr, i8 } { ptr @first, i8 1 }
@to_second = private unnamed_addr constant { ptr, i8 } { ptr @second, i8 1 }

; The one that other modules see survives.
@hidden = internal unnamed_addr constant i16 7
@exported = constant i16 7

; Each of these has a reason to stay.
@compared = internal constant i8 5
@also_compared = internal constant i8 5
@written = internal unnamed_addr global i8 5
@placed = internal unnamed_addr constant i8 5, section "table"
@retained = internal unnamed_addr constant i8 5
@per_thread = internal thread_local unnamed_addr constant i8 5
@llvm.used = appending global [1 x ptr] [ptr @retained], section "llvm.metadata"

declare i32 @printf(ptr, ...)

define i32 @main() {
  %format = load ptr, ptr @to_second
  %seven = load i16, ptr @hidden
  %number = zext i16 %seven to i32
  call i32 (ptr, ...) @printf(ptr %format, i32 %number)
  %same = icmp eq ptr @compared, @also_compared
  %flag = zext i1 %same to i32
  call i32 (ptr, ...) @printf(ptr @second, i32 %flag)
  ret i32 0
}

!notes = !{!0}
!0 = !{ptr getelementptr (i8, ptr @second, i64 1)}
