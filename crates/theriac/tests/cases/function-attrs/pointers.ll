@saved = global ptr null
@object = global i8 0

declare noalias ptr @allocate()
declare void @peek(ptr readonly captures(address, read_provenance))
declare void @test_null(ptr readnone captures(address_is_null))

define void @copies(ptr writable %to, ptr writable %from, ptr %unused) {
  %v = load i8, ptr %from
  store i8 %v, ptr %to
  ret void
}

define void @saves(ptr %p) {
  store ptr %p, ptr @saved
  ret void
}

define i1 @compares(ptr %p, ptr %q, ptr %r) {
  %is_null = icmp eq ptr %p, null
  %is_below = icmp ult ptr %q, @object
  %past = getelementptr i8, ptr %r, i64 8
  call void @test_null(ptr %past)
  %both = and i1 %is_null, %is_below
  ret i1 %both
}

define void @lends(ptr %p) {
  call void @peek(ptr %p)
  ret void
}

define ptr @advances(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 1
  ret ptr %next
}

; The write goes through what the callee returns.
define void @writes_through_a_result(ptr %p) {
  %next = call ptr @advances(ptr %p)
  store i8 0, ptr %next
  ret void
}

; The two parameters change places, so each is written.
define void @swaps(ptr %a, ptr %b, ptr %read, i1 %again) {
entry:
  %v = load i8, ptr %read
  store i8 %v, ptr %a
  br i1 %again, label %more, label %done

more:
  call void @swaps(ptr %b, ptr %a, ptr %read, i1 false)
  br label %done

done:
  ret void
}

define i8 @returns_its_argument(i8 %x) {
  ret i8 %x
}

define ptr @returns_a_global() {
  ret ptr @object
}

define ptr @returns_fresh_memory(i1 %wanted) {
  %new = call ptr @allocate()
  %r = select i1 %wanted, ptr %new, ptr null
  ret ptr %r
}

define ptr @returns_what_it_saved() {
  %new = call ptr @allocate()
  store ptr %new, ptr @saved
  ret ptr %new
}

; The range may make the result poison.
define range(i8 0, 4) i8 @may_be_poison(i8 noundef %x) {
  %r = xor i8 %x, 1
  ret i8 %r
}
