; A division by a constant is a multiplication, and three-input logic is one instruction.
define spir_kernel void @k(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %fifth = udiv i32 %a, 5
  %different = xor i32 %b, %c
  %chosen = and i32 %fifth, %different
  %mixed = xor i32 %chosen, %c
  %scaled = shl i32 %mixed, 3
  %sum = add i32 %scaled, %b
  store i32 %sum, ptr addrspace(1) %out, align 4
  ret void
}
