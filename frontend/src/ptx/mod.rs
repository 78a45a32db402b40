//! Reads PTX, the virtual instruction set that CUDA programs are compiled to.
//!
//! Every kernel stands alone: what one cannot be built from refuses that kernel and no other.

mod body;
mod declarations;
mod dwarf;
mod instructions;
mod interface;
mod lines;
mod liveness;
mod operands;
mod parameters;
mod pointers;
mod recursion;
mod scopes;
mod symbols;
mod syntax;
mod types;

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use warploom_isa::{Kernel, ParamId};

use self::body::{Needs, Surroundings};
use self::dwarf::SourceVariables;
use self::lines::Lines;
use self::symbols::{Routine, Symbols};
use self::syntax::{Mistake, Module};
use crate::build::{Builder, Ty};
use crate::ir::{FuncId, KernelEntry, Program};
use crate::limits::{MAX_PROGRAM_OPERATIONS, MAX_SOURCE_BYTES};
use crate::link::Linker;
use crate::object::{Code, Unit};
use crate::passes::inlined_size;
use crate::{Error, Source};

/// `malloc` and `free`.
const HEAP: &str = include_str!("heap.ptx");

/// What a CUDA program says of its kernels outside their PTX.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CudaOptions {
    /// The registers of each kernel's threads, by its name, where NVIDIA's assembler has said.
    pub registers: BTreeMap<String, u32>,
    /// The stack of a thread that recurses: `cudaLimitStackSize`.
    pub stack_bytes: u32,
    /// What `malloc` on the device takes from: `cudaLimitMallocHeapSize`.
    pub heap_bytes: u64,
}

impl Default for CudaOptions {
    fn default() -> Self {
        Self {
            registers: BTreeMap::new(),
            stack_bytes: 1 << 10,
            heap_bytes: 8 << 20,
        }
    }
}

/// What can be known of PTX without reading its functions.
pub struct Summary {
    pub versions: (u32, u32),
    pub files: Vec<String>,
}

pub fn summarise(ptx: &Source) -> Result<Summary, Error> {
    let module = parse(ptx)?;
    Ok(Summary {
        versions: (module.version, module.target),
        files: module.files.into_values().map(str::to_owned).collect(),
    })
}

fn parse(ptx: &Source) -> Result<Module<'_>, Error> {
    match ptx.text.len() {
        ..=MAX_SOURCE_BYTES => Module::parse(&ptx.text),
        _ => Err((
            1,
            format!("the PTX exceeds the limit of {MAX_SOURCE_BYTES} bytes"),
        )),
    }
    .map_err(|mistake| error(ptx, mistake))
}

/// Whether the PTX is a file that its user can open, and not a part of a program.
fn is_own_file(ptx: &Source) -> bool {
    ptx.name.to_ascii_lowercase().ends_with(".ptx")
}

fn error(ptx: &Source, (line, message): Mistake) -> Error {
    let place = match is_own_file(ptx) {
        true => format!("{}:{line}", ptx.name),
        false => format!("line {line} of the PTX of {}", ptx.name),
    };
    Error::Lower { place, message }
}

/// One unit of PTX.
struct Text<'u> {
    ptx: &'u Source,
    options: &'u CudaOptions,
    sources: &'u [Source],
}

/// Reads every function that a kernel can reach.
pub fn link(units: &[Unit], mut linker: Linker) -> Result<Program, Error> {
    let whole = |message| Error::Lower {
        place: "program".into(),
        message,
    };
    let texts = units.iter().map(|unit| match &unit.code {
        Code::Ptx { ptx, options } => Ok(Text {
            ptx,
            options,
            sources: &unit.sources,
        }),
        _ => Err(whole("PTX can be linked only with PTX".into())),
    });
    let mut texts = texts.collect::<Result<Vec<_>, _>>()?;
    let heap;
    if let Some(&Text { options, .. }) = texts.iter().find(|text| allocates(&text.ptx.text)) {
        let text = HEAP.replace(
            "HEAP_BYTES",
            &options.heap_bytes.min(u32::MAX.into()).to_string(),
        );
        heap = Source {
            name: "the heap".into(),
            text,
        };
        texts.push(Text {
            ptx: &heap,
            options,
            sources: &[],
        });
    }
    let modules = texts
        .iter()
        .map(|text| parse(text.ptx))
        .collect::<Result<Vec<_>, _>>()?;
    let symbols = Symbols::declare(&modules, &mut linker).map_err(whole)?;
    let lines = texts.iter().zip(&modules);
    let lines = lines.map(|(text, module)| {
        Lines::new(text.ptx, &module.files, text.sources, &mut linker.program)
    });
    let lines = lines.collect();
    let described = |module| {
        linker
            .declares
            .then(|| dwarf::read(module))
            .flatten()
            .unwrap_or_default()
    };
    let variables: Vec<_> = modules.iter().map(described).collect();
    let mut reader = Reader {
        lines,
        variables: &variables,
        linker,
        texts: &texts,
        modules: &modules,
        symbols: &symbols,
        outcomes: SecondaryMap::new(),
        operations: 0,
    };
    for (id, routine) in symbols
        .routines
        .iter()
        .filter(|(_, routine)| routine.syntax.is_kernel)
    {
        let name = routine.syntax.name;
        // Of the copies of a template in several units, one counts.
        if matches!(symbols.find(routine.unit, name), Some(symbols::Symbol::Function(own)) if own == id)
            && let Err(reason) = reader.add_kernel(id)
        {
            reader
                .linker
                .program
                .module
                .refused
                .push((name.into(), reason));
        }
        if reader.operations > MAX_PROGRAM_OPERATIONS {
            return Err(whole(Program::too_large()));
        }
    }
    let mut program = reader.linker.program;
    let stack_bytes = texts.iter().map(|text| text.options.stack_bytes).max();
    recursion::remove(
        &mut program,
        reader.linker.environment,
        stack_bytes.unwrap_or(0),
    );
    for entry in std::mem::take(&mut program.kernels) {
        match inlined_size(&program, &entry.start) {
            Ok(_) => program.kernels.push(entry),
            Err(error) => program
                .module
                .refused
                .push((entry.interface.name, error.to_string())),
        }
    }
    Ok(program)
}

