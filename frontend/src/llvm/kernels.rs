//! Reads what the host sees of a kernel: its parameters and attributes.

use rustc_hash::FxHashMap;
use warploom_isa::{AccessMode, Kernel, Param, ParamKind, Qualifiers, Type};

use super::tokens::{Kind, unescape_text};
use super::{Definition, Unit};
use crate::build::{Outcome, Scalar};
use crate::link::Linker;

impl<'a> Unit<'a> {
    pub(super) fn add_kernel(
        &self,
        definition: &Definition<'a>,
        linker: &mut Linker,
    ) -> Outcome<()> {
        let mut header = self.header(definition.header)?;
        let mut attached = FxHashMap::default();
        while !header.rest.is_done() {
            if header.rest.kind() == Kind::Metadata {
                attached.insert(&header.rest.next()[1..], header.rest.peek());
            }
            header.rest.next();
        }
        let list = |key: &str| self.metadata.items(attached.get(key).unwrap_or(&""));

        let flags = self.function_attributes(definition.header);
        let uniform = "\"uniform-work-group-size\"";
        let mut kernel = Kernel {
            name: unescape_text(definition.name),
            allows_partial_groups: !flags.contains(uniform)
                || flags.contains(&format!("{uniform}=\"false\"")),
            ..Kernel::default()
        };

        let lists = ["name", "type", "base_type", "type_qual", "access_qual"];
        let lists = lists.map(|key| list(&format!("kernel_arg_{key}")));
        for (position, param) in header.params.iter().enumerate() {
            let [name, type_name, base_type, qualifiers, access] = lists
                .each_ref()
                .map(|list| list.get(position).map_or("", String::as_str));
            let access = access.parse().unwrap_or(AccessMode::ReadOnly);
            let image = base_type
                .strip_suffix("_t")
                .and_then(|kind| kind.trim_end_matches("_depth").parse().ok());
            let kind = match image {
                _ if qualifiers.contains("pipe") => ParamKind::Pipe(access),
                _ if base_type == "sampler_t" => ParamKind::Sampler,
                Some(image) => ParamKind::Image(image, access),
                None => param.formal.kind(),
            };
            kernel.params.push(Param {
                name: name.into(),
                type_name: type_name.into(),
                kind,
                qualifiers: Qualifiers {
                    is_const: qualifiers.contains("const"),
                    is_restrict: qualifiers.contains("restrict") || param.no_alias,
                    is_volatile: qualifiers.contains("volatile"),
                },
            });
        }

        let mut attributes = Vec::new();
        if let Some(node) = attached.get("vec_type_hint") {
            attributes.push(format!("vec_type_hint({})", self.hinted_type(node)?));
        }
        for key in [
            "work_group_size_hint",
            "reqd_work_group_size",
            "intel_reqd_sub_group_size",
        ] {
            if attached.contains_key(key) {
                attributes.push(format!("{key}({})", list(key).join(",")));
            }
        }
        kernel.attributes = attributes.join(" ");
        let numbers = |key| {
            list(key)
                .iter()
                .map(|n| n.parse().ok())
                .collect::<Option<Vec<u32>>>()
        };
        kernel.required_group_size =
            numbers("reqd_work_group_size").and_then(|n| n.try_into().ok());
        kernel.required_warp_size = numbers("intel_reqd_sub_group_size").and_then(|mut n| n.pop());

        let formals: Vec<_> = header
            .params
            .into_iter()
            .map(|param| param.formal)
            .collect();
        linker.add_kernel(kernel, definition.id, &formals, flags.contains(" optnone"))
    }

    fn hinted_type(&self, node: &str) -> Outcome<String> {
        let (scalar, count) = self.types.read(&mut self.metadata.list(node))?.numbers()?;
        let signed = self
            .metadata
            .items(node)
            .last()
            .is_some_and(|flag| flag == "1");
        let sign = if signed || matches!(scalar, Scalar::Float(_)) {
            ""
        } else {
            "u"
        };
        let name = match scalar {
            Scalar::Float(Type::F16) => "half",
            Scalar::Float(Type::F32) => "float",
            Scalar::Float(_) => "double",
            Scalar::Int(8) => "char",
            Scalar::Int(16) => "short",
            Scalar::Int(32) => "int",
            _ => "long",
        };
        Ok(match count {
            1 => format!("{sign}{name}"),
            _ => format!("{sign}{name}{count}"),
        })
    }
}
