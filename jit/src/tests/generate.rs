//! Random kernels without races, in the text form.
//!
//! They take `input` (read only), `own` ([`OWN_WORDS`] for each work-item) and `sums` (atomics).

use std::fmt::Write;

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;

pub const GROUP_ITEMS: u32 = 70;
pub const INPUT_WORDS: u32 = 128;
pub const OWN_WORDS: u32 = 16;
pub const SUM_WORDS: u32 = 4;

/// `r0` is the local id, `r1` the work-item's first word in `own`, and the next are variables.
const VARIABLES: std::ops::Range<u32> = 2..8;

pub fn kernel(rng: TestRng) -> String {
    let mut generator = Generator {
        rng,
        text: String::new(),
        names: 100,
        uniforms: vec!["ur0".into()],
    };
    generator.kernel();
    generator.text
}

struct Generator {
    rng: TestRng,
    text: String,
    names: u32,
    /// The uniform registers that may be read here.
    uniforms: Vec<String>,
}

macro_rules! emit {
    ($this:ident, $($line:literal),+) => {{ $(writeln!($this.text, $line).unwrap();)+ }};
}

impl Generator {
    fn kernel(&mut self) {
        let local_bytes = 4 * GROUP_ITEMS;
        emit!(
            self,
            "kernel \"random\"",
            "param a0 \"input\" \"\" global",
            "param a1 \"own\" \"\" global"
        );
        emit!(
            self,
            "param a2 \"sums\" \"\" global",
            "partial_groups",
            "local_bytes {local_bytes}",
            "private_bytes 32"
        );
        emit!(
            self,
            "input ud0 = a0",
            "input ud1 = a1",
            "input ud2 = a2",
            "b0:"
        );
        emit!(
            self,
            "r0 = id.local.x",
            "ur0 = id.group.x",
            "r1 = mad.u32 ur0, {GROUP_ITEMS}, r0"
        );
        for variable in VARIABLES {
            emit!(self, "r{variable} = mad.u32 r1, {variable}, 1");
        }
        emit!(
            self,
            "r1 = mul.u32 r1, {OWN_WORDS}",
            "p0 = compare.lt.u32 r0, 9"
        );
        self.statements(0, true);
        self.finish();
        self.renumber_blocks();
    }

    fn finish(&mut self) {
        for variable in VARIABLES {
            let offset = 4 * (OWN_WORDS - variable);
            emit!(
                self,
                "store.global.u32 [ud1 + r1 * 4 + {offset}], r{variable} in a1"
            );
        }
        emit!(self, "exit");
    }

    /// Labels are made before their blocks, which the text form numbers in order.
    fn renumber_blocks(&mut self) {
        let labels: Vec<String> = self
            .text
            .lines()
            .filter_map(|line| Some(line.strip_suffix(':')?.into()))
            .collect();
        for (number, label) in labels.iter().enumerate().skip(1) {
            self.text = self.text.replace(label, &format!("b{number}"));
        }
    }

    fn statements(&mut self, depth: u32, converged: bool) {
        let in_scope = self.uniforms.len();
        for _ in 0..self.below(if depth == 0 { 30 } else { 7 }) + 1 {
            match self.below(16) {
                0 | 1 if depth < 3 => self.branch(depth),
                2 if depth < 3 => self.repeat(depth, converged),
                3 if converged => self.exchange(),
                4..=8 => self.access(),
                9 => self.atomic(),
                _ => self.arithmetic(),
            }
        }
        self.uniforms.truncate(in_scope);
    }

    fn arithmetic(&mut self) {
        let [a, b, c] = [(); 3].map(|()| self.operand());
        let dst = self.variable();
        let guard = self.guard();
        let n = self.name();
        let ty = self.pick(&["s32", "u32"]);
        match self.below(7) {
            0 => emit!(self, "{guard}p0 = compare.lt.{ty} {a}, {b}"),
            1 => emit!(self, "{guard}{dst} = select.{ty} p0, {a}, {b}"),
            2 => emit!(
                self,
                "d{n} = mad_wide.{ty} {a}, {b}, 77",
                "{guard}{dst} = high.u64 d{n}"
            ),
            3 => {
                let source = self.uniform();
                let op = self.pick(&["mul", "xor", "div", "shl"]);
                emit!(self, "ur{n} = {op}.u32 {source}, 7");
                self.uniforms.push(format!("ur{n}"));
            }
            4 => emit!(self, "{guard}{dst} = mad.{ty} {a}, {b}, {c}"),
            _ => {
                let op = self.pick(&[
                    "add", "sub", "xor", "min", "shr", "shl", "div", "rem", "mul_high",
                ]);
                emit!(self, "{guard}{dst} = {op}.{ty} {a}, {b}");
            }
        }
    }

