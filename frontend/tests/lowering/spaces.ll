; After inlining, the first call's generic pointer is known to be local, and the private variable
; is a register. Only the pointer that may be either stays generic.
@k.tile = internal addrspace(3) global [64 x i32] undef, align 4

define void @set(ptr addrspace(4) %to, i32 %value) {
  store i32 %value, ptr addrspace(4) %to, align 4
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  %own = alloca i32, align 4
  %id = call i64 @_Z12get_local_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(3) @k.tile, i64 %id
  %local = addrspacecast ptr addrspace(3) %at to ptr addrspace(4)
  %private = addrspacecast ptr %own to ptr addrspace(4)
  %global = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
  call void @set(ptr addrspace(4) %local, i32 1)
  call void @set(ptr addrspace(4) %private, i32 2)
  %two = load i32, ptr %own, align 4
  %first = icmp eq i64 %id, 0
  %either = select i1 %first, ptr addrspace(4) %global, ptr addrspace(4) %local
  call void @set(ptr addrspace(4) %either, i32 %two)
  ret void
}
