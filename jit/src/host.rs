//! The host processor: its vector instructions and its floating-point state.
#![allow(unsafe_code)]

/// Whether the host has fused multiply-add and vector rounding.
#[inline]
pub(crate) fn has_modern_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi2");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Runs `work` compiled for the widest vectors that the host has. Only code that is inlined into
/// `work` gains from them.
#[inline(always)]
pub(crate) fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_modern_vectors() {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the host has AVX2, FMA and BMI2, and none has those without the other three.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Gives the calling thread IEEE's default rounding and denormals, and masks floating-point traps.
///
/// A thread inherits these from the host program, which may have changed them.
pub fn reset_float_state() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this is the state that Rust assumes.
    unsafe {
        std::arch::asm!("ldmxcsr [{}]", in(reg) &0x1f80_u32, options(nostack, readonly));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: this is the state that Rust assumes.
    unsafe {
        std::arch::asm!("msr fpcr, xzr", options(nostack, nomem));
    }
}
