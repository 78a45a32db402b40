//! Building a launch file's programs, and checking each launch against its kernel.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;

use toml::{Spanned, Value};
use warploom_isa::{Language, Op, Param, ParamKind};

use super::arguments::{Typed, table, value_bytes};
use super::budget::Budget;
use super::buffer::FileBuffer;
use super::host_memory::HostMemory;
use super::{LaunchFile, spec};
use crate::device::source_file::SourceKind;
use crate::workloads::range_of;
use crate::{Argument, Buffer, Device, Error, Kernel, NdRange, Pipe, Program};

/// A launch that has been checked.
pub struct Ready {
    pub name: String,
    pub kernel: Kernel,
    pub range: NdRange,
    pub arguments: Vec<Argument>,
    pub repeat: u32,
    pub budget: Budget,
    /// Earlier launches of the file, unless it waits for them all.
    pub after: Option<Vec<usize>>,
}

/// What a file's launches share.
pub struct Setup<'a> {
    file: &'a LaunchFile,
    device: Device,
    host_memory: HostMemory,
    programs: BTreeMap<(String, String), Program>,
    /// By name, and by launch if it is written among that one's arguments.
    pub buffers: BTreeMap<(Option<usize>, String), (FileBuffer, Range<usize>)>,
    pipes: BTreeMap<String, Pipe>,
    /// What the compiler said of each program that it had doubts about.
    pub warnings: Vec<String>,
}

