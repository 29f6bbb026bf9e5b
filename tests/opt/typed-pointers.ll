; Older syntax, numbered values and attribute groups are read too.
; opt -S
; opt --passes=promote -S
define i32 @f(i32, i32) #0 {
  %3 = alloca [2 x i32], align 4
  %4 = getelementptr inbounds [2 x i32], [2 x i32]* %3, i32 0, i32 1
  store i32 %0, i32* %4, align 4
  %5 = icmp sgt i32 %1, 2
  br i1 %5, label %6, label %8
; <label>:6
  %7 = call i32 @undeclared(i32 %1) #0
  store i32 %7, i32* %4
  br label %8
; <label>:8
  %9 = load i32, i32* %4
  ret i32 %9
}
attributes #0 = { convergent nounwind }
