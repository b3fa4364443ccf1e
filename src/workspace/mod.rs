//! What a process finds around it: its folder, its environment, the probe and the stand-ins.

mod environment;
pub mod folder;
pub mod probe;
pub mod scratch;
pub mod stand_in;