impl<'a> Setup<'a> {
    pub fn new(file: &'a LaunchFile, device: Device) -> Self {
        Self {
            file,
            device,
            host_memory: HostMemory::new(),
            programs: BTreeMap::new(),
            buffers: BTreeMap::new(),
            pipes: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    pub fn prepare(
        &mut self,
        number: usize,
        launch: &Spanned<spec::Launch>,
        earlier: &[Ready],
    ) -> Result<Ready, Error> {
        let file = self.file;
        let span = launch.span();
        let launch = launch.get_ref();
        let kernel = self.kernel(launch, &span)?;
        let arguments = self.arguments(number, launch, &span, &kernel)?;
        let range = self.range(launch, &kernel, &arguments)?;
        let find = |after: &Spanned<Vec<String>>| {
            let position = |name: &String| {
                let found = earlier.iter().rposition(|launch| launch.name == *name);
                found.ok_or_else(|| {
                    file.error(
                        &after.span(),
                        format_args!("no earlier launch is called `{name}`"),
                    )
                })
            };
            after.get_ref().iter().map(position).collect()
        };
        Ok(Ready {
            name: launch
                .name
                .clone()
                .unwrap_or_else(|| kernel.code().name.clone()),
            after: launch.after.as_ref().map(find).transpose()?,
            repeat: launch.repeat.map_or(1, NonZeroU32::get),
            budget: Budget::new(file, &launch.budget)?,
            kernel,
            range,
            arguments,
        })
    }

    fn arguments(
        &mut self,
        number: usize,
        launch: &spec::Launch,
        span: &Range<usize>,
        kernel: &Kernel,
    ) -> Result<Vec<Argument>, Error> {
        let file = self.file;
        let code = kernel.code();
        let mut params: Vec<_> = code.params.values().enumerate().collect();
        // Its last is the dynamic shared memory.
        let is_cuda = params.pop_if(|_| code.language == Language::Cuda).is_some();
        let keys = |&(position, param): &(usize, &Param)| {
            let keys = [
                param.name.clone(),
                position.to_string(),
                format!("param_{position}"),
            ];
            keys.into_iter()
                .filter(|key| !key.is_empty())
                .collect::<Vec<_>>()
        };
        let keys: Vec<_> = params.iter().map(keys).collect();
        let names: Vec<_> = keys.iter().map(|keys| keys[0].as_str()).collect();
        let takes = format!("kernel `{}` takes: {}", code.name, names.join(", "));
        let mut values = vec![None; keys.len()];
        for (key, value) in &launch.arguments {
            let problem = match keys.iter().position(|own| own.contains(key)) {
                Some(position) if values[position].replace(value).is_none() => continue,
                Some(position) => format!("the argument `{}` is given twice", names[position]),
                None => format!("there is no argument `{key}`; {takes}"),
            };
            return Err(file.error(&value.span(), problem));
        }
        let mut arguments = Vec::new();
        for (position, param) in params {
            let name = names[position];
            let missing = || {
                file.error(
                    span,
                    format_args!("the argument `{name}` is missing; {takes}"),
                )
            };
            let value = values[position].ok_or_else(missing)?;
            let argument = match is_cuda {
                true => self.cuda_argument(kernel, (number, name), param, value),
                false => self.argument(kernel, (number, name), param, value),
            };
            arguments.push(argument.map_err(|problem| {
                file.error(&value.span(), format_args!("argument `{name}`: {problem}"))
            })?);
        }
        match &launch.shared_bytes {
            bytes if is_cuda => arguments.push(Argument::Local(
                bytes.as_ref().map_or(0, |it| *it.get_ref()),
            )),
            Some(bytes) => {
                return Err(file.error(
                    &bytes.span(),
                    "`shared_bytes` is for CUDA; OpenCL has local arguments",
                ));
            }
            None => {}
        }
        Ok(arguments)
    }

    /// PTX does not say which parameters are pointers. Where the source does not either, the way
    /// that the argument is written decides.
    fn cuda_argument(
        &mut self,
        kernel: &Kernel,
        key: (usize, &str),
        param: &Param,
        value: &Spanned<Value>,
    ) -> Result<Argument, String> {
        let has_size = |key| value.get_ref().get(key).is_some();
        let is_buffer = value.get_ref().is_str()
            || ["count", "bytes", "values", "file"]
                .into_iter()
                .any(has_size);
        let type_name = match &*param.type_name {
            known if known.ends_with('*') => known,
            "u64" | "s64" | "b64" if is_buffer => "void*",
            _ => return self.argument(kernel, key, param, value),
        };
        let pointer = Param {
            kind: ParamKind::Global,
            type_name: type_name.into(),
            ..param.clone()
        };
        let address = match value.get_ref() {
            Value::Integer(0) => None,
            _ => self
                .argument(kernel, key, &pointer, value)?
                .buffer()
                .map(Buffer::address),
        };
        Ok(Argument::Value(address.unwrap_or(0).to_le_bytes().into()))
    }

    fn range(
        &self,
        launch: &spec::Launch,
        kernel: &Kernel,
        arguments: &[Argument],
    ) -> Result<NdRange, Error> {
        let in_sizes = |problem: &dyn Display| self.file.error(&launch.global_size.span(), problem);
        let global_size = launch.global_size.get_ref().axes();
        let offset = launch.offset.as_ref().map_or(&[][..], spec::Sizes::axes);
        let group_size = launch
            .group_size
            .as_ref()
            .map_or(global_size, spec::Sizes::axes);
        let mut range =
            range_of(global_size, group_size, offset).map_err(|problem| in_sizes(&problem))?;
        if range.work_items() == 0 {
            return Err(in_sizes(&"`global_size` has no work-items"));
        } else if launch.group_size.is_none() {
            range.group_size = kernel.choose_group_size(range.global_size);
        }
        kernel
            .prepare(range, arguments.to_vec())
            .map_err(|error| in_sizes(&kernel.code().language.reword(&error.to_string())))?;
        Ok(range)
    }

    fn kernel(&mut self, launch: &spec::Launch, span: &Range<usize>) -> Result<Kernel, Error> {
        let file = self.file;
        let (source, options) = file.program_of(launch, span)?;
        let key = (source.get_ref().clone(), options.to_owned());
        if !self.programs.contains_key(&key) {
            let program = self.build(&key.0, &key.1).map_err(|error| match error {
                Error::Build(warploom_frontend::Error::Compile(_)) => error,
                error => file.error(&source.span(), error),
            });
            self.programs.insert(key.clone(), program?);
        }
        let program = &self.programs[&key];
        match (
            &launch.kernel,
            &program.kernel_names().collect::<Vec<_>>()[..],
        ) {
            (_, []) if program.module().refused.is_empty() => {
                let name = Path::new(&key.0).file_name().unwrap_or_default().display();
                let word = match SourceKind::of(key.0.as_ref()) {
                    Some(SourceKind::Cuda) => "__global__",
                    _ => "kernel",
                };
                let problem = format_args!(
                    "{name} has no kernel; a kernel is a function that starts with `{word} void`"
                );
                Err(file.error(&source.span(), problem))
            }
            (Some(name), _) => program
                .kernel(name.get_ref())
                .map_err(|error| file.error(&name.span(), error)),
            (None, [only]) => program.kernel(only),
            (None, names) => Err(file.error(
                span,
                format_args!("`kernel` is missing; the program has: {}", names.join(", ")),
            )),
        }
    }

    fn build(&mut self, name: &str, options: &str) -> Result<Program, Error> {
        let mut source = self.file.source_file(name);
        source.is_for_stepping = self.device.settings().stepping;
        let compiled = source.compile(options, self.device.description())?;
        let log = compiled.log.trim_end();
        self.warnings.extend((!log.is_empty()).then(|| log.into()));
        self.device.load(&compiled.object)
    }

    fn argument(
        &mut self,
        kernel: &Kernel,
        (launch, name): (usize, &str),
        param: &Param,
        value: &Spanned<Value>,
    ) -> Result<Argument, String> {
        let file = self.file;
        let span = value.span();
        let value = value.get_ref();
        let folder = file.folder();
        match (param.kind, value) {
            (ParamKind::Value(size), _) => {
                value_bytes(param, size, value, folder).map(Argument::Value)
            }
            (ParamKind::Local, Value::Table(_)) => {
                let size = Typed::new(&table(value)?, param, folder)
                    .size()?
                    .ok_or("it needs `count` or `bytes`")?;
                Ok(Argument::Local(size.try_into().unwrap_or(u32::MAX)))
            }
            (ParamKind::Global | ParamKind::Constant, Value::Table(_)) => {
                let made = Typed::new(&table(value)?, param, folder).make(
                    name,
                    &self.device,
                    &mut self.host_memory,
                )?;
                let buffer = made.buffer.clone();
                self.buffers
                    .insert((Some(launch), name.into()), (made, span));
                Ok(Argument::Buffer(buffer))
            }
            (ParamKind::Global | ParamKind::Constant, Value::String(shared)) => {
                let key = (None, shared.clone());
                if !self.buffers.contains_key(&key) {
                    let spec = file
                        .spec
                        .buffers
                        .get(shared)
                        .ok_or_else(|| format!("there is no [buffers.{shared}]"))?;
                    let made = Typed::new(spec.get_ref(), param, folder)
                        .make(shared, &self.device, &mut self.host_memory)
                        .map_err(|problem| format!("buffer `{shared}`: {problem}"))?;
                    self.buffers.insert(key.clone(), (made, spec.span()));
                }
                Ok(Argument::Buffer(self.buffers[&key].0.buffer.clone()))
            }
            (ParamKind::Pipe(_), Value::String(shared)) => {
                self.pipe(kernel, shared).map(Argument::Pipe)
            }
            (ParamKind::Pipe(_), _) => Err("it takes the name of a pipe in [pipes]".into()),
            (ParamKind::Local, _) => Err("it takes a size, such as { count = 256 }".into()),
            (ParamKind::Global | ParamKind::Constant, _) => {
                Err("it takes a buffer, such as { count = 1024 }, or the name of one".into())
            }
            _ => Err(
                "launch files have no images or samplers; capture a program that uses them".into(),
            ),
        }
    }

    fn pipe(&mut self, kernel: &Kernel, name: &str) -> Result<Pipe, String> {
        if !self.pipes.contains_key(name) {
            let spec = self
                .file
                .spec
                .pipes
                .get(name)
                .ok_or_else(|| format!("there is no [pipes.{name}]"))?
                .get_ref();
            let mut sizes = kernel
                .code()
                .insts
                .values()
                .filter_map(|inst| match inst.op {
                    Op::Pipe(_, bytes) => Some(bytes),
                    _ => None,
                });
            let used = sizes
                .next()
                .filter(|&first| sizes.all(|bytes| bytes == first));
            let packet_bytes = spec
                .packet_bytes
                .or(used)
                .ok_or_else(|| format!("pipe `{name}` needs `packet_bytes`"))?;
            let pipe = self
                .device
                .pipe(packet_bytes, spec.capacity)
                .map_err(|error| error.to_string())?;
            self.pipes.insert(name.into(), pipe);
        }
        Ok(self.pipes[name].clone())
    }
}
