//! Findings on what a kernel's instructions cost.

use warploom_isa::{AluOp, Inst, Language, MathFn, Op, Precision, Type};
use warploom_sim::{InstructionResult, Owner, Reason, Resource};

use super::evidence::{Blame, Evidence};
use super::{Cause, Finding};
use crate::text::ratio;

/// About the operations of a native function, or of a division by a constant.
const CHEAP_OPERATIONS: f64 = 3.0;

/// Single precision has twice the rate of double, or more.
const SINGLE_COST: f64 = 0.5;

fn is_arithmetic(resource: Resource) -> bool {
    resource.owner() == Owner::SubCore
}

/// The operations that the hardware issues for one execution.
fn operations(own: &InstructionResult) -> f64 {
    ratio(own.cycles[Reason::Issued], own.counters.executions)
}

impl Evidence<'_> {
    pub fn arithmetic_findings(&self) -> [Option<Finding>; 4] {
        [
            self.idle_lanes(),
            self.stray_doubles(),
            self.divisions(),
            self.precise_math(),
        ]
    }

    fn idle_lanes(&self) -> Option<Finding> {
        let warp_size = u64::from(self.gpu.warp_size);
        let blame = self.blame(|_, own| {
            let lanes = own.counters.executions * warp_size;
            ratio(lanes.saturating_sub(own.counters.active_lanes), lanes)
                * own.cycles.total() as f64
        })?;
        let items = self.launched.range.group_items();
        let filled = ratio(items, items.next_multiple_of(warp_size));
        let counters = &self.result.counters;
        let active = ratio(
            counters.lane_instructions,
            counters.warp_instructions * warp_size,
        );
        let advice = match filled < active / filled {
            true => format!("Make the work-group size a multiple of {warp_size}"),
            false => "Give the lanes of a warp the same branches and similar trip counts".into(),
        };
        let text = format!(
            "On average {:.1} of {warp_size} lanes are active. {advice}.",
            ratio(blame.counters.active_lanes, blame.counters.executions)
        );
        let saving = self.saving(
            self.of_warp_cycles(blame.total),
            |resource| match resource {
                Resource::Dispatch | Resource::WarpStart => filled,
                Resource::L2 | Resource::SendPort => 1.0 - self.share_of_sectors_for_idle_lanes(),
                _ if is_arithmetic(resource) || resource == Resource::LoadStore => active,
                _ => 1.0,
            },
        );
        Some(self.finding(Cause::IdleLanes, blame.location, saving, text))
    }

    /// An access takes a whole sector for however few lanes.
    fn share_of_sectors_for_idle_lanes(&self) -> f64 {
        let unfilled = self.total(|inst, own| {
            let each = inst
                .op
                .access()
                .map_or(0, |it| it.element.bytes() * u32::from(it.count));
            let filled = own.counters.active_lanes * u64::from(each) / self.gpu.l2.sector;
            own.counters.ideal_sectors.saturating_sub(filled) * u64::from(each > 0)
        });
        ratio(unfilled, self.total(|_, own| own.counters.sectors))
    }

    fn stray_doubles(&self) -> Option<Finding> {
        let kernel = self.launched.kernel;
        let mut accesses = kernel.insts.values().filter_map(|inst| inst.op.access());
        if kernel
            .params
            .values()
            .any(|it| it.type_name.contains("double"))
            || accesses.any(|access| access.element == Type::F64)
        {
            return None;
        }
        let (blame, saving) = self.cheaper(&[Resource::Fp64, Resource::Special], |inst, _| {
            match inst.op {
                Op::Convert(it) if it.from == Type::F64 || it.to == Type::F64 => 1.0,
                Op::Alu(_, Type::F64) | Op::Compare(_, Type::F64) | Op::Math(_, Type::F64, _) => {
                    1.0 - SINGLE_COST
                }
                _ => 0.0,
            }
        })?;
        let text = "This computes in double precision, though the kernel's data has no doubles. A \
                    number such as 0.1 is a double: write 0.1f.";
        Some(self.finding(Cause::DoublePrecision, blame.location, saving, text.into()))
    }

    fn divisions(&self) -> Option<Finding> {
        let (blame, saving) =
            self.slow(|op| matches!(op, Op::Alu(AluOp::Div | AluOp::Rem, of) if !of.is_float()))?;
        let text = "An integer division or remainder takes many operations, and most with 64 bits, \
                    as of size_t. Divide by a constant or a power of two, or in 32 bits.";
        Some(self.finding(Cause::Division, blame.location, saving, text.into()))
    }

    fn precise_math(&self) -> Option<Finding> {
        use MathFn::*;
        let (blame, saving) = self.slow(|op| {
            matches!(
                op,
                Op::Math(
                    Cos | Sin | Tan | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Pow | Powr,
                    Type::F32,
                    Precision::Full
                )
            )
        })?;
        let faster = match self.launched.kernel.language {
            Language::OpenCl => "their native_ forms, or -cl-fast-relaxed-math",
            Language::Cuda => "intrinsics such as __sinf, or -use_fast_math",
        };
        let text = format!(
            "Precise math functions take many operations each. If fewer digits will do, use {faster}."
        );
        Some(self.finding(Cause::PreciseMath, blame.location, saving, text))
    }

    /// Some instructions, and the saving if they were cheap.
    fn slow(&self, chosen: impl Fn(Op) -> bool) -> Option<(Blame, f64)> {
        self.cheaper(&[], |inst, own| match chosen(inst.op) {
            true => 1.0 - CHEAP_OPERATIONS / operations(own).max(CHEAP_OPERATIONS),
            false => 0.0,
        })
    }

    /// The saving if each instruction were `spared` a part of its cost, and some units all work.
    fn cheaper(
        &self,
        freed: &[Resource],
        spared: impl Fn(&Inst, &InstructionResult) -> f64,
    ) -> Option<(Blame, f64)> {
        let blame = self.blame(|inst, own| spared(inst, own) * own.cycles.total() as f64)?;
        let issues =
            self.blame(|inst, own| spared(inst, own) * own.cycles[Reason::Issued] as f64)?;
        let left = 1.0 - issues.total / self.result.warp_cycles[Reason::Issued] as f64;
        let saving = self.saving(
            self.of_warp_cycles(blame.total),
            |resource| match resource {
                _ if freed.contains(&resource) => 0.0,
                _ if is_arithmetic(resource) => left,
                _ => 1.0,
            },
        );
        Some((blame, saving))
    }
}
