; A loop that tests at its top is rotated and unrolled by the factor asked for. A pointer walks down
; the column, and both loads start before the first sum.
define spir_kernel void @column(ptr addrspace(1) %v, i32 %n) {
entry:
  %column = call i32 @_Z22get_sub_group_local_idv()
  br label %test
test:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi float [ 0.0, %entry ], [ %more, %body ]
  %again = icmp slt i32 %k, %n
  br i1 %again, label %body, label %end
body:
  %row = mul nsw i32 %k, %n
  %index = add nsw i32 %row, %column
  %at = getelementptr float, ptr addrspace(1) %v, i32 %index
  %element = load float, ptr addrspace(1) %at, align 4
  %more = fadd float %sum, %element
  %next = add nsw i32 %k, 1
  br label %test, !llvm.loop !0
end:
  store float %sum, ptr addrspace(1) %v, align 4
  ret void
}

; Unrolled completely, the loop no longer needs its array in memory.
define spir_kernel void @array(ptr addrspace(1) %out, i32 %x) {
entry:
  %powers = alloca [4 x i32], align 4
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %power = phi i32 [ 1, %entry ], [ %higher, %loop ]
  %at = getelementptr [4 x i32], ptr %powers, i64 0, i64 %i
  store i32 %power, ptr %at, align 4
  %higher = mul i32 %power, %x
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 4
  br i1 %done, label %end, label %loop
end:
  %last = getelementptr i8, ptr %powers, i64 12
  %cube = load i32, ptr %last, align 4
  store i32 %cube, ptr addrspace(1) %out, align 4
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 2}
