//! Operations and inputs as dotted words, in both directions.

use std::fmt;
use std::str::FromStr;

use crate::{Access, Conversion, Id, ImageOp, Input, Op, Precision, Purpose, Rounding, Scan};

impl fmt::Display for Op {
    /// The mnemonic, without operands, targets or address.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Alu(op, ty) => write!(f, "{op}.{ty}"),
            Self::Logic(table, ty) => write!(f, "logic.{table:02x}.{ty}"),
            Self::Compare(condition, ty) => write!(f, "compare.{condition}.{ty}"),
            Self::Convert(Conversion { from, to, rounding }) => match rounding {
                Rounding::Nearest => write!(f, "convert.{to}.{from}"),
                _ => write!(f, "convert.{to}.{from}.{rounding}"),
            },
            Self::Math(function, ty, Precision::Full) => write!(f, "{function}.{ty}"),
            Self::Math(function, ty, Precision::Native) => write!(f, "{function}.native.{ty}"),
            Self::Id(Id::Local(axis)) => write!(f, "id.local.{axis}"),
            Self::Id(Id::Group(axis)) => write!(f, "id.group.{axis}"),
            Self::Id(Id::Lane) => f.write_str("id.lane"),
            Self::Id(Id::Warp) => f.write_str("id.warp"),
            Self::Load(access) => write_access(f, "load", access),
            Self::Store(access) => write_access(f, "store", access),
            Self::Atomic(op, access) => write_access(f, format_args!("atomic.{op}"), access),
            Self::Shuffle(ty) => write!(f, "shuffle.{ty}"),
            Self::Ballot => f.write_str("ballot"),
            Self::Collective(scan, op, ty) => write!(f, "{scan}.{op}.{ty}"),
            Self::Barrier => f.write_str("barrier"),
            Self::Fence(scope) => write!(f, "fence.{scope}"),
            Self::Pipe(op, packet_bytes) => write!(f, "pipe.{op}.{packet_bytes}"),
            Self::Image(ImageOp::Read { texel, coordinates }) => {
                write!(f, "image.read.{texel}.{coordinates}")
            }
            Self::Image(ImageOp::Write(texel)) => write!(f, "image.write.{texel}"),
            Self::Image(ImageOp::Query(query)) => write!(f, "image.{query}"),
            Self::Printf(format) => write!(f, "printf.{format}"),
            Self::Jump(_) => f.write_str("jump"),
            Self::Branch { .. } => f.write_str("branch"),
            Self::Exit => f.write_str("exit"),
        }
    }
}

fn write_access(f: &mut fmt::Formatter, verb: impl fmt::Display, access: Access) -> fmt::Result {
    write!(f, "{verb}.{}.{}", access.space, access.element)?;
    if access.count != 1 {
        write!(f, ".x{}", access.count)?;
    }
    if access.purpose != Purpose::Use {
        write!(f, ".{}", access.purpose)?;
    }
    f.write_str(if access.volatile { ".volatile" } else { "" })
}

fn word<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

/// The operation for a mnemonic, except `jump` and `branch`, which need their targets.
pub(super) fn parse_op(mnemonic: &str) -> Option<Op> {
    let parts: Vec<&str> = mnemonic.split('.').collect();
    Some(match parts[..] {
        ["logic", table, ty] => Op::Logic(u8::from_str_radix(table, 16).ok()?, word(ty)?),
        ["compare", condition, ty] => Op::Compare(word(condition)?, word(ty)?),
        ["convert", to, from, ref rounding @ ..] => Op::Convert(Conversion {
            from: word(from)?,
            to: word(to)?,
            rounding: match rounding {
                [] => Rounding::Nearest,
                [mode] => word(mode)?,
                _ => return None,
            },
        }),
        ["id", "local", axis] => Op::Id(Id::Local(word(axis)?)),
        ["id", "group", axis] => Op::Id(Id::Group(word(axis)?)),
        ["id", "lane"] => Op::Id(Id::Lane),
        ["id", "warp"] => Op::Id(Id::Warp),
        ["load", ref access @ ..] => Op::Load(parse_access(access)?),
        ["store", ref access @ ..] => Op::Store(parse_access(access)?),
        ["atomic", op, ref access @ ..] => Op::Atomic(word(op)?, parse_access(access)?),
        ["shuffle", ty] => Op::Shuffle(word(ty)?),
        ["ballot"] => Op::Ballot,
        ["barrier"] => Op::Barrier,
        ["fence", scope] => Op::Fence(word(scope)?),
        ["pipe", op, packet_bytes] => Op::Pipe(word(op)?, word(packet_bytes)?),
        ["image", "read", texel, coordinates] => Op::Image(ImageOp::Read {
            texel: word(texel)?,
            coordinates: word(coordinates)?,
        }),
        ["image", "write", texel] => Op::Image(ImageOp::Write(word(texel)?)),
        ["image", query] => Op::Image(ImageOp::Query(word(query)?)),
        ["printf", format] => Op::Printf(super::cursor::index(format, "s")?),
        ["exit"] => Op::Exit,
        [function, "native", ty] => Op::Math(word(function)?, word(ty)?, Precision::Native),
        [scan, op, ty] => Op::Collective(word::<Scan>(scan)?, word(op)?, word(ty)?),
        [name, ty] => match word(name) {
            Some(op) => Op::Alu(op, word(ty)?),
            None => Op::Math(word(name)?, word(ty)?, Precision::Full),
        },
        _ => return None,
    })
}

fn parse_access(parts: &[&str]) -> Option<Access> {
    let [space, element, options @ ..] = parts else {
        return None;
    };
    let mut access = Access::new(word(space)?, word(element)?);
    for &option in options {
        match option {
            "volatile" => access.volatile = true,
            "copy" | "speculation" | "atomic" | "probe" => access.purpose = word(option)?,
            _ => access.count = word(option.strip_prefix('x')?)?,
        }
    }
    Some(access)
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(param, 0) => write!(f, "{param}"),
            Self::Argument(param, offset) => write!(f, "{param}.{offset}"),
            Self::Data(data) => write!(f, "{data}"),
            Self::WorkDim => f.write_str("work_dim"),
            Self::GlobalSize(axis) => write!(f, "global_size.{axis}"),
            Self::GlobalOffset(axis) => write!(f, "global_offset.{axis}"),
            Self::GroupCount(axis) => write!(f, "group_count.{axis}"),
            Self::GroupSize(axis) => write!(f, "group_size.{axis}"),
            Self::LocalSize(axis) => write!(f, "local_size.{axis}"),
        }
    }
}

pub(super) fn parse_input(text: &str) -> Option<Input> {
    use super::cursor::index;
    Some(match text.split_once('.') {
        Some(("global_size", axis)) => Input::GlobalSize(word(axis)?),
        Some(("global_offset", axis)) => Input::GlobalOffset(word(axis)?),
        Some(("group_count", axis)) => Input::GroupCount(word(axis)?),
        Some(("group_size", axis)) => Input::GroupSize(word(axis)?),
        Some(("local_size", axis)) => Input::LocalSize(word(axis)?),
        Some((param, offset)) => Input::Argument(index(param, "a")?, word(offset)?),
        None if text == "work_dim" => Input::WorkDim,
        None => match index(text, "a") {
            Some(param) => Input::Argument(param, 0),
            None => Input::Data(index(text, "g")?),
        },
    })
}
