; Two cases share a division that the others must not run. The convergent calls stay in their cases.
; opt --passes=hoist -S
declare i32 @wave(i32) convergent
declare void @use(i32)

define void @f(i32 %x, i32 %y) convergent {
entry:
  switch i32 %x, label %done [ i32 0, label %zero  i32 1, label %one  i32 2, label %two ]
zero:
  call void @use(i32 %y)
  br label %done
one:
  %q1 = udiv i32 1000, %y
  %w1 = call i32 @wave(i32 %q1)
  br label %done
two:
  %q2 = udiv i32 1000, %y
  %w2 = call i32 @wave(i32 %q2)
  call void @use(i32 %w2)
  br label %done
done:
  ret void
}
