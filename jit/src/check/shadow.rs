//! Who last touched each word of memory.

use std::collections::HashMap;

use warploom_isa::InstId;

const PAGE_WORDS: u64 = 256;

/// An access to some bytes of a word.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    /// The low bits of the work-group's number.
    pub group: u32,
    pub item: u16,
    /// A bit for each byte; none in a mark that stands for no access.
    pub bytes: u8,
    /// Whether it was an atomic or a volatile access.
    pub ordered: bool,
    pub inst: InstId,
    /// The work-group's clock at the time.
    pub time: u32,
}

/// The last write, and two reads by different work-items: any third would race only with a write
/// that one of these races with too.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    pub write: Mark,
    /// The last atomic or volatile write, which must not hide the plain one.
    pub ordered_write: Mark,
    pub reads: [Mark; 2],
}

/// Marks for the pages that have been touched.
#[derive(Default)]
pub(super) struct Shadow {
    pages: Vec<Vec<Marks>>,
    positions: HashMap<u64, usize>,
    /// The last page asked for, and its position.
    recent: Option<(u64, usize)>,
}

impl Shadow {
    pub fn word(&mut self, word: u64) -> &mut Marks {
        let page = word / PAGE_WORDS;
        let position = match self.recent {
            Some((recent, position)) if recent == page => position,
            _ => *self.positions.entry(page).or_insert_with(|| {
                self.pages.push(blank_page());
                self.pages.len() - 1
            }),
        };
        self.recent = Some((page, position));
        &mut self.pages[position][(word % PAGE_WORDS) as usize]
    }
}

fn blank_page() -> Vec<Marks> {
    let none = Mark {
        group: 0,
        item: 0,
        bytes: 0,
        ordered: false,
        inst: InstId::from_u32(0),
        time: 0,
    };
    let blank = Marks {
        write: none,
        ordered_write: none,
        reads: [none; 2],
    };
    vec![blank; PAGE_WORDS as usize]
}
