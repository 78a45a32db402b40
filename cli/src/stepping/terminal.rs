//! Stepping by keys.

use std::io;

use console::{Key, Term, style, truncate_str};

use super::recording::{Recording, Step};
use super::screen;
use super::state::State;

const KEYS: &str =
    "→ ← line  . , instruction  w W warp  12⏎ to line 12  f fault  ↓ ↑ scroll  q quit";

/// Terminals keep the shell's screen while a program draws on this one.
const ENTER_SECOND_SCREEN: &str = "\x1b[?1049h";
const LEAVE_SECOND_SCREEN: &str = "\x1b[?1049l";

pub fn interact(recording: &Recording) -> io::Result<()> {
    let term = Term::buffered_stdout();
    term.write_str(ENTER_SECOND_SCREEN)?;
    let outcome = Stepper::new(recording).run(&term);
    term.write_str(LEAVE_SECOND_SCREEN)?;
    term.flush().and(outcome)
}

struct Stepper<'a> {
    state: State<'a>,
    /// The first row that is shown.
    scroll: usize,
    /// The digits of a line's number, as far as they have been typed.
    typed: String,
    /// Why the last key did nothing.
    refusal: Option<String>,
}

impl<'a> Stepper<'a> {
    fn new(recording: &'a Recording) -> Self {
        let mut state = State::new(recording);
        state.seek(
            recording
                .steps
                .iter()
                .position(|it| it.ends_line)
                .unwrap_or(0),
        );
        Self {
            state,
            scroll: 0,
            typed: String::new(),
            refusal: None,
        }
    }

    fn run(mut self, term: &Term) -> io::Result<()> {
        loop {
            self.show(term)?;
            self.refusal = None;
            match term.read_key_raw()? {
                Key::Char('q') | Key::Escape | Key::CtrlC | Key::Unknown => return Ok(()),
                Key::ArrowDown => self.scroll += 1,
                Key::ArrowUp => self.scroll = self.scroll.saturating_sub(1),
                Key::Char(digit @ '0'..='9') => self.typed.push(digit),
                Key::Backspace => _ = self.typed.pop(),
                key => match self.destination(&key) {
                    Ok(position) => self.state.seek(position),
                    Err(refusal) => self.refusal = Some(refusal),
                },
            }
        }
    }

    fn show(&mut self, term: &Term) -> io::Result<()> {
        let (height, width) = term.size();
        let (room, width) = (usize::from(height).saturating_sub(1), width.into());
        let mut rows = screen::draw(&self.state, width);
        self.scroll = self.scroll.min(rows.len().saturating_sub(room));
        rows.resize(self.scroll + room, String::new());
        term.move_cursor_to(0, 0)?;
        term.clear_to_end_of_screen()?;
        for row in &rows[self.scroll..] {
            term.write_line(&truncate_str(row, width, "…"))?;
        }
        let prompt = (!self.typed.is_empty()).then(|| format!("Run to line {}", self.typed));
        let status = prompt
            .as_deref()
            .or(self.refusal.as_deref())
            .unwrap_or(KEYS);
        term.write_str(&style(truncate_str(status, width, "")).reverse().to_string())?;
        term.flush()
    }

    /// The step that a key leads to.
    fn destination(&mut self, key: &Key) -> Result<usize, String> {
        let (recording, now) = (self.state.recording, self.state.position());
        let (steps, warp) = (&recording.steps, self.state.step().warp);
        let later =
            |test: &dyn Fn(&Step) -> bool| (now + 1..steps.len()).find(|&it| test(&steps[it]));
        let earlier = |test: &dyn Fn(&Step) -> bool| steps[..now].iter().rposition(test);
        let around =
            |test: &dyn Fn(&Step) -> bool| later(test).or_else(|| steps.iter().position(test));
        let is_other_warp = |it: &Step| it.ends_line && it.warp != warp;
        let (found, refusal) = match (key, std::mem::take(&mut self.typed).parse::<u32>()) {
            (Key::Enter, Ok(number)) => {
                let is_there = |it: &Step| it.ends_line && recording.line(it).number == number;
                return around(&is_there).ok_or(format!("No warp runs line {number}"));
            }
            (Key::ArrowRight | Key::Enter | Key::Char('n' | ' '), _) => {
                (later(&|it| it.ends_line), "This is the last step")
            }
            (Key::ArrowLeft | Key::Char('p'), _) => {
                (earlier(&|it| it.ends_line), "This is the first line")
            }
            (Key::Char('.'), _) => (later(&|_| true), "This is the last step"),
            (Key::Char(','), _) => (earlier(&|_| true), "This is the first step"),
            (Key::Char('w'), _) => (later(&is_other_warp), "No other warp runs later"),
            (Key::Char('W'), _) => (earlier(&is_other_warp), "No other warp ran earlier"),
            (Key::Char('f'), _) => (
                around(&|it| !it.faults.is_empty()),
                "This work-group has no fault",
            ),
            (Key::Home, _) => (Some(0), ""),
            (Key::End, _) => (Some(steps.len() - 1), ""),
            _ => (None, KEYS),
        };
        found.ok_or_else(|| recording.language.reword(refusal))
    }
}
