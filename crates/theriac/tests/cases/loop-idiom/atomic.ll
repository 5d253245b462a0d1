; The module uses the name of the copy with an i32 length for something else.
target datalayout = "p1:32:32"

@llvm.memcpy.element.unordered.atomic.p1.p1.i32 = external global i8

define void @copy(ptr noalias %to, ptr %from) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ]
  %f = getelementptr i32, ptr %from, i32 %i
  %t = getelementptr i32, ptr %to, i32 %i
  %v = load atomic i32, ptr %f unordered, align 4
  store atomic i32 %v, ptr %t unordered, align 4
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 3
  br i1 %more, label %head, label %exit
exit:
  ret void
}

define void @kept(ptr addrspace(1) noalias %to, ptr addrspace(1) %from) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ]
  %f = getelementptr i32, ptr addrspace(1) %from, i32 %i
  %t = getelementptr i32, ptr addrspace(1) %to, i32 %i
  %v = load atomic i32, ptr addrspace(1) %f unordered, align 4
  store atomic i32 %v, ptr addrspace(1) %t unordered, align 4
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 3
  br i1 %more, label %head, label %exit
exit:
  ret void
}
