; Neighbours share an index and differ in their offset, and the early return is an exit.
define spir_kernel void @stencil(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %i = trunc i64 %id to i32
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %body, label %end
body:
  %next = add nsw i32 %i, 1
  %here.index = sext i32 %i to i64
  %next.index = sext i32 %next to i64
  %here.at = getelementptr float, ptr addrspace(1) %in, i64 %here.index
  %next.at = getelementptr float, ptr addrspace(1) %in, i64 %next.index
  %a = load float, ptr addrspace(1) %here.at, align 4
  %b = load float, ptr addrspace(1) %next.at, align 4
  %half = fmul contract float %a, 5.000000e-01
  %sum = fadd contract float %half, %b
  %to = getelementptr float, ptr addrspace(1) %out, i64 %here.index
  store float %sum, ptr addrspace(1) %to, align 4
  br label %end
end:
  ret void
}

; An unsigned index that may wrap keeps its constant.
define spir_kernel void @wrapping(ptr addrspace(1) %v, i32 %i) {
  %next = add i32 %i, 1
  %index = zext i32 %next to i64
  %at = getelementptr i32, ptr addrspace(1) %v, i64 %index
  store i32 0, ptr addrspace(1) %at, align 4
  ret void
}
