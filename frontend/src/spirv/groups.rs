//! Reads the instructions of work-groups and sub-groups.

use spirv::Op;
use warploom_isa::{AluOp, Condition, Width};

use super::body::Scope;
use super::words::{Instruction, malformed};
use crate::build::{Outcome, Place, Scalar, Ty, Typed};
use crate::builtins::Call;
use crate::ir::{Emit, Value};

/// The name, after `work_group_` or `sub_group_`, of the built-in that takes the operands after the
/// scope as they are.
fn direct(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll | Op::GroupNonUniformAll => "all",
        Op::GroupAny | Op::GroupNonUniformAny => "any",
        Op::GroupBroadcast | Op::GroupNonUniformBroadcast => "broadcast",
        Op::GroupCommitReadPipe => "commit_read_pipe",
        Op::GroupCommitWritePipe => "commit_write_pipe",
        Op::GroupNonUniformAllEqual => "all_equal",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupReserveReadPipePackets => "reserve_read_pipe",
        Op::GroupReserveWritePipePackets => "reserve_write_pipe",
        _ => return None,
    })
}

/// How an instruction like `OpGroupNonUniformSMin` combines, and whether it is signed.
fn combination(op: Op) -> Option<(String, bool)> {
    let name = format!("{op:?}");
    let name = name
        .strip_prefix("Group")?
        .trim_start_matches("NonUniform")
        .trim_end_matches("KHR");
    let prefixes = [
        ("Bitwise", ""),
        ("Logical", "logical_"),
        ("I", ""),
        ("F", ""),
        ("S", ""),
        ("U", ""),
    ];
    prefixes.into_iter().find_map(|(prefix, kind)| {
        let how = name.strip_prefix(prefix)?.to_lowercase();
        how.parse::<AluOp>()
            .ok()
            .map(|_| (format!("{kind}{how}"), prefix == "S"))
    })
}

