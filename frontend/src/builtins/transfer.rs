//! Conversions, vector loads and stores, address spaces and `printf`.

use warploom_isa::{AluOp, Condition, LOCAL_WINDOW, PRIVATE_WINDOW, Rounding, Type, Width};

use super::{Call, Expansion, done};
use crate::build::{Builder, Cast, Outcome, Place, Scalar, Ty};
use crate::ir::{Emit, Node, Op, Value};

const HALF: Scalar = Scalar::Float(Type::F16);

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    let rounding = call.name.rsplit('_').next();
    let rounding: Option<Rounding> = rounding.and_then(|suffix| suffix.parse().ok());
    if let Some(target) = call.name.strip_prefix("convert_") {
        let cast = Cast {
            from_signed: call.signed,
            to_signed: !target.starts_with('u'),
            saturate: target.contains("_sat"),
            rounding,
        };
        return b.cast(call.arg(0)?, call.result, cast).map(Some);
    }
    let stem = call
        .name
        .split(|c: char| c.is_ascii_digit())
        .next()
        .unwrap_or_default();
    let stem = stem.split("_rt").next().unwrap_or_default();
    let cast = Cast {
        rounding,
        ..Cast::default()
    };
    match stem {
        "vload" | "vload_half" | "vloada_half" => {
            let (ty, place) = vector_place(b, call, call.result, 0)?;
            let loaded = b.load(&ty, place)?;
            b.cast(&loaded, call.result, cast).map(Some)
        }
        "vstore" | "vstore_half" | "vstorea_half" => {
            let (ty, place) = vector_place(b, call, &call.arg(0)?.ty, 1)?;
            let stored = b.cast(call.arg(0)?, &ty, cast)?;
            b.store(&stored, place)?;
            done()
        }
        "__to_global" | "__to_local" | "__to_private" => {
            let pointer = call.value(0)?;
            let fits = match stem {
                "__to_local" => is_in(b, pointer, LOCAL_WINDOW),
                "__to_private" => is_in(b, pointer, PRIVATE_WINDOW),
                _ => b.test(Condition::Lt, pointer, LOCAL_WINDOW),
            };
            let pointer = b.select(Width::B64, fits, pointer, 0);
            call.answer(b, pointer)
        }
        "get_fence" => {
            const LOCAL_FENCE: u64 = 1;
            const GLOBAL_FENCE: u64 = 2;
            let is_local = is_in(b, call.value(0)?, LOCAL_WINDOW);
            let fence = b.select(Width::B32, is_local, LOCAL_FENCE, GLOBAL_FENCE);
            call.answer(b, fence)
        }
        "prefetch" => done(),
        "printf" => printf(b, call),
        _ => Ok(None),
    }
}

pub fn is_in(b: &mut Builder, pointer: Value, window: u64) -> Value {
    let high = b.alu(AluOp::High, Type::U64, pointer);
    b.test(Condition::Eq, high, window >> 32)
}

/// The type in memory and the place of a vector, from the index at `position` and the pointer
/// after.
fn vector_place(b: &mut Builder, call: &Call, ty: &Ty, position: usize) -> Outcome<(Ty, Place)> {
    let (scalar, count) = ty.numbers()?;
    let scalar = if call.name.contains("_half") {
        HALF
    } else {
        scalar
    };
    let ty = Ty::Numbers(scalar, count);
    let element_bytes = Ty::from(scalar).bytes();
    // NVIDIA's library moves halves one at a time, although `vloada_half` promises more alignment.
    let stride = match call.name.contains("a_half") {
        true => ty.bytes(),
        false => element_bytes * u64::from(count),
    };
    let index = b.index(call.arg(position)?, false)?;
    let (base, space) = call.arg(position + 1)?.pointer()?;
    let pointer = b.element_address(base, index, stride);
    Ok((ty, Place::at(pointer, space, element_bytes)))
}

fn printf(b: &mut Builder, call: &Call) -> Expansion {
    let mut args = vec![call.value(0)?];
    for arg in &call.args[1..] {
        let scalar = arg.element_type()?;
        args.extend(arg.parts.iter().map(|&part| match scalar {
            Scalar::Float(ty) => b.convert(ty, Type::F64, part),
            _ => b.resize(part, scalar.width().max(Width::B32), false),
        }));
    }
    let status = b.emit(Node::new(Op::Printf, Width::B32, &args));
    call.answer(b, status)
}
