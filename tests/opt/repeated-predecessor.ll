; Two cases lead to one block, so its phi lists the entry twice.
; opt -scopenested -S
declare i32 @wave(i32) convergent

define i32 @f(i32 %x, i32 %y) convergent {
entry:
  %sum = add i32 %x, %y
  switch i32 %x, label %other [ i32 1, label %join  i32 2, label %join ]
other:
  %w = call i32 @wave(i32 %sum)
  br label %join
join:
  %r = phi i32 [ %sum, %entry ], [ %w, %other ], [ %sum, %entry ]
  ret i32 %r
}