/// Whether PTX declares `malloc` or `free`.
fn allocates(text: &str) -> bool {
    let declarations = text
        .split(".extern")
        .skip(1)
        .filter_map(|rest| rest.split(';').next());
    let mut words =
        declarations.flat_map(|text| text.split(|c: char| c.is_whitespace() || "()".contains(c)));
    words.any(|word| matches!(word, "malloc" | "free" | "__nv_aligned_device_malloc"))
}

struct Reader<'m, 'a> {
    linker: Linker,
    texts: &'m [Text<'a>],
    modules: &'m [Module<'a>],
    symbols: &'m Symbols<'m, 'a>,
    lines: Vec<Lines<'m>>,
    variables: &'m [SourceVariables<'a>],
    /// For each function that has been read, what it needs, or why it cannot be built.
    outcomes: SecondaryMap<FuncId, Option<Result<Needs, String>>>,
    operations: usize,
}

impl Reader<'_, '_> {
    fn add_kernel(&mut self, id: FuncId) -> Result<(), String> {
        let (mut pending, mut seen) = (vec![id], FxHashSet::from_iter([id]));
        let mut needs = Needs::default();
        while let Some(next) = pending.pop() {
            needs = needs.and(self.read(next)?);
            let calls = self.linker.program.functions[next]
                .iter()
                .flat_map(|function| function.calls());
            pending.extend(
                calls
                    .map(|(callee, _)| callee)
                    .filter(|&callee| seen.insert(callee)),
            );
        }
        let routine = &self.symbols.routines[id];
        let (options, environment) = (self.texts[routine.unit].options, self.linker.environment);
        let mut interface =
            interface::describe(routine.syntax, options, &environment.target, needs)?;
        self.name_parameters(routine, &mut interface);
        let mut builder = Builder::new(&interface.name, environment);
        builder.call(id, &[], &Ty::Void)?;
        self.linker.program.kernels.push(KernelEntry {
            interface,
            start: builder.function,
            plain: false,
            contracts: true,
        });
        Ok(())
    }

    /// Lets stepping show a pointer as `&out[3]`, and dynamic shared memory by its type.
    fn name_parameters(&self, routine: &Routine, kernel: &mut Kernel) {
        let formals = &routine.syntax.parameters;
        for variable in self.variables[routine.unit].values().flatten() {
            for (home, _) in &variable.homes {
                let is_dynamic = matches!(
                    self.symbols.find(routine.unit, home),
                    Some(symbols::Symbol::Dynamic(_))
                );
                let position = formals.iter().position(|it| it.name == home);
                let position = position.or(is_dynamic.then_some(formals.len()));
                if let Some(position) = position {
                    kernel.described_params.push((
                        ParamId::new(position),
                        variable.name.clone(),
                        variable.shape.clone(),
                    ));
                }
            }
        }
    }

    fn read(&mut self, id: FuncId) -> Result<Needs, String> {
        if let Some(outcome) = &self.outcomes[id] {
            return outcome.clone();
        }
        let unit = self.symbols.routines[id].unit;
        let outside = Surroundings {
            linker: &mut self.linker,
            symbols: self.symbols,
            lines: &mut self.lines[unit],
            variables: &self.variables[unit],
            options: self.texts[unit].options,
            module: &self.modules[unit],
            unit,
        };
        let outcome = body::read(outside, id).map(|(function, needs)| {
            self.operations += function.nodes.len();
            self.linker.program.functions[id] = Some(function);
            needs
        });
        let outcome = outcome.map_err(|mistake| error(self.texts[unit].ptx, mistake).to_string());
        self.outcomes[id].insert(outcome).clone()
    }
}