impl Scope<'_, '_> {
    /// Reads an execution scope, as the start of a built-in's name.
    fn group(&mut self, inst: &mut Instruction) -> Outcome<&'static str> {
        match self
            .constant(inst.word()?)?
            .and_then(|scope| spirv::Scope::from_u32(scope as u32))
        {
            Some(spirv::Scope::Workgroup) => Ok("work_group"),
            Some(spirv::Scope::Subgroup) => Ok("sub_group"),
            _ => Err("only a work-group or a sub-group can act together".into()),
        }
    }

    pub fn group_operation(&mut self, op: Op, ty: &Ty, mut inst: Instruction) -> Outcome<Typed> {
        if let Some(name) = direct(op) {
            let group = self.group(&mut inst)?;
            let mut args = self.operands(&mut inst)?;
            if let (Op::GroupBroadcast, [value, position]) = (op, &args[..]) {
                let scalar = position.element_type()?;
                let axes = position
                    .parts
                    .iter()
                    .map(|&axis| Typed::scalar(scalar, axis));
                args = [value.clone()].into_iter().chain(axes).collect();
            }
            let prefix = if name.ends_with("_pipe") { "__" } else { "" };
            return self.built_in(&format!("{prefix}{group}_{name}"), &args, ty);
        }
        if let Some((how, signed)) = combination(op) {
            let group = self.group(&mut inst)?;
            let scan = nth(
                &[
                    "reduce",
                    "scan_inclusive",
                    "scan_exclusive",
                    "clustered_reduce",
                ],
                &mut inst,
            )?;
            let args = self.operands(&mut inst)?;
            return Call::new(&format!("{group}_{scan}_{how}"), &args, ty)
                .signed(signed)
                .expand(&mut self.b);
        }
        match op {
            Op::ControlBarrier => {
                let group = self.group(&mut inst)?;
                let [flags, _, scope] = self.ordering(&mut inst)?;
                self.built_in(&format!("{group}_barrier"), &[flags, scope], ty)
            }
            Op::GroupNonUniformBallotBitCount => {
                self.group(&mut inst)?;
                let count = nth(
                    &["bit_count", "inclusive_scan", "exclusive_scan"],
                    &mut inst,
                )?;
                let args = self.operands(&mut inst)?;
                self.built_in(&format!("sub_group_ballot_{count}"), &args, ty)
            }
            Op::GroupWaitEvents => self.built_in("wait_group_events", &[], ty),
            Op::GroupAsyncCopy => {
                self.group(&mut inst)?;
                let pointee_bytes = self.pointer(&mut { inst })?.1.bytes();
                let args = self.operands(&mut inst)?;
                let call = Call::new("async_work_group_strided_copy", &args, ty);
                Call {
                    pointee_bytes,
                    ..call
                }
                .expand(&mut self.b)
            }
            Op::SubgroupShuffleDownINTEL | Op::SubgroupShuffleUpINTEL => {
                self.shuffle_across(op, inst)
            }
            Op::SubgroupBlockReadINTEL | Op::SubgroupBlockWriteINTEL => self.block_access(ty, inst),
            _ => inst.unsupported(),
        }
    }

    fn lane(&mut self) -> Outcome<Value> {
        self.built_in("get_sub_group_local_id", &[], &Scalar::Int(32).into())?
            .value()
    }

    /// A shuffle of two values laid end to end, as if the sub-group were twice as wide.
    fn shuffle_across(&mut self, op: Op, mut inst: Instruction) -> Outcome<Typed> {
        let first = self.operand(&mut inst)?;
        let second = self.operand(&mut inst)?;
        let distance = self.operand(&mut inst)?.value()?;
        let lane = self.lane()?;
        let size = u64::from(self.b.environment.target.warp_size);
        let position = match op {
            Op::SubgroupShuffleDownINTEL => self.b.binary(AluOp::Add, lane, distance),
            _ => {
                let own = self.b.binary(AluOp::Add, lane, size);
                self.b.binary(AluOp::Sub, own, distance)
            }
        };
        let is_first = Typed::scalar(Scalar::BOOL, self.b.test(Condition::Lt, position, size));
        let [first, second] = [first, second].map(|value| {
            let ty = value.ty.clone();
            self.built_in(
                "sub_group_shuffle",
                &[value, Typed::scalar(Scalar::Int(32), position)],
                &ty,
            )
        });
        self.b.choose(&is_first, &first?, &second?)
    }

    /// The lanes move consecutive elements, one row of the sub-group's width for each component.
    fn block_access(&mut self, result: &Ty, mut inst: Instruction) -> Outcome<Typed> {
        let (pointer, space) = self.operand(&mut inst)?.pointer()?;
        let stored = inst.optional().map(|id| self.value(id)).transpose()?;
        let (scalar, count) = stored
            .as_ref()
            .map_or(result, |value| &value.ty)
            .numbers()?;
        let (element, lane) = (Ty::from(scalar), self.lane()?);
        let lane = self.b.resize(lane, Width::B64, false);
        let first = self.b.element_address(pointer, lane, element.bytes());
        let row_bytes = u64::from(self.b.environment.target.warp_size) * element.bytes();
        let mut loaded = Vec::new();
        for row in 0..u64::from(count) {
            let place = Place::at(
                self.b.offset(first, row * row_bytes),
                space,
                element.bytes(),
            );
            match &stored {
                Some(value) => self.b.store(&value.extract(&[row])?, place)?,
                None => loaded.extend(self.b.load(&element, place)?.parts),
            }
        }
        Typed::new(result.clone(), loaded)
    }
}

/// The name that the next operand numbers.
fn nth(names: &[&'static str], inst: &mut Instruction) -> Outcome<&'static str> {
    let name = names.get(inst.word()? as usize);
    name.map_or_else(
        || malformed("a group operation is unknown"),
        |name| Ok(*name),
    )
}
