//! Bulk copies. The bytes move at once, and an effect later reports them to the mbarrier.

use std::sync::Arc;

use smallvec::SmallVec;
use warploom_isa::{
    AtomicOp, BulkCopy, Effect, LaneMask, LocalAddress, Route, Space, TensorMap, Transfer, Type,
};

use super::completion::{Completion, Reduction, Report};
use super::mapped::Mapped;
use super::turn::Turn;
use crate::FaultKind::{self, BadLoad, BadStore};
use crate::check::{Until, Use};
use crate::compile::Operands;
use crate::matrix::swizzle;
use crate::tensor_box::TensorBox;

/// Swizzles move pieces of this many bytes.
const PIECE: usize = 16;

const WRITE: Use = Use::Write { changed: true };

/// One lane's copy.
struct Job<'a> {
    copy: BulkCopy,
    lane: usize,
    local: LocalAddress,
    /// The work-groups' memory that `local` stands for: several with a multicast.
    ends: SmallVec<[Mapped; 2]>,
    buffer: Option<(Mapped, u64)>,
    transfer: Transfer,
    completion: &'a mut Completion,
}

impl Turn<'_> {
    pub fn copy_bulk(&mut self, copy: BulkCopy, operands: &Operands, lanes: LaneMask) {
        let mut completion = Completion::new(self.storage, self.member, lanes);
        for lane in lanes.iter() {
            let sources = operands.srcs.iter().map(|&src| self.frame.get(src, lane));
            let mut job = Job {
                copy,
                lane,
                local: LocalAddress(self.frame.get(operands.srcs[0], lane) as u32),
                ends: SmallVec::new(),
                buffer: None,
                transfer: Transfer {
                    lane,
                    ..Transfer::default()
                },
                completion: &mut completion,
            };
            self.run_job(&mut job, &sources.skip(1).collect::<SmallVec<[u64; 20]>>());
            job.completion.transfers.push(job.transfer);
            self.watch.note_store();
        }
        if self.is_timed {
            self.recorded_effects += 1;
            self.pending.any |= copy.reduction.is_some();
        } else {
            self.changed |= completion.serve(lanes).changed;
        }
        if let Some(records) = &mut self.records {
            records.effects.push(Arc::new(completion));
        }
    }

    /// `sources` are those after `local`. A copy that is faulty moves less or nothing.
    fn run_job(&mut self, job: &mut Job, sources: &[u64]) -> Option<()> {
        let (barrier, ranks) = match (job.copy.route, sources) {
            (Route::Load | Route::Share, &[.., barrier, ranks]) => (Some(barrier as u32), ranks),
            _ => (None, 0),
        };
        let each_end = |address: LocalAddress| {
            let ranks = LaneMask(ranks & 0xffff);
            let others = ranks.iter().map(move |rank| address.in_rank(rank as u32));
            others.chain(ranks.is_empty().then_some(address))
        };
        let (words, dimensions) = (job.copy.map_words(), job.copy.dimensions.into());
        let tensor = match dimensions {
            0 => None,
            _ => Some(self.tensor_box(job, &sources[..words], &sources[words..][..dimensions])?),
        };
        let (extent, bytes) = tensor.as_ref().map_or((sources[1], sources[1]), |(it, _)| {
            (
                it.rows * u64::from(it.pitch),
                it.rows * u64::from(it.row_bytes),
            )
        });
        job.transfer.bytes = bytes as u32;
        for address in barrier.map(LocalAddress).into_iter().flat_map(each_end) {
            let found = self.map(Space::Local, address.0.into(), 8, job.lane, BadStore)?;
            job.transfer.barriers.push(found.place.offset as u32);
            job.completion.reports.push(Report {
                lane: job.lane,
                mbarrier: found.place.pointer,
                bytes: bytes as u32,
            });
        }
        for address in each_end(job.local) {
            let fault = barrier.map_or(BadLoad, |_| BadStore);
            let end = self.map(Space::Local, address.0.into(), extent, job.lane, fault)?;
            job.ends.push(end);
            match barrier.map(|it| LocalAddress(it).offset()) {
                Some(barrier) => self.observe_copy(job.lane, end, Until::Phase(barrier)),
                None => self.observe_access(job.lane, end.place, extent, Use::Read),
            }
        }
        match tensor {
            Some((tensor, map)) => self.move_box(job, &tensor, &map),
            None => self.move_run(job, sources[0], bytes)?,
        }
        Some(())
    }

    fn tensor_box(
        &self,
        job: &Job,
        words: &[u64],
        corner: &[u64],
    ) -> Option<(TensorBox, TensorMap)> {
        let map = TensorMap::from_words(words);
        let corner: SmallVec<[i32; 5]> = corner.iter().map(|&it| it as i32).collect();
        let tensor = TensorBox::new(map, &corner);
        if tensor.is_none() {
            let detail = || format!("names no tensor map of {} dimensions", corner.len());
            self.launch
                .report(FaultKind::Trap, self.site(job.lane), detail);
        }
        Some((tensor?, map))
    }

    fn move_run(&mut self, job: &mut Job, other: u64, bytes: u64) -> Option<()> {
        let (mut data, own) = (vec![0; bytes as usize], *job.ends.first()?);
        match job.copy.route {
            Route::Store => {
                own.read(0, &mut data);
                let to = self.reach(job, other, bytes, WRITE)?;
                job.deliver(to, &data, job.copy.reduction);
            }
            Route::Load => {
                self.reach(job, other, bytes, Use::Read)?.read(0, &mut data);
                job.ends.iter().for_each(|end| end.write(0, &data));
            }
            Route::Share => {
                self.map(Space::Local, other, bytes, job.lane, BadLoad)?
                    .read(0, &mut data);
                job.deliver(own, &data, job.copy.reduction);
            }
        }
        Some(())
    }

    fn move_box(&mut self, job: &mut Job, tensor: &TensorBox, map: &TensorMap) {
        let (mut row, start) = (vec![0; tensor.row_bytes as usize], job.local.offset());
        let reduction = job.copy.reduction.zip(map.element_type());
        let reduction = reduction.map(|((op, _), ty)| match map.element {
            TensorMap::BF16 => (op.on_bf16().unwrap_or(op), ty),
            _ => (op, ty),
        });
        for index in 0..tensor.rows {
            let first = start + index as u32 * tensor.pitch;
            let places = (first..).step_by(PIECE);
            let places = places.map(|at| {
                swizzle(at, map.swizzle.into(), 0)
                    .wrapping_sub(start)
                    .into()
            });
            let how = if job.copy.route == Route::Store {
                WRITE
            } else {
                Use::Read
            };
            let inside = tensor.inside(index).and_then(|(part, address)| {
                Some((self.reach(job, address, part.len() as u64, how)?, part))
            });
            if job.copy.route == Route::Store {
                for (piece, place) in row.as_chunks_mut::<PIECE>().0.iter_mut().zip(places) {
                    job.ends[0].read(place, piece);
                }
                if let Some((to, part)) = inside {
                    job.deliver(to, &row[part], reduction);
                }
                continue;
            }
            if inside
                .as_ref()
                .is_none_or(|(_, part)| part.len() < row.len())
            {
                tensor.fill(&mut row);
            }
            if let Some((from, part)) = inside {
                from.read(0, &mut row[part.clone()]);
                tensor.convert(&mut row[part]);
            }
            for (piece, place) in row.as_chunks::<PIECE>().0.iter().zip(places) {
                job.ends.iter().for_each(|end| end.write(place, piece));
            }
        }
    }

    /// Checks and records some bytes of global memory.
    #[inline]
    fn reach(&self, job: &mut Job, address: u64, bytes: u64, how: Use) -> Option<Mapped> {
        let found = self.map_global(&mut job.buffer, address, bytes, job.lane, how)?;
        let run = found.place.offset..found.place.offset + bytes;
        match job.transfer.runs.last_mut() {
            Some(last) if last.end == run.start => last.end = run.end,
            _ => job.transfer.runs.push(run),
        }
        Some(found)
    }
}

impl Job<'_> {
    /// A reduction waits for the effect, since the order of those of different warps matters.
    fn deliver(&mut self, to: Mapped, data: &[u8], reduction: Option<(AtomicOp, Type)>) {
        match reduction {
            None => to.write(0, data),
            Some((op, ty)) => self.completion.reductions.push(Reduction {
                lane: self.lane,
                op,
                ty,
                to: to.place.pointer,
                data: data.to_vec(),
            }),
        }
    }
}
