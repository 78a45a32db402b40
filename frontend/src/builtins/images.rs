//! Images and samplers.

use warploom_isa::{self as isa, ImageOp, ImageQuery, Type, Width};

use super::{Call, Expansion, done, look_up};
use crate::build::{Builder, Outcome, Scalar, Typed};
use crate::ir::{Emit, Node, Op, Value};

/// What each element of a query's result holds. Further ones are zero.
const QUERIES: &[(&str, &[ImageQuery])] = &[
    ("get_image_array_size", &[ImageQuery::ArraySize]),
    ("get_image_channel_data_type", &[ImageQuery::ChannelType]),
    ("get_image_channel_order", &[ImageQuery::ChannelOrder]),
    ("get_image_depth", &[ImageQuery::Depth]),
    (
        "get_image_dim",
        &[ImageQuery::Width, ImageQuery::Height, ImageQuery::Depth],
    ),
    ("get_image_height", &[ImageQuery::Height]),
    ("get_image_width", &[ImageQuery::Width]),
];

/// The type of a texel in the machine and in the program, by the end of the function's name.
const TEXELS: &[(&str, (Type, Type))] = &[
    ("f", (Type::F32, Type::F32)),
    ("h", (Type::F32, Type::F16)),
    ("i", (Type::S32, Type::S32)),
    ("ui", (Type::U32, Type::U32)),
];

pub fn expand(b: &mut Builder, call: &Call) -> Expansion {
    let texels = |prefix| look_up(TEXELS, call.name.strip_prefix(prefix)?);
    if call.name == "__translate_sampler_initializer" {
        call.answer(b, call.value(0)?)
    } else if let Some(queries) = look_up(QUERIES, call.name) {
        let image = call.word(b, 0)?;
        let width = call.result.numbers()?.0.width();
        let result = b.each(call.result, |b, at| {
            let value = match queries.get(at as usize) {
                Some(&query) => b.isa(isa::Op::Image(ImageOp::Query(query)), image),
                None => b.constant(width, 0),
            };
            Ok(b.resize(value, width, false))
        });
        result.map(Some)
    } else if let Some((texel, stored)) = texels("read_image") {
        read(b, call, texel, stored).map(Some)
    } else if let Some((texel, stored)) = texels("write_image") {
        let mut args = vec![call.word(b, 0)?];
        args.extend(coordinates(b, call.arg(1)?));
        for channel in 0..4 {
            args.push(b.convert(stored, texel, call.arg(2)?.at(channel)?));
        }
        b.isa(isa::Op::Image(ImageOp::Write(texel)), &args[..]);
        done()
    } else {
        Ok(None)
    }
}

fn coordinates(b: &mut Builder, position: &Typed) -> [Value; 3] {
    let zero = b.constant(Width::B32, 0);
    [0, 1, 2].map(|axis| *position.parts.get(axis).unwrap_or(&zero))
}

fn read(b: &mut Builder, call: &Call, texel: Type, stored: Type) -> Outcome<Typed> {
    let (sampler, position) = match call.args.len() {
        2 => (b.constant(Width::B32, 0), call.arg(1)?),
        _ => (call.word(b, 1)?, call.arg(2)?),
    };
    let image = call.word(b, 0)?;
    let [x, y, z] = coordinates(b, position);
    let coordinates = match position.element_type()? {
        Scalar::Float(_) => Type::F32,
        _ => Type::S32,
    };
    let op = isa::Op::Image(ImageOp::Read { texel, coordinates });
    let channels = b.isa(op, &[image, sampler, x, y, z][..]);
    b.each(call.result, |b, at| {
        let channel = b.emit(Node::new(
            Op::Part(at.min(3) as u8),
            Width::B32,
            &[channels],
        ));
        Ok(b.convert(texel, stored, channel))
    })
}
