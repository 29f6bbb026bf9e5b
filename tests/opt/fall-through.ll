; The second call stays one call, which the lanes of both cases reach together.
; opt -scopenested -S
declare i32 @wave(i32) convergent

define i32 @f(i32 %lane) convergent {
entry:
  switch i32 %lane, label %done [ i32 3, label %first  i32 5, label %second ]
first:
  %a = call i32 @wave(i32 1)
  br label %second
second:
  %carried = phi i32 [ 0, %entry ], [ %a, %first ]
  %b = call i32 @wave(i32 %carried)
  br label %done
done:
  %result = phi i32 [ -1, %entry ], [ %b, %second ]
  ret i32 %result
}
