use super::Channel;

pub(super) fn pick(_channel: &Channel) -> usize {
    0
}
