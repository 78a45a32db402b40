//! Compiled code that knows nothing of any GPU, and its stored form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::{BuildOptions, CudaOptions, Error, Source, clang, ptx, spirv};

const MAGIC: &[u8] = b"warploom program\n";
/// Format 1 had no checksum.
const FORMAT: u32 = 2;
const SPIRV_MAGIC: u32 = 0x0723_0203;

/// How far an [`Object`] has come, as `CL_PROGRAM_BINARY_TYPE` reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectKind {
    /// Compiled, not linked.
    Compiled,
    /// Linked with `-create-library`.
    Library,
    /// Linked for running.
    Executable,
}

/// One or more translation units, as LLVM IR, SPIR-V or PTX.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    kind: ObjectKind,
    pub(crate) units: Vec<Unit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub code: Code,
    /// Kept so that reports can show the lines that instructions name.
    pub sources: Vec<Source>,
    /// Present if clang made it from the first of `sources`.
    #[serde(default)]
    pub recipe: Option<Recipe>,
    #[serde(default)]
    pub rules: Rules,
}

/// What holds for a unit though its code does not say so. Format 1 has none of them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Rules {
    pub limits_constants: bool,
    /// The build options of SPIR-V, which clang has not seen.
    pub fast_math: bool,
    pub plain: bool,
    pub uniform_groups: bool,
}

impl Rules {
    pub fn of_new_unit() -> Self {
        Self {
            limits_constants: true,
            ..Self::default()
        }
    }
}

/// What it takes to compile a unit again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub options: String,
    /// How many of the sources after the first were given as headers.
    pub headers: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Code {
    Llvm(String),
    Spirv {
        words: Vec<u32>,
        /// The bits of specialisation constants, by id.
        constants: BTreeMap<u32, u64>,
    },
    Ptx {
        ptx: Source,
        options: CudaOptions,
    },
}

impl Code {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Llvm(text) => text.len(),
            Self::Spirv { words, .. } => size_of_val(&words[..]),
            Self::Ptx { ptx, .. } => ptx.text.len(),
        }
    }
}

#[derive(Deserialize)]
struct Stored {
    format: u32,
    /// A later format need not have it.
    #[serde(default)]
    object: serde_json::Value,
    checksum: Option<String>,
}

