; No one edge dominates %full, yet the phi is never 0, so the test folds.
; opt --print=ranges
; opt --passes=simplify -S
define i1 @f(i32 %size, i1 %inner) {
entry:
  %rest = and i32 %size, 15
  %even = icmp eq i32 %rest, 0
  br i1 %even, label %full, label %ask
ask:
  br i1 %inner, label %full, label %join
full:
  br label %join
join:
  %width = phi i32 [ 16, %full ], [ %rest, %ask ]
  %last = add i32 %width, -1
  %fits = icmp ult i32 %last, 16
  ret i1 %fits
}
