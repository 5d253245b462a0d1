define i32 @load_of_select(i1 %c, i32 %a, i32 %b) {
  %x = alloca i32
  %y = alloca i32
  store i32 %a, ptr %x
  store i32 %b, ptr %y
  %p = select i1 %c, ptr %x, ptr %y
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @other_arm_may_be_invalid(i1 %c, i32 %a, ptr %other) {
entry:
  %x = alloca i32
  store i32 %a, ptr %x
  %p = select i1 %c, ptr %x, ptr %other
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @store_to_select(i1 %c, i32 %a, ptr %other) {
entry:
  %x = alloca i32
  store i32 0, ptr %x
  %p = select i1 %c, ptr %x, ptr %other
  store i32 %a, ptr %p
  %r = load i32, ptr %x
  ret i32 %r
}

define i32 @selected_index(i1 %c, i32 %a, i32 %b) {
  %s = alloca [2 x i32]
  %second = getelementptr i32, ptr %s, i64 1
  store i32 %a, ptr %s
  store i32 %b, ptr %second
  %i = select i1 %c, i64 1, i64 0
  %p = getelementptr i32, ptr %s, i64 %i
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @field_of_phi(i1 %c, i32 %a, ptr %other) {
entry:
  %s = alloca [2 x i32]
  %second = getelementptr i32, ptr %s, i64 1
  store i32 %a, ptr %second
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi ptr [ %s, %entry ], [ %other, %then ]
  %field = getelementptr i32, ptr %p, i64 1
  %r = load i32, ptr %field
  ret i32 %r
}

define i32 @store_between_phi_and_load(i1 %c, ptr %other) {
entry:
  %x = alloca i32
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi ptr [ %x, %entry ], [ %other, %then ]
  store i32 1, ptr %x
  %r = load i32, ptr %p
  ret i32 %r
}

; Both arms may be the slot, and then the load is defined even if %which is undef.
define i32 @arms_may_coincide(i1 %which, i1 noundef %way, ptr %other) {
entry:
  %slot = alloca i32
  store i32 7, ptr %slot
  br i1 %way, label %aside, label %join
aside:
  br label %join
join:
  %either = phi ptr [ %slot, %entry ], [ %other, %aside ]
  %chosen = select i1 %which, ptr %slot, ptr %either
  %value = load i32, ptr %chosen
  ret i32 %value
}
