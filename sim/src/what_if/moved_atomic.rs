//! An atomic whose lanes come from several warps.

use std::sync::Arc;

use warploom_isa::{Effect, LaneMask, PipeId, Served};

#[derive(Default)]
pub(super) struct MovedAtomic(Vec<Lane>);

struct Lane {
    here: usize,
    effect: Arc<dyn Effect>,
    there: usize,
}

impl MovedAtomic {
    /// Gives lane `here` what lane `there` does in an effect, if anything.
    pub fn take(&mut self, here: usize, effect: &Arc<dyn Effect>, there: usize) {
        if effect.lanes().contains(there) {
            let effect = Arc::clone(effect);
            self.0.push(Lane {
                here,
                effect,
                there,
            });
        }
    }
}

impl Effect for MovedAtomic {
    fn lanes(&self) -> LaneMask {
        self.0.iter().map(|lane| lane.here).collect()
    }

    fn pipe(&self) -> Option<PipeId> {
        None
    }

    fn serve(&self, lanes: LaneMask) -> Served {
        let mut served = Served::default();
        for lane in self.0.iter().filter(|lane| lanes.contains(lane.here)) {
            served.changed |= lane.effect.serve(LaneMask::only(lane.there)).changed;
        }
        served
    }
}