/// The end of a program binary that starts with `body`.
fn seal(body: &[u8]) -> String {
    format!(r#","checksum":"{:032x}"}}"#, XxHash3_128::oneshot(body))
}

impl Object {
    pub(crate) fn of_unit(unit: Unit) -> Self {
        Self {
            kind: ObjectKind::Compiled,
            units: vec![unit],
        }
    }

    fn of_code(code: Code) -> Self {
        Self::of_unit(Unit {
            code,
            sources: Vec::new(),
            recipe: None,
            rules: Rules::of_new_unit(),
        })
    }

    /// Takes the text of LLVM IR for the `spir64` target.
    pub fn from_llvm_ir(text: &str) -> Self {
        Self::of_code(Code::Llvm(text.to_owned()))
    }

    /// Takes a SPIR-V module in either byte order.
    pub fn from_spirv(bytes: &[u8]) -> Result<Self, Error> {
        let (words, rest) = bytes.as_chunks();
        let mut words: Vec<_> = words.iter().map(|w| u32::from_le_bytes(*w)).collect();
        if words.first() == Some(&SPIRV_MAGIC.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if words.first() != Some(&SPIRV_MAGIC) || !rest.is_empty() {
            return Err(Error::Binary("this is not a SPIR-V module".into()));
        }
        spirv::check_framing(&words)?;
        Ok(Self::of_code(Code::Spirv {
            words,
            constants: BTreeMap::new(),
        }))
    }

    /// Takes PTX, with the source files that it names if they are still there.
    ///
    /// `name` is for messages. If it ends in `.ptx` and the text names no source, reports show the
    /// text's own lines. A mistake inside a function refuses only the kernels that reach it, when
    /// the object is lowered.
    pub fn from_ptx(name: &str, text: &[u8]) -> Result<Self, Error> {
        let ptx = Source {
            name: name.into(),
            text: crate::bytes::plain(text).trim_end_matches('\0').into(),
        };
        let files = ptx::summarise(&ptx)?.files.into_iter();
        let sources = files.filter_map(clang::included_file).collect();
        let options = CudaOptions::default();
        let mut object = Self::of_code(Code::Ptx { ptx, options });
        object.units[0].sources = sources;
        Ok(object)
    }

    /// Says more of the object's PTX than its text does.
    #[must_use]
    pub fn with_cuda(mut self, given: CudaOptions) -> Self {
        for unit in &mut self.units {
            if let Code::Ptx { options, .. } = &mut unit.code {
                options.clone_from(&given);
            }
        }
        self
    }

    /// The `.version` and the `.target` of its PTX: 90 for 9.0, and 90 for `sm_90`.
    pub fn ptx_versions(&self) -> Option<(u32, u32)> {
        self.units.iter().find_map(|unit| match &unit.code {
            Code::Ptx { ptx, .. } => Some(ptx::summarise(ptx).ok()?.versions),
            _ => None,
        })
    }

    /// Gives a specialisation constant of a SPIR-V module its value, least significant byte first.
    pub fn specialise(&mut self, id: u32, value: &[u8]) -> Result<(), Error> {
        let mut outcome = Err(Error::UnknownConstant(id));
        for unit in &mut self.units {
            let Code::Spirv { words, constants } = &mut unit.code else {
                continue;
            };
            match spirv::constant_bytes(words, id) {
                Some(bytes) if bytes != value.len() => {
                    return Err(Error::ConstantSize { id, bytes });
                }
                Some(_) => {
                    constants.insert(
                        id,
                        value
                            .iter()
                            .rev()
                            .fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                    );
                    outcome = Ok(());
                }
                None => {}
            }
        }
        outcome
    }

    /// Applies the options of a build to SPIR-V. OpenCL C has had them when it was compiled.
    #[must_use]
    pub fn with_options(mut self, options: &BuildOptions) -> Self {
        let fast = ["-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"];
        for Unit { rules, .. } in &mut self.units {
            rules.fast_math |= fast.iter().any(|option| options.has(option));
            rules.plain |= options.has("-cl-opt-disable");
            rules.uniform_groups |= options.has("-cl-uniform-work-group-size");
        }
        self
    }

    /// Joins objects. Their names are resolved when the result is lowered.
    pub fn link<'a>(objects: impl IntoIterator<Item = &'a Self>, kind: ObjectKind) -> Self {
        let units = objects.into_iter().flat_map(|object| &object.units);
        Self {
            kind,
            units: units.cloned().collect(),
        }
    }

    /// How far the object has come.
    pub fn kind(&self) -> ObjectKind {
        self.kind
    }

    /// The program binary, which opens on any GPU description and in any later release.
    pub fn to_bytes(&self) -> Vec<u8> {
        // Strings, numbers and maps keyed by numbers always serialise.
        let object = serde_json::to_string(self).unwrap_or_default();
        let body = format!(r#"{{"format":{FORMAT},"object":{object}"#);
        [MAGIC, body.as_bytes(), seal(body.as_bytes()).as_bytes()].concat()
    }

    /// Opens a program binary.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let Some(json) = bytes.strip_prefix(MAGIC) else {
            return Err(Error::Binary("Warploom did not write it".into()));
        };
        let damaged = |error| Error::Binary(format!("it is damaged: {error}"));
        let Stored {
            format,
            object,
            checksum,
        } = serde_json::from_slice(json).map_err(damaged)?;
        if format > FORMAT {
            return Err(Error::Binary(format!(
                "its format {format} needs a later release of Warploom"
            )));
        }
        let (body, end) = json.split_at(json.len().saturating_sub(seal(b"").len()));
        if (format != 1 || checksum.is_some()) && end != seal(body).as_bytes() {
            return Err(Error::Binary(
                "it is damaged: it does not match its checksum".into(),
            ));
        }
        serde_json::from_value(object).map_err(damaged)
    }
}
