//! Division by a number that the description fixes, without the host's slow divide.

/// A divisor with its reciprocal, exact for every 32-bit dividend.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Divisor {
    value: u32,
    /// 2^64 / `value`, rounded up, less one so that it fits for a divisor of 1.
    reciprocal: u64,
}

impl Divisor {
    pub fn new(value: u32) -> Self {
        let value = value.max(1);
        Self {
            value,
            reciprocal: u64::MAX / u64::from(value),
        }
    }

    pub fn get(self) -> u32 {
        self.value
    }

    /// The quotient and the remainder.
    #[inline]
    pub fn split(self, dividend: u32) -> (u32, u32) {
        let quotient = ((u128::from(self.reciprocal) * (u128::from(dividend) + 1)) >> 64) as u32;
        (quotient, dividend - quotient * self.value)
    }

    #[inline]
    pub fn remainder(self, dividend: u32) -> u32 {
        self.split(dividend).1
    }
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #[test]
        fn agrees_with_the_host(dividend: u32, divisor in 1..5000_u32) {
            for n in [dividend, dividend / divisor * divisor, u32::MAX, 0] {
                assert_eq!(super::Divisor::new(divisor).split(n), (n / divisor, n % divisor));
            }
        }
    }
}
