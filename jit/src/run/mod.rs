//! Running warps: the steps of a plan, the paths that lanes take, and the records that they leave.

mod access;
mod barrier;
mod bulk;
mod clock;
mod cluster;
mod completion;
mod copies;
mod cross_lane;
mod deferred;
mod effects;
mod frame;
mod group;
mod ids;
mod images;
mod lanewise;
mod mapped;
mod matrices;
mod meeting;
mod messages;
mod paths;
mod pipes;
mod place;
mod record;
mod spin;
mod spread;
mod textures;
mod transfer;
mod turn;
mod warp;

pub(crate) use self::cluster::Clusters;
pub(crate) use self::group::{Group, Mode};
pub(crate) use self::ids::LocalIds;
pub(crate) use self::place::{Place, name_address};
pub(crate) use self::warp::Pause;
