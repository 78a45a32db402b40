//! Writing accesses into the records.

use smallvec::SmallVec;
use warploom_isa::{AccessRecord, LaneMask, MAX_WARP_SIZE, Pattern, Records, Space};

use super::spread::Spread;

/// A lane, and where the timing model should see its access.
pub(super) type Touch = (u8, Space, u64);

/// The touches of one instruction, in the order of their lanes.
pub(super) type Touches = SmallVec<[Touch; MAX_WARP_SIZE]>;

/// Records an access whose lowest address is `lowest`.
#[inline(always)]
pub(super) fn spread(
    records: &mut Records,
    spread: &mut Spread,
    warp_size: usize,
    lowest: AccessRecord,
) {
    let mut record = lowest;
    if spread.is_straight {
        let stride = spread.step;
        let first = record.lanes.first().unwrap_or(0);
        let lane_zero = i64::from(spread.offset(first)) - i64::from(stride) * first as i64;
        record.base = record.base.wrapping_add_signed(lane_zero);
        record.pattern = Pattern::Stride(stride);
    } else {
        let row = spread
            .row
            .get_or_insert_with(|| push_row(records, &spread.offsets.as_flattened()[..warp_size]));
        record.pattern = Pattern::Offsets(*row);
    }
    records.accesses.push(record);
}

/// Records an instruction whose lanes were located one by one. It leaves at least one record.
pub(super) fn scattered(
    records: &mut Records,
    warp_size: usize,
    space: Space,
    bytes: u32,
    mut touches: Touches,
) {
    loop {
        let fallback = if space == Space::Generic {
            Space::Global
        } else {
            space
        };
        let space = touches.first().map_or(fallback, |&(_, space, _)| space);
        let in_space = touches.iter().filter(|touch| touch.1 == space);
        let base = in_space.map(|&(.., offset)| offset).min().unwrap_or(0);
        let (mut lanes, mut row) = (LaneMask::NONE, [0; MAX_WARP_SIZE]);
        touches.retain(|&mut (lane, own_space, offset)| {
            let lane = usize::from(lane);
            match u32::try_from(offset.wrapping_sub(base)) {
                Ok(distance) if own_space == space && !lanes.contains(lane) => {
                    lanes |= LaneMask::only(lane);
                    row[lane] = distance;
                    false
                }
                _ => true,
            }
        });
        let pattern = match row[..warp_size].iter().all(|&distance| distance == 0) {
            true => Pattern::Stride(0),
            false => Pattern::Offsets(push_row(records, &row[..warp_size])),
        };
        records.accesses.push(AccessRecord {
            base,
            lanes,
            pattern,
            space,
            bytes: bytes as u8,
            continued: !touches.is_empty(),
        });
        if touches.is_empty() {
            return;
        }
    }
}

#[inline(always)]
fn push_row(records: &mut Records, row: &[u32]) -> u32 {
    let start = records.offsets.len() as u32;
    records.offsets.extend_from_slice(row);
    start
}
