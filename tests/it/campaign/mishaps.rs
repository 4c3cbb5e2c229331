//! What goes wrong with single requests.

use super::dice::Dice;
use crate::batches::{BatchServer, Step, Trap};
use crate::support::dify::{self, Conduct};
use crate::support::server::{Request, Response};

pub enum Mishap {
    /// The model has not worked on the request.
    Free(Response),
    /// The model has done its work, and the reply is spoilt.
    Billed(Response),
}

pub fn of_a_model(dice: Dice, request: &Request) -> Option<Mishap> {
    Some(match dice.roll("reply", request.number) % 64 {
        0 => Mishap::Free(Response::error(429, "rate_limit_exceeded", "").header("retry-after-ms", "20")),
        1 => Mishap::Free(Response::error(500, "server_error", "")),
        2 => Mishap::Free(Response::raw(502, "<html>Bad Gateway</html>")),
        3 => Mishap::Billed(Response::Reset),
        4 => Mishap::Billed(Response::Stall),
        5 => Mishap::Billed(Response::Endless),
        6 => Mishap::Billed(Response::raw(200, "{\"choices\": [{\"mess")),
        7 => Mishap::Billed(Response::Bytes(vec![0xff, 0xfe, 0, 1])),
        _ => return None,
    })
}

pub fn of_an_application(dice: Dice, request: &Request) -> Option<Conduct> {
    Some(match dice.roll("turn", request.number) % 64 {
        0 => Conduct::TurnAway(dify::error(429, "too_many_requests", "").header("retry-after", "0")),
        1 => Conduct::KeepAndSend(dify::error(500, "internal_server_error", "")),
        2 => Conduct::KeepAndSend(Response::Reset),
        3 => Conduct::KeepAndSend(Response::Stall),
        4 => Conduct::Forget,
        _ => return None,
    })
}

pub fn set_traps(dice: Dice, batches: &BatchServer) {
    let traps = [
        (Step::Upload, Trap::LoseTheReply),
        (Step::Create, Trap::LoseTheReply),
        (Step::Poll, Trap::Refuse(429)),
        (Step::Download, Trap::CutShort),
        (Step::Delete, Trap::Refuse(500)),
    ];
    for (position, (step, trap)) in traps.into_iter().enumerate() {
        if dice.roll("trap", position).is_multiple_of(2) {
            batches.set_trap(step, dice.roll("passes", position) % 4, trap);
        }
    }
}
