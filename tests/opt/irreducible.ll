; A cycle with two entries gets one header.
; opt -scopenested -S
declare i32 @wave(i32) convergent

define i32 @f(i32 %lane) convergent {
entry:
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %ping, label %pong
ping:
  %i = phi i32 [ %lane, %entry ], [ %next, %pong ]
  %sum = call i32 @wave(i32 %i)
  br label %pong
pong:
  %j = phi i32 [ %lane, %entry ], [ %i, %ping ]
  %next = add i32 %j, 3
  %more = icmp ult i32 %next, 20
  br i1 %more, label %ping, label %done
done:
  ret i32 %next
}
