; The counter of a loop that lanes leave together is uniform, and the short branch is a guard.
define spir_kernel void @together(ptr addrspace(3) %tile, i32 %n) {
entry:
  %id = call i32 @_Z22get_sub_group_local_idv()
  br label %loop
loop:
  %step = phi i32 [ %n, %entry ], [ %half, %join ]
  %active = icmp ult i32 %id, %step
  br i1 %active, label %store, label %join
store:
  %at = getelementptr i32, ptr addrspace(3) %tile, i32 %id
  store i32 %step, ptr addrspace(3) %at, align 4
  br label %join
join:
  call void @_Z7barrierj(i32 1)
  %half = lshr i32 %step, 1
  %again = icmp ne i32 %half, 0
  br i1 %again, label %loop, label %end
end:
  ret void
}

; Lanes leave this one at different times, so each needs its own counter, and they meet after it.
define spir_kernel void @apart(ptr addrspace(1) %out) {
entry:
  %id = call i32 @_Z22get_sub_group_local_idv()
  br label %loop
loop:
  %power = phi i32 [ 1, %entry ], [ %double, %loop ]
  %double = shl i32 %power, 1
  %again = icmp ult i32 %double, %id
  br i1 %again, label %loop, label %end
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %double, ptr addrspace(1) %at, align 4
  ret void
}
