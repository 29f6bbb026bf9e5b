; Cheap arms become a select. A division, which may trap, keeps its branch.
; opt --passes=flatten -S
define i32 @f(i32 %x, i32 %y) {
entry:
  %small = icmp ult i32 %x, 4
  br i1 %small, label %grow, label %grown
grow:
  %more = add i32 %x, 7
  br label %grown
grown:
  %a = phi i32 [ %more, %grow ], [ %x, %entry ]
  %safe = icmp ne i32 %y, 0
  br i1 %safe, label %divide, label %done
divide:
  %quotient = udiv i32 %a, %y
  br label %done
done:
  %r = phi i32 [ %quotient, %divide ], [ 0, %grown ]
  ret i32 %r
}
