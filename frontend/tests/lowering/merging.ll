; With typed pointers. A vector is one access, and bytes move as words. Scalars whose type promises
; no more alignment stay apart.
define spir_kernel void @k(<4 x float> addrspace(1)* %v, <8 x i8> addrspace(1)* %bytes, i32 addrspace(1)* %words) {
  %four = load <4 x float>, <4 x float> addrspace(1)* %v, align 16
  %turned = shufflevector <4 x float> %four, <4 x float> undef, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  store <4 x float> %turned, <4 x float> addrspace(1)* %v, align 16
  %eight = load <8 x i8>, <8 x i8> addrspace(1)* %bytes, align 8
  %last = extractelement <8 x i8> %eight, i32 7
  %wide = zext i8 %last to i32
  %second = getelementptr i32, i32 addrspace(1)* %words, i64 1
  store i32 %wide, i32 addrspace(1)* %words, align 4
  store i32 %wide, i32 addrspace(1)* %second, align 4
  ret void
}