    fn access(&mut self) {
        let dst = self.variable();
        let other = self.variable();
        let guard = self.guard();
        let n = self.name();
        let (index, value) = (self.operand(), self.operand());
        let ty = self.pick(&["u32", "u32", "s8", "u16"]);
        emit!(self, "r{n} = and.u32 {index}, 7");
        let own = format!("r{}", self.name());
        emit!(self, "{own} = add.u32 r{n}, r1");
        match self.below(8) {
            0 => emit!(
                self,
                "{guard}{dst} = load.global.{ty} [ud0 + r0 * 4] in a0",
                "{other} = load.global.u32 [ud0 + r0 * 4 + 8] in a0"
            ),
            1 => emit!(
                self,
                "{guard}{dst}, r{n} = load.global.{ty}.x2 [ud0 + r{n} * 8]"
            ),
            2 => emit!(
                self,
                "{guard}{dst} = load.global.{ty} [ud1 + {own} * 4] in a1"
            ),
            3 => emit!(
                self,
                "{guard}store.global.{ty} [ud1 + {own} * 4], {value} in a1"
            ),
            4 => emit!(self, "{guard}{dst} = load.private.{ty} [0 + r{n} * 4]"),
            5 => emit!(
                self,
                "r{n} = shl.u32 r{n}, 2",
                "{guard}store.private.{ty} [r{n}], {value}"
            ),
            6 => {
                let source = self.uniform();
                emit!(
                    self,
                    "ur{n} = and.u32 {source}, 63",
                    "ur{n} = load.constant.{ty} [ud0 + ur{n} * 4] in a0"
                );
                self.uniforms.push(format!("ur{n}"));
            }
            _ => {
                emit!(
                    self,
                    "d{n} = mad_wide.u32 r1, 4, ud1",
                    "d{n} = select.u64 p0, d{n}, 0x2000000000000000"
                );
                emit!(
                    self,
                    "store.generic.{ty} [d{n} + r{n} * 4], {value}",
                    "{guard}{dst} = load.generic.u32 [d{n} + 4]"
                );
            }
        }
    }

    fn atomic(&mut self) {
        let dst = self.variable();
        let guard = self.guard();
        let value = self.operand();
        let n = self.name();
        emit!(self, "r{n} = and.u32 {value}, 3");
        match self.below(4) {
            0 => emit!(
                self,
                "{guard}atomic.add.global.u32 [ud2 + r{n} * 4], {value} in a2"
            ),
            1 => emit!(
                self,
                "{guard}{dst} = atomic.add.global.u32 [ud1 + r1 * 4], {value} in a1"
            ),
            2 => emit!(
                self,
                "{guard}{dst} = load.global.u32.volatile [ud1 + r1 * 4 + 4]"
            ),
            _ => emit!(
                self,
                "{guard}store.global.u32.volatile [ud1 + r1 * 4 + 8], {value} in a1"
            ),
        }
    }

    /// Passes a value to another work-item through local memory.
    fn exchange(&mut self) {
        let dst = self.variable();
        let value = self.operand();
        let index = self.operand();
        let n = self.name();
        emit!(
            self,
            "store.local.u32 [0 + r0 * 4], {value}",
            "barrier",
            "r{n} = rem.u32 {index}, {GROUP_ITEMS}"
        );
        emit!(self, "{dst} = load.local.u32 [0 + r{n} * 4]", "barrier");
    }

    fn branch(&mut self, depth: u32) {
        let [yes, no, join] = [(); 3].map(|()| self.label());
        let (value, n) = (self.operand(), self.name());
        emit!(
            self,
            "r{n} = and.u32 {value}, 3",
            "p{n} = compare.eq.u32 r{n}, 1"
        );
        emit!(self, "branch p{n}, {yes}, {no} reconverge {join}", "{yes}:");
        self.statements(depth + 1, false);
        match self.below(6) {
            0 => self.finish(),
            _ => emit!(self, "jump {join}"),
        }
        emit!(self, "{no}:");
        self.statements(depth + 1, false);
        emit!(self, "jump {join}", "{join}:");
    }

    fn repeat(&mut self, depth: u32, converged: bool) {
        let body = self.label();
        let after = self.label();
        let n = self.name();
        let (count, uniform) = (self.operand(), self.below(2) == 0);
        let (counter, more) = if uniform { ("ur", "up") } else { ("r", "p") };
        match uniform {
            true => emit!(self, "ur{n} = mov.u32 2"),
            false => emit!(self, "r{n} = and.u32 {count}, 3"),
        }
        emit!(self, "jump {body}", "{body}:");
        self.statements(depth + 1, converged && uniform);
        emit!(
            self,
            "{counter}{n} = sub.s32 {counter}{n}, 1",
            "{more}{n} = compare.ge.s32 {counter}{n}, 0"
        );
        emit!(
            self,
            "branch {more}{n}, {body}, {after} reconverge {after}",
            "{after}:"
        );
    }

    fn operand(&mut self) -> String {
        match self.below(8) {
            0 => self
                .pick(&["0", "1", "5", "31", "0x80000000", "0xfffffffe"])
                .into(),
            1 => self.uniform(),
            2 => "r0".into(),
            _ => self.variable(),
        }
    }

    fn uniform(&mut self) -> String {
        let choice = self.below(self.uniforms.len() as u32);
        self.uniforms[choice as usize].clone()
    }

    fn variable(&mut self) -> String {
        format!("r{}", self.rng.random_range(VARIABLES))
    }

    fn guard(&mut self) -> &'static str {
        self.pick(&["", "", "", "@p0 ", "@!p0 "])
    }

    fn label(&mut self) -> String {
        format!("<{}>", self.name())
    }

    fn name(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.rng.random_range(0..limit)
    }
}
