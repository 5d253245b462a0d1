@table = constant [4 x i8] c"wxyz"
@far = addrspace(3) constant [4 x i8] c"wxyz"

declare void @keep(ptr)
declare void @fill(ptr captures(none)) nounwind willreturn memory(argmem: write)
declare void @fill_or_hang(ptr captures(none)) nounwind memory(argmem: write)
declare ptr @malloc(i64)

define i8 @atomic_that_changes_nothing(ptr %p) {
  %r = atomicrmw umin ptr %p, i8 -1 acquire
  ret i8 %r
}

define i8 @atomic_that_overwrites(ptr %p) {
  %r = atomicrmw max ptr %p, i8 127 release
  ret i8 %r
}

define i8 @volatile_atomic_stays(ptr %p) {
  %r = atomicrmw volatile and ptr %p, i8 0 monotonic
  ret i8 %r
}

define half @atomic_subtracts_zero(ptr %p) {
  %r = atomicrmw fsub ptr %p, half 0.0 monotonic
  ret half %r
}

define i8 @exchange_read_what_it_expected(ptr %p, i8 %old, i8 %new) {
  %pair = cmpxchg ptr %p, i8 %old, i8 %new monotonic monotonic
  %read = extractvalue { i8, i1 } %pair, 0
  %done = extractvalue { i8, i1 } %pair, 1
  %r = select i1 %done, i8 %old, i8 %read
  ret i8 %r
}

define i1 @hidden_local_is_elsewhere(ptr %p, i8 %x) {
  %local = alloca i8
  store i8 %x, ptr %local
  %r = icmp ne ptr %p, %local
  ret i1 %r
}

define i1 @escaped_local_may_be_there(ptr %p) {
  %local = alloca i8
  call void @keep(ptr %local)
  %other = load ptr, ptr %p
  %r = icmp eq ptr %other, %local
  ret i1 %r
}

define i1 @unused_block_is_elsewhere(ptr %p) {
  %block = call ptr @malloc(i64 3)
  %other = load ptr, ptr %p
  %r = icmp eq ptr %other, %block
  ret i1 %r
}

define void @call_fills_a_dead_local() {
  %local = alloca i32
  call void @fill(ptr %local)
  ret void
}

define void @call_may_not_return() {
  %local = alloca i32
  call void @fill_or_hang(ptr %local)
  ret void
}

define i8 @copy_is_one_arm(i1 %c, ptr %p) {
  %copy = alloca [4 x i8], align 1
  call void @llvm.memcpy(ptr %copy, ptr @table, i64 4, i1 false)
  %from = select i1 %c, ptr %p, ptr %copy
  %r = load i8, ptr %from
  ret i8 %r
}

define i8 @copy_from_another_address_space(i64 %i) {
  %copy = alloca [4 x i8], align 1
  call void @llvm.memcpy(ptr %copy, ptr addrspace(3) @far, i64 3, i1 false)
  %from = getelementptr inbounds i8, ptr %copy, i64 %i
  %r = load i8, ptr %from
  ret i8 %r
}

define void @null_arm_cannot_be_stored_to(i1 %c, ptr %p, i64 %i) {
  %base = select i1 %c, ptr null, ptr %p
  %to = getelementptr i16, ptr %base, i64 %i
  store i16 3, ptr %to
  ret void
}

define i32 @load_covers_the_object(i64 %i) {
  %from = getelementptr i8, ptr @table, i64 %i
  %r = load i32, ptr %from, align 1
  ret i32 %r
}

define i1 @round_trip_has_the_address(ptr %p, ptr %q) {
  %address = ptrtoint ptr %p to i64
  %again = inttoptr i64 %address to ptr
  %r = icmp ult ptr %again, %q
  ret i1 %r
}

define i128 @wide_distance(ptr %p, i64 %n) {
  %end = getelementptr nusw i8, ptr %p, i64 %n
  %last = ptrtoint ptr %end to i128
  %first = ptrtoint ptr %p to i128
  %r = sub i128 %last, %first
  ret i128 %r
}

define i64 @distance_of_elements(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i16, ptr %p, i64 %i
  %b = getelementptr inbounds i16, ptr %p, i64 %j
  %last = ptrtoint ptr %a to i64
  %first = ptrtoint ptr %b to i64
  %r = sub i64 %last, %first
  ret i64 %r
}

