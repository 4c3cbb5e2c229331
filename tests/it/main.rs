//! Drives the real binary against a model server on loopback.

mod caching;
mod commands;
mod conversation;
mod endpoints;
mod inputs;
mod judging;
mod limits;
mod money;
mod project;
mod real_data;
mod real_server;
mod resuming;
mod server;
