use super::Channel;

pub(super) fn pick(channel: &Channel) -> usize {
    let (mut best, mut shortest) = (0, u64::MAX);
    for (position, pause) in channel.pauses().enumerate() {
        if pause == 0 {
            return position;
        }
        if pause < shortest {
            (best, shortest) = (position, pause);
        }
    }
    best
}
