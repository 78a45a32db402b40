//! What a launch shows, and the estimate of what a change would save.

use std::collections::BTreeMap;

use warploom_isa::{Inst, Location};
use warploom_sim::{
    Description, InstructionCounters, InstructionResult, LaunchResult, Reason, Resource,
};

use super::{Cause, Finding, SATURATED};
use crate::Launched;
use crate::text::ratio;

/// How busy a launch that is tuned well keeps the resource that limits it.
const ATTAINABLE: f64 = 0.8;

pub(super) struct Evidence<'a> {
    pub launched: &'a Launched<'a>,
    pub result: &'a LaunchResult,
    pub gpu: &'a Description,
    /// The resources that could be the limit, with the load of their busiest instance, by that.
    pub contenders: Vec<(Resource, f64)>,
    /// The first of them.
    pub busiest: (Resource, f64),
}

/// Where a cost comes from.
pub(super) struct Blame {
    /// The line with most of it.
    pub location: Option<Location>,
    /// The counters of the instructions that have it there.
    pub counters: InstructionCounters,
    /// The cost on all lines.
    pub total: f64,
}

/// A pool fills up behind a resource that is this busy, and more entries would only queue there.
const BACKED_UP: f64 = 0.75;

/// Register reads matter if they make floating-point operations take this much longer.
const SLOWED: f64 = 1.15;

impl<'a> Evidence<'a> {
    pub fn new(launched: &'a Launched<'a>, result: &'a LaunchResult, gpu: &'a Description) -> Self {
        let busy = |resource: Resource| result.loads[resource].busiest;
        let resources = || result.loads.iter().map(|(resource, _)| resource);
        let is_pool = |resource: Resource| resource.pool_size(gpu).is_some();
        let is_port = |it| matches!(it, Resource::SendPort | Resource::ReceivePort);
        let mut beyond_pools =
            resources().filter(|&it| !is_pool(it) && (it.is_shared() || is_port(it)));
        let is_backed_up = beyond_pools.any(|it| busy(it) >= BACKED_UP);
        let can_limit = |&resource: &Resource| match resource {
            Resource::RegisterReads => {
                busy(resource) >= SLOWED * busy(Resource::Fp32).max(busy(Resource::Fp64))
            }
            _ => !(is_pool(resource) && is_backed_up),
        };
        let contenders = resources().filter(can_limit).map(|it| (it, busy(it)));
        let mut contenders: Vec<_> = contenders.collect();
        contenders.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self {
            launched,
            result,
            gpu,
            busiest: contenders
                .first()
                .copied()
                .unwrap_or((Resource::Issue, 0.0)),
            contenders,
        }
    }

    pub fn instructions(&self) -> impl Iterator<Item = (&Inst, &InstructionResult)> {
        let insts = self.launched.kernel.insts.values();
        insts.zip(self.result.instructions.values())
    }

    pub fn total(&self, cost: impl Fn(&Inst, &InstructionResult) -> u64) -> u64 {
        self.instructions().map(|(inst, own)| cost(inst, own)).sum()
    }

    /// `None` if no instruction has the cost.
    pub fn blame(&self, cost: impl Fn(&Inst, &InstructionResult) -> f64) -> Option<Blame> {
        let mut lines = BTreeMap::<_, (f64, InstructionCounters)>::new();
        for (inst, own) in self.instructions() {
            let cost = cost(inst, own);
            if cost > 0.0 {
                let line = lines.entry(inst.location).or_default();
                line.0 += cost;
                line.1 += &own.counters;
            }
        }
        let total = lines.values().map(|line| line.0).sum();
        let (location, (_, counters)) = lines.into_iter().max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
        Some(Blame {
            location,
            counters,
            total,
        })
    }

    /// Warp cycles as a share of all.
    pub fn of_warp_cycles(&self, cycles: f64) -> f64 {
        cycles / self.result.warp_cycles.total().max(1) as f64
    }

    pub fn share(&self, reasons: &[Reason]) -> f64 {
        let cycles = reasons.iter().map(|&it| self.result.warp_cycles[it]);
        self.of_warp_cycles(cycles.sum::<u64>() as f64)
    }

    /// The share of their cycles in which warps issue, or could but for the others.
    pub fn competing(&self) -> f64 {
        self.share(&[Reason::Issued, Reason::NotSelected, Reason::UnitBusy])
    }

    /// Whether other launches, more than its own work, decide its time. Those at the ends of a pipe
    /// are meant to run together.
    pub fn is_mostly_shared(&self) -> bool {
        let result = self.result;
        let own_work = self.busiest.1 * ratio(result.active_cycles, result.cycles);
        2 * result.shared_cycles > result.cycles
            && own_work < SATURATED
            && result.counters.pipe_operations == 0
    }

    /// The active cycles of all compute units that are in use.
    pub fn unit_cycles(&self) -> u64 {
        self.result.active_cycles * u64::from(self.result.compute_units_used)
    }

    /// The load of a shared resource's busiest instance, or else the mean over the compute units in
    /// use. That is what would remain if the work were spread evenly.
    pub fn utilisation(&self, resource: Resource) -> f64 {
        let (load, used) = (self.result.loads[resource], self.result.compute_units_used);
        match resource.is_shared() {
            true => load.busiest,
            false => {
                (load.mean / ratio(used.max(1).into(), self.gpu.compute_units.into())).min(1.0)
            }
        }
    }

    /// What is left of the load-store pipeline's work without some of its cycles.
    pub fn pipeline_without(&self, cycles: f64) -> f64 {
        let busy = self.utilisation(Resource::LoadStore) * self.unit_cycles() as f64;
        (1.0 - cycles / busy.max(1.0)).max(0.0)
    }

    /// The share of the active cycles that a change would save. It removes `waits` of the warp
    /// cycles, and leaves each resource the part of its work that `left` gives.
    ///
    /// The launch gains what its warps or its limit are spared, until another resource is as busy
    /// as can be.
    pub fn saving(&self, waits: f64, left: impl Fn(Resource) -> f64) -> f64 {
        let (limit, busy) = self.busiest;
        let relief = match busy >= SATURATED {
            true => 1.0 - left(limit),
            false => busy * (1.0 - left(limit)),
        };
        let floor = (self.contenders.iter())
            .filter(|(resource, _)| resource.pool_size(self.gpu).is_none())
            .map(|&(resource, _)| self.utilisation(resource) * left(resource))
            .fold(0.0, f64::max);
        let floor = floor / busy.max(ATTAINABLE);
        // The last work-group still has to run after it has been dispatched.
        let life = ratio(self.result.groups.total, self.launched.range.groups());
        let last_group = life * (1.0 - waits) / self.result.active_cycles.max(1) as f64;
        let dispatch = self.utilisation(Resource::Dispatch) * left(Resource::Dispatch);
        let floor = floor.max(dispatch + last_group.min(dispatch));
        waits.max(relief).min(1.0 - floor)
    }

    pub fn finding(
        &self,
        cause: Cause,
        at: Option<Location>,
        saving: f64,
        text: String,
    ) -> Finding {
        Finding {
            cause,
            file: at.map(|at| self.launched.module.files[at.file].name.clone()),
            line: at.map(|at| at.line),
            cycles_at_stake: (saving.clamp(0.0, 1.0) * self.result.active_cycles as f64) as u64,
            text,
        }
    }

    /// A finding's part of the launch's time.
    pub fn weight(&self, finding: &Finding) -> f64 {
        ratio(finding.cycles_at_stake, self.result.cycles)
    }
}
