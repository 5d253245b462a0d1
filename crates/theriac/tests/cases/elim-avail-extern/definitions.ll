@limits = available_externally constant [2 x i8] c"\01\09"
@own = linkonce_odr constant i8 3

declare i32 @personality(...)

define available_externally fastcc i8 @from_a_header(i8 %x) nounwind personality ptr @personality {
  ret i8 %x
}

define i8 @user() {
  %limit = load i8, ptr @limits
  %result = call fastcc i8 @from_a_header(i8 %limit)
  ret i8 %result
}
