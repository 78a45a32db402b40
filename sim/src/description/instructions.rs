//! The keys for what instructions cost. See [`super::chip`] before changing a default.

use strum::IntoEnumIterator;
use warploom_isa::MathFn;

use super::cost::Cost;
use super::cost::Unit::{Control, Fp32, Fp64, Integer, Memory, Multiply, Special};
use super::value::{Key, Node, Visitor, tables};

tables! {
    /// What the instructions cost that are not one plain operation on their unit.
    pub struct Instructions {
        /// What every warp does first.
        start: Cost = Cost::FREE;
        /// Loading an argument or a size of the launch, once for each that a kernel uses.
        input: Cost = Cost::FREE;
        /// Reading a work-item's or work-group's position.
        position: Cost = Cost::one(Integer);
        /// Adding a scaled index to a 64-bit pointer. Accesses with the same sum share it.
        global_address: Cost = Cost::one(Multiply);
        /// Adding a scaled index to a local, private or constant address.
        local_address: Cost = Cost::one(Integer);
        /// Joining the paths of a branch on which lanes can disagree.
        reconverge: Cost = Cost::one(Control);
        /// Negating a float, or taking its magnitude.
        float_sign: Cost = Cost::FREE;
        /// Logic on predicates.
        predicate_logic: Cost = Cost::one(Integer);
        /// A 64-bit move, selection, shift or bitwise operation.
        logic64: Cost = Cost::of(&[(2, Integer)], 0);
        /// A 64-bit integer addition or comparison.
        add64: Cost = Cost::of(&[(2, Integer)], 8);
        /// Loading a double-precision constant whose lower half is not zero.
        wide_constant: Cost = Cost::FREE;
        /// A 64-bit integer multiplication.
        multiply64: Cost = Cost::of(&[(4, Multiply)], 16);
        /// The upper half or the whole of a 32-bit product.
        multiply_wide: Cost = Cost::one(Multiply);
        /// The upper half of a 64-bit product.
        multiply_high64: Cost = Cost::of(&[(2, Integer), (4, Multiply)], 32);
        /// The reciprocal of a 32-bit divisor. Divisions by the same value share it.
        divisor: Cost = Cost::of(&[(2, Integer), (2, Multiply), (3, Special)], 64);
        /// The part of dividing a `float` that is shared likewise. It comes on top of `f32.divide`, unless the divisor is a constant.
        float_divisor: Cost = Cost::FREE;
        /// A 32-bit quotient or remainder, given that reciprocal.
        divide: Cost = Cost::of(&[(5, Integer), (5, Multiply)], 60);
        /// What a signed quotient or remainder adds.
        divide_sign: Cost = Cost::of(&[(3, Integer), (3, Multiply)], 8);
        /// A 64-bit quotient or remainder.
        divide64: Cost = Cost::of(&[(32, Integer), (32, Multiply), (3, Special)], 300);
        /// Counting or reversing 32 bits.
        bit_count: Cost = Cost::one(Special);
        /// Converting a 32-bit integer or a half to single precision, or that to a half.
        to_float: Cost = Cost::one(Special);
        /// Any other conversion of a float, and rounding one to a whole number.
        convert: Cost = Cost::one(Special);
        /// The smaller or larger of two doubles.
        min_max_f64: Cost = Cost::one(Fp64);
        /// Adding or multiplying halves or `bfloat16`s, alone or in a packed pair.
        half: Cost = Cost::one(Fp32);
        /// A single-precision quotient that is correctly rounded, as CUDA's is.
        rounded_divide: Cost = Cost::of(&[(7, Fp32), (1, Integer), (1, Special)], 60);
        /// Such a reciprocal.
        rounded_recip: Cost = Cost::of(&[(3, Fp32), (3, Integer), (1, Special)], 60);
        /// Such a square root.
        rounded_sqrt: Cost = Cost::of(&[(4, Fp32), (2, Integer), (1, Special)], 60);
        /// Finding the lanes that have the same value.
        match_lanes: Cost = Cost::of(&[(2, Memory)], 30);
        /// A reduction of integers over chosen lanes.
        reduce_lanes: Cost = Cost::of(&[(5, Memory), (5, Integer)], 150);
        /// Combining the lanes of an atomic, under `compute_unit.merges_atomics`.
        merge_atomic: Cost = Cost::of(&[(4, Integer)], 0);
        /// A reduction or scan over a warp.
        collective: Cost = Cost::of(&[(5, Memory), (5, Integer)], 150);
        /// Single-precision built-ins.
        f32: MathCosts = MathCosts::new(Form::Single);
        /// Double-precision built-ins.
        f64: MathCosts = MathCosts::new(Form::Double);
        /// The `native_` and `half_` built-ins, and fast math.
        native: MathCosts = MathCosts::new(Form::Native);
    }
}

#[derive(Clone, Copy)]
enum Form {
    Single,
    Double,
    Native,
}

/// The cost of each math built-in in one precision.
#[derive(Clone, Debug, PartialEq)]
pub struct MathCosts {
    costs: Vec<(MathFn, Cost)>,
    help: &'static str,
}

impl MathCosts {
    fn new(form: Form) -> Self {
        let help = match form {
            Form::Single => "The built-in of this name, in single precision.",
            Form::Double => "The built-in of this name, in double precision.",
            Form::Native => "The hardware's approximation of the built-in of this name.",
        };
        let costs = MathFn::iter().filter_map(|it| Some((it, default_cost(form, it)?)));
        Self {
            costs: costs.collect(),
            help,
        }
    }

    /// The function's cost, unless it has no such form.
    pub(crate) fn get(&self, function: MathFn) -> Option<Cost> {
        self.costs
            .iter()
            .find(|&&(own, _)| own == function)
            .map(|&(_, cost)| cost)
    }
}

impl Node for MathCosts {
    fn visit(&mut self, table: Key, visitor: &mut Visitor<'_>) {
        for (function, cost) in &mut self.costs {
            let name = table.child_name(&function.to_string());
            visitor(
                Key {
                    name,
                    help: self.help,
                    ..Key::ROOT
                },
                cost,
            );
        }
    }
}

/// Three sizes of routine: a few operations round one special one, a polynomial, and two of those.
fn default_cost(form: Form, function: MathFn) -> Option<Cost> {
    use MathFn::*;
    let size = match function {
        Divide | Recip | Rsqrt | Sqrt | Exp2 | Fdim | Frexp | FrexpExponent | Ilogb | Ldexp
        | LgammaSign | Logb | Round => 1,
        Erfc | Lgamma | Pow | Pown | Powr | Rootn | Tgamma => 12,
        _ => 4,
    };
    let has_native_form = matches!(
        function,
        Cos | Divide
            | Exp
            | Exp2
            | Exp10
            | Log
            | Log2
            | Log10
            | Powr
            | Recip
            | Rsqrt
            | Sin
            | Sqrt
            | Tan
    );
    match form {
        Form::Single => Some(Cost::of(
            &[(size, Integer), (3 * size, Fp32), (1, Special)],
            24 * size,
        )),
        Form::Double => Some(Cost::of(
            &[(4 * size, Integer), (8 * size, Fp64), (1, Special)],
            80 * size,
        )),
        Form::Native => has_native_form.then(|| Cost::of(&[(1, Fp32), (1, Special)], 0)),
    }
}