define ptr @wide_index(ptr %p, i128 %i) {
  %r = getelementptr nusw nuw i8, ptr %p, i128 %i
  ret ptr %r
}

define ptr @mask_of_an_aligned_pointer(ptr align 8 %p, i64 %m) {
  %mask = and i64 %m, -8
  %r = call ptr @llvm.ptrmask(ptr %p, i64 %mask)
  ret ptr %r
}

define void @scatter_to_one_address(ptr %p, <3 x i8> %v) {
  %one = insertelement <3 x ptr> poison, ptr %p, i64 0
  %all = shufflevector <3 x ptr> %one, <3 x ptr> poison, <3 x i32> zeroinitializer
  call void @llvm.masked.scatter(<3 x i8> %v, <3 x ptr> %all, <3 x i1> <i1 true, i1 true, i1 false>)
  ret void
}

define <2 x i8> @gather_from_one_address(ptr %p) {
  %one = insertelement <2 x ptr> poison, ptr %p, i64 0
  %all = shufflevector <2 x ptr> %one, <2 x ptr> poison, <2 x i32> zeroinitializer
  %r = call <2 x i8> @llvm.masked.gather(<2 x ptr> %all, <2 x i1> splat (i1 true), <2 x i8> poison)
  ret <2 x i8> %r
}

define void @masked_lane_is_not_stored(ptr %p, <2 x i8> %v, i8 %x) {
  %with = insertelement <2 x i8> %v, i8 %x, i64 0
  call void @llvm.masked.store(<2 x i8> %with, ptr %p, <2 x i1> <i1 false, i1 true>)
  ret void
}

define i1 @edge_decides_the_comparison(i8 %x, i16 %y) {
entry:
  %wide = zext i8 %x to i16
  %less = add i16 %wide, -7
  %seven = icmp eq i8 %x, 7
  br i1 %seven, label %other, label %join
other:
  br label %join
join:
  %n = phi i16 [ %less, %entry ], [ %y, %other ]
  %r = icmp eq i16 %n, 0
  ret i1 %r
}

define i1 @both_edges_absorb_the_comparison(i1 %c, i8 %x, i8 %y, i1 %bit) {
entry:
  br i1 %c, label %left, label %right
left:
  %order = call i8 @llvm.ucmp.i8.i8(i8 %x, i8 %y)
  br label %join
right:
  %number = zext i1 %bit to i8
  br label %join
join:
  %n = phi i8 [ %order, %left ], [ %number, %right ]
  %r = icmp sgt i8 %n, 0
  ret i1 %r
}

define i8 @division_moves_to_its_edge(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %a = phi i8 [ 20, %entry ], [ %x, %other ]
  %b = phi i8 [ 6, %entry ], [ %y, %other ]
  %r = urem i8 %a, %b
  ret i8 %r
}

define i8 @division_stays_after_a_call(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %a = phi i8 [ 20, %entry ], [ %x, %other ]
  %b = phi i8 [ 6, %entry ], [ %y, %other ]
  call void @keep(ptr null)
  %r = urem i8 %a, %b
  ret i8 %r
}

define i8 @frozen_phi_of_constants(i8 %k) {
entry:
  switch i8 %k, label %join [ i8 1, label %one  i8 2, label %two ]
one:
  br label %join
two:
  br label %join
join:
  %n = phi i8 [ 4, %entry ], [ 9, %one ], [ undef, %two ]
  %r = freeze i8 %n
  ret i8 %r
}

define void @stack_is_as_it_was(ptr %p) {
  %saved = call ptr @llvm.stacksave()
  store i8 1, ptr %p
  call void @llvm.stackrestore(ptr %saved)
  call void @keep(ptr %p)
  ret void
}

define ptr @one_barrier_is_enough(ptr %p) {
  %once = call ptr @llvm.strip.invariant.group(ptr %p)
  %r = call ptr @llvm.launder.invariant.group(ptr %once)
  ret ptr %r
}

define void @atomic_copy_of_nothing(ptr %p, ptr %q) {
  call void @llvm.memcpy.element.unordered.atomic(ptr align 2 %p, ptr align 2 %q, i64 0, i32 2)
  ret void
}
