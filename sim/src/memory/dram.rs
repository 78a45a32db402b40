//! A DRAM channel: a queue of requests, banks with one open row each, and a data bus.

use std::collections::VecDeque;

use super::address_map::DramAddress;
use super::in_flight::Ticket;
use crate::description::Hardware;
use crate::policy::DramScheduler;
use crate::time::{Cycle, NEVER, Tick, cycle_of, fractional_ticks, ticks};

/// A transfer of part of a line.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub arrival: Cycle,
    pub address: DramAddress,
    pub bytes: u16,
    pub is_write: bool,
    /// What waits for it, if anything does.
    pub fetch: Ticket,
}

/// A transfer that has been given the bus.
pub(crate) struct Served {
    pub fetch: Ticket,
    /// When a read's data is in the L2, or a write has left the queue.
    pub done: Cycle,
}

#[derive(Clone, Copy)]
struct Bank {
    row: u32,
    /// When the open row can first be used.
    open_at: Tick,
    /// When another row can first be opened.
    closable_at: Tick,
}

#[derive(Clone, Copy)]
struct Timing {
    burst: Tick,
    burst_bytes: Tick,
    latency: Tick,
    activate: Tick,
    row_cycle: Tick,
    activate_interval: Tick,
    turnaround: Tick,
    refresh: Tick,
    refresh_interval: Tick,
}

pub(crate) struct Channel {
    /// Of the waiting reads, and of the waiting writes.
    pub queued_bytes: [u64; 2],
    timing: Timing,
    scheduler: DramScheduler,
    capacity: usize,
    queue: VecDeque<Transfer>,
    banks: Vec<Bank>,
    bus_free_at: Tick,
    next_activation: Tick,
    /// When the next refresh is due.
    next_refresh: Tick,
    writing: bool,
}

impl Channel {
    /// `number` counts the channels of the whole chip.
    pub fn new(hardware: &Hardware, number: u32) -> Self {
        let dram = &hardware.dram;
        let in_ticks = |ns: f64| fractional_ticks(ns * hardware.clock_mhz / 1000.0);
        let bytes_per_ns = dram.peak_gb_per_s() / f64::from(dram.channels);
        Self {
            timing: Timing {
                burst: in_ticks(dram.burst as f64 / bytes_per_ns),
                burst_bytes: dram.burst,
                latency: in_ticks(dram.latency_ns),
                activate: in_ticks(dram.activate_ns),
                row_cycle: in_ticks(dram.row_cycle_ns),
                activate_interval: in_ticks(dram.activate_interval_ns),
                turnaround: in_ticks(dram.turnaround_ns),
                refresh: in_ticks(dram.refresh_ns),
                refresh_interval: in_ticks(dram.refresh_interval_ns).max(1),
            },
            scheduler: dram.scheduler,
            capacity: dram.queue as usize,
            queue: VecDeque::new(),
            banks: vec![
                Bank {
                    row: u32::MAX,
                    open_at: 0,
                    closable_at: 0
                };
                dram.banks as usize
            ],
            bus_free_at: 0,
            next_activation: 0,
            next_refresh: in_ticks(
                dram.refresh_interval_ns * f64::from(number + 1) / f64::from(dram.channels),
            ),
            writing: false,
            queued_bytes: [0; 2],
        }
    }

    pub fn is_full(&self) -> bool {
        self.queue.len() >= self.capacity
    }

    pub fn enqueue(&mut self, transfer: Transfer) {
        self.queued_bytes[usize::from(transfer.is_write)] += u64::from(transfer.bytes);
        self.queue.push_back(transfer);
    }

    /// The cycle in which the scheduler next chooses.
    #[inline]
    pub fn next_choice(&self) -> Cycle {
        self.queue.front().map_or(NEVER, |oldest| {
            oldest.arrival.max(cycle_of(self.bus_free_at))
        })
    }

    /// For each waiting request, oldest first, how long the bus would be idle if it went next.
    #[inline]
    pub fn pauses(&self) -> impl Iterator<Item = Tick> {
        self.queue
            .iter()
            .take(self.capacity)
            .map(|transfer| self.data_start(transfer) - self.bus_free_at)
    }

    /// Gives the bus to the request that the scheduler picks, or else to a refresh.
    pub fn serve_next(&mut self) -> Option<Served> {
        let left = self.next_choice();
        if ticks(left) >= self.next_refresh {
            self.refresh(ticks(left));
            return None;
        }
        let transfer = self.queue.remove(self.scheduler.pick(self))?;
        self.queued_bytes[usize::from(transfer.is_write)] -= u64::from(transfer.bytes);
        let start = self.data_start(&transfer);
        let activation = self.activation(&transfer);
        let bank = &mut self.banks[usize::from(transfer.address.bank)];
        if let Some(activation) = activation {
            bank.row = transfer.address.row;
            bank.open_at = activation + self.timing.activate;
            bank.closable_at = activation + self.timing.row_cycle;
            self.next_activation = activation + self.timing.activate_interval;
        }
        self.writing = transfer.is_write;
        self.bus_free_at = start
            + self.timing.burst.max(
                (Tick::from(transfer.bytes) * self.timing.burst) >> self.timing.burst_bytes.ilog2(),
            );
        bank.closable_at = bank.closable_at.max(self.bus_free_at);
        let data = cycle_of(self.bus_free_at - self.timing.burst + self.timing.latency);
        Some(Served {
            fetch: transfer.fetch,
            done: if transfer.is_write {
                left
            } else {
                data.max(left)
            },
        })
    }

    /// Does the latest refresh that was due by `now`. Earlier ones found the channel idle.
    fn refresh(&mut self, now: Tick) {
        let due = now - (now - self.next_refresh) % self.timing.refresh_interval;
        self.bus_free_at = self.bus_free_at.max(due) + self.timing.refresh;
        self.next_refresh = due + self.timing.refresh_interval;
    }

    /// When the request's row would be opened, if it is not open. A controller opens rows ahead,
    /// while the bus serves other banks, so this may lie in the past.
    #[inline]
    fn activation(&self, transfer: &Transfer) -> Option<Tick> {
        let bank = &self.banks[usize::from(transfer.address.bank)];
        let earliest = ticks(transfer.arrival)
            .max(bank.closable_at)
            .max(self.next_activation);
        (bank.row != transfer.address.row).then_some(earliest)
    }

    #[inline]
    fn data_start(&self, transfer: &Transfer) -> Tick {
        let row_open = match self.activation(transfer) {
            Some(activation) => activation + self.timing.activate,
            None => self.banks[usize::from(transfer.address.bank)].open_at,
        };
        let turnaround = if transfer.is_write == self.writing {
            0
        } else {
            self.timing.turnaround
        };
        row_open
            .max(ticks(transfer.arrival))
            .max(self.bus_free_at + turnaround)
    }
}
