//! Where in the L2 and in DRAM each line of global memory lives.

use super::{LineNumber, Sectors, Words};
use crate::description::Hardware;
use crate::divisor::Divisor;
use crate::policy::AddressHashing;

/// The sizes of lines and sectors, as shifts and masks.
#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    pub line_shift: u32,
    pub sector_shift: u32,
    /// The sectors of a DRAM burst.
    burst: u32,
}

impl Geometry {
    pub fn new(hardware: &Hardware) -> Self {
        let Hardware { l2, dram, .. } = hardware;
        let burst = dram.burst.div_ceil(l2.sector) as u32;
        Self {
            line_shift: l2.line.ilog2(),
            sector_shift: l2.sector.ilog2(),
            burst,
        }
    }

    /// The sectors of every burst that holds one of `sectors`.
    #[inline]
    pub fn whole_bursts(self, sectors: Sectors) -> Sectors {
        let halves = [(1, 0x55), (2, 0x33), (4, 0x0f)];
        halves
            .into_iter()
            .filter(|&(apart, _)| apart < self.burst)
            .fold(sectors, |all, (apart, lower)| {
                all | (all & lower) << apart | (all >> apart) & lower
            })
    }

    pub fn all_words(self) -> Words {
        Words::MAX >> (Words::BITS - (1 << (self.line_shift - 2)))
    }

    /// The sectors that hold any of `words`.
    #[inline]
    pub fn touched(self, words: Words) -> Sectors {
        let words_in_a_sector = 1 << (self.sector_shift - 2);
        if words_in_a_sector == u8::BITS {
            // The usual case. Sets the top bit of each byte that is not zero, and gathers those
            // bits.
            let tops = (((words & 0x7f7f_7f7f) + 0x7f7f_7f7f) | words) & 0x8080_8080;
            return (tops.wrapping_mul(0x0020_4081) >> 28) as Sectors;
        }
        let one_sector = Words::MAX >> (Words::BITS - words_in_a_sector);
        (0..1 << (self.line_shift - self.sector_shift)).fold(0, |sectors, sector| {
            let any = (words >> (sector * words_in_a_sector)) & one_sector != 0;
            sectors | Sectors::from(any) << sector
        })
    }

    /// The sectors that hold nothing but `words`.
    #[inline]
    pub fn covered(self, words: Words) -> Sectors {
        self.touched(words) & !self.touched(!words)
    }
}

/// The home of a line.
///
/// The memory system is cut into *partitions* that share nothing. Each has the same number of
/// slices and channels on every side.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub partition: u16,
    pub side: u16,
    /// The slice among those of this partition and side.
    pub slice: u16,
    /// Numbers the lines of that slice without gaps.
    pub index: u32,
}

/// Where a line lies in its DRAM channel.
#[derive(Clone, Copy)]
pub(crate) struct DramAddress {
    pub bank: u16,
    pub row: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct AddressMap {
    hashing: AddressHashing,
    /// Log2 of the lines that stay together in a slice, and of those in a DRAM row.
    piece_shift: u32,
    row_shift: u32,
    all_slices: Divisor,
    banks: Divisor,
    pub partitions: Divisor,
    pub sides: Divisor,
    /// In one partition on one side.
    pub slices: u32,
    pub channels: Divisor,
}

impl AddressMap {
    pub fn new(Hardware { l2, dram, .. }: &Hardware) -> Self {
        let slices = l2.slices / l2.sides;
        let channels = dram.channels / l2.sides;
        let divides_both = |&n: &u32| slices.is_multiple_of(n) && channels.is_multiple_of(n);
        let partitions = (1..=slices).rfind(divides_both).unwrap_or(1);
        Self {
            hashing: l2.hashing,
            piece_shift: (l2.interleave / l2.line).ilog2(),
            row_shift: (dram.row / l2.line).ilog2(),
            all_slices: Divisor::new(l2.slices),
            banks: Divisor::new(dram.banks),
            partitions: Divisor::new(partitions),
            sides: Divisor::new(l2.sides),
            slices: slices / partitions,
            channels: Divisor::new(channels / partitions),
        }
    }

    #[inline]
    pub fn home(&self, line: LineNumber) -> Home {
        let (round, place) = self.all_slices.split(line >> self.piece_shift);
        let place = self
            .all_slices
            .remainder(place + self.hashing.rotation(round));
        let (within, partition) = self.partitions.split(place);
        let (slice, side) = self.sides.split(within);
        Home {
            partition: partition as u16,
            side: side as u16,
            slice: slice as u16,
            index: self.line_in(round, line),
        }
    }

    /// A line's channel among those of its partition, and its place there.
    #[inline]
    pub fn dram(&self, home: Home) -> (usize, DramAddress) {
        let piece = (home.index >> self.piece_shift) * self.slices + u32::from(home.slice);
        let (piece, channel) = self.channels.split(piece);
        let (row, place) = self
            .banks
            .split(self.line_in(piece, home.index) >> self.row_shift);
        let bank = self.banks.remainder(place + self.hashing.rotation(row));
        let channel = u32::from(home.side) * self.channels.get() + channel;
        (
            channel as usize,
            DramAddress {
                bank: bank as u16,
                row,
            },
        )
    }

    /// The line of `piece` that is as far into it as `line` is into its own.
    #[inline]
    fn line_in(&self, piece: u32, line: u32) -> u32 {
        piece << self.piece_shift | line & ((1 << self.piece_shift) - 1)
    }
}
